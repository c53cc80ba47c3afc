"""Are the samples in a challenger's look those on record, and whole?"""

from collections.abc import Sequence

from kappaloop.audit.succession import require
from kappaloop.loop.borrowing import as_holdout, is_borrowed
from kappaloop.loop.names import are_rivals, is_challenger
from kappaloop.loop.rows import Row
from kappaloop.record.entry import Entry
from kappaloop.record.events import Confirmed
from kappaloop.record.lineage import Lineages
from kappaloop.record.objects import Objects


def require_borrowed(objects: Objects, lineages: Lineages, entry: Entry) -> None:
    assert entry.evidence and entry.standing.snapshot
    rows, gold = objects.rows(entry.evidence.rows), objects.rows(entry.standing.snapshot.rows)
    expected = []
    for digest in entry.event(Confirmed).samples:
        check = next(reversed(lineages.up_to(digest)), None)
        require(
            is_challenger(entry.dimension)
            and check
            and are_rivals(entry.dimension, check.dimension)
            and (check.step, check.result) == ("monitor", "passed"),
            "borrows a sample on which its dimension's judge did not hold",
        )
        assert check and check.evidence
        expected += as_holdout(objects.rows(check.evidence.rows), gold)
    require(
        _unjudged([row for row in rows if is_borrowed(row)]) == _unjudged(expected)
        and [row for row in rows if not is_borrowed(row)] == gold,
        "measures other items than its holdout and the samples that it borrows",
    )


def _unjudged(rows: Sequence[Row]) -> dict[str, Row]:
    return {row.id: row._replace(verdict=None, votes=()) for row in rows}
