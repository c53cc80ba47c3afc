"""The rounds of labels that a trail has on record."""

from collections.abc import Sequence
from dataclasses import replace

from kappaloop.loop.rounds import Round
from kappaloop.loop.rows import SAMPLE
from kappaloop.record.entry import Entry
from kappaloop.record.events import RoundStarted
from kappaloop.record.objects import Objects


def round_after(latest: Round | None, entry: Entry, objects: Objects) -> Round | None:
    """The latest round, once this entry is counted."""
    started = entry.event(RoundStarted)
    if started.number > (latest.number if latest else 0):
        ids = frozenset(row.id for row in objects.rows(started.rows) if row.taken_by)
        return Round(started.number, ids, tuple(started.raters))
    if latest and entry.measurement and entry.measurement.side != SAMPLE:
        return replace(latest, measured=True)
    return latest


def latest_round(entries: Sequence[Entry], objects: Objects) -> Round | None:
    latest = None
    for entry in entries:
        latest = round_after(latest, entry, objects)
    return latest


def round_named(number: int, entries: Sequence[Entry], objects: Objects) -> Round | None:
    started = (entry for entry in entries if entry.step == "round")
    return latest_round([e for e in started if e.event(RoundStarted).number == number], objects)
