"""The labels on record that are a random sample of the very items that were judged.

Only measurements on the trail are read. A sample that waits for `monitor` is never opened.
"""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from kappaloop.loop.release import are_among, is_the_pool
from kappaloop.loop.rows import HOLDOUT, Row, on
from kappaloop.record.events import Monitored, Sampled
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.samples import monitored
from kappaloop.workspace.gold import SAMPLES

THE_HOLDOUT = "the holdout"


class OwnLabels(NamedTuple):
    source: str
    rows: list[Row]
    """Their mean weight is 1, so that several sets can be pooled."""
    drawn: bool
    """kappaloop chose them at random. Otherwise their choice is taken on trust."""


def own_labels(
    view: DimensionView, certified: Sequence[Row], judged: Mapping[str, tuple[str | None, str]]
) -> Iterator[OwnLabels]:
    """`certified` is both sides of gold. Calibration is never used: the judge was tuned on it."""
    holdout, gold = on(HOLDOUT, certified), {row.id for row in certified}

    def drawn(name: str, size: int) -> bool | None:
        """Whether `sample` drew that many from these items. None if it drew from other ones."""
        events = (entry.event(Sampled) for entry in view.trail.entries)
        draws = [draw for draw in events if draw.size and draw.sample == name]
        if not all(is_the_pool(len(judged), draw.pool_items, len(holdout)) for draw in draws):
            return None
        return sum(draw.size for draw in draws) >= size

    # Gold is often picked by hand, so its holdout is random only of gold itself, or of its pool.
    dealt = not any(row.declared for row in certified)
    if pool := view.certificate and view.certificate.pool:
        if are_among(holdout, judged) and pool.judged <= len(judged) <= pool.size:
            yield OwnLabels("the drawn look", _scaled(holdout), drawn=True)
    elif dealt and are_among(holdout, judged) and (judged.keys() == gold or drawn("", len(gold))):
        yield OwnLabels(THE_HOLDOUT, _scaled(holdout), drawn=True)
    for name, (path, rows) in _samples(view).items():
        # A fixed corpus is checked on its holdout, which is no fresh sample.
        if are_among(rows, judged) and gold.isdisjoint(row.id for row in rows):
            own = drawn(name, len(rows)) if path == f"{SAMPLES}/{name}" else False
            if own is not None:
                yield OwnLabels(f"sample {name}", _scaled(rows), own)


def _samples(view: DimensionView) -> dict[str, tuple[str, list[Row]]]:
    """The path and rows of each sample on which the present certificate held."""
    return {
        event.sample: (event.path, view.objects.rows(entry.evidence.rows))
        for entry in monitored(view)
        if entry.evidence
        and entry.result == "passed"
        and entry.standing.certificate == view.standing.certificate
        and (event := entry.event(Monitored)).path
    }


def _scaled(rows: Sequence[Row]) -> list[Row]:
    mean = fmean(row.weight for row in rows)
    return [row._replace(weight=row.weight / mean) for row in rows]
