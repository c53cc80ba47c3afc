"""`probe`: does the judge follow length, position, chance or wording? It records nothing.

Comparing the judge with itself needs no gold, so a recorded run is counted on all but the holdout.
Whatever uses gold, names an item or makes a call stays on the calibration side.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from kappaloop.diagnosis.analysis import to_cases
from kappaloop.diagnosis.clusters.model import pair_of
from kappaloop.diagnosis.clusters.verbosity import LengthEffect, length_effects
from kappaloop.diagnosis.probe_runs import (
    Answers,
    Asker,
    is_prompt,
    read_answers,
    read_rewording,
    reframe,
    sends_prompt,
)
from kappaloop.errors import InputError, Refused
from kappaloop.judges.budget import Budget
from kappaloop.loop.answers import kept
from kappaloop.loop.gate import point, to_pairs
from kappaloop.loop.model import Model, fingerprint
from kappaloop.loop.rows import Row
from kappaloop.loop.visibility import is_held_out, visible
from kappaloop.session.hints import hint
from kappaloop.session.judging import adopt_judge, recall
from kappaloop.session.results import Usage
from kappaloop.session.step import Options, Step
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.gold import GOLD

LIVE_ITEMS = 200
KINDS = {"position": "swapped", "repeatability": "repeat", "rewording": "reworded"}
"""Each comparison, with the option that gives its file."""
_LIVE = {
    "position": "live calls with each pair swapped",
    "repeatability": "live calls, past the cache",
    "rewording": "live calls with only the headings reworded",
}


class Consistency(Model):
    """The judge against itself, with one thing altered."""

    source: str
    n: int
    same: int
    """An item with no valid label in either run is not among them."""
    unanswered: int
    missing: int
    """Items that the file has no row for."""
    first: int | None = None
    """Pairs on which it picked whichever came first, in both orders."""
    second: int | None = None
    kappa: tuple[float | None, float | None]
    """Against gold on calibration items: as it is, and altered."""
    changed: list[str]
    """The calibration items whose verdict changed."""


class Probe(Model):
    verbosity: list[LengthEffect] = []
    position: Consistency | None = None
    repeatability: Consistency | None = None
    rewording: Consistency | None = None
    skipped: dict[str, str]
    """Why a probe was not made."""
    next: str


class Probes(Model):
    dimensions: dict[str, Probe]
    usage: Usage | None = None
    estimate: Usage | None = None


def probe(
    workspace: WorkspaceFiles, names: Sequence[str], files: Mapping[str, Path], options: Options
) -> Probes:
    """`files` is by kind of comparison. With none, a live judge is put through them all."""
    chosen, foreseen = workspace.select(names), Budget()
    if files and len(chosen) > 1:
        raise InputError(
            f"a probe's file is for one dimension. Name it, as in `probe {chosen[0]}`."
        )
    with closing(workspace.record):
        found = {n: _probe(Asker(Step(workspace, n, options), foreseen), files) for n in chosen}
    used, due = (Usage.of(b) for b in (options.budget, foreseen))
    return Probes(
        dimensions=found,
        usage=used if used.calls else None,
        estimate=due if options.dry_run else None,
    )


def _probe(asker: Asker, files: Mapping[str, Path]) -> Probe:
    step = asker.step
    command = hint(step, thorough=False)[1]
    # Every file is read before the first call is paid for.
    wording = files.get("rewording") if is_prompt(files.get("rewording")) else None
    prompt = read_rewording(wording, step.judge) if wording else None
    runs = {kind: read_answers(path, step) for kind, path in files.items() if path != wording}
    skipped, recorded = _not_possible(step, files), set(runs)

    adopt_judge(step)
    # Its other runs meet the frozen values, so the cross-validated verdicts would not compare.
    rows = recall(step, step.rows())
    if not step.dimension.config.form.plain:
        rows = step.judge.decide(rows, step.standing)
    quoted = {id_ for ids in step.quotes().values() for id_ in ids}
    unfit = quoted | step.erased
    shown = [r for r in visible(step.sides, rows) if r.gold is not None and r.id not in unfit]
    if not step.judge.live:
        base = _recorded(step, rows)
    else:
        base, asked = _ask(asker, shown, [k for k in KINDS if k not in {*skipped, *runs}], prompt)
        runs |= asked
        if step.options.dry_run:
            return Probe(skipped=skipped, next=f"kappaloop probe {step.name}")

    judged = kept(row._replace(verdict=base[row.id]) for row in shown if row.id in base)
    compared = {}
    for kind, run in runs.items():
        if not (base.keys() & run.keys()):
            raise InputError.at(files[kind], None, "has none of the judged items. Check its ids.")
        source = files[kind].name if kind in files else _LIVE[kind]
        expected = base if kind in recorded else {id_: base[id_] for id_ in run}
        order = list(_pair(step)) if kind == "position" else []
        compared[kind] = _compare(step, expected, run, judged, source, order)
    if not (effects := _verbosity(step, judged)):
        skipped["verbosity"] = (
            "No text input varies in length. Name the item's text fields in `inputs`."
            if judged
            else f"It needs gold on calibration items, and {_no_items(step)}"
        )
    return Probe(verbosity=effects, skipped=skipped, next=command, **compared)


def _pair(step: Step) -> dict[str, str]:
    """The input that each label picks, if two do."""
    labels = step.dimension.config.labels
    return {labels[i]: name for i, name in sorted(pair_of(step.dimension.inputs, labels).items())}


def _recorded(step: Step, rows: Sequence[Row]) -> Answers:
    rows = [row for row in rows if not is_held_out(step.sides, row.id)]
    if answers := {row.id: row.verdict for row in rows if row.verdict is not None}:
        return answers
    problem = "has no verdict on a labelled item. Save the judge's verdicts there (id,label)."
    raise InputError.at(step.workspace.root / str(step.judge.own_file(GOLD)), None, problem)


def _ask(
    asker: Asker, shown: Sequence[Row], kinds: Sequence[str], prompt: str | None
) -> tuple[Answers, dict[str, Answers]]:
    """A live judge's own answers, and its altered runs by kind."""
    step = asker.step
    if not shown:
        raise Refused(f"a probe asks only about calibration items, and {_no_items(step)}")
    known = step.items()
    items = [known[id_] for id_ in sorted((r.id for r in shown), key=fingerprint)[:LIVE_ITEMS]]
    base = {row.id: row.verdict for row in shown if row.verdict is not None}
    base |= asker.plain([item for item in items if item.id not in base])
    runs = {}
    if "position" in kinds:
        runs["position"] = asker.swapped(items, _pair(step))
    if "repeatability" in kinds:
        runs["repeatability"] = asker.repeated(items)
    if "rewording" in kinds and step.dimension.prompt:
        runs["rewording"] = asker.reworded(items, prompt or reframe(step.dimension.prompt))
    return base, runs


def _no_items(step: Step) -> str:
    advice = "" if step.sides.side else " Run `kappaloop split` first."
    return f"{step.name} has none.{advice}"


def _not_possible(step: Step, files: Mapping[str, Path]) -> dict[str, str]:
    judge, skipped = step.judge, {}
    for kind, option in KINDS.items():
        if kind in files:
            continue
        if kind == "position" and not _pair(step):
            skipped[kind] = "This dimension does not compare a pair of inputs."
        elif judge.files(GOLD) or files:
            skipped[kind] = f"Give that run's verdicts with --{option} FILE."
        elif kind == "rewording" and not sends_prompt(judge):
            skipped[kind] = f"The prompt is your program's own. Use --{option} FILE."
    return skipped


def _compare(
    step: Step, base: Answers, run: Answers, judged: Sequence[Row], source: str, pair: list[str]
) -> Consistency:
    answers = [(label, run[id_]) for id_, label in base.items() if id_ in run]
    config, before = step.dimension.config, [row for row in judged if row.id in run]
    after = [row._replace(verdict=run[row.id]) for row in before]
    was, now = (point(config, to_pairs(config, rows))[0] for rows in (before, after))
    return Consistency(
        source=source,
        n=len(answers),
        same=sum(bool(one) and one == other for one, other in answers),
        unanswered=sum(not (one and other) for one, other in answers),
        missing=len(base) - len(answers),
        first=answers.count((pair[0], pair[1])) if pair else None,
        second=answers.count((pair[1], pair[0])) if pair else None,
        kappa=(was, now),
        changed=[row.id for row in before if row.verdict != run[row.id]],
    )


def _verbosity(step: Step, judged: Sequence[Row]) -> list[LengthEffect]:
    dimension, items = step.dimension, step.items()
    judged = [row for row in judged if items[row.id].fields]  # There may be no items file.
    if not (judged and dimension.inputs):
        return []
    texts = {
        row.id: {k: v for k, v in dimension.shown(items[row.id]).items() if isinstance(v, str)}
        for row in judged
    }
    config = dimension.config
    return length_effects(
        to_cases(config, judged, texts, {}),
        config.labels,
        ordered=config.ordered,
    )
