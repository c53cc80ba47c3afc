"""What has been done to a holdout, and whether anything is left of it.

Looks belong to the holdout's content, so they are matched to today's rows by what the items hold
and how they are labelled, whatever the dimension is called by now.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from kappaloop.loop.answers import relabelled, same_answer
from kappaloop.loop.borrowing import is_borrowed
from kappaloop.loop.model import Model, later_field
from kappaloop.loop.names import dimension_of
from kappaloop.loop.policy import FAILED_LOOKS, SHARED_ITEMS
from kappaloop.loop.rows import SAMPLE, Row, is_intact, keys_of, on

SAME_QUESTION = 0.9
"""Two dimensions ask one question if their gold is this alike where either has a rarer label."""


class Demoting(Model):
    """The sample that failed, and the judge's model."""

    sample: str
    path: str
    model: str


class Mark(Model):
    """A look, a demotion, or another event that bears on a holdout."""

    result: Literal["passed", "failed"] | None = None
    spends: str | None = None
    """Why this event leaves the holdout spent."""
    rows: str
    """The stored rows that it concerns."""
    judges: tuple[str, ...] = ()
    """The scope of each of a row's answers: the judge's, or each member's."""
    basis: str = ""
    """A fingerprint of all that a certificate from this look would cover."""
    demotes: Demoting | None = later_field()
    lifts: str | None = later_field()
    """The sample whose top-up held."""
    drawn: str | None = later_field()
    """The stored draw, where a drawn look opens or ends. It bears on no split holdout."""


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

    @property
    def sample(self) -> list[Row]:
        """The items on which the judge failed, where this is a demotion."""
        return on(SAMPLE, self.rows)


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
    def spent_by_edit(self) -> bool:
        """Whether only an edit to the files spends it, which can still be reverted."""
        on_record = any(look.mark.spends for look in self.looks)
        return bool(self.spent) and not (on_record or spent_by_failures(len(self.having("failed"))))

    @property
    def keys(self) -> set[str]:
        return keys_of(row for look in self.looks for row in look.rows)


def match(old: Sequence[Row], new: Sequence[Row], by_id: bool) -> list[tuple[Row, Row | None]]:
    """Each old row with its counterpart today. An id alone is trusted only if `by_id`."""
    ids = {row.id: row for row in new}
    copies = {key: row for row in new if row.copy_keys for key in (*row.copy_keys, row.item)}

    def counterpart(row: Row) -> Row | None:
        same = ids.get(row.id)
        if same and (by_id or same.item == row.item or {*row.copy_keys} & {*same.copy_keys}):
            return same
        return next(
            (copies[key] for key in (*row.copy_keys[::-1], row.item) if key in copies), None
        )

    return [(row, counterpart(row)) for row in old]


def shared_with(
    old: Sequence[Row], new: Sequence[Row], by_id: bool = False
) -> list[tuple[Row, Row]]:
    return [(was, now) for was, now in match(old, new, by_id) if now is not None]


def history(
    name: str, holdout: Sequence[Row], looks: Sequence[Look], configured: Sequence[str]
) -> History:
    counted, reasons = [], []
    for look in sorted(looks, key=lambda look: look.at):
        if look.mark.drawn or not (look.mark.result or look.mark.spends):
            continue
        own = dimension_of(look.dimension) == dimension_of(name)
        matched = match(look.rows, holdout, by_id=own and look.in_trail)
        # A later look need not borrow the samples that this one did.
        matched = [(old, new) for old, new in matched if new or not is_borrowed(old)]
        shared = [(old, new) for old, new in matched if new is not None]
        if not shared or not (own or same_question(shared)):
            continue
        counted.append(look)
        if look.mark.spends:
            reasons.append(look.mark.spends)
        # A twin that lives on has its own labels, so a difference from it is no relabelling.
        elif look.mark.result == "failed" and (
            own or dimension_of(look.dimension) not in configured
        ):
            if any(new is None or not is_intact(old, new) for old, new in matched):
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


def with_verdicts_of(looked: Sequence[Row], holdout: Sequence[Row]) -> list[Row]:
    """Today's rows for the items of a look, with its verdicts. Empty unless all are as they were.

    A figure for a part of them would tell which items the judge got wrong.
    """
    now = {row.id: row for row in holdout}
    for old in looked:
        new = now.get(old.id)
        if not (new and is_intact(old, new) and (old.gold, old.weight) == (new.gold, new.weight)):
            return []
    return [now[old.id]._replace(verdict=old.verdict) for old in looked]


def answers_rewritten(past: History, judges: Sequence[str], holdout: Sequence[Row]) -> bool:
    """Whether a judge that failed a look, alone or in a panel, now answers its items otherwise."""
    return any(
        new is not None and not same_answer(new.answers[judges.index(judge)], old.answers[then])
        for look in past.having("failed")
        for then, judge in enumerate(look.mark.judges)
        if judge in judges
        for old, new in match(look.rows, holdout, by_id=True)
    )


def answers_changed(old: Sequence[Row], new: Sequence[Row], sources: Sequence[int]) -> bool:
    """Whether any of these sources now answers an item otherwise."""
    return any(
        not same_answer(was.answers[index], now.answers[index])
        for was, now in shared_with(old, new)
        if was.id == now.id or was.item == now.item
        for index in sources
    )


def same_question(shared: Sequence[tuple[Row, Row]]) -> bool:
    """Whether two sets of gold labels on the same items say the same, whatever they are called."""
    golds = [(str(old.gold), str(new.gold)) for old, new in shared]
    usual = Counter(old for old, _ in golds).most_common(1)[0][0] if golds else ""

    def alike(name: Callable[[str], str]) -> bool:
        pairs = [(name(old).casefold(), new.casefold()) for old, new in golds]
        telling = [old == new for old, new in pairs if {old, new} != {name(usual).casefold()}]
        return bool(pairs) and sum(telling) >= SAME_QUESTION * len(telling)

    names = renaming(shared)
    # On a few items, any two questions have a renaming that fits.
    return alike(str) or (len(golds) >= SHARED_ITEMS and alike(lambda old: names.get(old, "")))


def seen_before(rows: Sequence[Row], shown: Sequence[Sequence[Row]]) -> list[Row]:
    """The rows that were once open to view. An id alone needs its labels to bear it out."""
    found: dict[str, Row] = {}
    for earlier in shown:
        shared, keys = shared_with(earlier, rows), {k for row in earlier for k in row.copy_keys}
        found |= {row.id: row for row in rows if not keys.isdisjoint(row.copy_keys)}
        if same_question(shared):
            found |= {new.id: new for _, new in shared}
    return list(found.values())


def renaming(shared: Sequence[tuple[Row, Row]]) -> dict[str, str]:
    """What each old label is called today: the label that its items most often have."""
    names: dict[str, str] = {}
    pairs = sorted((str(old.gold), str(new.gold)) for old, new in shared)
    for (old, new), _ in Counter(pairs).most_common():
        if old not in names and new not in names.values():
            names[old] = new
    return names


def renamed(row: Row, names: Mapping[str, str]) -> Row:
    def name(label: str | None) -> str | None:
        return label and names.get(label, label)

    return row._replace(
        ratings={rater: names.get(label, label) for rater, label in row.ratings.items()},
        adjudicated=name(row.adjudicated),
        verdict=name(row.verdict),
        votes=tuple(vote and relabelled(vote, names) for vote in row.votes),
    )
