"""`audit log` and `audit show`: the record, read back with no holdout item in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from kappaloop.audit.trails import select_trails, sound
from kappaloop.errors import BrokenRecord, InputError
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import Model
from kappaloop.loop.states import STEPS, State
from kappaloop.loop.visibility import id_hider, is_held_out
from kappaloop.loop.wording import listing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Calibrated
from kappaloop.record.store import Record
from kappaloop.record.trail import Trail
from kappaloop.session.workspace_files import WorkspaceFiles

RESULTS = ("passed", "failed", "recorded")
HELD_OUT = "(held out)"
_ID_LISTS = ("must_hold", "ids", "items", "id", "item")


class Logged(Model):
    """A trail entry, as it may be shown."""

    dimension: str
    seq: int
    hash: str
    at: datetime
    actor: str
    step: str
    result: str
    source: State
    state: State
    version: str | None
    due: date | None
    summary: str
    why: str | None
    details: dict[str, Any]
    """The step's details as JSON, with held-out ids taken out."""
    measurement: Measurement | None


class Log(Model):
    entries: list[Logged]


@dataclass(frozen=True)
class Filters:
    step: str | None = None
    actor: str | None = None
    result: str | None = None
    version: str | None = None
    since: date | None = None
    until: date | None = None

    def admit(self, entry: Entry) -> bool:
        return (
            self.step in (None, entry.step)
            and self.result in (None, entry.result)
            and self.version in (None, entry.standing.version)
            and (self.actor or "").casefold() in entry.actor.casefold()
            and (self.since or date.min) <= entry.at.date() <= (self.until or date.max)
        )


class Redactor:
    """Takes the ids of held-out items out of whatever a step or its user wrote."""

    def __init__(self, record: Record) -> None:
        self._sides = record.sides(skip_broken=True)
        self.text = id_hider(self._sides, HELD_OUT)

    def value(self, value: Any, *, ids: bool = False) -> Any:
        if isinstance(value, dict):
            return {
                self.value(key, ids=ids): self.value(own, ids=key in _ID_LISTS)
                for key, own in value.items()
            }
        if isinstance(value, list):
            return [self.value(own, ids=ids) for own in value]
        if isinstance(value, str):
            return HELD_OUT if ids and is_held_out(self._sides, value) else self.text(value)
        return value

    def logged(self, name: str, entry: Entry) -> Logged:
        details = entry.details.model_dump(mode="json")
        if must_hold := entry.event(Calibrated).must_hold:
            details["must_hold"] = len(must_hold)
        return Logged(
            dimension=name,
            seq=entry.seq,
            hash=entry.hash,
            at=entry.at,
            actor=entry.actor,
            step=entry.step,
            result=entry.result,
            source=entry.source,
            state=entry.standing.state,
            version=entry.standing.version,
            due=entry.standing.due,
            summary=self.text(entry.summary),
            why=entry.why and self.text(entry.why),
            details=self.value(details),
            measurement=entry.measurement,
        )


def _sound(trail: Trail) -> list[Entry]:
    with suppress(BrokenRecord):
        return trail.entries
    return []


def log(workspace: WorkspaceFiles, names: Sequence[str], filters: Filters) -> Log:
    trails = sound(select_trails(workspace, names))
    entries = [(trail.name, entry) for trail in trails for entry in trail.entries]
    # A promoted judge earned its certificate under its name as a challenger.
    listed = {entry.hash for _, entry in entries}
    earned = {e.hash for trail in trails for e in workspace.record.lineage(trail.name)} - listed
    others = workspace.record.trails() if earned else []
    entries = [
        *((t.name, e) for t in others if t not in trails for e in _sound(t) if e.hash in earned),
        *entries,
    ]
    # A misspelt filter would read as "this never happened".
    for option, given, known in (
        ("step", filters.step, set(STEPS)),
        ("result", filters.result, set(RESULTS)),
        ("version", filters.version, {e.standing.version or "v1" for _, e in entries}),
    ):
        if given is not None and given not in known:
            choices = listing(sorted(known), 20) or "none yet"
            raise InputError(f"the record has no {option} {given!r}. It has: {choices}.")
    if filters.since and filters.until and filters.since > filters.until:
        raise InputError(f"--since {filters.since} is after --until {filters.until}. Swap them.")
    redactor = Redactor(workspace.record)
    chosen = sorted((pair for pair in entries if filters.admit(pair[1])), key=lambda p: p[1].at)
    return Log(entries=[redactor.logged(name, entry) for name, entry in chosen])
