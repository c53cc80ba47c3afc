"""Keep an open drawn look going while it is labelled: count, draw more, and see it end."""

from collections.abc import Collection, Iterable, Sequence

from kappaloop import steps
from kappaloop.errors import InputError
from kappaloop.labelling.folder import Folder
from kappaloop.labelling.label_file import stamp
from kappaloop.labelling.label_lock import label_lock
from kappaloop.loop.drawn.model import DrawnLook
from kappaloop.loop.rows import Row
from kappaloop.loop.wording import listing
from kappaloop.record.store import Record
from kappaloop.session.demotions import heed
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import (
    counted_rows,
    given_up,
    is_handed_out,
    open_look,
    open_looks,
    tally_of,
)
from kappaloop.session.step import Step, writing
from kappaloop.session.workspace_files import WorkspaceFiles

_MOST_AHEAD = 60
"""No more is drawn while this many items lie beyond one that holds up the count."""


class OpenLook:
    def __init__(self, view: DimensionView, look: DrawnLook) -> None:
        self.root, self.name, self.folder = view.workspace.root, view.name, look.folder
        self._tally = tally_of(view.objects, look, view.dimension.setup)
        self._draw, self._trail = look.draw, view.trail.path
        self.drew = 0
        """How many items its own counts have drawn."""
        self._read()
        if not is_handed_out(view, look):
            self.count(())

    @classmethod
    def among(
        cls, workspace: WorkspaceFiles, names: Sequence[str], folder: str | None
    ) -> "OpenLook | None":
        """That of the named judges or, failing that, of their challengers."""

        def served(names: Iterable[str]) -> list[tuple[DimensionView, DrawnLook]]:
            return [
                (view, look)
                for view, look in open_looks(workspace, names)
                if folder in (None, look.folder) and view.due == "confirm"
            ]

        chosen = workspace.select(names)
        found = served(chosen) or served(c for n in chosen for c in workspace.challengers_of(n))
        if len(found) > 1:
            raise InputError(
                f"{listing(view.name for view, _ in found)} each have an open look, with items of "
                "its own. Name one of them."
            )
        return cls(*found[0]) if found else None

    @property
    def ended(self) -> bool:
        return self._look is None

    @property
    def drawn(self) -> list[str]:
        return self._tally.fixed.order[: self._look.drawn] if self._look else []

    @property
    def counted(self) -> set[str]:
        return {row.id for row in self._counted}

    def keep_up(self, folder: Folder, unready: Collection[str], *, more: bool, last: bool) -> bool:
        """Count if that would end the look, `more` items are wanted, or it is the `last` chance.

        Counting no sooner lets a rater undo a slip. True if the look has moved on.
        """
        if stamp(self._trail) != self._stamp:
            self._read()
            return True
        if (look := self._look) is None:
            return False
        labelled = {row.id: row for row in self._labelled(folder) if row.id not in unready}
        gone = given_up(self._tally.fixed.order[: look.drawn], folder.items)
        rows, status = self._tally.count(self._counted, labelled, gone, look.drawn)
        more = more and look.drawn < min(self._tally.test.limit, len(rows) + _MOST_AHEAD)
        if not (status == "ended" or more or (last and rows != self._counted)):
            return False
        self.count(unready, ahead=more)
        return True

    def ties(self, folder: Folder) -> int:
        return sum(row.gold is None for row in self._labelled(folder))

    def count(self, unready: Collection[str], *, ahead: bool = False) -> None:
        with writing(self.root) as workspace, label_lock(self.root):
            step = Step(workspace, self.name)
            if step.unnoticed:
                raise InputError(
                    f"the look cannot go on, since this changed: {listing(step.unnoticed)}. Revert "
                    f"it, or run `kappaloop run {self.name}`."
                )
            look = open_look(step.standing)
            if look and look.draw == self._draw and not heed(step) and step.due == "confirm":
                steps.look_counting.resume(step, look, ahead=ahead, unready=unready)
            step.commit()
            if look and (after := open_look(step.standing)):
                self.drew += after.drawn - look.drawn
        self._read()

    def _labelled(self, folder: Folder) -> list[Row]:
        given, decided = folder.labels.answers, folder.decisions.answers
        return [
            Row(
                question.id,
                {rater: answer.label for rater, answer in given.get(question, {}).items()},
                next((answer.label for answer in decided.get(question, {}).values()), None),
            )
            for question in {*given, *decided}
        ]

    def _read(self) -> None:
        self._stamp, record = stamp(self._trail), Record(self.root)
        look = open_look(record.trail(self.name).standing)
        self._look = look if look and look.draw == self._draw else None
        self._counted = counted_rows(record.objects, self._look) if self._look else []
