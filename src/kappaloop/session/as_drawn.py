"""What `sample` drew, or `import` brought in: a sample is measured as it was then."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from kappaloop.errors import BrokenRecord, InputError
from kappaloop.loop.rows import Row
from kappaloop.record.entry import Entry
from kappaloop.record.events import FilesImported, Filled, Sampled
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


def put_items(view: DimensionView, items: Iterable[Item]) -> str:
    """Store the fingerprints and weights of newly drawn items."""
    rows = []
    for item in items:
        with suppress(InputError):  # The item is then no part of this dimension.
            rows.append(row_of(view.dimension, item, Labels(), ""))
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
    discarded = _rows(view, earlier, folder)
    return Filling(list(rows.values()), by_sample, bool(discarded)) if rows else None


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
