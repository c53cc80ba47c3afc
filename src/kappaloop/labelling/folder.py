"""The items that are being labelled, and their label files, kept in step with the disk."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.labelling.label_file import LabelFile, Question, stamp
from kappaloop.labelling.receipts import Receipts
from kappaloop.loop.wording import count
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.gold import ADJUDICATED, GOLD, ITEMS, LABELS, SAMPLES, read_labels
from kappaloop.workspace.items import Item
from kappaloop.workspace.look_folder import LOOKS
from kappaloop.workspace.queues import ASKED, existing_queue, is_queue, read_asked

ANCHORS = "anchors.csv"
_SETTLE_SECONDS = 0.3


def folder_of(root: Path, sample: str | None, queue: str | None = None) -> str:
    if queue is not None:
        if sample is not None:
            raise InputError(
                "you cannot label a sample and a queue at once. Give --sample or --queue."
            )
        return existing_queue(root, queue)
    if sample is None:
        return GOLD
    path = WorkspaceFiles(root).sample_folder(sample)
    if Path(path).parent.as_posix() not in (SAMPLES, LOOKS):
        raise InputError(f"{path} is not under {SAMPLES}/. Move it there, and give its name.")
    return path


class Folder:
    """Gold, a sample or a queue. The caller holds `label_lock` to make or `refresh` one."""

    def __init__(self, root: Path, names: Sequence[str], path: str) -> None:
        self.root, self.path = root, path
        self.sample = "" if path == GOLD else Path(path).name
        self.queue = is_queue(root, path)
        sources = [root / path / ITEMS, *(root / "configs" / f"{name}.toml" for name in names)]
        sources += [root / path / ASKED] * self.queue
        self._sources = {source: stamp(source) for source in sources}
        self.workspace = workspace = WorkspaceFiles(root)
        self.dimensions = {name: workspace.dimension(name) for name in names}
        dimensions = list(self.dimensions.values())
        for dimension in dimensions:
            if prompt := dimension.config.judge.prompt:
                self._sources[root / prompt] = stamp(root / prompt)
        self._encoding = dimensions[0].config.encoding
        self.items = workspace.items(path, self._encoding) or {}
        self._asked = read_asked(root / path) if self.queue else None
        self._require_inputs()
        rounds = {name: workspace.record.round(name) for name in names if not self.sample}
        self.rounds = {name: latest for name, latest in rounds.items() if latest}
        """The latest round of each dimension that has had more than one."""
        self.labels = LabelFile(root / path / LABELS, dimensions, self.rounds)
        self.decisions = LabelFile(root / path / ADJUDICATED, dimensions, labels=self.labels)
        self.anchor_labels = LabelFile(root / path / ANCHORS, dimensions)
        self.files = [self.labels, self.decisions, self.anchor_labels]
        self.anchor_labels.read()
        self._listed = self.anchor_labels.blank
        self.anchors = self._read_anchors() if self.sample else {}

    @property
    def outdated(self) -> bool:
        """Whether the items, anchors, a config or a prompt changed since they were read."""
        return self.anchor_labels.blank != self._listed or any(
            stamp(path) != old for path, old in self._sources.items()
        )

    @property
    def stale(self) -> bool:
        return any(file.stale for file in self.files)

    def item(self, question: Question) -> Item:
        return self.anchors.get(question) or self.items[question.id]

    def file(self, question: Question) -> LabelFile:
        return self.anchor_labels if question in self.anchors else self.labels

    def asks(self, question: Question) -> bool:
        """An item that lacks a dimension's inputs is no part of that dimension."""
        if self._asked is not None and (question.id, question.dimension) not in self._asked:
            return False
        item, dimension = self.items.get(question.id), self.dimensions.get(question.dimension)
        if (anchor := self.anchors.get(question)) is not None:
            return not anchor.erased
        return bool(
            item
            and dimension
            and not item.erased
            and all(name in item.fields for name in dimension.inputs)
        )

    def refresh(self, receipts: Receipts, tell: Callable[[str], None]) -> None:
        """Read what others wrote. A file that a step would refuse is not added to."""
        for file in self.files:
            while file.stale:
                known = len(file.given)
                file.read()
                if len(file.given) < known or receipts.broken(file):
                    time.sleep(_SETTLE_SECONDS)  # An editor may be half-way through saving.
        for dimension in self.dimensions.values():
            read_labels(self.root / self.path, dimension)
        for file in self.files:
            for message in receipts.restore(file, self.asks):
                tell(message)

    def _require_inputs(self) -> None:
        if not self.items:
            option = f" --name {self.sample}" if self.sample else ""
            problem = f"there are no items. Draw some: `kappaloop sample POOL --size N{option}`."
            raise InputError.at(self.root / self.path / ITEMS, None, problem)
        for name, dimension in self.dimensions.items():
            if not dimension.inputs:
                problem = (
                    "no inputs are named, so raters would see every field, a verdict included. "
                    'List what they should see, as in `inputs = ["input", "output"]`.'
                )
                raise InputError.at(self.root / "configs" / f"{name}.toml", None, problem)
            if not any({*dimension.inputs} <= item.fields.keys() for item in self.items.values()):
                dimension.shown(next(iter(self.items.values())))  # Raises, naming the field.

    def _read_anchors(self) -> dict[Question, Item]:
        wanted = [question for question in self._listed if question.id not in self.items]
        gold = (self.workspace.items(GOLD, self._encoding) if wanted else None) or {}
        if strays := {question.id for question in wanted} - gold.keys():
            problem = f"it names {count(len(strays), 'item')} that gold lacks. Delete those rows."
            raise InputError.at(self.anchor_labels.path, None, problem)
        return {question: gold[question.id] for question in wanted}
