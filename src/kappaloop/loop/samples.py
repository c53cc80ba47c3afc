"""What makes a sample fit to monitor a judge, and when its failure is final."""

from collections.abc import Sequence

from kappaloop.errors import Refused
from kappaloop.loop.answers import DEFERRED, kept, same_answer
from kappaloop.loop.looks import renamed, renaming, shared_with
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.policy import SAMPLE_ITEMS, SAMPLE_REPEATS, Policy
from kappaloop.loop.rows import Row, is_intact
from kappaloop.loop.wording import count

NO_INPUTS = (
    " The config names no `inputs`, so an item is known by its fields, other than those in "
    "`slices` and `group`."
)


def require_fresh(name: str, rows: Sequence[Row], known: set[str]) -> None:
    """`known` has the keys of gold and of earlier samples."""
    if len(rows) < SAMPLE_ITEMS:
        raise Refused(
            f"sample {name} has {count(len(rows), 'labelled item')}, and needs {SAMPLE_ITEMS}. "
            f"Label {SAMPLE_ITEMS - len(rows)} more."
        )
    # The ids stay unsaid, since they may be held out.
    if reused := sum(row.keys[0] in known for row in rows):
        raise Refused(
            f"sample {name} reuses {count(reused, 'id')} from gold or an earlier sample. "
            "Replace those items with fresh ones from production."
        )
    repeats = len(rows) - len({row.copy_key for row in rows if known.isdisjoint(row.copy_keys)})
    if repeats > SAMPLE_REPEATS * len(rows):
        raise Refused(
            f"{repeats} of the {len(rows)} items in sample {name} repeat known inputs, which is "
            f"over {SAMPLE_REPEATS:.0%}. Replace them with fresh ones from production."
            + NO_INPUTS
            * (not rows[0].content)
        )


def require_variety(name: str, rows: Sequence[Row]) -> None:
    if len({row.gold for row in rows} | {row.verdict for row in kept(rows)}) == 1:
        raise Refused(
            f"raters and judge gave every item of sample {name} the label {rows[0].gold!r}, so it "
            "says nothing about the judge. Add items until other labels appear."
        )


def require_top_up(name: str, before: Sequence[Row], rows: Sequence[Row], size: int) -> None:
    by_id = {row.id: row for row in rows}

    def intact(old: Row) -> bool:
        new = by_id.get(old.id)
        return (
            new is not None
            and old.ratings.items() <= new.ratings.items()
            and (old.item, old.weight, old.gold) == (new.item, new.weight, new.gold)
            and all(now in (None, was) for was, now in zip(old.answers, new.answers, strict=True))
        )

    if lost := sum(not intact(old) for old in before):
        raise Refused(
            f"a top-up keeps every item, label and verdict, but {lost} of those in sample {name} "
            "changed or went. Restore them, or accept the demotion with `kappaloop attribute`."
        )
    if len(rows) < size:
        raise Refused(
            f"sample {name} has {len(rows)} items, and its one top-up needs {size}. Label "
            f"{size - len(rows)} more, or accept the demotion with `kappaloop attribute`."
        )


def departures(drawn: Sequence[Row], rows: Sequence[Row], *, closed: bool) -> list[str]:
    """How a sample's labelled rows differ from what was drawn. A `closed` one takes no others."""
    now = {row.id: row for row in rows}
    still = [(old, now[old.id]) for old in drawn if old.id in now]
    found = {
        "missing or without a label": len(drawn) - len(still),
        "edited or replaced": sum(not is_intact(old, new) for old, new in still),
        "reweighted": sum(old.weight != new.weight for old, new in still),
        "added": (len(rows) - len(still)) * closed,
    }
    return [f"{count(items, 'item')} {how}" for how, items in found.items() if items]


def corrected(earlier: Sequence[Row], rows: Sequence[Row]) -> int:
    """The items that are no error now, and whose label or answer the record has otherwise.

    `earlier` has the sample's rows each time that they were put on record.
    """
    fine = {row.id: row for row in rows if row.verdict in (row.gold, DEFERRED)}

    def differs(old: Row, new: Row) -> bool:
        answers = zip(old.answers, new.answers, strict=False)
        other = any(was is not None and not same_answer(was, now) for was, now in answers)
        return other or old.gold not in (None, new.gold)

    return len({old.id for old in earlier if old.id in fine and differs(old, fine[old.id])})


def new_data(measured: Sequence[Row], rows: Sequence[Row]) -> int:
    """The rows that a measured sample has gained or had replaced. A few corrections are none."""
    old = {row.id: row for row in measured}
    still = [(old[row.id], row) for row in rows if row.id in old and is_intact(old[row.id], row)]
    changed = sum(
        was.gold != now.gold
        or (None not in now.answers and not all(map(same_answer, was.answers, now.answers)))
        for was, now in still
    )
    return len(rows) - len(still) + changed * (changed > SAMPLE_REPEATS * len(measured))


def lost_from(sample: Sequence[Row], rows: Sequence[Row]) -> int:
    """How many of a failing sample's items today's rows lack, or have edited."""
    now = {row.id: row for row in rows}
    return sum(old.id not in now or not is_intact(old, now[old.id]) for old in sample)


def answered_otherwise(sample: Sequence[Row], rows: Sequence[Row]) -> bool:
    """Whether the answers on a failing sample differ by more than what the labels are called."""
    shared = shared_with(sample, rows, by_id=True)
    gone = {old.gold for old in sample} - {row.gold for row in rows}
    names = renaming(shared) if gone else {}
    return not all(all(map(same_answer, renamed(a, names).answers, b.answers)) for a, b in shared)


def is_provisional(policy: Policy, measurement: Measurement) -> bool:
    upper = measurement.interval[1] if measurement.interval else 1
    size = measurement.n + measurement.deferred
    return size < policy.monitor.firm_items and upper >= policy.gate.threshold
