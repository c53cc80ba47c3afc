"""Humans first: do the raters agree with each other?"""

from collections.abc import Sequence

import numpy as np

from kappaloop.loop.conditions import Condition
from kappaloop.loop.measurement import RaterAgreement
from kappaloop.loop.policy import SHARED_ITEMS, Policy
from kappaloop.loop.rounds import gaps_as_disputes, latest_rows
from kappaloop.loop.rows import Row, rater_counts
from kappaloop.stats.agreement import alpha, confusion, kappa, weight_matrix


def tidy(value: float | None) -> float | None:
    """Drop floating-point dust, so that 80 of 100 reaches 0.8 on every machine."""
    return None if value is None else round(float(value), 10)


def rater_agreement(policy: Policy, rows: Sequence[Row]) -> RaterAgreement | None:
    """Cohen's κ for two raters, Krippendorff's α for more, None for one.

    After a later round it is that round's. Items that were labelled in it without being taken at
    random may lower the figure, but never raise it.
    """
    if not any(row.taken_by for row in rows):
        return _agreement(policy, rows)
    latest = gaps_as_disputes(latest_rows(rows), policy.labels)
    taken = [row for row in latest if row.taken_by]
    found = filter(None, (_agreement(policy, own) for own in (taken, latest)))
    return min(found, key=lambda own: (own.passed, own.value or 0), default=None)


def _agreement(policy: Policy, rows: Sequence[Row]) -> RaterAgreement | None:
    raters = sorted(rater_counts(rows))
    if len(raters) < 2:
        return None
    code = {label: index for index, label in enumerate(policy.labels)}
    # A pasted copy is no new evidence that the raters agree.
    shared = {
        (row.copy_key, *sorted(row.ratings.items())): row.ratings
        for row in rows
        if len(row.ratings) > 1
    }.values()
    if len(raters) == 2:
        first, second = (np.array([code[r[name]] for r in shared], int) for name in raters)
        return two_raters(policy, confusion(first, second, len(code)))
    counts = np.zeros((len(shared), len(code)))
    for unit, ratings in enumerate(shared):
        for label in ratings.values():
            counts[unit, code[label]] += 1
    return many_raters(policy, counts)


def two_raters(policy: Policy, table: np.ndarray) -> RaterAgreement:
    n = int(table.sum())
    return _judged(policy, "kappa", kappa(table, _costs(policy)) if n else None, n)


def many_raters(policy: Policy, counts: np.ndarray) -> RaterAgreement:
    """`counts` has a row an item and a column a label."""
    n = int((counts.sum(axis=1) > 1).sum())
    return _judged(policy, "alpha", alpha(counts, _costs(policy)) if n else None, n)


def rater_conditions(policy: Policy, humans: RaterAgreement | None) -> list[Condition]:
    if humans is None:
        return []
    return [
        Condition.at_least("shared_items", humans.n, SHARED_ITEMS),
        Condition.at_least("raters", humans.value, policy.humans_threshold),
    ]


def _costs(policy: Policy) -> np.ndarray:
    # Neither rater is gold, so a cost matrix is read in both directions.
    w = weight_matrix(policy.weights, len(policy.labels))
    return np.asarray((w + w.T) / 2)


def _judged(policy: Policy, coefficient: str, value: float | None, n: int) -> RaterAgreement:
    found = RaterAgreement(coefficient=coefficient, value=tidy(value), n=n, passed=False)
    passed = all(condition.passed for condition in rater_conditions(policy, found))
    return found.model_copy(update={"passed": passed})
