"""The record of a workspace: its trails, objects and database."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from kappaloop import record
from kappaloop.errors import BrokenRecord, Unfinished
from kappaloop.files.writing import write_atomic
from kappaloop.loop.looks import Look
from kappaloop.loop.rounds import Round
from kappaloop.loop.rows import Row
from kappaloop.loop.sides import Sides
from kappaloop.loop.states import PROMOTE
from kappaloop.record.chain import tips
from kappaloop.record.entry import Entry
from kappaloop.record.handover import Handover
from kappaloop.record.lineage import Lineages
from kappaloop.record.marks import mark_of
from kappaloop.record.objects import Objects
from kappaloop.record.rounds import latest_round
from kappaloop.record.trail import LOCK_SUFFIX, SUFFIX, Trail

IGNORED = "kappaloop.db*\n*.tmp\n"


class Record:
    def __init__(self, root: Path) -> None:
        self.folder = root / "state"
        self.objects = Objects(self.folder / "objects")
        self._trails: dict[str, Trail] = {}

    def trail(self, name: str) -> Trail:
        if name not in self._trails:
            self._trails[name] = Trail(self.folder, name, self.objects)
        return self._trails[name]

    def trails(self) -> list[Trail]:
        """Every trail, those of dimensions since renamed or removed included."""
        names = {
            path.name.removesuffix(suffix)
            for suffix in (SUFFIX, LOCK_SUFFIX)
            for path in self.folder.glob(f"*{suffix}")
        }
        return [self.trail(name) for name in sorted(names)]

    def sides(self, *, skip_broken: bool = False) -> Sides:
        """The workspace's sides: all that any trail has recorded."""
        standings = []
        for trail in self.trails():
            try:
                standings.append(trail.standing)
            except BrokenRecord:
                if not skip_broken:
                    raise
                # What either of two unjoined branches opened to view is open.
                with suppress(BrokenRecord):
                    standings += [tip.standing for tip in tips(list(trail.branches().values()))]
        return self.objects.sides_of(standings)

    def looks(self, *, skip_broken: bool = False) -> list[Look]:
        """Every mark in any trail, and those that only the database remembers."""
        known = self.looks_in_trails(skip_broken=skip_broken)
        return known + self.database.looks(excluding={look.entry for look in known})

    def shown_elsewhere(self) -> list[list[Row]]:
        """The calibration sides of steps that the database remembers and no trail has."""
        known: set[str] = set()
        for trail in self.trails():
            with suppress(BrokenRecord):
                known.update(entry.hash for entry in trail.entries)
        return self.database.shown(excluding=known)

    def looks_in_trails(self, *, skip_broken: bool = False) -> list[Look]:
        known = []
        for trail in self.trails():
            with suppress(*[BrokenRecord] * skip_broken):
                known += [
                    Look(mark, entry.hash, trail.name, entry.at, self.objects.rows(mark.rows), True)
                    for entry in trail.entries
                    if (mark := mark_of(entry, self.objects))
                ]
        return known

    def round(self, name: str) -> Round | None:
        """A dimension's latest round of labels."""
        return latest_round(self.trail(name).entries, self.objects)

    def lineage(self, name: str) -> list[Entry]:
        """A trail's entries, and those by which a judge that was promoted in it earned that."""
        own, sound = self.trail(name).entries, []
        if not any(entry.step == PROMOTE for entry in own):
            return own
        for trail in self.trails():
            with suppress(BrokenRecord):  # `audit verify` names it.
                sound.append(trail.entries)
        return Lineages(sound).of(own[-1])

    def handover(self, name: str) -> Handover:
        return Handover(self.trail(name))

    def finish_handovers(self) -> None:
        for trail in self.trails():
            with suppress(BrokenRecord):
                self.handover(trail.name).finish(self.trail)

    def follow(self) -> None:
        """Bring the database level with the files, which a clone, pull or switch has changed."""
        trails = self.trails()
        if trails or (self.folder / "kappaloop.db").exists():
            self.database.forget(except_for=[trail.name for trail in trails])
        for trail in trails:
            with suppress(BrokenRecord):  # It is reported when that dimension is read.
                self.database.follow(trail)

    @property
    def has_database(self) -> bool:
        """Whether one is there to be asked, without making it."""
        return (
            bool(os.environ.get("KAPPALOOP_DATABASE_URL"))
            or (self.folder / "kappaloop.db").exists()
        )

    @cached_property
    def database(self) -> "record.database.Database":
        self._make_folder()
        return record.database.Database(self.folder, os.environ.get("KAPPALOOP_DATABASE_URL"))

    def close(self) -> None:
        if "database" in self.__dict__:
            self.__dict__.pop("database").close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the mutex that puts steps in order. Enter it before reading anything."""
        self._make_folder()
        with record.mutex.held(self.folder / "kappaloop.db.mutex"), closing(self):
            for litter in (*self.folder.glob(".*.tmp"), *self.folder.glob("objects/.*.tmp")):
                litter.unlink()
            for trail in self.trails():
                with suppress(BrokenRecord):
                    trail.recover()
            self.finish_handovers()
            self.follow()
            yield

    def _make_folder(self) -> None:
        if not (self.folder / ".gitignore").exists():
            with suppress(Unfinished):  # Another command may be doing the same.
                write_atomic(self.folder / ".gitignore", IGNORED)
