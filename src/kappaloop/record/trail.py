"""A dimension's trail and lock file.

Replacing the trail with a longer one commits a step. The lock file follows from the trail and
holds a digest of all of it, so one pass over the bytes shows that the two belong together. While a
step is between the two writes, a marker that git ignores vouches for the lock file to come.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from kappaloop.errors import BrokenRecord, Unfinished
from kappaloop.files.writing import write_atomic
from kappaloop.loop.may_gate import CLOCK_SKEW
from kappaloop.loop.model import canonical
from kappaloop.loop.standing import Standing
from kappaloop.record.chain import JOIN, numbered, parents, tips
from kappaloop.record.entry import Entry, hash_of, seal
from kappaloop.record.formats import (
    FORMAT,
    or_later,
    read_stored,
    require_known,
    require_known_rules,
)
from kappaloop.record.objects import Objects

SUFFIX = ".trail.jsonl"
LOCK_SUFFIX = ".lock.json"
_CONFLICT = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


class BadEntry(BrokenRecord):
    def __init__(self, path: Path, number: int, problem: str) -> None:
        super().__init__(
            f"{path}, line {number}: entry {number} {problem}. Restore the file from git."
        )
        self.number = number


class Diverged(BrokenRecord):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path}: two branches both took steps. "
            "Keep both histories with `kappaloop audit join`."
        )


class Trail:
    """The files as they were when this object first read them, and what it has appended since."""

    def __init__(self, folder: Path, name: str, objects: Objects) -> None:
        self.name, self.objects = name, objects
        self.path = folder / f"{name}{SUFFIX}"
        self.lock_path = folder / f"{name}{LOCK_SUFFIX}"
        self._marker = folder / f"kappaloop.db.{name}.pending"

    @cached_property
    def data(self) -> bytes:
        return read_stored(self.path)

    @cached_property
    def standing(self) -> Standing:
        """Where the dimension stands, if the lock file and the trail bear each other out."""
        while not self._locked():
            if (data := read_stored(self.path)) == self.data:
                raise self._mismatch()
            self._take(data)  # A step was committed while this read the files.
        try:
            return Standing.model_validate(self.head["standing"]) if self.head else Standing()
        except ValidationError:
            raise self._mismatch() from None

    @cached_property
    def head(self) -> dict[str, Any] | None:
        """The last entry as it is stored. Reading it costs the same in a trail of any length."""
        try:
            return self._last(self.data)
        except BrokenRecord:
            raise self._mismatch() from None

    @property
    def last_step(self) -> datetime | None:
        """When it was taken. Read the standing first, which proves the entry sound."""
        try:
            return (
                TypeAdapter(AwareDatetime).validate_python(self.head["at"]) if self.head else None
            )
        except (KeyError, ValidationError):
            raise self._mismatch() from None

    @cached_property
    def entries(self) -> list[Entry]:
        """Every entry, with the chain checked. `seq` is its line, in a joined trail too."""
        return numbered(list(self.walk()))

    def walk(self) -> Iterator[Entry]:
        """Each entry as it is stored, up to the first that breaks the chain."""
        lines = self.data.removesuffix(b"\n").split(b"\n") if self.data else []
        if any(line.startswith(_CONFLICT) for line in lines):
            raise Diverged(self.path)
        seqs, entries = {"": 0}, []
        for number, line in enumerate(lines, 1):
            entry = self._entry(line, number)
            if number == len(lines) and not self.data.endswith(b"\n"):
                raise self._bad(number, "lacks its line ending")  # The next would run on from it.
            if entry.hash in seqs:
                # Git's union merge can repeat the lines that two joined trails share.
                raise Diverged(self.path) if self._forked() else self._bad(number, "is repeated")
            self._require_follows(entry, number, seqs)
            entries.append(entry)
            yield entry
        if len(tips(entries)) > 1:
            raise Diverged(self.path)

    def branches(self) -> dict[bytes, Entry]:
        """Each line of a trail that git has merged, once, with its entry."""
        found: dict[bytes, Entry] = {}
        seqs = {"": 0}
        for number, line in enumerate(self.data.split(b"\n"), 1):
            if line and line not in found and not line.startswith(_CONFLICT):
                found[line] = self._entry(line, number)
                self._require_follows(found[line], number, seqs)
        return found

    def append(self, entries: Sequence[Entry]) -> None:
        """Commit the entries together. The caller holds the record's mutex."""
        known, head, lines = self.entries, self.head, []
        for entry in entries:
            head = seal(self.dated(entry, known[-1].at) if known else entry, head)
            lines.append(canonical(head) + "\n")
        read_back = [Entry.model_validate_json(line) for line in lines]  # Before it is too late.
        self.commit(self.data, "".join(lines))
        self.entries = [*known, *read_back]

    def dated(self, entry: Entry, latest: datetime) -> Entry:
        """Time never runs backwards in a trail, though two machines' clocks may differ a little."""
        if entry.at < latest - CLOCK_SKEW:
            raise Unfinished(
                f"this machine's clock says {entry.at:%Y-%m-%d %H:%M} UTC, which is before the "
                f"last step in {self.path} ({latest:%Y-%m-%d %H:%M}). Set the clock right or, if "
                "that step's time is wrong, restore state/ from git as it was before it."
            )
        return entry.model_copy(update={"at": max(entry.at, latest)})

    def commit(self, kept: bytes, added: str) -> None:
        """Make the trail `kept` and then `added`, with its objects first and its lock file last."""
        data = kept + added.encode()
        lock = self._lock_for(data)
        self.objects.write(added)
        write_atomic(self._marker, lock)
        write_atomic(self.path, data)
        self._take(data)
        try:
            self._marker.replace(self.lock_path)
        except OSError as error:
            raise Unfinished(
                f"the step is recorded, but {self.lock_path} cannot be written: {error.strerror}. "
                "The next step will write it."
            ) from None

    def recover(self) -> None:
        """Finish what a killed step left, or rebuild a deleted lock file from a sound trail."""
        if self._marker.exists():
            if self.head and read_stored(self._marker) == self._lock_for(self.data):
                self._marker.replace(self.lock_path)
            else:
                self._marker.unlink()
        if self.data and not self.lock_path.exists() and self.entries:
            write_atomic(self.lock_path, self._lock_for(self.data))

    def _take(self, data: bytes) -> None:
        self.data = data
        for derived in ("head", "standing", "entries"):
            self.__dict__.pop(derived, None)

    def _locked(self) -> bool:
        expected = self._lock_for(self.data) if self.head else b""
        return bool(expected and read_stored(self._marker) == expected) or (
            read_stored(self.lock_path) == expected
        )

    def _lock_for(self, data: bytes) -> bytes:
        head = self._last(data) or {}
        standing = head["standing"]
        certificate = standing.get("certificate")
        lock = {
            "format": head.get("format", FORMAT),
            "dimension": head.get("dimension"),
            "state": standing.get("state"),
            "due": standing.get("due"),
            "certificate": certificate and self.objects.load(str(certificate)).get("data"),
            "head": head["hash"],
            "entries": head.get("seq"),
            "trail": hashlib.sha256(data).hexdigest(),
        }
        return (json.dumps(lock, sort_keys=True, indent=2) + "\n").encode()

    def _last(self, data: bytes) -> dict[str, Any] | None:
        line = data[data.rfind(b"\n", 0, len(data) - 1) + 1 :].removesuffix(b"\n")
        return self._parse(line, 0) if data else None

    def _parse(self, line: bytes, number: int) -> dict[str, Any]:
        try:
            stored = json.loads(line)
        except (ValueError, RecursionError):
            raise self._bad(number, "is not JSON") from None
        if not isinstance(stored, dict):
            raise self._bad(number, "is not a trail entry")
        if stored.get("hash") != hash_of(stored) or canonical(stored).encode() != line:
            raise self._bad(number, f"was edited{or_later(line)}")
        require_known(stored.get("format"), self.path)
        require_known_rules(stored.get("rules"), self.path)
        if not isinstance(stored.get("standing"), dict):
            raise self._bad(number, "is not a trail entry")
        return stored

    def _entry(self, line: bytes, number: int) -> Entry:
        try:
            entry = Entry.model_validate(self._parse(line, number))
        except ValidationError:
            raise self._bad(number, "is not a trail entry") from None
        if entry.at.utcoffset() != timedelta(0):
            raise self._bad(number, "has a time that is not in UTC")
        return entry

    def _require_follows(self, entry: Entry, number: int, seqs: dict[str, int]) -> None:
        before = [seqs.get(parent, -1) for parent in parents(entry)]
        counted = entry.seq > max(before) if entry.step == JOIN else entry.seq == before[0] + 1
        if min(before) < 0 or not counted:
            raise self._bad(number, "does not follow the entry before it")
        seqs[entry.hash] = entry.seq

    def _forked(self) -> bool:
        return len(tips(list(self.branches().values()))) > 1

    def _bad(self, number: int, problem: str) -> BadEntry:
        return BadEntry(self.path, number, problem)

    def _mismatch(self) -> BrokenRecord:
        """Name the cause. A bad entry is the first suspect, and raises as it is read."""
        count = len(self.entries)
        if not self.lock_path.exists():
            return BrokenRecord(
                f"{self.lock_path} is missing. Restore it from git, "
                "or let `kappaloop run` rebuild it from the trail."
            )
        if self.lock_in_conflict():
            return Diverged(self.lock_path)
        if not self.path.exists():
            return BrokenRecord(f"{self.path} is missing. Restore it from git.")
        return BrokenRecord(
            f"{self.lock_path} is not what the {count} entries of {self.path.name} bear out: it "
            f"was edited{or_later(read_stored(self.lock_path))}, or the trail was cut short or "
            "added to. Restore both from git."
        )

    def lock_lags(self) -> bool:
        """Whether a sound trail's last step was stopped before it wrote the lock file."""
        return bool(self.head) and read_stored(self.lock_path) != self._lock_for(self.data)

    def lock_in_conflict(self) -> bool:
        return _in_conflict(read_stored(self.lock_path))

    def in_conflict(self) -> bool:
        return _in_conflict(self.data)


def _in_conflict(data: bytes) -> bool:
    return any(line.startswith(_CONFLICT) for line in data.split(b"\n"))
