"""`audit log` and `audit show`: the record, read back with no holdout item in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from kappaloop.audit.trails import select_trails, sound
from kappaloop.errors import InputError
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import Model
from kappaloop.loop.rows import HOLDOUT
from kappaloop.loop.states import MOVING_STEPS, State
from kappaloop.loop.wording import listing
from kappaloop.record.entry import Entry
from kappaloop.record.store import Record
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
        sides = record.sides(skip_broken=True).side
        self._held = {id_ for id_, side in sides.items() if side == HOLDOUT}

    def text(self, text: str) -> str:
        def hide(word: re.Match[str]) -> str:
            # In a sentence a bare number or word is a count or a word, even where ids look so.
            plain = word[0].replace(".", "").isdigit() or word[0].isalpha()
            return HELD_OUT if word[0] in self._held and not plain else word[0]

        return re.sub(r"\w+", hide, re.sub(r"\w(?:[\w./:#@-]*\w)?", hide, text))

    def value(self, value: Any, *, ids: bool = False) -> Any:
        if isinstance(value, dict):
            return {
                self.value(key, ids=ids): self.value(own, ids=key in _ID_LISTS)
                for key, own in value.items()
            }
        if isinstance(value, list):
            return [self.value(own, ids=ids) for own in value]
        if isinstance(value, str):
            return HELD_OUT if ids and value in self._held else self.text(value)
        return value

    def logged(self, name: str, entry: Entry) -> Logged:
        details = dict(entry.details)
        if isinstance(details.get("must_hold"), list):
            details["must_hold"] = len(details["must_hold"])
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


def log(workspace: WorkspaceFiles, names: Sequence[str], filters: Filters) -> Log:
    trails = sound(select_trails(workspace, names))
    entries = [(trail.name, entry) for trail in trails for entry in trail.entries]
    # A misspelt filter would read as "this never happened".
    for option, given, known in (
        ("step", filters.step, {*MOVING_STEPS, "split", "join", *(e.step for _, e in entries)}),
        ("result", filters.result, {*RESULTS, *(e.result for _, e in entries)}),
        ("version", filters.version, {e.standing.version or "v1" for _, e in entries}),
    ):
        if given is not None and given not in known:
            choices = listing(sorted(known), 20) or "none yet"
            raise InputError(f"the record has no {option} {given!r}. It has: {choices}.")
    if filters.since and filters.until and filters.since > filters.until:
        raise InputError(f"--since {filters.since} is after --until {filters.until}. Swap them.")
    screen = Redactor(workspace.record)
    chosen = sorted((pair for pair in entries if filters.admit(pair[1])), key=lambda p: p[1].at)
    return Log(entries=[screen.logged(name, entry) for name, entry in chosen])
