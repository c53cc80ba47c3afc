"""One line of a trail: who did what, when, why, on what, and with what result."""

import getpass
import os
import subprocess
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import SerializeAsAny, ValidationInfo, field_validator

from kappaloop.files.cells import mend
from kappaloop.loop.looks import Mark
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import Model, canonical, sha256
from kappaloop.loop.standing import Snapshot, Standing
from kappaloop.loop.states import Outcome, State, StepName
from kappaloop.record.events import DETAILS, Details
from kappaloop.record.formats import FORMAT

D = TypeVar("D", bound=Details)


class Entry(Model):
    format: int = FORMAT
    rules: int = 1
    """The version of the rules that made it. The first release's entries do not state theirs."""
    seq: int = 0
    prev: str | None = None
    hash: str = ""
    at: datetime
    actor: str
    dimension: str
    step: StepName
    result: Outcome
    source: State
    summary: str
    why: str | None = None
    details: SerializeAsAny[Details]
    measurement: Measurement | None = None
    evidence: Snapshot | None = None
    """The policy and rows that the measurement can be computed from again."""
    mark: Mark | None = None
    standing: Standing

    @field_validator("actor", "summary", "why", mode="before")
    @classmethod
    def _storable(cls, value: object) -> object:
        return _mended(value)

    @field_validator("details", mode="before")
    @classmethod
    def _of_its_step(cls, value: object, info: ValidationInfo) -> Details:
        kind = DETAILS.get(info.data.get("step", ""), Details)
        given = value.model_dump() if isinstance(value, Details) else value
        return kind.model_validate(_mended(given))

    def event(self, kind: type[D]) -> D:
        """The details, if the step records this kind. If not, the kind with every field empty."""
        return self.details if isinstance(self.details, kind) else kind()


def _mended(value: object) -> object:
    """Bytes that are not UTF-8 arrive as halves of characters, which no database takes."""
    if isinstance(value, dict):
        return {_mended(key): _mended(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_mended, value))
    return mend(value) if isinstance(value, str) and not value.isascii() else value


def hash_of(stored: dict[str, Any]) -> str:
    """Taken of the stored JSON and not of the model, which later releases may extend."""
    return sha256(canonical({key: value for key, value in stored.items() if key != "hash"}))


def seal(entry: Entry, head: dict[str, Any] | None) -> dict[str, Any]:
    """The entry as it is stored, chained to the one before it."""
    stored = entry.model_dump(mode="json", exclude_none=True)
    stored["details"] = entry.details.model_dump(mode="json")
    stored |= {"seq": head["seq"] + 1 if head else 1, "prev": head["hash"] if head else None}
    return {**stored, "hash": hash_of(stored)}


def actor(root: Path) -> str:
    return os.environ.get("KAPPALOOP_ACTOR", "").strip() or _git_user(root) or _login()


def _git_user(root: Path) -> str:
    try:
        found = subprocess.run(
            ["git", "config", "user.name"], cwd=root, capture_output=True, timeout=10, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return found.stdout.decode(errors="replace").strip()


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"
