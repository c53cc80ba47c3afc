"""Verdicts on production items, as the pass rates take them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kappaloop.judges.protocol import Judge
from kappaloop.loop.answers import DEFERRED, Form
from kappaloop.loop.gate import to_pairs
from kappaloop.loop.rows import Row
from kappaloop.loop.standing import Standing
from kappaloop.stats.agreement import Floats, Ints
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.units import sums
from kappaloop.workspace.config import Config
from kappaloop.workspace.headings import Headings, verdict_headings
from kappaloop.workspace.verdicts import Verdict, read_verdicts


class Answer(NamedTuple):
    id: str
    label: str | None
    weight: float
    content: str
    """A fingerprint of what the judge saw. Empty where that is unknown."""
    group: str = ""
    deferred: bool = False
    by_people: str | None = None
    """The label that people gave in place of a judge that deferred."""

    @property
    def outcome(self) -> str | None:
        """As a measured row would have it."""
        return DEFERRED if self.deferred else self.label


def _form(judge: Judge) -> Form:
    form = judge.dimension.config.form
    return Form(deferral=form.deferral) if judge.live else form


def headings_for(path: Path, judge: Judge) -> Headings:
    return verdict_headings(path, judge.dimension.config.encoding, scored=bool(_form(judge).score))


def final_verdicts(
    path: Path, judge: Judge, standing: Standing, headings: Headings
) -> Mapping[str, Verdict]:
    """`judge` writes final verdicts. Another tool's answers meet the frozen values here."""
    dimension, config = judge.dimension, judge.dimension.config
    found = read_verdicts(
        path, dimension.name, dimension.scale, config.encoding, _form(judge), headings=headings
    )
    return found if judge.live else judge.settle(found, standing)


def passing_codes(config: Config) -> list[int]:
    return [config.labels.index(label) for label in config.passing]


def verdict_codes(config: Config, answers: Sequence[Answer]) -> Ints:
    code, failing = {label: i for i, label in enumerate(config.labels)}, _failing(config)
    return np.array([code[answer.label or failing] for answer in answers], dtype=np.int64)


def verdict_counts(config: Config, answers: Sequence[Answer]) -> Floats:
    """Scaled to Kish's effective size: a weight moves the shares, and adds no evidence."""
    weights = np.array([answer.weight for answer in answers])
    totals = sums(verdict_codes(config, answers), weights, len(config.labels))
    return np.asarray(totals * weights.sum() / (weights @ weights))


def answered_pairs(config: Config, rows: Sequence[Row], *, people: bool = False) -> Pairs:
    """A deferred item counts like an unanswered one or, if `people` label those, as its gold."""
    failing = _failing(config)

    def label(row: Row) -> str | None:
        if row.verdict == DEFERRED:
            return row.gold if people else failing
        return row.verdict or failing

    return to_pairs(config, [row._replace(verdict=label(row)) for row in rows])


def _failing(config: Config) -> str:
    """What no answer counts as.

    κ scores it by its distance from gold, but production has no gold. A correction needs one
    rule on both sets, so on both it is the same failing label.
    """
    others = [label for label in config.labels if label not in config.passing]
    return others[0] if 2 * fmean(passing_codes(config)) >= len(config.labels) else others[-1]
