"""A demotion belongs to the judge and the items, whatever a dimension or its labels are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from kappaloop.loop.looks import Look, same_question, shared_with
from kappaloop.loop.names import dimension_of, is_challenger
from kappaloop.loop.rows import Row, keys_of


@dataclass(frozen=True)
class Candidate:
    """A dimension that another trail's demotion may be about."""

    name: str
    model: str
    judges: tuple[str, ...]
    rows: Sequence[Row]
    certified: datetime | None
    """When its present certificate was issued."""
    others: Sequence[str]
    """The other dimensions that have a config."""
    known: set[str]
    """The hashes of the entries that its own trail holds, or has heeded."""
    sampled: set[tuple[str, str]]
    """The id and fingerprint of each sample item that it has been measured on."""


def unheeded(own: Candidate, looks: Sequence[Look]) -> Look | None:
    """The first demotion that stands against this dimension's judge, and that its trail lacks."""
    for look in sorted(looks, key=lambda look: look.at):
        if look.mark.demotes and _is_new(own, look) and _is_about(own, look):
            later = [other for other in looks if other.at >= look.at and other is not look]
            if not any(_ends(own, look, other) for other in later):
                return look
    return None


def _is_new(own: Candidate, look: Look) -> bool:
    # One that measured the sample has its own result, unless that result was thrown away.
    measured = {(row.id, row.item) for row in look.sample} <= own.sampled
    return look.entry not in own.known and not (measured and look.sample)


def _is_about(own: Candidate, look: Look) -> bool:
    assert look.mark.demotes
    if look.dimension != own.name and any(map(is_challenger, (look.dimension, own.name))):
        # A dimension's judges share its items, and each has its own fate.
        return look.mark.judges == own.judges and _asks_alike(own, look)
    if look.dimension in own.others:
        # A twin that lives on is another judge if it has another model, or its own certificate.
        independent = own.certified is not None and own.certified <= look.at
        if independent or look.mark.demotes.model != own.model:
            return False
    return _asks_alike(own, look)


def _asks_alike(own: Candidate, look: Look) -> bool:
    shared = shared_with(look.rows, own.rows)
    same = dimension_of(look.dimension) == dimension_of(own.name)
    return bool(shared) and (same or same_question(shared))


def _ends(own: Candidate, demotion: Look, later: Look) -> bool:
    """A top-up that held lifts it, and so does a pass on items that came after it."""
    assert demotion.mark.demotes
    if later.mark.lifts:
        return (later.dimension, later.mark.lifts) == (
            demotion.dimension,
            demotion.mark.demotes.sample,
        )
    fresh = keys_of(later.rows).isdisjoint(keys_of(demotion.rows))
    # Another judge's pass does nothing for the one that was demoted.
    for_us = later.mark.judges == own.judges or demotion.mark.judges != own.judges
    related = later.dimension == demotion.dimension or _asks_alike(own, later)
    return later.mark.result == "passed" and fresh and for_us and related
