"""When a release is worse than the one before, and which labels may sharpen its pass rate."""

from collections.abc import Mapping, Sequence
from typing import Literal

from kappaloop.loop.rows import UNANSWERED, Row

Comparison = Literal["worse", "no worse", "undecided"]


def compare_releases(interval: tuple[float, float] | None, max_drop: float) -> Comparison:
    """`interval` is that of the corrected drop. The raw one understates a drop."""
    if interval is None:
        return "undecided"
    lower, upper = interval
    return "worse" if lower > max_drop else "no worse" if upper <= max_drop else "undecided"


def stops_release(answer: Comparison, *, strict: bool) -> bool:
    return answer == "worse" or (strict and answer == "undecided")


def are_among(rows: Sequence[Row], judged: Mapping[str, tuple[str | None, str]]) -> bool:
    """Whether all these measured items are in `judged`, which has each id's verdict and content.

    The next release may use the same ids for other outputs. So the verdicts must be those that
    were measured, which also keeps an edited file from learning anything new about the labels.
    An empty content is unknown.
    """

    def is_there(row: Row) -> bool:
        label, content = judged[row.id]
        return (label or UNANSWERED) == row.verdict and content in ("", row.content or row.item)

    return bool(rows) and all(row.id in judged and is_there(row) for row in rows)


def is_the_pool(judged: int, pool: int, held_out: int) -> bool:
    """Whether so many judged items can be the pool of a draw. `judge` leaves the holdout out."""
    return pool - held_out <= judged <= pool
