"""What makes a sample fit to monitor a judge, and when its failure is final."""

from collections.abc import Sequence

from kappaloop.errors import Refused
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.policy import SAMPLE_ITEMS, SAMPLE_REPEATS, Policy
from kappaloop.loop.rows import Row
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
    if len({label for row in rows for label in (row.gold, row.verdict)}) == 1:
        raise Refused(
            f"raters and judge gave every item of sample {name} the label {rows[0].gold!r}, so it "
            "says nothing about the judge. Add items until other labels appear."
        )


def require_top_up(name: str, before: Sequence[Row], rows: Sequence[Row], size: int) -> None:
    by_id = {row.id: row for row in rows}

    def kept(old: Row) -> bool:
        new = by_id.get(old.id)
        return (
            new is not None
            and old.ratings.items() <= new.ratings.items()
            and (old.item, old.weight, old.gold) == (new.item, new.weight, new.gold)
            and all(now in (None, was) for was, now in zip(old.answers, new.answers, strict=True))
        )

    if lost := sum(not kept(old) for old in before):
        raise Refused(
            f"a top-up keeps every item, label and verdict, but {lost} of those in sample {name} "
            "changed or went. Restore them, or accept the demotion with `kappaloop attribute`."
        )
    if len(rows) < size:
        raise Refused(
            f"sample {name} has {len(rows)} items, and its one top-up needs {size}. Label "
            f"{size - len(rows)} more, or accept the demotion with `kappaloop attribute`."
        )


def is_provisional(policy: Policy, measurement: Measurement) -> bool:
    upper = measurement.interval[1] if measurement.interval else 1
    return measurement.n < policy.monitor.firm_items and upper >= policy.gate.threshold
