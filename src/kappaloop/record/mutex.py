"""The lock that puts steps in order."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kappaloop.errors import Unfinished

WAIT_SECONDS = 600


@contextmanager
def held(path: Path) -> Iterator[None]:
    lock = FileLock(path, timeout=WAIT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise Unfinished(
            "another kappaloop command is still writing to this workspace. Try again after it."
        ) from None
    try:
        yield
    finally:
        lock.release()
