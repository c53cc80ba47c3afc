"""The example's files, and the edits that its story makes to them."""

import shutil
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from kappaloop.errors import Refused, Unfinished

DEFAULT = "kappaloop-demo"


class Example:
    """A new folder with the example as it was before its first step."""

    def __init__(self, parent: Path, folder: Path | None) -> None:
        spec = find_spec("kappaloop_example")
        if spec is None or not spec.submodule_search_locations:
            raise Unfinished("the example is missing from this install. Install kappaloop again.")
        self._source = Path(next(iter(spec.submodule_search_locations)))
        names = (DEFAULT if n == 1 else f"{DEFAULT}-{n}" for n in count(1))
        self.root = parent / (folder or next(n for n in names if not (parent / n).exists()))
        if self.root.exists() and (not self.root.is_dir() or any(self.root.iterdir())):
            raise Refused(f"{self.root} is not empty. Name a new folder: `kappaloop demo DIR`.")
        self._copy("configs")
        self._copy("gold", "samples")
        for config in self.root.glob("configs/*.toml"):
            self.edit(f"configs/{config.name}", "-v2.", "-v1.")

    def edit(self, file: str, old: str, new: str) -> None:
        path = self.root / file
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")

    def second_version(self, dimension: str) -> None:
        """Point the config at the second prompt, and at the verdicts that it drew."""
        self.edit(f"configs/{dimension}.toml", "-v1.", "-v2.")

    def sample_arrives(self, name: str) -> None:
        self._copy(f"gold/samples/{name}")

    def _copy(self, folder: str, *without: str) -> None:
        # Contents only: an install may be read-only, and the copy is there to be edited.
        for path in (self._source / folder).rglob("*"):
            relative = path.relative_to(self._source)
            if path.is_file() and not set(without) & set(relative.parts):
                (self.root / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, self.root / relative)
