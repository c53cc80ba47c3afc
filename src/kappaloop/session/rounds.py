"""Where a dimension's raters stand between one round of labels and the next."""

from collections.abc import Sequence
from shlex import join

from kappaloop import loop
from kappaloop.errors import Refused
from kappaloop.loop.changes import PROMPT_PARTS
from kappaloop.loop.names import dimension_of, is_challenger
from kappaloop.loop.rounds import Round, is_measurable, labels_each, unfinished, unstarted
from kappaloop.loop.rows import CALIBRATION, SAMPLE, Row
from kappaloop.loop.wording import count
from kappaloop.record.entry import Entry
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import GOLD, ITEMS, LABELS
from kappaloop.workspace.rounds import ROUND


def again_command(name: str) -> str:
    return f"kappaloop label {dimension_of(name)} --again --rater NAME --rater NAME"


def raters_failure(view: DimensionView) -> Entry | None:
    """The latest measurement on gold, if the raters failed it."""
    for entry in reversed(view.trail.entries):
        if entry.measurement and entry.measurement.side != SAMPLE:
            return entry if entry.measurement.raters_failed else None
    return None


def rubric_changed(view: DimensionView, failure: Entry) -> bool:
    """Whether the prompt or scale differs from the one under which the raters failed."""
    assert failure.evidence
    old, new = view.objects.get(Setup, failure.evidence.setup), view.dimension.setup
    return any(old.parts().get(n) != new.parts().get(n) for n in (*PROMPT_PARTS, "labels"))


def require_round_finished(view: DimensionView, rows: Sequence[Row]) -> None:
    latest = view.round
    if number := unstarted(rows, latest):
        raise Refused(
            f"{GOLD}/{LABELS} has labels whose `{ROUND}` is {number}, but no such round is on "
            "record. A round's items are taken at random, so delete those rows and start one with "
            f"`{again_command(view.name)}`. If the dimension was renamed, rename its two files in "
            "state/ too."
        )
    if latest and (waiting := _waiting(view, rows, latest)):
        advice, command = _finishing(view, rows, latest, waiting)
        raise Refused(f"the raters are measured on a whole round. {advice} Next: {command}")


def round_hint(view: DimensionView) -> tuple[str, str] | None:
    """What to do before the raters are measured again, where that would fail or be refused."""
    rows, latest = view.labelled(GOLD), view.round
    if latest and (waiting := _waiting(view, rows, latest)):
        return _finishing(view, rows, latest, waiting)
    if is_challenger(view.name) or (latest and not latest.measured):
        return None
    if not (failure := raters_failure(view)):
        return None
    found = loop.gate.measure_raters(view.dimension.config, rows, CALIBRATION)
    failed = {condition.key for condition in found.conditions if not condition.passed}
    if failed != {"raters"} or not (view.dimension.inputs and rubric_changed(view, failure)):
        return None
    advice = "The raters' labels date from the old rubric. Have them label again under the new one."
    return advice, again_command(view.name)


def _waiting(view: DimensionView, rows: Sequence[Row], latest: Round) -> set[str]:
    """Nobody waits for an erased item: it counts as a dispute."""
    waiting = unfinished(rows, latest)
    return waiting - view.erased if is_measurable(rows, latest) else waiting


def _finishing(
    view: DimensionView, rows: Sequence[Row], latest: Round, waiting: set[str]
) -> tuple[str, str]:
    raters = (word for rater in latest.raters for word in ("--rater", rater))
    command = join(["kappaloop", "label", dimension_of(view.name), *raters])
    if gone := waiting - view.items().keys():
        advice = (
            f"Round {latest.number} took {count(len(gone), 'item')} that {GOLD}/{ITEMS} no longer "
            "has. Put back what was removed, with its labels."
        )
        return advice, f"kappaloop status {view.name}"
    advice = (
        f"Each of the {len(latest.ids):,} items of round {latest.number} needs "
        f"{count(labels_each(rows, latest), 'new label')}: {len(waiting):,} still to go."
    )
    named = {rater.casefold() for rater in latest.raters}
    own = (row for row in rows if row.id in latest.ids and row.round == latest.number)
    if any(row.ratings.keys() - named for row in own):
        advice += (
            " Whoever joins a round must label all of it. If a rater has left, delete their rows "
            f"of this round from {GOLD}/{LABELS}."
        )
    return advice, command
