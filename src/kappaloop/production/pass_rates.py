"""The share of verdicts that pass: as counted, and as corrected for the judge's known errors."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from kappaloop.loop.model import Model, later_field
from kappaloop.loop.rows import HOLDOUT, Row, on
from kappaloop.production.answers import Answer, answered_pairs, passing_codes, verdict_counts
from kappaloop.production.own_labels import THE_HOLDOUT, own_labels
from kappaloop.session.dimension_view import DimensionView
from kappaloop.stats.rate import corrected_rate
from kappaloop.stats.within_verdict import could_be_random, rate_within_verdicts
from kappaloop.workspace.config import Config
from kappaloop.workspace.verdicts import served_ids


class Corrected(Model):
    """The share that the raters would have passed."""

    rate: float
    interval: tuple[float, float]
    confidence: float
    method: Literal["within-verdict", "error-rates"]
    """Within each verdict, where some of these very items have labels. Else by the error rates."""
    labelled: int
    sources: list[str]
    """Where those labels are."""
    assumed_random: bool
    """kappaloop did not draw all of those items, and takes them for a random sample."""


class Deferral(Model):
    deferred: int
    labelled: int
    """Of those, by people."""
    coverage: float
    pass_range: tuple[float, float] | None
    """The pass rate if none of those without a label passed, and if all did."""


class Tally(Model):
    n: int
    labels: dict[str, int]
    unanswered: int
    weighted: bool
    positive: str | list[str] | None
    pass_rate: float | None
    corrected: Corrected | None
    deferral: Deferral | None = later_field()


def tally(config: Config, answers: Sequence[Answer], certified: DimensionView | None) -> Tally:
    """`certified` is the dimension, if its certificate covers these answers."""
    counts, rate = Counter(answer.outcome for answer in answers), None
    if config.positive and answers:
        passes = math.fsum(a.weight for a in answers if (a.label or a.by_people) in config.passing)
        rate = round(passes / math.fsum(answer.weight for answer in answers), 12)
    return Tally(
        n=len(answers),
        labels={label: counts[label] for label in config.labels},
        unanswered=counts[None],
        weighted=len({answer.weight for answer in answers}) > 1,
        positive=config.positive,
        pass_rate=rate,
        corrected=_corrected(certified, answers) if certified and rate is not None else None,
        deferral=_deferral(answers, rate) if config.form.deferral and answers else None,
    )


def coverage_notes(config: Config, counted: Tally) -> list[str]:
    floor, found = config.gate.min_coverage, counted.deferral
    if not (floor and found and found.coverage < floor):
        return []
    return [
        f"The judge kept {found.coverage:.0%} of these items, under its `min_coverage` of "
        f"{floor:.0%}. They may be unlike gold, or their verdicts may lack a confidence."
    ]


def _deferral(answers: Sequence[Answer], rate: float | None) -> Deferral:
    def share(some: Sequence[Answer]) -> float:
        return math.fsum(a.weight for a in some) / math.fsum(a.weight for a in answers)

    deferred = [answer for answer in answers if answer.deferred]
    waiting = [answer for answer in deferred if not answer.by_people]
    return Deferral(
        deferred=len(deferred),
        labelled=len(deferred) - len(waiting),
        coverage=round(1 - share(deferred), 12),
        pass_range=None if rate is None else (rate, round(rate + share(waiting), 10)),
    )


def certified_rows(view: DimensionView) -> list[Row]:
    """Both sides as the passing look read them."""
    return view.objects.rows(view.standing.measured.rows) if view.standing.measured else []


def other_served(view: DimensionView, served: set[str]) -> list[str]:
    """The models among `served` that the certificate does not name, where it names any."""
    known = certificate.served if (certificate := view.certificate) else []
    return sorted(served_ids(served) - set(known)) if known else []


def _corrected(view: DimensionView, answers: Sequence[Answer]) -> Corrected | None:
    config, certified = view.dimension.config, certified_rows(view)
    # People and judge together are one judge, but only once people have labelled all of their part.
    people = {bool(answer.by_people) for answer in answers if answer.deferred} == {True}
    final = [a._replace(label=a.label or a.by_people) for a in answers] if people else answers
    counts, confidence = verdict_counts(config, final), config.gate.confidence
    own = [
        each
        for each in own_labels(view, certified, {a.id: (a.outcome, a.content) for a in answers})
        if each.drawn or could_be_random(answered_pairs(config, each.rows, people=people), counts)
    ]
    rows = [row for each in own for row in each.rows] or on(HOLDOUT, certified)
    estimate = rate_within_verdicts if own else corrected_rate
    found = estimate(
        answered_pairs(config, rows, people=people),
        counts,
        passing_codes(config),
        confidence=confidence,
    )
    if found is None:
        return None
    rate, lower, upper = (round(value, 6) for value in found)
    return Corrected(
        rate=rate,
        interval=(lower, upper),
        confidence=confidence,
        method="within-verdict" if own else "error-rates",
        labelled=len(rows),
        sources=[each.source for each in own] or [THE_HOLDOUT],
        assumed_random=not all(each.drawn for each in own),
    )
