"""The lock that puts writers of label files in order, and appends that survive a crash.

It is not the record's mutex, which a step can hold for minutes while a rater waits. Whoever needs
both takes the record's first. It is not re-entrant.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kappaloop.errors import Unfinished
from kappaloop.files.writing import write_atomic
from kappaloop.workspace.killed_import import take_back_killed_import

WAIT_SECONDS = 60
_IGNORED = "kappaloop.db*\n*.tmp\n"


def private_file(root: Path, name: str) -> Path:
    """The path of a file under state/ that git ignores."""
    if not (ignore := root / "state" / ".gitignore").exists():
        write_atomic(ignore, _IGNORED)
    return root / "state" / f"kappaloop.db.{name}"


@contextmanager
def label_lock(root: Path) -> Iterator[None]:
    """Hold this from reading labels.csv, adjudicated.csv or anchors.csv until it is written."""
    lock = FileLock(private_file(root, "labels"), timeout=WAIT_SECONDS)
    try:
        lock.acquire(poll_interval=0.005)
    except Timeout:
        raise Unfinished(
            "another kappaloop command is still writing labels here. Try again after it."
        ) from None
    try:
        _heal(root)
        take_back_killed_import(root)
        yield
    finally:
        lock.release()


def append_in_place(root: Path, path: Path, data: bytes) -> None:
    """Add bytes to a file and to the disk. The caller holds the lock.

    What is about to be added is noted first, so the lock's next holder can cut off a torn row.
    """
    intent = private_file(root, "append")
    try:
        with path.open("ab", buffering=0) as file, intent.open("wb", buffering=0) as note:
            planned = [path.relative_to(root).as_posix(), file.tell(), data.hex()]
            note.write(json.dumps(planned).encode())
            os.fsync(note.fileno())
            while data:
                data = data[file.write(data) :]
            os.fsync(file.fileno())
            note.truncate(0)
    except OSError as error:
        _heal(root)
        raise Unfinished(f"{path}: cannot be written: {error.strerror or error}.") from None


def _heal(root: Path) -> None:
    """Cut off the start of a row that was never finished, and so never shown as saved."""
    intent = private_file(root, "append")
    # With no whole note, no append had begun.
    with suppress(FileNotFoundError, ValueError):
        relative, start, planned = json.loads(intent.read_bytes())
        data = bytes.fromhex(planned)
        with (root / relative).open("r+b") as file:
            file.seek(start)
            tail = file.read(len(data) + 1)
            # After a power cut, blocks that were never written read as zeros.
            if tail and tail != data and data.startswith(tail.rstrip(b"\0")):
                file.truncate(start)
                os.fsync(file.fileno())
        intent.write_bytes(b"")
