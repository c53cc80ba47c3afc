"""The holdout as it was dealt. Editing it afterwards is a waiver, and never helps a judge pass."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kappaloop.loop.answers import DEFERRED, same_answer
from kappaloop.loop.looks import match, renamed, renaming, shared_with
from kappaloop.loop.policy import Policy
from kappaloop.loop.rows import HOLDOUT, RESERVED, UNANSWERED, Row, is_intact, on
from kappaloop.loop.waivers import Waiver, on_items


class Version(NamedTuple):
    """Gold as one step recorded it."""

    judge: str
    labels: list[str]
    rows: Sequence[Row]


def first_dealt(versions: Iterable[Version], today: Version, retired: set[str]) -> list[Row]:
    """Each item that was dealt to this holdout, as the record first has it.

    Its answers are the first that today's judge gave, or None where the record has none.
    """
    dealt: dict[str, Row] = {}
    for version in versions:
        shared = shared_with(version.rows, today.rows, by_id=True)
        names = {} if version.labels == today.labels else renaming(shared)
        alike = [
            _answers_alike(renamed(old, names), new)
            for old, new in shared
            if _is_dealt(old) and None not in (*old.answers, *new.answers)
        ]
        # A judge that answers every item alike is the same judge, whatever its config says.
        same = version.judge == today.judge or (alike and all(alike))
        for row in version.rows:
            if _is_dealt(row) and retired.isdisjoint(row.keys):
                own = renamed(row, names)._replace(side=HOLDOUT)
                first = dealt.setdefault(row.id, own._replace(verdict=None, votes=()))
                if same and None in first.answers and is_intact(first, own):
                    dealt[row.id] = first._replace(verdict=own.verdict, votes=own.votes)
    return list(dealt.values())


def as_dealt(policy: Policy, dealt: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """Today's holdout, with its items and weights put back wherever their verdicts are known.

    Empty where that changes nothing. Labels and verdicts that were corrected stay corrected.
    """
    holdout = {row.id: row for row in on(HOLDOUT, rows)}
    matched, blank = match(dealt, rows, by_id=True), ("",) * len(policy.slices)
    renumbered = {new.id for old, new in matched if new and new.id != old.id}
    restored = {id_: row for id_, row in holdout.items() if id_ not in renumbered}
    for old, new in matched:
        known = old.gold in policy.labels and old.verdict in (UNANSWERED, DEFERRED, *policy.labels)
        if new and new.verdict is not None and (not known or _is_same(old, new)):
            restored[old.id] = new._replace(id=old.id, side=HOLDOUT, weight=old.weight)
        elif known:
            restored[old.id] = old if len(old.slices) == len(blank) else old._replace(slices=blank)
    return [] if restored == holdout else list(restored.values())


def edits(dealt: Sequence[Row], rows: Sequence[Row]) -> list[Waiver]:
    matched = match(dealt, rows, by_id=True)
    kept = [(old, new) for old, new in matched if new and new.side == HOLDOUT]
    intact = [(old, new) for old, new in kept if is_intact(old, new)]
    return [
        *on_items("removed", len(matched) - len({new.id for _, new in kept})),
        *on_items("edited", len(kept) - len(intact)),
        *on_items("reweighted", sum(old.weight != new.weight for old, new in kept)),
        *on_items("relabelled", sum(_toward_judge(old, new) for old, new in kept)),
        *on_items(
            "rejudged", sum(None not in a.answers and not _answers_alike(a, b) for a, b in intact)
        ),
    ]


def _is_dealt(row: Row) -> bool:
    return row.side in (HOLDOUT, RESERVED)


def _answers_alike(old: Row, new: Row) -> bool:
    return len(old.answers) == len(new.answers) and all(map(same_answer, old.answers, new.answers))


def _is_same(old: Row, new: Row) -> bool:
    return old.id == new.id and is_intact(old, new)


def _toward_judge(old: Row, new: Row) -> bool:
    return old.gold not in (None, new.gold) and new.gold == new.verdict
