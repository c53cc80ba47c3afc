"""A killed `import` is taken back by whichever command reads the workspace next."""

from pathlib import Path

from kappaloop import files

JOURNAL = "state/kappaloop.db.import"


def take_back_killed_import(root: Path) -> None:
    if (root / JOURNAL).exists():
        files.journal.recover(root, root / JOURNAL)
