"""The share of verdicts that pass: as counted, and as corrected for the judge's known errors."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from kappaloop.loop.gate import to_pairs
from kappaloop.loop.model import Model
from kappaloop.loop.rows import HOLDOUT, Row, on
from kappaloop.session.dimension_view import DimensionView
from kappaloop.stats.rate import corrected_rate
from kappaloop.workspace.config import Config
from kappaloop.workspace.verdicts import served_ids

Answer = tuple[str | None, float]
"""A verdict's label, and its item's weight."""


class Corrected(Model):
    """The share that the raters would have passed."""

    rate: float
    interval: tuple[float, float]
    confidence: float


class Tally(Model):
    n: int
    labels: dict[str, int]
    unanswered: int
    weighted: bool
    positive: str | list[str] | None
    pass_rate: float | None
    corrected: Corrected | None


def tally(config: Config, answers: Sequence[Answer], certified: DimensionView | None) -> Tally:
    """`certified` is the dimension, if its certificate covers these answers."""
    counts, rate = Counter(label for label, _ in answers), None
    if config.positive and answers:
        passes = math.fsum(weight for label, weight in answers if label in config.passing)
        rate = round(passes / math.fsum(weight for _, weight in answers), 12)
    return Tally(
        n=len(answers),
        labels={label: counts[label] for label in config.labels},
        unanswered=counts[None],
        weighted=len({weight for _, weight in answers}) > 1,
        positive=config.positive,
        pass_rate=rate,
        corrected=_corrected(certified, answers) if certified and rate is not None else None,
    )


def certified_rows(view: DimensionView) -> list[Row]:
    """Both sides as the passing look read them."""
    return view.objects.rows(view.standing.measured.rows) if view.standing.measured else []


def other_served(view: DimensionView, served: set[str]) -> list[str]:
    """The models among `served` that the certificate does not name, where it names any."""
    known = certificate.served if (certificate := view.certificate) else []
    return sorted(served_ids(served) - set(known)) if known else []


def _corrected(view: DimensionView, answers: Sequence[Answer]) -> Corrected | None:
    config = view.dimension.config
    labels, positive = config.labels, [config.labels.index(label) for label in config.passing]
    # κ scores no answer by its distance from gold, but production has no gold. The correction
    # needs one rule on both sets, so on both it is the same failing label.
    others = [label for label in labels if label not in config.passing]
    failing = others[0] if 2 * fmean(positive) >= len(labels) else others[-1]
    holdout = [r._replace(verdict=r.verdict or failing) for r in on(HOLDOUT, certified_rows(view))]
    totals = dict.fromkeys(labels, 0.0)
    for label, weight in answers:
        totals[label or failing] += weight
    # Scaled to Kish's effective size: a weight moves the shares, and adds no evidence.
    scale = sum(totals.values()) / sum(weight**2 for _, weight in answers)
    counts, confidence = [total * scale for total in totals.values()], config.gate.confidence
    found = corrected_rate(to_pairs(config, holdout), counts, positive, confidence=confidence)
    if found is None:
        return None
    rate, lower, upper = (round(value, 6) for value in found)
    return Corrected(rate=rate, interval=(lower, upper), confidence=confidence)
