"""The shape of a trail: each entry follows an earlier one, and a join follows two.

Until branches are joined a trail is a plain list. Afterwards it still has one first and one last
entry, and every line comes after those that it follows.
"""

from collections.abc import Mapping, Sequence
from typing import Final

from kappaloop.record.entry import Entry
from kappaloop.record.events import Joined

JOIN: Final = "join"


def parents(entry: Entry) -> list[str]:
    """The hashes of the entries that this one follows. Empty stands for the trail's start."""
    return [entry.prev or "", *([entry.event(Joined).other] if entry.step == JOIN else [])]


def tips(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that no other follows: one for each branch that is not joined."""
    followed = {parent for entry in entries for parent in parents(entry)}
    return [entry for entry in entries if entry.hash not in followed]


def ancestry(by_hash: Mapping[str, Entry], tip: str) -> set[str]:
    """The hashes of an entry and of all that it follows."""
    found, waiting = set[str](), [tip]
    while waiting:
        if (digest := waiting.pop()) and digest not in found:
            found.add(digest)
            waiting += parents(by_hash[digest])
    return found


def numbered(entries: Sequence[Entry]) -> list[Entry]:
    """The entries with one numbering, where each branch counted steps and versions by itself."""
    versions = entries[-1].standing.versions if entries else ()

    def renumber(number: int, entry: Entry) -> Entry:
        own = entry.standing.versions
        if entry.seq == number and own == versions[: len(own)]:
            return entry
        merged = tuple(dict.fromkeys((*versions, *own)))
        standing = entry.standing.model_copy(update={"versions": merged})
        return entry.model_copy(update={"seq": number, "standing": standing})

    return [renumber(number, entry) for number, entry in enumerate(entries, 1)]
