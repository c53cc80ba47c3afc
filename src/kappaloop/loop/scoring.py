"""Scores and deferral: fitted on calibration, and then frozen.

`fit` reads the answers and labels of calibration, and only the size of the holdout. `decide` reads
no label at all. The steps and `audit verify` both come here.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kappaloop.errors import Refused
from kappaloop.loop.answers import DEFERRED, read
from kappaloop.loop.coverage import LABEL_SHARE, among_kept, coverage
from kappaloop.loop.fitted import CoveragePoint, Fitted, Fitting, Sureness
from kappaloop.loop.gate import bar_of, costs, farthest, point, to_pairs
from kappaloop.loop.model import fingerprint
from kappaloop.loop.policy import Policy
from kappaloop.loop.rows import (
    CALIBRATION,
    HOLDOUT,
    RESERVED,
    UNANSWERED,
    Row,
    count_groups,
    on,
)
from kappaloop.stats.agreement import Floats, Ints
from kappaloop.stats.coverage import Look, chances, least_sureness, levels
from kappaloop.stats.cuts import distance, even_cuts, fit_cuts, label_codes
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.voting import FOLDS, NONE, Mask, margin, tally

_CURVE_STEP = 0.1


@dataclass(frozen=True)
class Scoring:
    """How one judge's answers are read."""

    policy: Policy
    score: Sequence[float] | None = None
    """The range of its scores, if it gives them."""
    cuts: Sequence[float] | None = None
    """Where the config gives them."""
    weights: Sequence[float] = ()
    """A panel's, one for each member."""

    @property
    def unfitted(self) -> Fitted:
        """What holds until calibration has run: even steps, and no item deferred by its doubt."""
        if not self.score:
            return Fitted()
        even = even_cuts(self.score[0], self.score[1], len(self.policy.labels)).tolist()
        return Fitted(cuts=list(self.cuts or even))

    def in_force(self, fitted: Fitted | None) -> Fitted:
        """What calibration fitted, unless the config has since left it without meaning."""
        default = self.unfitted
        if fitted is None or len(fitted.cuts) != len(default.cuts):
            return default
        low, high = self.score or (0, 0)
        stale = (
            any(not low < cut <= high for cut in fitted.cuts)
            or (self.cuts and fitted.cuts != default.cuts)
            or (fitted.sureness and self.policy.gate.min_coverage is None)
        )
        return default if stale else fitted


@dataclass(frozen=True, eq=False)
class _Said:
    """Each item's answers, merged over a panel's members."""

    code: Ints
    score: Floats
    """NaN where there is none."""
    confidence: Floats
    """Or a panel's margin. Minus infinity where there is none."""
    unsure: Mask

    def only(self, mask: Mask) -> "_Said":
        return _Said(self.code[mask], self.score[mask], self.confidence[mask], self.unsure[mask])


def decide(scoring: Scoring, fitted: Fitted, answers: Sequence[Sequence[str]]) -> list[str]:
    """One verdict for each item's answers, which are one a source."""
    if not answers:
        return []
    code, sureness = _read_with(scoring, fitted, _said(scoring, answers))
    return _decisions(scoring.policy, code, _deferred(fitted.min_sureness, sureness))


def votes(
    scoring: Scoring, fitted: Fitted, answers: Sequence[Sequence[str]]
) -> list[tuple[str, ...]]:
    """The label that each answer gives by itself, however unsure."""

    def label(text: str) -> str:
        answer = read(text)
        if answer.score is None:
            return answer.label
        return scoring.policy.labels[bisect_right(fitted.cuts, answer.score)]

    return [tuple(map(label, own)) for own in answers]


def fit(
    scoring: Scoring, rows: Sequence[Row], voted: Mapping[str, str | None] | None = None
) -> tuple[Fitting, dict[str, str]]:
    """The values to freeze, and by id a verdict under values that never saw the item.

    `voted` has a weighted panel's verdicts, from weights that never saw the item either.
    """
    policy = scoring.policy
    # Folds follow the items' content, so neither file order nor ids can choose them.
    tuned = sorted(on(CALIBRATION, rows), key=lambda r: (fingerprint(r.content or r.id), r.id))
    if not tuned:
        if scoring.score and not scoring.cuts:
            raise Refused(
                "the cuts are fitted on calibration items, and there are none. Give them under "
                f"[judge], as in `cuts = {scoring.unfitted.cuts}`, or set a `holdout_share` "
                "under 1."
            )
        return Fitting(fitted=scoring.unfitted), {}
    said = _said(scoring, [[str(answer) for answer in row.answers] for row in tuned])
    if voted is not None:
        said = replace(said, code=_codes(policy, [voted[row.id] or "" for row in tuned]))
    gold = to_pairs(policy, [row._replace(verdict=row.gold) for row in tuned])
    by, look = _sureness(scoring, said), _look(policy, rows, gold.groups)
    code, sureness = np.zeros(len(tuned), np.int64), np.zeros(len(tuned))
    deferred = np.zeros(len(tuned), bool)
    for fold in _folds(gold):
        own = _fit(scoring, said.only(~fold), _only(gold, ~fold), by, look)
        code[fold], sureness[fold] = _read_with(scoring, own, said.only(fold))
        deferred[fold] = _deferred(own.min_sureness, sureness[fold])
    fitting = Fitting(
        fitted=_fit(scoring, said, gold, by, look),
        curve=_curve(policy, tuned, code, sureness) if by else [],
    )
    unseen = _decisions(policy, code, deferred)
    return fitting, {row.id: own for row, own in zip(tuned, unseen, strict=True)}


def cross_validated(scoring: Scoring, gold: Pairs, scores: Floats) -> tuple[Fitted, Ints]:
    """The cuts, and each score's label under cuts that never saw its group. NaN is unanswered."""
    size = len(scores)
    said = _Said(np.full(size, NONE), scores, np.zeros(size), np.zeros(size, bool))
    code = np.zeros(size, np.int64)
    for fold in _folds(gold):
        own = _fit(scoring, said.only(~fold), _only(gold, ~fold), None, None)
        code[fold] = _read_with(scoring, own, said.only(fold))[0]
    return _fit(scoring, said, gold, None, None), code


def look_size(policy: Policy, rows: Sequence[Row]) -> int:
    """The groups that the coming look will have."""
    groups = count_groups(on(HOLDOUT, rows)) or count_groups(on(RESERVED, rows))
    if groups >= policy.gate.min_items:
        return groups
    # A holdout that is too small to be looked at will have grown by then.
    return max(count_groups(on(CALIBRATION, rows)), policy.gate.min_items)


def chance_of_look(policy: Policy, tuned: Sequence[Row], groups: int) -> float:
    """The chance that a look at so many groups passes, its floors on coverage included.

    What the judge deferred of the holdout would tell of its gold, so calibration stands in.
    """
    away = np.array([row.verdict == DEFERRED for row in tuned])
    pairs = to_pairs(
        policy,
        [row._replace(verdict=row.gold) if row.verdict == DEFERRED else row for row in tuned],
    )
    floor = policy.gate.min_coverage or 0
    look = Look(bar_of(policy), floor, floor * LABEL_SHARE, groups, pairs.groups)
    return float(chances(pairs, np.where(away, np.nan, np.inf), np.array([-np.inf]), look)[0])


def _fit(
    scoring: Scoring, said: _Said, gold: Pairs, by: Sureness | None, look: Look | None
) -> Fitted:
    policy, cuts = scoring.policy, scoring.unfitted.cuts
    if scoring.score and not scoring.cuts:
        has, (low, high) = ~np.isnan(said.score), scoring.score
        weight = _at_mix(policy, gold)[has]
        cuts = fit_cuts(said.score[has], gold.gold[has], weight, costs(policy), low, high).tolist()
    fitted = Fitted(cuts=cuts, sureness=by)
    if not (by and look and len(gold.gold)):
        return fitted
    code, sureness = _read_with(scoring, fitted, said)
    judge = _or_farthest(policy, code, gold.gold)
    least = least_sureness(replace(gold, judge=judge), sureness, look)
    return Fitted(cuts=cuts, sureness=by, min_sureness=least if np.isfinite(least) else None)


def _said(scoring: Scoring, answers: Sequence[Sequence[str]]) -> _Said:
    policy, given = scoring.policy, [[read(text) for text in own] for own in answers]
    votes = _codes(policy, [a.label for own in given for a in own]).reshape(len(given), -1)
    scores = np.array([[a.score for a in own] for own in given], dtype=np.float64)
    unsure = np.array([any(a.unsure for a in own) for own in given])
    if not scoring.weights:
        stated = np.array([own[0].confidence for own in given], dtype=np.float64)
        return _Said(votes[:, 0], scores[:, 0], np.nan_to_num(stated, nan=-np.inf), unsure)
    # The median score is past a cut just when most members' scores are.
    median, has = np.full(len(given), np.nan), ~np.isnan(scores).all(axis=1)
    median[has] = np.nanmedian(scores[has], axis=1)
    weights, k = np.array(scoring.weights), len(policy.labels)
    code = tally(votes, weights, k, ordered=policy.ordered)
    # A panel that may defer does so when it is tied. One that no member answered is unanswered.
    tied = (votes != NONE).any(axis=1) & (policy.gate.min_coverage is not None)
    margins = margin(votes, weights, code, k, ordered=policy.ordered)
    return _Said(code, median, margins, (code == NONE) & ~has & (unsure | tied))


def _sureness(scoring: Scoring, said: _Said) -> Sureness | None:
    if scoring.policy.gate.min_coverage is None:
        return None
    answered = (said.code != NONE) | ~np.isnan(said.score)
    if not scoring.weights and 2 * np.isfinite(said.confidence[answered]).sum() > answered.sum():
        return "confidence"
    return "distance" if scoring.score else "margin" if scoring.weights else None


def _read_with(scoring: Scoring, fitted: Fitted, said: _Said) -> tuple[Ints, Floats]:
    """Each item's label and sureness: NaN if deferred outright, and infinite if unanswered.

    So no level of sureness can excuse an item that the judge failed to answer.
    """
    code, sureness = said.code, said.confidence
    if scoring.score:
        (low, high), cuts = scoring.score, np.array(fitted.cuts)
        valid = (said.score >= low) & (said.score <= high)
        scores = np.where(valid, said.score, low)
        code = np.where(valid, label_codes(scores, cuts), NONE)
        if fitted.sureness == "distance":
            sureness = distance(scores, cuts, low, high)
    return code, np.select([said.unsure, code == NONE], [np.nan, np.inf], sureness)


def _deferred(least: float | None, sureness: Floats) -> Mask:
    return ~(sureness >= (-np.inf if least is None else least))


def _look(policy: Policy, rows: Sequence[Row], evidence: int) -> Look | None:
    if (floor := policy.gate.min_coverage) is None:
        return None
    return Look(bar_of(policy), floor, floor * LABEL_SHARE, look_size(policy, rows), evidence)


def _curve(
    policy: Policy, rows: Sequence[Row], code: Ints, sureness: Floats
) -> list[CoveragePoint]:
    found: dict[int, CoveragePoint] = {}
    rows = [row._replace(adjudicated=row.gold) for row in rows]  # The majority is found once.
    whole = to_pairs(policy, [row._replace(verdict=row.gold) for row in rows])
    whole = replace(whole, judge=_or_farthest(policy, code, whole.gold))
    ranked = np.where(np.isnan(sureness), -np.inf, sureness)
    for least in levels(ranked, 2 * _CURVE_STEP, _CURVE_STEP).tolist():
        away = _deferred(least, sureness)
        own = [
            row._replace(verdict=DEFERRED if a else "") for row, a in zip(rows, away, strict=True)
        ]
        kappa, n = point(among_kept(policy, own), _only(whole, ~away))[0], int((~away).sum())
        found.setdefault(
            round(n / len(rows) / _CURVE_STEP),
            CoveragePoint(coverage=coverage(policy, own).overall, kappa=kappa, n=n),
        )
    return list(found.values())


def _or_farthest(policy: Policy, code: Ints, gold: Ints) -> Ints:
    return np.where(code == NONE, np.array(farthest(policy))[gold], code)


def _folds(pairs: Pairs) -> Iterator[Mask]:
    rank = np.unique(np.asarray(pairs.group), return_inverse=True)[1]
    return (fold for number in range(FOLDS) if (fold := rank % FOLDS == number).any())


def _only(pairs: Pairs, mask: Mask) -> Pairs:
    names = ("gold", "judge", "group", "content", "weight")
    return replace(pairs, **{name: getattr(pairs, name)[mask] for name in names})


def _at_mix(policy: Policy, pairs: Pairs) -> Floats:
    """Item weights that give the gold labels their shares in production."""
    weight = np.asarray(pairs.weight, dtype=np.float64)
    if not policy.mix:
        return weight
    totals = np.bincount(pairs.gold, weight, pairs.k)
    return np.asarray(weight * np.array(policy.mix)[pairs.gold] / totals[pairs.gold])


def _codes(policy: Policy, labels: Sequence[str]) -> Ints:
    code = {label: index for index, label in enumerate(policy.labels)}
    return np.array([code.get(label, NONE) for label in labels], dtype=np.int64)


def _decisions(policy: Policy, code: Ints, deferred: Mask) -> list[str]:
    return [
        DEFERRED if away else UNANSWERED if own == NONE else policy.labels[own]
        for own, away in zip(code.tolist(), deferred.tolist(), strict=True)
    ]
