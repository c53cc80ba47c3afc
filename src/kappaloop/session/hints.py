"""What to do next: a sentence, and a command that is ready to paste."""

from contextlib import suppress
from pathlib import Path
from shlex import quote

from kappaloop import loop, session
from kappaloop.errors import InputError, KappaloopError
from kappaloop.loop.causes import ADVICE, FOR_PROGRAM, SAMPLE_SIZE
from kappaloop.loop.changes import PROMPT_PARTS
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.names import is_challenger
from kappaloop.loop.policy import SAMPLE_ITEMS
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, RESERVED, SAMPLE, count_groups, on
from kappaloop.loop.wording import count, listing
from kappaloop.session.as_drawn import filling
from kappaloop.session.cautions import (
    before_edit,
    before_look,
    fix_command,
    idle_share,
    recorded_past,
    spending_edit,
)
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import look_hint, may_draw, on_ties, open_look, pool_command
from kappaloop.session.next_split import as_dealt
from kappaloop.session.rounds import round_hint
from kappaloop.session.samples import (
    before_labelling,
    departure,
    empty_verdict_files,
    label_command,
    lacks,
    pending_samples,
    rater_command,
    unfinished_sample,
)
from kappaloop.workspace.gold import GOLD

_ANY_FIX = "Change one thing: a section of the prompt, the model, its settings or the labels."
_MEASURING = ("calibrate", "recalibrate", "confirm")


def hint(view: DimensionView, *, thorough: bool) -> tuple[str, str]:
    if (look := open_look(view.standing)) and view.due == "confirm":
        return look_hint(view, look)
    if look and view.unnoticed:
        advice = "Revert the change, or measure it. A changed judge or policy ends the open look."
        return advice, f"kappaloop {view.due} {view.name}"
    if view.due not in (*_MEASURING, "fix"):
        return _due(view, thorough)
    if (past := recorded_past(view)).spent_by_edit:
        return spending_edit(view.name, past)
    advice, command = _due(view, thorough)
    sentences = [advice]
    if command != pool_command(view):  # A drawn look spends no holdout.
        sentences.append(before_edit(past) if view.due == "fix" else before_look(view, past))
    with suppress(KappaloopError):  # The step itself names what cannot be read.
        sentences.insert(0, idle_share(view))
    return " ".join(filter(None, sentences)), command


def _due(view: DimensionView, thorough: bool) -> tuple[str, str]:
    name, standing, due = view.name, view.standing, view.due
    if thorough and due in _MEASURING and (first := _round(view) or _ties(view, GOLD)):
        return first
    match due:
        case "calibrate" if thorough:
            return _first(view)
        case "monitor":
            return _monitoring(view, thorough)
        case "top-up":
            return _top_up(view, thorough)
        case "confirm" if standing.spent and view.dimension.config.gate.holdout_share:
            return _renewal(view), f"kappaloop split --renew {name}"
        case "confirm" if instead := _instead_of_look(view):
            return instead
        case "fix":
            advice = with_offer(view, advice_on(view, next(iter(standing.causes), "")))
            return advice, pool_command(view) if _draws_next(view) else fix_command(name)
    return "Revert the change, or measure it." * bool(view.unnoticed), f"kappaloop {due} {name}"


def _draws_next(view: DimensionView) -> bool:
    """Whether, in the state fix, a drawn look is the cheapest way on."""
    with suppress(KappaloopError):  # The step itself names what cannot be read.
        if may_draw(view):
            return session.shortfall.is_drawn_first(view, session.shortfall.shortfall(view))
    return False


def _short_of(view: DimensionView) -> "tuple[session.shortfall.Shortfall, str] | None":
    """Why a look would be refused, and the ways on."""
    with suppress(KappaloopError):  # The step itself names what cannot be read.
        if (short := session.shortfall.shortfall(view)).refuses:
            return short, f"{short.problem.capitalize()}. {session.shortfall.ways_on(view, short)}"
    return None


def _instead_of_look(view: DimensionView) -> tuple[str, str] | None:
    """What to do where `confirm` would be refused."""
    if not (found := _short_of(view)):
        return None
    name, (short, advice) = view.name, found
    if session.shortfall.is_drawn_first(view, short):
        return advice, pool_command(view)
    if not short.worth_labelling:
        return f"{advice} {how_to_improve(name)}", f"kappaloop attribute {name} --show"
    if view.workspace.gold(name).unlabelled:
        return " ".join([advice, *before_labelling(view)]), rater_command([view], GOLD, name)
    return advice, f"kappaloop sample POOL {name} --size {short.items}"


def _top_up(view: DimensionView, thorough: bool) -> tuple[str, str]:
    assert view.standing.demotion
    size, sample = view.dimension.config.monitor.firm_items, view.standing.demotion.sample
    if thorough and (ties := _ties(view, sample.path)):
        return ties
    return (
        f"Top {sample.path} up to {size} items to settle it, or accept the demotion with "
        f"`kappaloop attribute {view.name}`.",
        f"kappaloop monitor {quote(sample.path)} {view.name}",
    )


def how_to_improve(name: str) -> str:
    """The way back from holdout-confirm, where neither `attribute` nor a bare `fix` is due."""
    return (
        f"To improve the judge first, read `kappaloop attribute {name} --show`, change one thing, "
        f'then run `kappaloop fix {name} --why "…"`.'
    )


def advice_on(view: DimensionView, cause: str) -> str:
    """What to change for a cause, or for none. Raters go by the rubric, whatever the judge is."""
    if cause == SAMPLE_SIZE:
        return f"{ADVICE[cause]} {_more_items(view)}"
    if view.judge.follows_prompt or _raters_failed(view):
        return ADVICE.get(cause, _ANY_FIX)
    anything = "Change one thing: the program's watched files, its model or the labels."
    return (ADVICE | FOR_PROGRAM).get(cause, anything)


def _more_items(view: DimensionView) -> str:
    """How to get more items than the last measurement had, unless gold has them already."""
    advice, last = "Add labelled items to gold.", view.standing.measurement
    with suppress(KappaloopError):  # The step itself names what cannot be read.
        if (changes := view.changes()).names:
            return f"Record the change to the {listing(changes.names)} first."
        if view.standing.look:
            return "Raise `max_labels` under [gate] for another drawn look, or improve the judge."
        added = f"Gold has {count(changes.new_items, 'new item')} since then."
        if not (last and view.objects.get(Measurement, last).side == HOLDOUT):
            return f"{added} Record that." if changes.new_items else advice
        if view.standing.spent:
            renewal = "Add labelled items to gold, for a new holdout."
            return session.shortfall.or_drawn(view, renewal)
        short = session.shortfall.shortfall(view)
        if changes.new_items and not short.refuses:
            return f"{added} Record that."
        ways = short.looked is not None and session.shortfall.ways_on(view, short)
        ways = ways or session.drawn_cost.with_drawn_offer(view, advice, 0)
        return f"{added} They are not enough. {ways}" if changes.new_items else ways
    return advice


def _raters_failed(view: DimensionView) -> bool:
    last = view.standing.measurement
    return bool(last and view.objects.get(Measurement, last).raters_failed)


def cannot_suggest(view: DimensionView) -> str | None:
    """Why `suggest` could not try an edit on this judge, if it could not."""
    if view.judge.files(GOLD):
        return "the judge's verdicts come from a file"
    if not any(model.prompt for model in view.judge.models):
        return "the judge is a program, with a prompt of its own"
    if _raters_failed(view):
        return "the raters disagree, and so there is no gold to try it on"
    return None


def with_offer(view: DimensionView, advice: str) -> str:
    """Advice on a fix, with a word on `suggest` where an edit to the prompt may be the answer."""
    causes = set(view.standing.causes)
    if (causes and causes.isdisjoint(PROMPT_PARTS)) or cannot_suggest(view):
        return advice
    return f"{advice} Or let `kappaloop suggest {view.name}` try edits to the prompt."


def _first(view: DimensionView) -> tuple[str, str]:
    name, config = view.name, view.dimension.config
    command, rows = f"kappaloop calibrate {name}", view.rows()
    if not rows:
        advice = (
            "Put items in gold/items.jsonl and their labels in gold/labels.csv, or bring them in "
            "with `kappaloop import FILE`."
        )
        return advice, command
    if files := empty_verdict_files(view, GOLD):
        advice = (
            f"Put the judge's verdicts in {listing(files)} (id,label), or connect a model or a "
            f"program under [judge] in configs/{name}.toml."
        )
        return advice, command
    # Once calibration is measured, the choice of another share is gone.
    tied = any(row.gold is None for row in rows)  # The raters then fail, which comes first.
    if config.gate.holdout_share and not tied and (found := _short_of(view)):
        unsplit = not view.sides.side and count_groups(rows) >= config.gate.min_items
        return found[1], "kappaloop split" if unsplit else command
    return "", command


def _round(view: DimensionView) -> tuple[str, str] | None:
    with suppress(InputError):  # The step itself names a file that cannot be read.
        return round_hint(view)
    return None


def _ties(view: DimensionView, folder: str) -> tuple[str, str] | None:
    """Ties that would refuse the next step. Where the raters fail, that step says so instead."""
    with suppress(InputError):  # The step itself names a file that cannot be read.
        rows = view.labelled(folder)
        if ties := sum(row.gold is None for row in rows):
            side = CALIBRATION if folder == GOLD else SAMPLE
            if loop.gate.measure_raters(view.dimension.config, rows, side).passed:
                return on_ties(ties, folder), label_command("adjudicator", folder, view.name)
    return None


def _renewal(view: DimensionView) -> str:
    """Counts the groups that `split --renew` would find reserved."""
    reserved = count_groups(on(RESERVED, as_dealt(view)))
    if (missing := view.dimension.config.gate.min_items - reserved) > 0:
        more = f"Add {missing} or more new labelled items to gold."
        return f"The holdout is spent. {session.shortfall.or_drawn(view, more)}"
    return f"The holdout is spent, and {count(reserved, 'new group')} can take its place."


def finishing(view: DimensionView, folder: str) -> tuple[str, str]:
    name = Path(folder).name
    if not view.workspace.gold(view.name, folder).items and (filled := filling(view, folder)):
        advice = (
            f"Sample {name} had {count(len(filled.rows), 'item')}, and is gone. Restore "
            f"{folder}, or fill it again under the same name, which the certificate will show as "
            "a waiver."
        )
        return advice, f"kappaloop sample POOL --size {len(filled.rows)} --name {quote(name)}"
    advice = f"By {view.standing.due}, finish sample {name}: {lacks(view, folder)}."
    if view.workspace.gold(view.name, folder).unlabelled:
        advice = " ".join([advice, *before_labelling(view)])
        return advice, label_command("rater", folder, view.name)
    return advice, f"kappaloop items {view.name} --sample {quote(name)}"


def _lacks_verdicts(view: DimensionView) -> bool:
    folder = unfinished_sample(view)
    return bool(folder and not view.workspace.gold(view.name, folder).unlabelled)


def _monitoring(view: DimensionView, thorough: bool) -> tuple[str, str]:
    config = view.dimension.config
    if thorough and (pending := pending_samples(view)):
        command = f"kappaloop monitor {quote(Path(pending[0]).name)} {view.name}"
        with suppress(InputError):  # The step itself names a file that cannot be read.
            if problem := departure(view, pending[0]):
                return problem[0].upper() + problem[1:], command
        return _ties(view, pending[0]) or ("", command)
    if is_challenger(view.name) and not (thorough and _lacks_verdicts(view)):
        return session.promotion.advice(view)
    if thorough and (folder := unfinished_sample(view)):
        return finishing(view, folder)
    if config.monitor.fixed_corpus and view.judge.live:
        return f"By {view.standing.due}, judge the corpus again.", "kappaloop monitor"
    certificate = view.certificate
    size = (certificate and certificate.sample_size) or SAMPLE_ITEMS
    advice = (
        f"By {view.standing.due}, label {size} or more fresh items in gold/samples/SAMPLE/. Draw "
        f"them with `kappaloop sample POOL --name SAMPLE --size {size}`."
    )
    return advice, f"kappaloop monitor SAMPLE {view.name}"
