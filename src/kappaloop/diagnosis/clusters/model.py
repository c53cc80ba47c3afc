"""What goes into the analysis, what comes out, and what its parts pass between them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kappaloop.stats.enrichment import Contrast, Ints, Mask

Cause = Literal["rubric", "examples", "role", "labels", "model"]

# The chance of a false cluster that each family of tests may spend. The sum bounds them all.
ALPHA = {
    "lean": 0.035,
    "boundary": 0.007,
    "raters": 0.005,
    "length": 0.008,
    "slices": 0.015,
    "phrases": 0.012,
    "explanations": 0.003,
    "history": 0.015,
}
MIN_GROUPS = 3


@dataclass(frozen=True)
class Case:
    """One item. Labels are positions on the scale; `earlier` is oldest first."""

    id: str
    gold: int
    verdict: int
    unanswered: bool
    ratings: tuple[int, ...]
    inputs: Mapping[str, str]
    explanation: str
    slices: Mapping[str, str]
    group: str
    weight: float
    earlier: tuple[int, ...]


@dataclass(frozen=True)
class Cluster:
    """Disagreements with one likely cause. Only `summary` is sure to quote no item text."""

    title: str
    cause: Cause
    size: int
    ids: list[str]
    examples: list[str]
    kappa_if_fixed: float | None
    evidence: str
    fix: str
    words: list[str]
    summary: str


@dataclass(frozen=True)
class Finding:
    """A cluster before it is ranked. `summary` is needed only if the title quotes an item."""

    title: str
    cause: Cause
    members: Mask
    evidence: str
    fix: str
    words: tuple[str, ...] = ()
    summary: str | None = None


@dataclass(frozen=True)
class Lead:
    """A feature on which errors gather. Leads with one `key` are described as one finding."""

    margin: float  # log(level / p); below 0 it can only join a finding that already stands
    scope: Mask
    key: tuple[str, int | None]  # the kind of feature, and the gold label that it is limited to
    describe: Callable[[Sequence["Lead"]], Finding]
    field: str = ""
    value: str = ""
    opening: bool = False


# Takes the items that no earlier lead covers, and gives its leads among them.
Search = Callable[[Mask], list[Lead]]


class Data:
    """The cases as columns, sorted by id so that row order changes nothing."""

    def __init__(self, cases: Sequence[Case], labels: Sequence[str], ordered: bool) -> None:
        self.cases = sorted(cases, key=lambda case: case.id)
        self.labels, self.k, self.ordered = list(labels), len(labels), ordered
        self.gold: Ints = np.array([case.gold for case in self.cases], np.int64)
        self.verdict: Ints = np.array([case.verdict for case in self.cases], np.int64)
        self.weight = np.array([case.weight for case in self.cases], np.float64)
        self.answered: Mask = np.array([not case.unanswered for case in self.cases], bool)
        self.wrong: Mask = (self.gold != self.verdict) & self.answered
        self.groups, _ = codes(case.group for case in self.cases)
        self.fields = sorted({field for case in self.cases for field in case.inputs})
        self.pair = pair_of(self.fields, self.labels)

    def name(self, label: int) -> str:
        return quote(self.labels[label])

    def texts(self, field: str) -> list[str]:
        return [case.inputs.get(field, "") for case in self.cases]

    def having(self, gold: int | None) -> Mask:
        """The answered items with this gold label, or with any."""
        return self.answered if gold is None else self.answered & (self.gold == gold)

    def given_gold(self, pool: Mask) -> Contrast:
        """Items give their gold label away, so compare only those that share one."""
        return Contrast(self.wrong, pool, self.gold, self.groups)

    def enough(self, members: Mask) -> bool:
        return int(np.count_nonzero(np.bincount(self.groups[members]))) >= MIN_GROUPS

    def rate_elsewhere(self, scope: Mask, pool: Mask) -> float:
        """The error rate in `pool` outside `scope`, at the mix of gold labels inside it."""
        rest = pool & ~scope
        total = np.bincount(self.gold[rest], minlength=self.k)
        errors = np.bincount(self.gold[rest & self.wrong], minlength=self.k)
        mix = np.bincount(self.gold[scope], minlength=self.k) * (total > 0)
        return float(mix @ (errors / np.maximum(total, 1)) / max(1, mix.sum()))


def codes(values: Iterable[str]) -> tuple[Ints, list[str]]:
    """Number the distinct values in order of appearance."""
    seen: dict[str, int] = {}
    numbers = [seen.setdefault(value, len(seen)) for value in values]
    return np.array(numbers, np.int64), list(seen)


def quote(text: str) -> str:
    """Text as one short printable line, in quotes."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[:200]).split())
    return f'"{line}"' if len(line) <= 48 else f'"{line[:47]}…"'


def either(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} or {parts[-1]}"


def fraction(part: Mask, whole: Mask) -> str:
    return f"{int((part & whole).sum()):,} of {int(whole.sum()):,}"


def pair_of(fields: Sequence[str], labels: Sequence[str]) -> dict[int, str]:
    """The input that each label picks, if two do: "1" picks output_1, "model_b" answer_b."""

    def ending(name: str) -> list[str]:
        return re.findall(r"[^\W\d_]+|\d+", name.lower())[-1:]

    picks = {
        label: matches[0]
        for label, name in enumerate(labels)
        if len(matches := [field for field in fields if ending(field) == ending(name)]) == 1
    }
    return picks if len(picks) == len(set(picks.values())) == 2 and len(labels) <= 3 else {}
