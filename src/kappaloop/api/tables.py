"""The arguments of `agree` and `import_`: files or data frames, and what is said about them."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats.model import Options
from kappaloop.exchange.formats.scores import parse_range
from kappaloop.files.cells import spell
from kappaloop.files.frames import Record, frame_records

Names = str | Sequence[str] | None


class Tables:
    def __init__(self, root: Path, find: Callable[[str | PathLike[str]], Path]) -> None:
        self._root, self._find = root, find
        self._frames: dict[Path, list[Record]] = {}
        self._paths: dict[int, Path] = {}

    def path(self, table: object) -> Path:
        """A data frame stands for a file inside the workspace, so its holdout stays unseen."""
        if isinstance(table, str | PathLike):
            return self._find(table)
        if id(table) not in self._paths:
            number = f" {len(self._paths) + 1}" if self._paths else ""
            path = self._paths[id(table)] = self._root / f"<data frame{number}>"
            self._frames[path] = frame_records(table)
        return self._paths[id(table)]

    def optional(self, table: object) -> Path | None:
        return None if table is None or (isinstance(table, str) and not table) else self.path(table)

    def options(
        self,
        id_: str | None,
        gold: Names,
        rater: Names,
        judge: Names,
        dimension: Names,
        labels: Sequence[object] | None,
        encoding: str,
        source: str | None,
        group: str | None,
        no_judge: bool,
        sheet: Names,
        mapping: Mapping[Any, object] | None,
        score: str | Sequence[float] | None,
    ) -> Options:
        scale = labels.split(",") if isinstance(labels, str) else () if labels is None else labels
        spelled = {spell(label): spell(to) for label, to in (mapping or {}).items()}
        if "" in spelled or "" in spelled.values():
            raise InputError("--map needs a label on each side, as in --map yes=true.")
        return Options(
            id=id_,
            gold=_listed(gold),
            rater=_listed(rater),
            judge=_listed(judge),
            dimension=_listed(dimension),
            labels=list(map(spell, scale)),
            encoding=encoding,
            source=source,
            group=group,
            no_judge=no_judge,
            sheet=_listed(sheet),
            map=spelled,
            frames=self._frames,
            score=parse_range(score),
        )


def _listed(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else [] if given is None else list(given)
