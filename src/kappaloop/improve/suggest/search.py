"""One run of `suggest`: halve calibration, try each candidate, and record what was tried."""

from collections.abc import Iterator, Sequence

from kappaloop.errors import InputError, Refused, Unfinished
from kappaloop.improve.suggest.author import Author, Edit
from kappaloop.improve.suggest.candidates import Memo, Suggestion
from kappaloop.improve.suggest.trial import Trial
from kappaloop.judges.budget import Budget, require_price
from kappaloop.loop.answers import DEFERRED
from kappaloop.loop.rows import CALIBRATION, Row, count_groups, on
from kappaloop.loop.states import State
from kappaloop.loop.trials import COMPARED_GROUPS, confidence, halve
from kappaloop.loop.visibility import tunable
from kappaloop.loop.wording import count, listing
from kappaloop.session.hints import cannot_suggest
from kappaloop.session.history import searches, tried
from kappaloop.session.holdout import place_as_recorded
from kappaloop.session.judging import recall
from kappaloop.session.results import Estimated, Usage
from kappaloop.session.step import DryRun, Step, not_due
from kappaloop.workspace.config import JudgeConfig


def require_ready(step: Step) -> None:
    if step.standing.state != State.FIX:
        raise not_due(step, "suggest")
    if obstacle := cannot_suggest(step):
        raise Refused(
            f"no edit can be tried, since {obstacle}. `kappaloop attribute {step.name} --show` "
            "lists what to change, and items that may be quoted as examples."
        )
    if changed := step.changes().names:
        raise Refused(
            f"the {listing(changed)} changed since {step.standing.version} was measured, and a "
            f"fix changes one thing. Revert that, or record it with `kappaloop fix {step.name}`."
        )


def search(step: Step, model: JudgeConfig | None) -> Suggestion:
    seen, compared = halve(_open_rows(step))
    if (groups := count_groups(compared)) < COMPARED_GROUPS:
        raise Refused(
            f"candidates are compared on half of the measured calibration items, which is "
            f"{count(groups, 'group')} and must be {COMPARED_GROUPS}. Add labelled items to gold, "
            "or make a fix of your own."
        )
    for source in step.dimension.config.judge.sources:
        require_price(source, step.options.budget)
    foreseen = Budget()
    trials = _trials(step, Author(step, seen, foreseen).edits(model), compared)
    if step.options.dry_run:
        for trial in trials:
            trial.foresee(foreseen)
        step.findings.append(Estimated(estimate=Usage.of(foreseen)))
        raise DryRun
    asked = _ask(step, trials)
    number = len(tried(step) | {trial.fingerprint for trial in asked})
    candidates = [trial.outcome(confidence(number)) for trial in asked]
    candidates.sort(key=lambda c: (not c.helped, -c.kappa.change if c.kappa else 2))
    found = Suggestion(
        version=str(step.standing.version),
        model=model.model if model else None,
        seen=len(seen),
        compared=len(compared),
        tried=number,
        candidates=candidates,
    )
    _log(step, found)
    return found


def _open_rows(step: Step) -> list[Row]:
    """The measured calibration items that are kin to no item held out, by any dimension."""
    placed = recall(step, place_as_recorded(step))
    erased = step.erased
    return [
        row
        for row in tunable(step.sides, on(CALIBRATION, placed))
        if row.id not in erased and row.gold is not None and row.verdict not in (None, DEFERRED)
    ]


def _trials(step: Step, edits: Iterator[Edit], compared: Sequence[Row]) -> Iterator[Trial]:
    made = set[str]()
    for edit in edits:
        try:
            trial = Trial(step, edit, compared)
        except Refused:
            step.notes.append(f"A candidate for the {edit.section} quoted a held-out item.")
        except InputError as error:
            step.notes.append(f"A candidate was dropped: {error}")
        else:
            if trial.fingerprint not in made:
                made.add(trial.fingerprint)
                yield trial


def _ask(step: Step, trials: Iterator[Trial]) -> list[Trial]:
    """Put each candidate to the judge, until the next one would not fit in --max-cost."""
    budget, asked = step.options.budget, list[Trial]()
    for trial in trials:
        limit, spent = budget.max_cost, budget.cost or 0
        if limit is not None and (cost := trial.foresee(Budget()).cost) and spent + cost > limit:
            stop = (
                f"Stopped at ${spent:.4f}: the next candidate would take about ${cost:.4f}, and "
                f"pass --max-cost, ${limit:g}. What was paid for is kept; raise the limit to go on."
            )
            if not asked:
                raise Unfinished(stop)
            step.notes.append(stop)
            break
        trial.ask()
        asked.append(trial)
    return asked


def _log(step: Step, found: Suggestion) -> None:
    if not found.candidates:
        return
    details = found.details()
    Memo(step).put(details.shown, found.model_dump_json())
    if [entry.details for entry in searches(step)[:1]] == [details]:
        return
    best = found.best
    outcome = (
        f"the best adds to the {best.variable}, for {best.kappa.change:+.2f} in κ"
        if best and best.kappa
        else "none helped"
    )
    summary = f"tried {count(len(found.candidates), 'candidate')}; {outcome}"
    step.log("suggest", "recorded", summary, details)
