"""Measure labels and verdicts that came from files or from Python, and not from a step."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kappaloop.errors import InputError, Refused
from kappaloop.exchange.formats.coding import Ints
from kappaloop.exchange.formats.model import Range
from kappaloop.exchange.formats.names import flags
from kappaloop.exchange.formats.pairing import Paired
from kappaloop.exchange.formats.scores import offer
from kappaloop.files.cells import fold
from kappaloop.files.numbers import numeric
from kappaloop.files.tables import listed
from kappaloop.loop.gate import farthest, measure_pairs
from kappaloop.loop.measurement import Measurement, RaterAgreement
from kappaloop.loop.policy import SHARED_ITEMS, Policy
from kappaloop.loop.raters import many_raters, rater_conditions, two_raters
from kappaloop.loop.rows import MODEL_RATER, link
from kappaloop.loop.scoring import Scoring, cross_validated
from kappaloop.loop.wording import count, figure, listing
from kappaloop.stats.agreement import confusion
from kappaloop.stats.pairs import Pairs

SIDE = "files"


def named_weights(weights: str | None) -> str:
    name = str(weights or "none").strip().lower()
    if name not in ("none", "linear", "quadratic"):
        raise InputError(f"--weights is {weights!r}. Choose none, linear or quadratic.")
    return name


def measure_paired(
    paired: Paired, policy: Policy, settle: str, notes: Sequence[str] = ()
) -> Measurement:
    """`settle` says how to adjudicate a tie."""
    humans = raters_agreement(paired, policy)
    notes = [*notes, *_notes(paired, humans)]
    if not paired.imported.judged:
        notes.append("The files hold no verdicts, so no judge is measured.")
        return _raters_alone(paired, policy, humans, notes)
    if ties := paired.ties:
        if humans is None or humans.passed:
            own = f" Otherwise they agree well ({figure(humans.value)})." if humans else ""
            raise Refused(
                f"the raters are tied on {count(len(ties), 'item')}: {listed(ties, 50)}.{own} "
                f"A tie is never dropped, since that would leave only the easy items. {settle}"
            )
        notes.append(
            f"The judge is not measured: the raters are tied on {count(len(ties), 'item')}, and "
            "their own agreement falls short. Mend the rubric before the judge."
        )
        return _raters_alone(paired, policy, humans, notes)
    pairs = pairs_of(paired, policy)
    return measure_pairs(policy, pairs, SIDE, humans, int((paired.verdict < 0).sum()), notes=notes)


def pairs_of(paired: Paired, policy: Policy) -> Pairs:
    judge = answered(policy, paired.gold, paired.verdict)
    return Pairs(
        paired.gold, judge, len(policy.labels), _groups(paired), paired.content, paired.weight
    )


def with_cuts(paired: Paired, policy: Policy, score: Range) -> tuple[Paired, list[str]]:
    """Each score's label under cuts that were fitted without it, and a note that says so."""
    if paired.scores is None or paired.ties or not paired.imported.judged:
        return paired, []
    # Folds follow the ids, so the order of the rows cannot choose them.
    own = np.array([zlib.crc32(id_.encode(errors="replace")) for id_ in paired.ids])
    if (linked := _groups(paired)) is None:
        linked = np.arange(len(own)) if paired.content is None else paired.content
    lowest = np.full(linked.max() + 1, own.max())
    np.minimum.at(lowest, linked, own)
    weight = np.ones(len(own)) if paired.weight is None else paired.weight
    gold = Pairs(paired.gold, paired.gold, len(policy.labels), lowest[linked], linked, weight)
    fitted, verdict = cross_validated(Scoring(policy, score), gold, paired.scores)
    note = "κ is cross-validated: each item was scored with cuts that were fitted on other items."
    return replace(paired, verdict=verdict), [" ".join([*fitted.describe(policy.labels), note])]


def _raters_alone(
    paired: Paired, policy: Policy, humans: RaterAgreement | None, notes: list[str]
) -> Measurement:
    return Measurement(
        side=SIDE,
        n=len(paired.ids),
        labels=policy.labels,
        weights=policy.weighting,
        passed=False,
        conditions=rater_conditions(policy, humans),
        humans=humans,
        notes=notes,
    )


def answered(policy: Policy, gold: Ints, verdict: Ints) -> Ints:
    """An unanswered item counts as the label farthest from gold."""
    return np.where(verdict < 0, np.array(farthest(policy))[gold], verdict)


def raters_agreement(paired: Paired, policy: Policy) -> RaterAgreement | None:
    if len(paired.raters) < 2:
        return None
    fresh = _without_copies(paired)
    if len(paired.raters) == 2:
        first, second = paired.codes_of(0), paired.codes_of(1)
        both = (first >= 0) & (second >= 0) & fresh
        return two_raters(policy, confusion(first[both], second[both], len(policy.labels)))
    shared = np.bincount(paired.rated_item, minlength=len(fresh)) > 1
    return many_raters(policy, paired.shared_counts()[fresh[shared]].astype(np.float64))


def _without_copies(paired: Paired) -> np.ndarray:
    """A pasted copy, rated alike by the same raters, is no new evidence that they agree."""
    fresh = np.ones(len(paired.ids), bool)
    if paired.content is None:
        return fresh
    copied = np.bincount(paired.content)[paired.content] > 1
    own = copied[paired.rated_item]
    ratings: dict[int, list[tuple[int, int]]] = {}
    columns = (paired.rated_item, paired.rated_by, paired.rated_label)
    for item, rater, label in zip(*(column[own].tolist() for column in columns), strict=True):
        ratings.setdefault(item, []).append((rater, label))
    kept = {(paired.content[item], *sorted(given)): item for item, given in ratings.items()}
    fresh[copied] = False
    fresh[list(kept.values())] = True
    return fresh


def _groups(paired: Paired) -> Ints | None:
    """Copies belong to one group, even where their `group` cells differ."""
    if paired.group is None or paired.content is None:
        return paired.group
    keys = zip(paired.group.tolist(), paired.content.tolist(), strict=True)
    return np.array(link([(f"g{group}", f"c{content}") for group, content in keys]))


def _notes(paired: Paired, humans: RaterAgreement | None) -> list[str]:
    notes = []
    if humans and humans.n < SHARED_ITEMS:
        notes.append(
            f"The raters share {count(humans.n, 'item')}, too few to measure their agreement. "
            f"Have two of them label the same {SHARED_ITEMS} items or more."
        )
    if models := [name for name in paired.raters if fold(name).startswith(MODEL_RATER)]:
        notes.append(f"Some gold labels are by a model: {listed(models)}.")
    if paired.strays:
        strays = listing(f"{text[:40]!r} ({n:,})" for text, n in paired.strays.items())
        notes.append(f"Verdicts that are not on the scale count as unanswered: {strays}.")
        said = (text for run in paired.imported.verdicts.runs for text in run.labels)
        if paired.scores is None and any(numeric(text) is not None for text in paired.strays):
            notes[-1] = f"{notes[-1]} {offer(said)}".strip()
    if (related := paired.imported.related) and paired.group is None:
        notes.append(f"{related}: add {flags('--group', [related.field])}.")
    if paired.extra_verdicts:
        notes.append(f"Ignored: {count(paired.extra_verdicts, 'extra verdict')}, with no label.")
    return notes
