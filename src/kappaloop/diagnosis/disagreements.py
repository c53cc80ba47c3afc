"""The items on which the judge and gold differ. Never a held-out one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from kappaloop.errors import InputError
from kappaloop.files.chats import field_text
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.kinds import judge_for
from kappaloop.loop.answers import kept
from kappaloop.loop.model import Model
from kappaloop.loop.rounds import latest_rows
from kappaloop.loop.rows import QUOTED, UNANSWERED, Row
from kappaloop.loop.visibility import visible
from kappaloop.record.entry import Entry
from kappaloop.record.events import Monitored
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.redaction import redactions
from kappaloop.workspace.config import Config
from kappaloop.workspace.dimension import Dimension, Setup
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


class Disagreement(Model):
    id: str
    gold: str | None
    """None where the raters are tied."""
    verdict: str | None
    """None where the judge gave no valid label, or was not asked."""
    ratings: dict[str, str]
    inputs: dict[str, str]
    explanation: str
    notes: dict[str, str] = {}
    """By rater. Given where the raters failed."""


@dataclass(frozen=True)
class Evidence:
    """What may be shown of the latest measurement that can explain a failure."""

    entry: Entry
    config: Config
    """The config as it was then."""
    rows: list[Row]
    inputs: dict[str, dict[str, str]]
    explanations: dict[str, str]
    """The judge's reasons or, where it gave no valid label, its reply."""
    notes: dict[str, dict[str, str]]
    """By id and rater, where the raters failed."""

    @property
    def raters_failed(self) -> bool:
        return bool(self.entry.measurement and self.entry.measurement.raters_failed)

    @property
    def judged(self) -> list[Row]:
        """The rows on which the judge was measured against gold."""
        if self.raters_failed:
            return []
        return [row for row in kept(self.rows) if row.gold is not None and row.verdict is not None]


def evidence(view: DimensionView) -> Evidence | None:
    """The latest calibration, or a later sample that failed."""
    entry = next(
        (
            entry
            for entry in reversed(view.lineage)
            if entry.evidence
            and (not isinstance(entry.details, Monitored) or entry.result == "failed")
        ),
        None,
    )
    if entry is None or entry.evidence is None:
        return None
    setup = view.objects.get(Setup, entry.evidence.setup)
    config = setup.config
    stored = view.objects.rows(entry.evidence.rows)
    rows = [row for row in visible(view.workspace.record.sides(), stored) if row.side != QUOTED]
    folders = [*view.folders, *filter(None, [entry.event(Monitored).path])]
    items: dict[str, Item] = {}
    for folder in reversed(folders):
        items |= view.workspace.items(folder, config.encoding) or {}
    # An item that was edited since may hold anything, a held-out item's text included.
    intact = {row.id: items[row.id] for row in rows if _intact(view, row, items.get(row.id))}
    names = setup.inputs
    inputs = {
        id_: {name: field_text(item.fields.get(name, "")) for name in names or item.fields}
        for id_, item in intact.items()
    }
    judge = judge_for(Dimension(view.workspace.root, view.name, setup))
    then = JudgeRun(judge, entry.standing, view.workspace, folders)
    verdicts: Mapping[str, Verdict] = {}
    with suppress(InputError):  # Explanations help, but their file may be gone or changed.
        verdicts = then.known(list(intact.values()))
    explanations = {
        row.id: verdicts[row.id].explanation or verdicts[row.id].raw
        for row in rows
        if row.id in verdicts and _gave(verdicts[row.id], row)
    }
    failed = entry.measurement and entry.measurement.raters_failed
    notes = _notes(view, [row for row in rows if row.id in intact]) if failed else {}
    return Evidence(entry, config, rows, inputs, explanations, notes)


def _notes(view: DimensionView, rows: list[Row]) -> dict[str, dict[str, str]]:
    """The notes on the labels that still stand. A note may name or quote a held-out item."""
    try:
        labels = view.workspace.gold(view.name).labels
    except InputError:
        return {}
    found = {
        row.id: {r: note for r in row.ratings if (note := labels.notes.get((row.id, r)))}
        for row in rows
        if (row.ratings, row.round) == (labels.ratings.get(row.id), labels.round_of(row.id))
    }
    hidden = redactions(view, (note for notes in found.values() for note in notes.values()))
    return {id_: {r: hidden.get(n, n) for r, n in notes.items()} for id_, notes in found.items()}


def disagreements(found: Evidence) -> list[Disagreement]:
    """In the order of the confusion table. Where the raters failed, the items that split them."""
    if found.raters_failed:
        split = (row for row in latest_rows(found.rows) if len(set(row.ratings.values())) > 1)
        rows = [row._replace(verdict=None) for row in split]
    else:
        rows = [row for row in found.judged if row.verdict != row.gold]
    order = {label: index for index, label in enumerate(found.config.labels)}
    rows.sort(key=lambda row: (order.get(row.gold or "", -1), order.get(row.verdict or "", -1)))
    return [
        Disagreement(
            id=row.id,
            gold=row.gold,
            verdict=row.verdict or None,
            ratings=row.ratings,
            inputs=found.inputs.get(row.id, {}),
            explanation="" if found.raters_failed else found.explanations.get(row.id, ""),
            notes=found.notes.get(row.id, {}),
        )
        for row in rows
    ]


def _intact(view: DimensionView, row: Row, item: Item | None) -> bool:
    with suppress(InputError):
        return item is not None and (
            view.dimension.digest(item) == row.item
            or bool(row.content and view.dimension.content(item) == row.content)
        )
    return False


def _gave(verdict: Verdict, row: Row) -> bool:
    return (tuple(verdict.said) or verdict.votes or (verdict.label or UNANSWERED,)) == row.answers
