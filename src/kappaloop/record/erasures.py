"""The erasures that the trails have on record."""

from collections.abc import Iterable

from kappaloop.record.events import Erased
from kappaloop.record.trail import Trail


def seals(trails: Iterable[Trail]) -> set[str]:
    """The fingerprints of every tombstone that `erase` left."""
    entries = (entry for trail in trails for entry in trail.entries)
    return {seal for entry in entries for seal in entry.event(Erased).seals}
