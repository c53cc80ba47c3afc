"""Several files written all or none, even if the process is killed between two of them.

Before the first write, a journal keeps each file's old content. The writes stand once the
`witness` file has changed, or the journal is gone. Until then `recover` takes them back.
"""

import glob
import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kappaloop.files.writing import write_atomic

_PLAN = "plan.json"


@contextmanager
def written_together(
    root: Path, journal: Path, contents: Mapping[str, bytes], witness: str | None
) -> Iterator[None]:
    """`contents` and `witness` are by their paths in `root`. `journal` is a folder to make."""
    with _lock(journal):
        _settle(root, journal)
        try:
            for number, name in enumerate(contents):
                if (root / name).is_file():
                    write_atomic(journal / str(number), (root / name).read_bytes())
            plan = {
                "files": {name: _digest(data) for name, data in contents.items()},
                "witness": witness and [witness, _digest_of(root / witness)],
            }
            write_atomic(journal / _PLAN, json.dumps(plan))
            for name, data in contents.items():
                write_atomic(root / name, data)
            yield
            (journal / _PLAN).unlink()
        finally:
            _settle(root, journal)


def recover(root: Path, journal: Path) -> None:
    """Take back what a killed writer left. One that is still at work is left alone."""
    with suppress(Timeout), _lock(journal).acquire(timeout=0):
        _settle(root, journal)


def _lock(journal: Path) -> FileLock:
    return FileLock(journal.with_name(f"{journal.name}.lock"))


def _settle(root: Path, journal: Path) -> None:
    if (journal / _PLAN).exists():
        plan = json.loads((journal / _PLAN).read_bytes())
        if not plan["witness"] or _digest_of(root / plan["witness"][0]) == plan["witness"][1]:
            for number, (name, digest) in enumerate(plan["files"].items()):
                _take_back(root / name, digest, journal / str(number))
        (journal / _PLAN).unlink()
    shutil.rmtree(journal, ignore_errors=True)


def _take_back(path: Path, written: str, old: Path) -> None:
    for unfinished in path.parent.glob(f".{glob.escape(path.name[:100])}.*.tmp"):
        unfinished.unlink()
    # Any other content was never replaced, or is the user's edit since.
    if _digest_of(path) == written:
        if old.exists():
            write_atomic(path, old.read_bytes())
        else:
            path.unlink()
    with suppress(OSError):
        path.parent.rmdir()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digest_of(path: Path) -> str:
    return _digest(path.read_bytes()) if path.is_file() else ""
