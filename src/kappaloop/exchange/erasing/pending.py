"""An erasure that was killed after its trail entry is finished by the next step."""

from pathlib import Path

from kappaloop import exchange


def pending_file(root: Path) -> Path:
    """Git ignores it, and it holds none of the item's text."""
    return root / "state" / "kappaloop.db.erasing"


def finish_pending(root: Path) -> None:
    if pending_file(root).exists():
        exchange.erasing.run.finish(root)
