"""Errors that gather on one kind of item: a slice, a phrase, or where the raters split."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kappaloop.diagnosis.clusters import sentences
from kappaloop.diagnosis.clusters.model import ALPHA, Data, Finding, Lead, Search, codes
from kappaloop.diagnosis.clusters.phrases import Phrases
from kappaloop.stats.enrichment import Contrast, Ints, Mask, tests_that_count

_SHORTLIST = 6
_SAMPLE = 1500  # errors, and as many agreements, that may nominate phrases
# Adding a value or a phrase to a cluster that already stands cannot make a false cluster.
_JOINING_ALPHA = 0.05


def slices(data: Data) -> list[Search]:
    fields = sorted({field for case in data.cases for field in case.slices})
    describe, alpha = partial(sentences.weak_slice, data), ALPHA["slices"] / max(1, len(fields))
    return [
        _Scan(data, f"slice {field}", field, _Values(data, field), data.answered, alpha, describe)
        for field in fields
    ]


def others(data: Data) -> list[Search]:
    views = np.array([len(set(c.ratings)) * (len(c.ratings) > 1) for c in data.cases], np.int64)
    found: list[Search] = [partial(_raters, data, views)]
    sample = _sample(data)
    for field in data.fields:
        phrases = Phrases(data.texts(field), np.flatnonzero(sample))
        alpha, describe = ALPHA["phrases"] / len(data.fields), partial(sentences.wording, data)
        found.append(_Scan(data, "phrase", field, phrases, sample, alpha, describe))
    texts = [case.explanation for case in data.cases]
    if any(texts):
        explained = data.answered & np.array([bool(text) for text in texts], bool)
        agreed = np.where(explained & ~data.wrong, data.gold, -1)
        phrases = Phrases(texts, np.flatnonzero(sample), agreed)
        alpha, describe = ALPHA["explanations"], partial(sentences.reasoning, data)
        field = "its explanation"
        found.append(_Scan(data, "reason", field, phrases, sample, alpha, describe, explained))
    return found


def _sample(data: Data) -> Mask:
    """Sampling errors and agreements apart bounds the work and leaves odds ratios as they are."""
    chosen = np.zeros(len(data.cases), bool)
    for side in (data.wrong, ~data.wrong):
        chosen[np.random.RandomState(0).permutation(np.flatnonzero(side))[:_SAMPLE]] = True
    return chosen


def _raters(data: Data, views: Ints, live: Mask) -> list[Lead]:
    """`views` counts an item's different ratings, and is 0 if fewer than two rated it."""
    rated, split = data.answered & (views > 0), data.answered & (views > 1)
    margin = math.log(ALPHA["raters"]) - data.given_gold(rated & live).log_p(split)
    describe = partial(sentences.raters_split, data, rated)
    return [Lead(margin, split, ("raters", None), describe)] if margin > 0 else []


class _Values:
    """A slice's values, in the shape of `Phrases`."""

    def __init__(self, data: Data, field: str) -> None:
        self.features, self._names = codes(case.slices.get(field, "") for case in data.cases)
        self.items, self.count = np.arange(len(self.features)), len(self._names)

    def name(self, feature: int) -> tuple[str, bool]:
        return self._names[feature], False

    def mask(self, feature: int) -> Mask:
        return np.asarray(self.features == feature)


@dataclass(frozen=True)
class _Scan:
    """Tests one field's features over all gold labels (half of `alpha`), then within each."""

    data: Data
    kind: str
    field: str
    index: Phrases | _Values
    sample: Mask
    alpha: float
    describe: Callable[[Sequence[Lead]], Finding]
    explained: Mask | None = None

    def __call__(self, live: Mask) -> list[Lead]:
        data = self.data
        overall = list(self._leads(None, live))
        leads = [self._narrowed(lead) for _, lead in overall]
        general = {feature for feature, lead in overall if lead.margin > 0}
        for gold in range(data.k):
            rest = data.given_gold(live & (data.gold != gold))
            for feature, lead in self._leads(gold, live):
                # What hurts under the other labels too is not this label's fault.
                if feature not in general or rest.log_p(self.index.mask(feature)) > math.log(0.1):
                    leads.append(lead)
        return leads

    def _narrowed(self, lead: Lead) -> Lead:
        """If every error has one gold label, the lead is about that label."""
        gold, *others = np.unique(self.data.gold[lead.scope & self.data.wrong]).tolist()
        if others:
            return lead
        return replace(lead, key=(self.kind, gold), scope=lead.scope & self.data.having(gold))

    def _leads(self, gold: int | None, live: Mask) -> Iterator[tuple[int, Lead]]:
        index, having = self.index, self.data.having(gold)
        if not self.data.enough(having & live & self.data.wrong):
            return
        screens = [
            contrast.screen(index.items, index.features, index.count)
            for contrast in self._contrasts(having, live & self.sample)
        ]
        score, reach = np.min([score for score, _ in screens], axis=0), screens[0][1]
        level = self.alpha / 2 / (1 if gold is None else self.data.k)
        bar, joining = (math.log(a / tests_that_count(reach, a)) for a in (level, _JOINING_ALPHA))
        contrasts = self._contrasts(having, live)
        for feature in np.argsort(-score, kind="stable")[:_SHORTLIST].tolist():
            if score[feature] < -joining - 3:  # the screen is rough, so leave it some room
                break
            mask = index.mask(feature)
            log_p = max(contrast.log_p(mask) for contrast in contrasts)
            if log_p < joining:
                key, name = (self.kind, gold), index.name(feature)
                yield (
                    feature,
                    Lead(bar - log_p, mask & having, key, self.describe, self.field, *name),
                )

    def _contrasts(self, having: Mask, live: Mask) -> list[Contrast]:
        """An explanation gives away the verdict as well as gold: it must stand out given each."""
        data = self.data
        if self.explained is None:
            return [data.given_gold(having & live)]
        live = live & self.explained
        return [
            data.given_gold(having & live),
            Contrast(data.wrong, live & (having | ~data.wrong), data.verdict, data.groups),
        ]
