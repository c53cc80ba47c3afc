"""What has been done to a holdout, and whether anything is left of it.

Looks belong to the holdout's content, so they are matched to today's rows by what the items hold
and how they are labelled, whatever the dimension is called by now.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from kappaloop.loop.model import Model
from kappaloop.loop.policy import FAILED_LOOKS
from kappaloop.loop.rows import Row, keys_of

SAME_QUESTION = 0.9
"""Two dimensions ask one question if their gold is this alike where either has a rarer label."""


class Mark(Model):
    """A look, or another event that bears on a holdout."""

    result: Literal["passed", "failed"] | None = None
    spends: str | None = None
    """Why this event leaves the holdout spent."""
    rows: str
    """The stored rows that it concerns."""
    judges: tuple[str, ...] = ()
    """The scope of each of a row's answers: the judge's, or each member's."""
    basis: str = ""
    """A fingerprint of all that a certificate from this look would cover."""


@dataclass(frozen=True)
class Look:
    mark: Mark
    entry: str
    """The hash of the trail entry that made the mark."""
    dimension: str
    at: datetime
    rows: list[Row]
    in_trail: bool
    """False where only the database knows it."""


@dataclass(frozen=True)
class History:
    """The looks that count against one dimension's present holdout, oldest first."""

    looks: list[Look]
    spent: str | None

    def having(self, result: str) -> list[Look]:
        return [look for look in self.looks if look.mark.result == result]

    @property
    def taken(self) -> int:
        return sum(look.mark.result is not None for look in self.looks)

    @property
    def keys(self) -> set[str]:
        return keys_of(row for look in self.looks for row in look.rows)


def match(old: Sequence[Row], new: Sequence[Row], by_id: bool) -> list[tuple[Row, Row | None]]:
    """Each old row with its counterpart today. An id alone is trusted only if `by_id`."""
    ids = {row.id: row for row in new}
    contents = {key: row for row in new if row.content for key in (row.content, row.item)}

    def counterpart(row: Row) -> Row | None:
        same = ids.get(row.id)
        if same and (by_id or same.item == row.item or (row.content and _intact(row, same))):
            return same
        return (contents.get(row.content) or contents.get(row.item)) if row.content else None

    return [(row, counterpart(row)) for row in old]


def history(
    name: str, holdout: Sequence[Row], looks: Sequence[Look], configured: Sequence[str]
) -> History:
    counted, reasons = [], []
    for look in sorted(looks, key=lambda look: look.at):
        own = look.dimension == name
        matched = match(look.rows, holdout, by_id=own and look.in_trail)
        shared = [(old, new) for old, new in matched if new is not None]
        if not shared or not (own or _same_question(shared)):
            continue
        counted.append(look)
        if look.mark.spends:
            reasons.append(look.mark.spends)
        # A twin that lives on has its own labels, so a difference from it is no relabelling.
        elif look.mark.result == "failed" and (own or look.dimension not in configured):
            if any(new is None or not _intact(old, new) for old, new in matched):
                reasons.append("items were removed from it or edited after a failed look")
            elif any((old.gold, old.weight) != (new.gold, new.weight) for old, new in shared):
                reasons.append("its items were relabelled or reweighted after a failed look")
    failed = sum(look.mark.result == "failed" for look in counted)
    return History(counted, next(iter(reasons), None) or spent_by_failures(failed))


def spent_by_failures(failed: int, *, untuned: bool = False) -> str | None:
    """Why so many failed looks spend a holdout, if they do. An untuned judge gets one look."""
    if untuned and failed:
        return "its one look failed"
    return f"{FAILED_LOOKS} looks at it failed" if failed >= FAILED_LOOKS else None


def answers_rewritten(past: History, judges: Sequence[str], holdout: Sequence[Row]) -> bool:
    """Whether a judge that failed a look, alone or in a panel, now answers its items otherwise."""
    return any(
        new is not None and new.answers[judges.index(judge)] != old.answers[then]
        for look in past.having("failed")
        for then, judge in enumerate(look.mark.judges)
        if judge in judges
        for old, new in match(look.rows, holdout, by_id=True)
    )


def _intact(old: Row, new: Row) -> bool:
    # New `inputs` alter only the first fingerprint, and new metadata only the second.
    return old.content == new.content or old.item == new.item


def _same_question(shared: Sequence[tuple[Row, Row]]) -> bool:
    golds = [(str(old.gold).casefold(), str(new.gold).casefold()) for old, new in shared]
    usual = Counter(old for old, _ in golds).most_common(1)[0][0]
    telling = [old == new for old, new in golds if (old, new) != (usual, usual)]
    return sum(telling) >= SAME_QUESTION * len(telling)
