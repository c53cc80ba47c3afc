"""What `sample` drew, or `import` brought in: a sample is measured as it was then."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from kappaloop.errors import BrokenRecord, InputError
from kappaloop.loop.looks import renamed, renaming, same_question, shared_with
from kappaloop.loop.names import dimension_of
from kappaloop.loop.rows import Row
from kappaloop.record.entry import Entry
from kappaloop.record.events import FilesImported, Filled, Monitored, Sampled
from kappaloop.record.store import Record
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.gold import SAMPLES, Labels, row_of
from kappaloop.workspace.items import Item


class Filling(NamedTuple):
    """One folder's items, as the record has them."""

    rows: list[Row]
    by_sample: bool
    """Whether `sample` drew them, so that no other item belongs among them."""
    again: bool
    """Whether earlier items were discarded for these."""
    history: list[Row]
    """The rows of every entry since, with the labels and answers that each had."""


def put_items(view: DimensionView, items: Iterable[Item], verdicts: Mapping[str, str] = {}) -> str:
    """Store the fingerprints and weights of newly drawn items, and any verdicts that they bring."""
    rows = []
    for item in items:
        with suppress(InputError):  # The item is then no part of this dimension.
            row = row_of(view.dimension, item, Labels(), "")
            rows.append(row._replace(verdict=verdicts.get(item.id)))
    return view.objects.put_rows(rows)


def put_labelled(view: DimensionView, folder: str) -> str:
    """Store a sample's rows as they were imported."""
    return view.objects.put_rows(view.with_recorded(view.labelled(folder), [folder]))


def fillings(view: DimensionView) -> dict[str, list[Entry]]:
    """By sample folder, oldest first: this dimension's entries, and those under a former name."""
    found: dict[str, list[Entry]] = {}
    for entry in sorted(_entries(view.workspace.record, view), key=lambda entry: entry.at):
        for folder in entry.event(Filled).items:
            if folder.startswith(SAMPLES):
                found.setdefault(folder, []).append(entry)
    return found


def filling(view: DimensionView, folder: str) -> Filling | None:
    entries = fillings(view).get(folder, [])
    starts = [i for i, entry in enumerate(entries) if _starts(entry, folder, entries[:i])]
    entries, earlier = entries[max(starts, default=0) :], entries[: max(starts, default=0)]
    # A sample that came another way may be topped up by a draw, and by hand too.
    by_sample = bool(starts) and isinstance(entries[0].details, Sampled)
    draws = [entry for entry in entries if by_sample and isinstance(entry.details, Sampled)]
    rows = _rows(view, reversed(draws or entries), folder)
    history = [row for entry in entries for row in _rows(view, [entry], folder).values()]
    discarded = _rows(view, earlier, folder)
    return Filling(list(rows.values()), by_sample, bool(discarded), history) if rows else None


class Rehearsal(NamedTuple):
    """A sample as another judge of the same question was first measured on it."""

    dimension: str
    rows: list[Row]
    """Without that judge's answers."""
    topped_up: bool
    """Whether some judge's provisional demotion asked for more items."""


def rehearsal(view: DimensionView, folder: str) -> Rehearsal | None:
    """What a challenger, or the judge that it challenges, has told about this sample."""
    family = dimension_of(view.name)
    entries = [e for e in _entries(view.workspace.record) if e.event(Monitored).path == folder]
    others = [e for e in entries if e.dimension != view.name and e.evidence]
    for entry in sorted(others, key=lambda entry: entry.at):
        assert entry.evidence
        rows = [r._replace(verdict=None, votes=()) for r in view.objects.rows(entry.evidence.rows)]
        shared = shared_with(rows, view.labelled(folder))
        if dimension_of(entry.dimension) == family or same_question(shared):
            labels = {row.gold for row in rows} <= {*view.dimension.config.labels}
            rows = [renamed(row, {} if labels else renaming(shared)) for row in rows]
            return Rehearsal(entry.dimension, rows, any(e.standing.provisional for e in entries))
    return None


def imported_into(view: DimensionView, folder: str) -> list[Row]:
    """The labelled rows of a folder, each time that `import` put them on record."""
    entries = (e for e in _entries(view.workspace.record, view) if folder in e.event(Filled).items)
    return [row for e in entries for row in _rows(view, [e], folder).values() if row.gold]


def every_drawn(record: Record) -> list[Row]:
    """Each item that `sample` drew for any dimension, with the weight that it wrote."""
    draws = (entry.event(Sampled).items.values() for entry in _entries(record))
    digests = dict.fromkeys(digest for each in draws for digest in each)
    rows = []
    for digest in digests:
        with suppress(BrokenRecord):  # `audit verify` names it at its own entry.
            rows += record.objects.rows(digest)
    return rows


def _starts(entry: Entry, folder: str, earlier: Sequence[Entry]) -> bool:
    """The first labels to be imported for a drawn sample are its labels, and no new sample."""
    after_draw = isinstance(entry.details, FilesImported) and any(
        isinstance(own.details, Sampled) for own in earlier
    )
    return folder in entry.event(Filled).anew and not after_draw


def _rows(view: DimensionView, entries: Iterable[Entry], folder: str) -> dict[str, Row]:
    digests = (entry.event(Filled).items[folder] for entry in entries)
    return {row.id: row for digest in digests for row in view.objects.rows(digest)}


def _entries(record: Record, view: DimensionView | None = None) -> Iterator[Entry]:
    for trail in record.trails():
        if view is None or view.is_own(trail.name):
            with suppress(BrokenRecord):
                yield from trail.entries
