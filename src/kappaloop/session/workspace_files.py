"""One reading of a workspace: the clock and each file are read once for a whole command."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.judges.kinds import judge_for
from kappaloop.judges.protocol import Judge
from kappaloop.loop.names import dimension_of, is_challenger
from kappaloop.record.erasures import seals
from kappaloop.record.store import Record
from kappaloop.workspace.challenger import challenger_names, read_challenger
from kappaloop.workspace.dimension import Dimension, dimension_names, read_dimension
from kappaloop.workspace.gold import GOLD, SAMPLES, Gold, read_folder_items, read_gold
from kappaloop.workspace.items import Item
from kappaloop.workspace.killed_import import take_back_killed_import
from kappaloop.workspace.queues import is_queue
from kappaloop.workspace.tombstones import seal_of
from kappaloop.workspace.verdicts import Verdict, read_verdicts


class WorkspaceFiles:
    """Folders are named by their paths relative to the workspace."""

    def __init__(self, root: Path) -> None:
        take_back_killed_import(root)
        self.root = root
        self.record = Record(root)
        self.names = dimension_names(root)
        if not self.names:
            raise InputError(
                f"{root / 'configs'} holds no dimension, so this is not a workspace. Start one "
                "with `kappaloop init`, or point at one with -C DIR."
            )
        self._dimensions: dict[str, Dimension] = {}
        self._items: dict[tuple[str, str], dict[str, Item] | None] = {}
        self._erased: dict[str, set[str]] = {}
        self._gold: dict[tuple[str, str], Gold] = {}
        self._verdicts: dict[tuple[str, str], dict[str, Verdict]] = {}

    @cached_property
    def now(self) -> datetime:
        return datetime.now(UTC).replace(microsecond=0)

    @cached_property
    def challengers(self) -> list[str]:
        """Read late, since a step first finishes any promotion that was cut short."""
        return [name for name in challenger_names(self.root) if dimension_of(name) in self.names]

    def select(self, names: Sequence[str]) -> list[str]:
        """The named dimensions and challengers as their configs spell them, or every dimension."""
        every = [*self.names, *self.challengers]
        known = {name.casefold(): name for name in every}
        for name in names:
            if name.casefold() not in known:
                nearest = get_close_matches(name, every, n=1, cutoff=0)[0]
                kind = "challenger" if is_challenger(name) else "dimension"
                raise InputError(
                    f"there is no {kind} {name!r}. The nearest is {nearest!r}; "
                    "`kappaloop status` lists them all."
                )
        chosen = (name if name in every else known[name.casefold()] for name in names)
        return list(dict.fromkeys(chosen)) or self.names

    def dimensions_of(self, names: Sequence[str]) -> list[str]:
        """As `select`, for gold and samples, which a challenger has from its dimension."""
        return list(dict.fromkeys(map(dimension_of, self.select(names))))

    def challengers_of(self, name: str) -> list[str]:
        return [own for own in self.challengers if dimension_of(own) == name]

    def dimension(self, name: str) -> Dimension:
        if name not in self._dimensions:
            self._dimensions[name] = (
                read_challenger(self.dimension(dimension_of(name)), name)
                if is_challenger(name)
                else read_dimension(self.root, name, self.record.handover(name).pending_config())
            )
        return self._dimensions[name]

    def judge(self, name: str) -> Judge:
        return judge_for(self.dimension(name))

    def items(self, folder: str, encoding: str) -> dict[str, Item] | None:
        if (folder, encoding) not in self._items:
            items = read_folder_items(self.root / folder, encoding)
            self._erased[folder] = self._on_record_as_erased(items or {})
            self._items[folder, encoding] = items
        return self._items[folder, encoding]

    def erased(self, name: str, folders: Sequence[str]) -> set[str]:
        """The ids of the erased items in these folders."""
        for folder in folders:
            self.items(folder, self.dimension(name).config.encoding)
        return {id_ for folder in folders for id_ in self._erased[folder]}

    def _on_record_as_erased(self, items: dict[str, Item]) -> set[str]:
        """A tombstone states its own fingerprints, so only one that `erase` left is believed."""
        erased = [item for item in items.values() if item.erased]
        known = seals(self.record.trails()) if erased else set()
        for item in erased:
            if seal_of(item.id, item.fields) not in known:
                raise item.error(
                    "the item looks erased, but no trail records that. Restore the line, or "
                    "state/, from git. Only `kappaloop erase` can erase an item."
                )
        return {item.id for item in erased}

    def gold(self, name: str, folder: str = GOLD) -> Gold:
        if (name, folder) not in self._gold:
            dimension = self.dimension(name)
            items = self.items(folder, dimension.config.encoding)
            sample = "" if folder == GOLD else Path(folder).name
            self._gold[name, folder] = read_gold(self.root / folder, dimension, items, sample)
        return self._gold[name, folder]

    def verdicts(self, name: str, file: str) -> dict[str, Verdict]:
        """A recorded file's verdicts. A file that is not there yet has none."""
        if (name, file) not in self._verdicts:
            dimension, path = self.dimension(name), self.root / file
            config = dimension.config
            self._verdicts[name, file] = (
                read_verdicts(path, name, dimension.scale, config.encoding, config.form)
                if path.exists()
                else {}
            )
        return self._verdicts[name, file]

    def sample_folder(self, sample: str) -> str:
        """A name under gold/samples/, or a folder's path from the workspace or from here."""
        for path in (self.root / SAMPLES / sample, self.root / sample, Path(sample)):
            if sample.strip("./") and path.is_dir():
                if is_queue(self.root, path.resolve()):
                    raise InputError(
                        "a queue holds only what the judge deferred, so it cannot serve as a "
                        "sample. Draw one with `kappaloop sample POOL --size N --name NAME`."
                    )
                return Path(os.path.relpath(path, self.root)).as_posix()
        raise InputError(
            f"there is no sample {sample!r}. Draw one with `kappaloop sample POOL --size N --name "
            "NAME`, bring in a labelled one with `kappaloop import FILE --sample NAME`, or give "
            "the path of a folder with items.jsonl and labels.csv."
        )
