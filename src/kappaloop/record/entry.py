"""One line of a trail: who did what, when, why, on what, and with what result."""

import getpass
import os
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import field_validator

from kappaloop.files.cells import mend
from kappaloop.loop.looks import Mark
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import Model, canonical, sha256
from kappaloop.loop.standing import Snapshot, Standing
from kappaloop.loop.states import State
from kappaloop.record.formats import FORMAT


class Entry(Model):
    format: int = FORMAT
    seq: int = 0
    prev: str | None = None
    hash: str = ""
    at: datetime
    actor: str
    dimension: str
    step: str
    result: str
    source: State
    summary: str
    why: str | None = None
    details: dict[str, Any] = {}
    measurement: Measurement | None = None
    evidence: Snapshot | None = None
    """The policy and rows that the measurement can be computed from again."""
    mark: Mark | None = None
    standing: Standing

    @field_validator("actor", "summary", "why", "details", mode="before")
    @classmethod
    def _storable(cls, value: object) -> object:
        return _mended(value)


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
    stored |= {"seq": head["seq"] + 1 if head else 1, "prev": head["hash"] if head else None}
    return {**stored, "hash": hash_of(stored)}


def actor(root: Path) -> str:
    return os.environ.get("KAPPALOOP_ACTOR", "").strip() or _git_user(root) or _login()


def _git_user(root: Path) -> str:
    import subprocess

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
