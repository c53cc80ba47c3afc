"""When the judge could gate and when it could not. Every answer is that of `check --at`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from typing import Literal

from kappaloop.audit.check_at import as_of
from kappaloop.errors import BrokenRecord
from kappaloop.loop.may_gate import permission
from kappaloop.loop.states import CERTIFIED, PROMOTE, State
from kappaloop.record.entry import Entry
from kappaloop.record.events import Changed
from kappaloop.record.store import Record
from kappaloop.record.trail import Trail

Kind = Literal["certified", "overdue", "demoted", "uncertified"]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    kind: Kind
    version: str | None
    """None where no one version was certified or demoted."""
    reason: str
    """Empty where the entries say it all."""
    entries: list[Entry]
    """The steps that began it. The calendar, or another dimension's step, begins one with none."""
    edits: list[Entry] = field(default_factory=list)
    """Steps that found the files changed. `check` said no from the edit, whose date is unknown."""

    @property
    def may_gate(self) -> bool:
        return self.kind == "certified"


def timeline(record: Record, trail: Trail, now: datetime) -> list[Period]:
    """From the first step until now, oldest first and without gaps."""
    periods, earlier = list[Period](), None
    for moment in sorted(set(_turning_points(record, trail, now))):
        entry, changed, may_gate = as_of(record, trail, moment, moment.date())
        if entry is None:
            continue
        standing = entry.standing
        kind: Kind = "uncertified" if changed else _kind(standing.state)
        if kind == "certified" and not may_gate:
            kind = "overdue"
        key = (kind,) if kind == "uncertified" else (kind, standing.certificate, standing.demotion)
        if key == earlier:
            continue
        reason = permission(standing, changed, moment.date()).reason
        if kind == "certified":
            reason = ""
        elif kind == "overdue":
            reason = f"its check was due on {standing.due}, and was overdue"
        elif kind == "uncertified" and not (changed and periods):
            reason = "it had no certificate in force" if periods else "it was not yet certified"
        version = None if kind == "uncertified" else standing.version
        steps = _causes([own for own in trail.entries if own.at == moment], kind)
        periods.append(Period(moment, max(now, moment), kind, version, reason, steps))
        earlier = key
    ended = [replace(one, end=following.start) for one, following in pairwise(periods)]
    edits = [e for e in trail.entries if e.source in CERTIFIED and e.event(Changed).changed]
    return [
        replace(own, edits=[e for e in edits if own.may_gate and own.start < e.at <= own.end])
        for own in (*ended, *periods[-1:])
    ]


def _kind(state: State) -> Kind:
    if state in CERTIFIED:
        return "certified"
    return "demoted" if state == State.DEGRADED else "uncertified"


def _turning_points(record: Record, trail: Trail, now: datetime) -> Iterator[datetime]:
    """Every moment at which the answer may have become another."""
    for before, entry in pairwise([None, *trail.entries]):
        assert entry
        if before is None or entry.prev != before.hash or entry.standing != before.standing:
            yield entry.at
        if due := entry.standing.due:
            overdue = datetime.combine(due + timedelta(days=1), time.min, UTC)
            yield from [overdue] * (overdue <= now)
    for other in record.trails():
        with suppress(BrokenRecord):  # Its step may have opened this dimension's holdout.
            yield from (own.at for own in other.entries[:1])
            for one, own in pairwise(other.entries):
                yield from [own.at] * (own.standing.sides != one.standing.sides)


def _causes(entries: Sequence[Entry], kind: Kind) -> list[Entry]:
    """Of the steps taken at one moment, those that bear on the answer."""
    moved = [e for e in entries if e.step == PROMOTE or _kind(e.source) != _kind(e.standing.state)]
    return moved or [e for e in entries if e.measurement and kind != "uncertified"][-1:]
