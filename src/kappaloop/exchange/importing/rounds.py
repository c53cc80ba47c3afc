"""Imported labels go to the round that their item is in. Old ones must not pass for new."""

from kappaloop.exchange.formats.model import Mark
from kappaloop.exchange.importing.edits import Key, Table
from kappaloop.loop.rounds import round_for
from kappaloop.loop.wording import count
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.gold import GOLD, LABELS
from kappaloop.workspace.rounds import ROUND, label_rounds, round_cell


class RoundImport:
    """One dimension's rows in one of gold's label files. `view` is None for any other file."""

    def __init__(self, view: DimensionView | None, table: Table) -> None:
        self._view, self._table = view, table
        self._latest = view.round if view else None
        self._newest: dict[str, int] = {}
        self.earlier: set[int] = set()
        """The lines that hold labels of earlier rounds, which an import leaves as they are."""
        if view and self._latest:
            name = view.name.casefold()
            rated = label_rounds(view.workspace.root / GOLD / LABELS, table.encoding).values()
            self._newest = {id_: number for id_, own, number in sorted(rated) if own == name}
            self.earlier = {
                line
                for line, (id_, own, number) in label_rounds(table.path, table.encoding).items()
                if own == name and number < self._round(id_)
            }

    def cell(self, id_: str) -> dict[str, str]:
        return {ROUND: round_cell(self._round(id_))}

    def current(self, given: dict[Key, Mark], notes: list[str]) -> dict[Key, Mark]:
        """Without the labels of a sheet or file that dates from before the item's round."""
        if not (self._view and self._latest):
            return given
        old = {key for key, m in given.items() if m.round and m.round < self._round(m.id)}
        if self._repeats_earlier(given):
            old |= {key for key in given if key[0] in self._latest.ids}
        if old:
            notes.append(
                f"{self._view.name}: left out {count(len(old), 'label')} from before round "
                f"{self._latest.number}, which asks for those items afresh."
            )
        return {key: mark for key, mark in given.items() if key not in old}

    def _round(self, id_: str) -> int:
        return round_for(id_, self._newest.get(id_), self._latest)

    def _repeats_earlier(self, given: dict[Key, Mark]) -> bool:
        """One rater may well answer a round as before. A file that holds more than that is old."""
        assert self._view and self._latest
        ids = self._latest.ids
        asked = {key: m.label for key, m in given.items() if key[0] in ids and m.round is None}
        if not asked or (len({rater for _, rater in asked}) == 1 and len(asked) == len(given)):
            return False
        later = label_rounds(self._table.path, self._table.encoding).keys() - self.earlier
        held = self._table.held(self._view.name, self._view.dimension.scale, later)
        return all(held.get(key, ("",))[0] == label for key, label in asked.items())
