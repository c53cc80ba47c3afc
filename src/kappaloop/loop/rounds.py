"""Rounds of labels. When the raters disagree, the rubric is mended and they label again.

Raters who label only the disputed items again agree more by chance alone. So a round takes items
at random, and the raters' agreement is measured on all that it took, or not at all.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from kappaloop.loop.model import fingerprint
from kappaloop.loop.rows import FIRST_ROUND, Row, rater_counts

ROUND_ITEMS = 100
"""What the second round takes, at least."""


@dataclass(frozen=True)
class Round:
    """A later round, as the record has it."""

    number: int
    ids: frozenset[str]
    """The items that it took."""
    raters: tuple[str, ...]
    measured: bool = False
    """Whether a step has measured the raters on it."""


def least_size(previous: Round | None) -> int:
    """Each round doubles the one before, so that trying again leaves less and less to luck."""
    return max(ROUND_ITEMS, 2 * len(previous.ids)) if previous else ROUND_ITEMS


def draw(rows: Sequence[Row], number: int, size: int) -> frozenset[str]:
    """`size` of gold's items, with their copies.

    The order depends on content alone, so undoing a round and starting again draws the same.
    """
    copies = defaultdict(list)
    for row in rows:
        if not row.sample:
            copies[row.copy_key].append(row.id)
    order = sorted(copies, key=lambda key: fingerprint(["round", number, key]))
    return frozenset(id_ for key in order[:size] for id_ in copies[key])


def round_for(id_: str, labelled_in: int | None, latest: Round | None) -> int:
    """The round that a new label belongs to. `labelled_in` is that of the item's newest label."""
    if latest and (labelled_in is None or id_ in latest.ids):
        return max(latest.number, labelled_in or FIRST_ROUND)
    return labelled_in or FIRST_ROUND


def marked(rows: Sequence[Row], latest: Round | None) -> list[Row]:
    """The rows, each saying whether the latest round took it."""
    ids, number = (latest.ids, latest.number) if latest else (frozenset(), 0)
    return [row._replace(taken_by=number * (row.id in ids and not row.sample)) for row in rows]


def labels_each(rows: Sequence[Row], latest: Round) -> int:
    """How many labels each item of the round needs.

    No item may have more than another, or a rater could add labels to the easy ones alone.
    """
    if len(rater_counts(rows)) < 2:
        return 1
    given = (len(r.ratings) for r in rows if r.id in latest.ids and r.round == latest.number)
    return max(len(latest.raters), *given, 0)


def unfinished(rows: Sequence[Row], latest: Round) -> set[str]:
    """The ids that the round took, and that are gone or lack a label from it."""
    needed = labels_each(rows, latest)
    done = (row.id for row in rows if row.round == latest.number and len(row.ratings) >= needed)
    return set(latest.ids).difference(done)


def unstarted(rows: Sequence[Row], latest: Round | None) -> int | None:
    """A round that labels name and the record lacks. Its items would be the user's own choice."""
    named = max((row.round for row in rows if not row.sample), default=FIRST_ROUND)
    return named if named > (latest.number if latest else FIRST_ROUND) else None


def latest_rows(rows: Sequence[Row]) -> list[Row]:
    """The rows of the latest round: those that it took, and any others labelled in it."""
    number = max((row.taken_by for row in rows), default=0)
    return [row for row in rows if row.taken_by or row.round >= number]


def gaps_as_disputes(rows: Sequence[Row], labels: Sequence[str]) -> list[Row]:
    """An item that was erased before its raters had all answered counts as their widest dispute."""
    raters = sorted(rater_counts(row for row in rows if row.round == row.taken_by))
    most = max((len(row.ratings) for row in rows if row.round == row.taken_by), default=0)
    ends, found, turn = (labels[0], labels[-1]), [], 0
    for row in sorted(rows, key=lambda row: row.id):
        if row.taken_by and (row.round < row.taken_by or len(row.ratings) < most):
            turn += 1
            found.append(
                row._replace(ratings={r: ends[(n + turn) % 2] for n, r in enumerate(raters)})
            )
        else:
            found.append(row)
    return found


def earlier_labels(rows: Sequence[Row]) -> int:
    """The labels that date from before the latest round, and so from an earlier rubric."""
    number = max((row.taken_by for row in rows), default=0)
    return sum(len(row.ratings) for row in rows if row.round < number and not row.sample)


def is_measurable(rows: Sequence[Row], latest: Round) -> bool:
    """Whether every item of the round is there, either labelled or to be counted as a dispute."""
    return latest.ids <= {row.id for row in rows} and unfinished(rows, latest) != latest.ids
