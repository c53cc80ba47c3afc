"""A trail with the entries by which each promoted judge earned its place in it."""

from collections.abc import Iterable, Sequence

from kappaloop.loop.states import PROMOTE
from kappaloop.record.entry import Entry
from kappaloop.record.events import Promoted


class Lineages:
    def __init__(self, trails: Iterable[Sequence[Entry]]) -> None:
        self._places = {e.hash: (own, end) for own in trails for end, e in enumerate(own, 1)}
        self._found: dict[str, list[Entry]] = {}

    def up_to(self, digest: str) -> list[Entry]:
        """An entry and all before it. Each promotion comes right after its judge's own entries."""
        if digest not in self._found:
            entries, end = self._places.get(digest, ([], 0))
            found: dict[str, Entry] = {}
            for entry in entries[:end]:
                earned = self.up_to(entry.event(Promoted).entry) if entry.step == PROMOTE else []
                its = (own for own in earned if own.standing.judge == entry.standing.judge)
                for own in (*its, entry):
                    found.pop(own.hash, None)
                    found[own.hash] = own
            self._found[digest] = list(found.values())
        return self._found[digest]

    def under(self, name: str) -> list[Entry]:
        """The entries that were made under this name."""
        entries = (own[end - 1] for own, end in self._places.values())
        return [entry for entry in entries if entry.dimension == name]

    def of(self, head: Entry) -> list[Entry]:
        """As `up_to`, with each judge called the version that it is in `head`'s trail."""

        def renumbered(entry: Entry) -> Entry:
            standing = entry.standing.model_copy(update={"versions": head.standing.versions})
            return entry.model_copy(update={"standing": standing})

        return [
            entry if entry.dimension == head.dimension else renumbered(entry)
            for entry in self.up_to(head.hash)
        ]
