"""Measure a judge against gold, and say which of the gate's conditions hold.

`measure` depends on its arguments alone, so an audit can repeat it from the stored rows.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from kappaloop.loop.answers import kept
from kappaloop.loop.conditions import Condition
from kappaloop.loop.coverage import among_kept, coverage, coverage_conditions, with_coverage
from kappaloop.loop.dealt import as_dealt
from kappaloop.loop.measurement import Measurement, RaterAgreement, band
from kappaloop.loop.policy import CALIBRATION_GROUPS, SHARED_ITEMS, SLICE_GROUPS, Policy
from kappaloop.loop.raters import rater_agreement, rater_conditions, tidy
from kappaloop.loop.rows import CALIBRATION, QUOTED, SAMPLE, UNANSWERED, Row, group_numbers, on
from kappaloop.loop.wording import count, listing
from kappaloop.stats.agreement import (
    agreement,
    confusion,
    kappa,
    measurable,
    rescale,
    weight_matrix,
)
from kappaloop.stats.forecast import Bar
from kappaloop.stats.interval import bootstrap_interval, interval
from kappaloop.stats.pairs import Pairs


def costs(policy: Policy) -> np.ndarray:
    return weight_matrix(policy.weights, len(policy.labels))


def farthest(policy: Policy) -> list[int]:
    """For each gold label, the one that an unanswered item counts as."""
    w, levels = costs(policy), range(len(policy.labels))
    return [max(levels, key=lambda j: (w[i, j], abs(i - j))) for i in levels]


def to_pairs(policy: Policy, rows: Sequence[Row]) -> Pairs:
    """Rows with a gold label, as numbers. A row without an answer gets the farthest label.

    A deferred row is neither right nor wrong, and is left out.
    """
    rows = kept(rows)
    code = {label: index for index, label in enumerate(policy.labels)}
    worst = farthest(policy)
    gold = [code[str(row.gold)] for row in rows]
    judge = [code[r.verdict] if r.verdict else worst[g] for r, g in zip(rows, gold, strict=True)]
    contents: dict[str, int] = {}
    content = [contents.setdefault(row.copy_key, len(contents)) for row in rows]
    return Pairs(
        gold=np.array(gold, int),
        judge=np.array(judge, int),
        k=len(code),
        group=np.array(group_numbers(rows), int),
        content=np.array(content, int),
        weight=np.array([row.weight for row in rows], float),
    )


def point(policy: Policy, pairs: Pairs) -> tuple[float | None, float | None, float | None]:
    """κ, observed and chance agreement, with item weights and at the policy's mix."""
    table, w = pairs.table(), costs(policy)
    if not table.any():
        return None, None, None
    defined = measurable(table, policy.mix)
    if policy.mix and defined:
        table = rescale(table, np.array(policy.mix))
    observed, chance = agreement(table, w)
    return tidy(kappa(table, w)) if defined else None, tidy(observed), tidy(chance)


def measure_raters(policy: Policy, rows: Sequence[Row], side: str) -> Measurement:
    """The check that comes before any verdict. Failed samples do not dilute gold's figure."""
    rated = [row for row in rows if side == SAMPLE or not row.sample]
    humans = rater_agreement(policy, rated)
    notes = []
    if humans and humans.n < SHARED_ITEMS:
        notes.append(
            f"The raters share {count(humans.n, 'item')}, too few to measure their agreement. "
            f"Have two of them label the same {SHARED_ITEMS} items or more."
        )
    elif humans and humans.value is None:
        notes.append(
            f"The raters gave one label throughout. Add items labelled {_absent(policy, rated)}."
        )
    return Measurement(
        side=side,
        n=len(rated),
        labels=policy.labels,
        weights=policy.weighting,
        passed=humans is None or humans.passed,
        conditions=rater_conditions(policy, humans),
        humans=humans,
        notes=notes,
    )


def measure(
    policy: Policy,
    rows: Sequence[Row],
    side: str,
    must_hold: Mapping[str, float] | None = None,
    dealt: Sequence[Row] = (),
) -> Measurement:
    """Measure the rows on `side`.

    `must_hold` has the items of a sample that demoted the judge, with the weights that they had
    then. `dealt` is the holdout as it was dealt, where it has been edited since.

    The judge is left unmeasured if the raters fail, or if it is declared untuned and there is no
    calibration item.
    """
    raters = measure_raters(policy, rows, side)
    measured = on(side, rows)
    if not raters.passed or (side == CALIBRATION and policy.untuned and not measured):
        return raters
    further, notes = [], []
    if must_hold:
        sample = [r._replace(weight=must_hold[r.id]) for r in measured if r.id in must_hold]
        alone = _lowest(among_kept(policy, sample), to_pairs(policy, sample))[0]
        further.append(Condition.at_least("failing_sample", alone, policy.gate.threshold))
        if floor := policy.gate.min_coverage:
            share = coverage(policy, sample).overall
            further.append(Condition.at_least("label_coverage", share, floor, "the failing sample"))
    if restored := as_dealt(policy, dealt, rows) if dealt else []:
        conditions = _measure_judge(policy, restored, side, None).conditions
        told = (c for c in conditions if not c.passed or c.key in ("kappa", "lower_bound"))
        further += [condition.as_dealt() for condition in told]
    if side == CALIBRATION and (quoted := on(QUOTED, rows)):
        notes.append(f"Left out: {count(len(quoted), 'item')} that the prompt quotes.")
    return _measure_judge(policy, measured, side, raters.humans, further, notes)


def _measure_judge(
    policy: Policy,
    measured: Sequence[Row],
    side: str,
    humans: RaterAgreement | None,
    further: Sequence[Condition] = (),
    notes: Sequence[str] = (),
) -> Measurement:
    slices, thin = ([], []) if side == SAMPLE else _slice_conditions(policy, measured)
    unanswered = sum(row.verdict == UNANSWERED for row in measured)
    pairs = to_pairs(policy, measured)
    further = [*coverage_conditions(policy, measured, side), *slices, *further]
    found = measure_pairs(
        among_kept(policy, measured), pairs, side, humans, unanswered, further, [*thin, *notes]
    )
    return with_coverage(found, policy, measured)


def measure_pairs(
    policy: Policy,
    pairs: Pairs,
    side: str,
    humans: RaterAgreement | None,
    unanswered: int,
    further: Sequence[Condition] = (),
    notes: Sequence[str] = (),
) -> Measurement:
    """Any side but calibration and sample is held to the holdout's conditions."""
    gate = policy.gate
    value, observed, chance = point(policy, pairs)
    bounds = bounds_of(policy, pairs)
    low_kappa, low_agreement = _lowest(policy, pairs)
    groups = pairs.groups
    conditions = rater_conditions(policy, humans)
    if side != SAMPLE:
        fewest = CALIBRATION_GROUPS if side == CALIBRATION else gate.min_items
        conditions += [
            Condition.at_least("groups", groups, fewest),
            Condition.at_least("agreement", low_agreement, gate.min_agreement),
            *_recall_conditions(policy, pairs),
        ]
    if side in (CALIBRATION, SAMPLE) or gate.rule == "point":
        conditions.append(Condition.at_least("kappa", low_kappa, gate.threshold))
    else:
        lower = None if value is None else bounds[0]
        conditions.append(Condition.at_least("lower_bound", lower, gate.threshold))
    conditions += further
    counts = confusion(pairs.gold, pairs.judge, pairs.k).astype(int)
    return Measurement(
        side=side,
        n=len(pairs.gold),
        groups=groups,
        labels=policy.labels,
        weights=policy.weighting,
        confusion=counts.tolist(),
        agreement=observed,
        chance=chance,
        kappa=value,
        interval=bounds,
        confidence=gate.confidence,
        band=band(value),
        unanswered=unanswered,
        humans=humans,
        conditions=conditions,
        passed=all(condition.passed for condition in conditions),
        notes=[*_notes(policy, pairs, counts, value, low_kappa), *notes],
    )


def bounds_of(policy: Policy, pairs: Pairs) -> tuple[float, float]:
    if point(policy, pairs)[0] is None:
        return -1.0, 1.0
    method = bootstrap_interval if policy.gate.rule == "bootstrap" else interval
    mix = np.array(policy.mix) if policy.mix else None
    low, high = method(pairs, costs(policy), confidence=policy.gate.confidence, mix=mix)
    return round(float(low), 10), round(float(high), 10)


def slice_rows(policy: Policy, rows: Sequence[Row]) -> dict[tuple[str, str], list[Row]]:
    """The rows for each (field, value) of the policy's slices."""
    slices: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        for name, value in zip(policy.slices, row.slices, strict=True):
            slices[name, value].append(row)
    return dict(sorted(slices.items()))


def without_mix(policy: Policy) -> Policy:
    """Production's label mix says nothing about the mix within one slice."""
    return policy.model_copy(update={"gate": policy.gate.model_copy(update={"mix": None})})


def _lowest(policy: Policy, pairs: Pairs) -> tuple[float | None, float | None]:
    """κ and agreement for the gate: copies of an item may lower them, but never raise them."""
    whole, once = point(policy, pairs), point(policy, pairs.distinct())

    def lower(a: float | None, b: float | None) -> float | None:
        return None if a is None or b is None else min(a, b)

    return lower(whole[0], once[0]), lower(whole[1], once[1])


def _recall_conditions(policy: Policy, pairs: Pairs) -> list[Condition]:
    conditions = []
    for label, needs in policy.gate.min_recall.items():
        index = policy.labels.index(label)
        found = [table[index] for table in (pairs.table(), pairs.distinct().table())]
        recall = min((row[index] / row.sum() for row in found if row.any()), default=None)
        conditions.append(Condition.at_least("recall", tidy(recall), needs, label))
    return conditions


def _slice_conditions(policy: Policy, rows: Sequence[Row]) -> tuple[list[Condition], list[str]]:
    if (needs := policy.gate.slice_threshold) is None:
        return [], []
    conditions, thin = [], 0
    for (name, value), members in slice_rows(policy, rows).items():
        pairs = to_pairs(policy, members)
        if pairs.groups < SLICE_GROUPS:
            thin += 1
            continue
        found, observed = _lowest(without_mix(policy), pairs)
        slice_ = f"{name}={value}"
        conditions.append(
            # With one gold label there is no κ, and agreement is all that can be asked.
            Condition.at_least("slice_agreement", observed, policy.gate.min_agreement, slice_)
            if found is None
            else Condition.at_least("slice_kappa", found, needs, slice_)
        )
    if not conditions:
        conditions.append(Condition.at_least("gated_slices", 0, 1))
    note = f"Not gated: {count(thin, 'slice')} with under {SLICE_GROUPS} groups."
    return conditions, [note] if thin else []


def _absent(policy: Policy, rows: Sequence[Row]) -> str:
    present = {row.gold for row in rows}
    return listing(repr(label) for label in policy.labels if label not in present)


def _notes(
    policy: Policy, pairs: Pairs, counts: np.ndarray, value: float | None, lowest: float | None
) -> list[str]:
    notes = []
    if value is None:
        totals = zip(policy.labels, counts.sum(axis=1), strict=True)
        absent = listing(repr(label) for label, total in totals if not total)
        lack = "the judge kept no" if policy.gate.min_coverage else "gold needs"
        notes.append(f"κ is undefined: {lack} items labelled {absent}.")
    elif lowest is not None and lowest < value:
        notes.append(f"Some items are copies. Counting each once gives κ {lowest:.2f}.")
    if pairs.weight is not None and len(set(pairs.weight.tolist())) > 1:
        notes.append("Items are weighted. The matrix shows counts; the figures use the weights.")
    if policy.gate.mix:
        shares = ", ".join(f"{label} {share:.0%}" for label, share in policy.gate.mix.items())
        less = ", less what the judge defers" if policy.gate.min_coverage else ""
        notes.append(f"The figures are at the declared mix{less}: {shares}.")
    return notes


def bar_of(policy: Policy) -> Bar:
    """The holdout's conditions, as the forecasts take them."""
    gate = policy.gate
    return Bar(
        costs(policy),
        gate.threshold,
        gate.rule,
        gate.confidence,
        gate.min_agreement,
        gate.min_items,
        policy.mix,
    )
