"""The monthly samples that a challenger's look may add to the holdout: all of them, or none."""

from collections.abc import Iterable, Mapping, Sequence

from kappaloop.loop.rows import HOLDOUT, Row, keys_of


def borrowable(
    held: Mapping[str, Sequence[Row]], shown: Iterable[str], used: set[str]
) -> dict[str, Sequence[Row]]:
    """`held` are the samples on which the dimension's judge held, as they were measured.

    One that any judge failed on has been `shown`, to explain why. `used` has the keys of the
    holdouts that were given up.
    """
    return {
        name: rows
        for name, rows in held.items()
        if name not in set(shown) and used.isdisjoint(f"id:{row.id}" for row in rows)
    }


def as_holdout(sample: Iterable[Row], gold: Iterable[Row]) -> list[Row]:
    """A sample's rows with no verdict, less those that are kin to an item of gold."""
    known = keys_of(gold)
    return [
        row._replace(side=HOLDOUT, verdict=None, votes=())
        for row in sample
        if known.isdisjoint(row.keys)
    ]


def is_borrowed(row: Row) -> bool:
    return row.side == HOLDOUT and bool(row.sample)
