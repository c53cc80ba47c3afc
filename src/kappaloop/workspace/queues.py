"""`gold/queues/NAME/`: the items that a judge deferred, for people. Never evidence about it."""

from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.tables import read_rows
from kappaloop.loop.wording import listing
from kappaloop.workspace.dimension import NAME
from kappaloop.workspace.gold import GOLD, ITEMS

QUEUES = f"{GOLD}/queues"
ASKED = "deferred.csv"
"""Which dimension deferred which item."""


def queue_folder(name: str) -> str:
    if not NAME.fullmatch(name) or len(name) > 100:
        raise InputError(
            f"{name[:60]!r} cannot name a queue. Use letters, digits, - and _, as in 2027-01."
        )
    return f"{QUEUES}/{name}"


def existing_queue(root: Path, name: str) -> str:
    if not (root / (folder := queue_folder(name)) / ITEMS).exists():
        others = sorted(path.parent.name for path in root.glob(f"{QUEUES}/*/{ITEMS}"))
        known = f" {QUEUES}/ holds {listing(others)}." if others else ""
        raise InputError(
            f"there is no queue {name!r}.{known} Fill one with "
            f"`kappaloop judge ITEMS --queue {name}`."
        )
    return folder


def is_queue(root: Path, folder: str | Path) -> bool:
    return (root / folder).resolve().is_relative_to((root / QUEUES).resolve())


def read_asked(folder: Path) -> set[tuple[str, str]] | None:
    """Each deferred id with its dimension. None where the folder does not say."""
    if not (folder / ASKED).exists():
        return None
    return {(id_, name) for _, (id_, name) in read_rows(folder / ASKED, ("id", "dimension"))}
