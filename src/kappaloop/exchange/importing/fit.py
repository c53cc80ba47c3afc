"""Do an import's ids and items fit those that the workspace has?

Ids from the workspace stay unsaid, since they may be held out.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.exchange.formats.model import Mark
from kappaloop.exchange.importing.edits import Edits
from kappaloop.exchange.importing.items import Fields, Items
from kappaloop.files.tables import read_rows
from kappaloop.loop.policy import SAMPLE_ITEMS
from kappaloop.loop.states import CERTIFIED
from kappaloop.loop.wording import count, listing
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.samples import monitored_rows
from kappaloop.workspace.gold import ADJUDICATED, GOLD, ITEMS, LABELS, SAMPLES
from kappaloop.workspace.items import Item


class Fit:
    """The workspace's folders, as they are before the import."""

    def __init__(self, edits: Edits, encoding: str) -> None:
        self.edits, self.encoding = edits, encoding
        self.ids = cache(self._ids)
        names = (path.name for path in edits.root.glob(f"{SAMPLES}/[!.]*") if path.is_dir())
        self.samples = [f"{SAMPLES}/{name}" for name in sorted(names)]

    def labelled(self, folder: str) -> list[str]:
        paths = [self.edits.root / folder / file for file in (LABELS, ADJUDICATED)]
        return [
            id_
            for path in paths
            if path.exists()
            for _, (id_, label) in read_rows(path, ("id", "label"), encoding=self.encoding)
            if id_ and label
        ]

    def _ids(self, folder: str) -> set[str]:
        return {*Items(self.edits, folder, self.encoding).old, *self.labelled(folder)}

    def match_verdicts(
        self,
        view: DimensionView | None,
        folder: str,
        marks: Sequence[Mark],
        here: Collection[str],
        made_ids: str,
    ) -> None:
        """Refuse verdicts of which none is on an item. `here` are the ids after the import."""
        given = {mark.id for mark in marks}
        strays = given.difference(here)
        if view and strays and (folder == GOLD or view.dimension.config.monitor.fixed_corpus):
            strays = strays.difference(*map(self.ids, view.folders))
        if not strays:
            return
        if strays != given:
            self.edits.notes.append(
                f"{len(strays):,} of {count(len(given), 'verdict')} match no item in {folder}, "
                "and count only once their items are imported."
            )
            return
        home = next((f for f in (GOLD, *self.samples) if not strays.isdisjoint(self.ids(f))), None)
        if home:
            option = "Leave --sample out" if home == GOLD else f"Give --sample {Path(home).name}"
            way = f"They are on items of {home}. {option}."
        elif made_ids:
            way = made_ids
        elif here and all(map(str.isdecimal, here)) and not marks[0].id.isdecimal():
            way = (
                "The ids there are numbers, as when a file is imported without --id. Name the "
                "column that holds those or, if none does, import the labels into a new "
                "workspace with --id."
            )
        else:
            way = (
                "Name the column of ids with --id. If the items are new, import their labels "
                "first, or name the raters' columns with --rater."
            )
        problem = (
            f"none of its {count(len(given), 'id')} with a verdict matches an item in {folder}."
        )
        raise InputError.at(marks[0].path, None, f"{problem} {way}")

    def require_fresh(self, view: DimensionView, folder: str, new: set[str]) -> None:
        """Refuse, while it is easily mended, a sample that `monitor` would refuse for its ids."""
        config = view.dimension.config
        if config.monitor.fixed_corpus or not new:
            return
        measured = (row.id for row in monitored_rows(view, except_for=Path(folder).name))
        if used := new & {*view.sides.side, *measured}:
            raise Refused(
                f"{count(len(used), 'id')} of this sample were split or measured already, and a "
                "sample must be fresh. Import other items from production."
            )
        if reused := new & self.ids(GOLD):
            files = (f"{GOLD}/{file}" for file in (ITEMS, LABELS, ADJUDICATED))
            held = [
                f
                for f in (*files, *(own.path for own in view.judge.files(GOLD)))
                if (self.edits.root / f).exists()
            ]
            raise Refused(
                f"gold has {count(len(reused), 'id')} of this sample already, and a sample must be "
                "fresh. If they were imported without --sample, delete their rows from "
                f"{listing(held)} (or restore those files from git), then run this again."
            )
        for other in self.samples:
            if reused := new & self.ids(other):
                raise Refused(
                    f"{other} has {count(len(reused), 'id')} of this sample already. Give --sample "
                    f"{Path(other).name} or, if that name is wrong, rename the folder."
                )

    def note_growth(self, view: DimensionView, new: Collection[str]) -> None:
        """A month's labels, imported without --sample, join gold and check nothing."""
        standing = view.standing
        if len(new) >= SAMPLE_ITEMS and (standing.state in CERTIFIED or standing.provisional):
            self.edits.notes.append(
                f"{view.name}: {count(len(new), 'item')} join gold, which `monitor` does not "
                "measure. A month's sample takes --sample NAME, and its items must not be in gold."
            )

    def check_copies(self, view: DimensionView, items: Items, force: bool) -> None:
        """The same items under other ids. A whole file of them would double gold."""
        if not (new := [id_ for id_ in items.now if id_ not in items.old]):
            return
        gold = {} if items.folder == GOLD else Items(self.edits, GOLD, self.encoding).old
        old = [*items.old.items(), *((i, own) for i, own in gold.items() if i not in items.now)]
        known = {_content(view, id_, fields) for id_, fields in old} - {""}
        if not (known and (copies := sum(_content(view, i, items.now[i]) in known for i in new))):
            return
        if items.folder == GOLD and copies == len(new) > 1 and not force:
            raise Refused(
                f"all {copies:,} new items are copies of items that gold has under other ids. "
                "Nothing was changed. To add labels to those items, use the ids in "
                f"{items.file}. To give them new ids, import into an empty folder. To add the "
                "copies anyway, add --force."
            )
        self.edits.notes.append(
            f"{view.name}: {copies:,} of {count(len(new), 'new item')} are copies by content of "
            "items that are here under other ids, and add no evidence. To take them out, delete "
            "their rows from the files that this import writes."
        )


def _content(view: DimensionView, id_: str, fields: Fields) -> str:
    with suppress(InputError):  # The item is then no part of this dimension.
        return view.dimension.content(Item(id_, fields))
    return ""
