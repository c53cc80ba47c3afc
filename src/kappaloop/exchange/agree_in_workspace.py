"""What a workspace knows of labels that lie inside it: their scale, groups and holdout."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kappaloop.exchange.formats.model import Imported, Options
from kappaloop.exchange.formats.pairing import Paired
from kappaloop.loop.rows import Row, group_numbers
from kappaloop.loop.visibility import bound_for_holdout
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.unseen import waiting_rows
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.config import Config
from kappaloop.workspace.gold import GOLD, LABELS, SAMPLES
from kappaloop.workspace.rounds import superseded_lines


@dataclass(frozen=True)
class GoldDimension:
    name: str
    config: Config
    rows: dict[str, Row]

    def described(self, paired: Paired) -> Paired:
        """With the groups and weights that the workspace's items have."""
        rows = [self.rows.get(id_) or Row(id_, {}) for id_ in paired.ids]
        contents: dict[str, int] = {}
        content = [contents.setdefault(row.copy_key, len(contents)) for row in rows]
        return replace(
            paired,
            weight=np.array([row.weight for row in rows], float),
            group=np.array(group_numbers(rows)),
            content=np.array(content),
        )


class EnclosingWorkspace:
    def __init__(self, root: Path, gold: Path) -> None:
        self.root, self.workspace = root, WorkspaceFiles(root)
        place = gold.resolve()
        sample = place.parent.parent == (root / SAMPLES).resolve()
        self.folder = f"{SAMPLES}/{place.parent.name}" if sample else GOLD
        self.is_labels = place == (root / self.folder / LABELS).resolve()

    def defaults(self, verdicts: Path | None, options: Options) -> tuple[Path | None, Options]:
        """For the workspace's labels file, the configs fill in what the user left out."""
        if not self.is_labels:
            return verdicts, options
        asked = {name.casefold() for name in options.dimension}
        names = [name for name in self.workspace.names if not asked or name.casefold() in asked]
        if verdicts and len(names) > 1:
            names = [n for n in names if (p := self._recorded(n)) and p == verdicts.resolve()]
        if len(names) != 1:
            return verdicts, options
        if (
            not (verdicts or options.judge or options.no_judge)
            and (path := self._recorded(names[0]))
            and path.exists()
        ):
            verdicts = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        if options.encoding == Options.encoding:
            options = replace(options, encoding=self.workspace.dimension(names[0]).config.encoding)
        recorded = verdicts and verdicts.resolve() == self._recorded(names[0])
        score = self.workspace.dimension(names[0]).config.judge.score if recorded else None
        return verdicts, replace(options, dimension=names, score=options.score or score)

    def _recorded(self, name: str) -> Path | None:
        path = self.workspace.judge(name).own_file(self.folder)
        return (self.root / path).resolve() if path else None

    def drop_earlier_rounds(self, found: Imported, encoding: str) -> None:
        """An item that was labelled again counts by its newest labels."""
        labels = self.root / self.folder / LABELS
        if self.is_labels and (old := superseded_lines(labels, encoding)):
            found.ratings.runs[:] = [
                run.where(line not in old for line in run.lines) for run in found.ratings.runs
            ]

    def own(self, found: Imported) -> GoldDimension | None:
        """The dimension whose labels these are: it has most of their items, and their scale."""
        runs = found.ratings.runs + found.adjudications.runs
        ids = {id_ for run in runs for id_ in run.ids}
        labels = {label for run in runs for label in run.labels}
        named = {
            name.casefold() for name in found.ratings.dimensions | found.adjudications.dimensions
        }
        fits = []
        for name in self.workspace.names:
            if named != {""} and name.casefold() not in named:
                continue
            dimension = self.workspace.dimension(name)
            if named == {""} and not all(map(dimension.scale.match, labels)):
                continue
            rows = {row.id: row for row in self.workspace.gold(name, self.folder).rows}
            if len(ids & rows.keys()) * 2 > len(ids):
                fits.append(GoldDimension(name, dimension.config, rows))
        return fits[0] if len(fits) == 1 else None

    def hidden(self, own: GoldDimension | None) -> set[str]:
        """The holdout, the items that may yet join it, and samples that wait to be measured."""
        sides = self.workspace.record.sides()
        config = own.config if own else self.workspace.dimension(self.workspace.names[0]).config
        items = self.workspace.items(GOLD, config.encoding) or {}
        declared = {id_: item.split for id_, item in items.items()}
        rows = list(own.rows.values()) if own else []
        views = [
            DimensionView(self.workspace, n) for n in ([own.name] if own else self.workspace.names)
        ]
        waiting = {row.id for view in views for row in waiting_rows(view)}
        return waiting | bound_for_holdout(sides, declared, rows, untuned=config.untuned)
