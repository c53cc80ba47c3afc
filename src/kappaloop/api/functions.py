"""The functions that need no workspace.

Labels may be lists, numpy arrays, pandas Series or dicts by id. Series and dicts are joined by
their index. A verdict of None or NaN is unanswered, and counts as the label farthest from gold.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from kappaloop.api import notebook
from kappaloop.api.columns import Column, column, joined, raters
from kappaloop.errors import InputError, KappaloopError
from kappaloop.exchange.agree import remarks
from kappaloop.exchange.agreement import answered, measure_paired, named_weights
from kappaloop.exchange.formats.inference import infer_scale
from kappaloop.exchange.formats.model import Imported, Run
from kappaloop.exchange.formats.pairing import Paired, pair
from kappaloop.files.cells import listed
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import Model
from kappaloop.loop.policy import Policy
from kappaloop.stats.agreement import confusion, kappa, weight_matrix
from kappaloop.workspace.scale import loose_key

notebook.install()

Labels = Iterable[Any]
Weights = Literal["none", "linear", "quadratic"] | None


class LabelError(InputError, ValueError):
    """Labels that cannot be measured as they are."""


class Disagreement(Model):
    id: Any
    """The item's place in a list, or its index."""
    gold: str
    verdict: str | None
    """None where the judge gave no valid label."""
    ratings: dict[str, str]


class CalibrationReport(Measurement):
    """A measurement, with the items on which the judge and gold differ."""

    disagreements: list[Disagreement]

    def __str__(self) -> str:
        return repr(self)

    @property
    def human_kappa(self) -> float | None:
        """The raters' own agreement: Cohen's κ for two, Krippendorff's α for more."""
        return self.humans.value if self.humans else None


def cohens_kappa(
    gold: Labels, judge: Labels, *, labels: Labels | None = None, weights: Weights = None
) -> float:
    """Cohen's κ, or nan where it is undefined: when both give one and the same label throughout.

    `labels` is the scale, lowest first, and a verdict outside it is unanswered. Without it, every
    value of either argument is a label. Weights need it, unless the labels are numbers.
    """
    with _in_python_terms():
        rated, judged = column("gold", gold), column("judge", judge)
        if "" in rated.labels:
            place = rated.labels.index("")
            where = rated.index[place] if rated.index else place
            raise InputError(f"gold has no label at {where!r}. Add it, or leave the item out.")
        if labels is None and rated.labels:
            _require_one_scale(rated, judged)
            used = {*rated.labels, *judged.labels} - {""}
            labels = infer_scale(used, Counter(), named_weights(weights) != "none").labels
        _, paired, policy = _paired([rated], None, judged, labels, weights)
    k = len(policy.labels)
    table = confusion(paired.gold, answered(policy, paired.gold, paired.verdict), k)
    value = kappa(table, weight_matrix(policy.weights, k))
    return math.nan if value is None else float(value)


def calibration_report(
    gold: Labels | Mapping[str, Labels],
    judge: Labels,
    *,
    labels: Labels | None = None,
    weights: Weights = None,
    adjudicated: Labels | None = None,
) -> CalibrationReport:
    """What `kappaloop agree` finds: κ and its interval, the raters' agreement, disagreements.

    `gold` is one rater's labels, or several raters' as a dict of columns or a DataFrame. Gold is
    then the `adjudicated` label, else the strict majority. None means not rated. Without
    `labels`, the scale is that of the raters.
    """
    with _in_python_terms():
        settled = None if adjudicated is None else column("adjudicated", adjudicated)
        ids, paired, policy = _paired(
            raters(gold), settled, column("judge", judge), labels, weights
        )
        settle = "Give their final labels as `adjudicated`, with None for the other items."
        found = measure_paired(paired, policy, settle, remarks(paired.imported))
    differing = (paired.gold != paired.verdict) & (found.confusion is not None)
    ratings: dict[int, dict[str, str]] = {item: {} for item in differing.nonzero()[0].tolist()}
    kept = differing[paired.rated_item]
    columns = (paired.rated_item, paired.rated_by, paired.rated_label)
    for item, rater, label in zip(*(each[kept].tolist() for each in columns), strict=True):
        ratings[item][paired.raters[rater]] = paired.labels[label]
    disagreements = [
        Disagreement(
            id=ids[paired.ids[item]],
            gold=paired.labels[paired.gold[item]],
            verdict=paired.labels[paired.verdict[item]] if paired.verdict[item] >= 0 else None,
            ratings=given,
        )
        for item, given in ratings.items()
    ]
    return CalibrationReport(**dict(found), disagreements=disagreements)


def _require_one_scale(rated: Column, judged: Column) -> None:
    """Otherwise every verdict is a disagreement, and κ is 0 whatever the judge did."""
    sides = [sorted(set(side.labels) - {""}) for side in (rated, judged)]
    keys = [{label: loose_key(label) for label in side} for side in sides]
    shared = set(keys[0].values()) & set(keys[1].values())
    if all(sides) and not shared and max(map(len, sides)) > 1:
        raise InputError(
            f"the two sides share no label: gold has {listed(sides[0], 5)}, and judge "
            f"{listed(sides[1], 5)}. Spell them alike, or turn scores into labels first."
        )
    for side, own in zip((rated, judged), keys, strict=True):
        scores = {
            t
            for t, k in own.items()
            if isinstance(k, Decimal) and k != k.to_integral_value() and k not in shared
        }
        if sum(label in scores for label in side.labels) * 2 > len(side.labels):
            raise InputError(
                f"{side.name} holds scores that the other side never gives, such as "
                f"{listed(sorted(scores), 3)}. Turn them into labels first, or declare --labels."
            )


def _paired(
    rated: list[Column],
    settled: Column | None,
    judged: Column,
    labels: Labels | None,
    weights: Weights,
) -> tuple[dict[str, Any], Paired, Policy]:
    """The columns go the way of a file's, so that both give the same figures."""
    weighting, found = named_weights(weights), Imported()
    columns = [*rated, *filter(None, [settled]), judged]
    ids, cells = joined(columns)
    names = list(map(str, ids))
    if len(set(names)) < len(names):
        names = [f"{name} (row {row})" for row, name in enumerate(names, 1)]
    for each, values in zip(columns, cells, strict=True):
        texts = [value or "" for value in values]
        run = Run(Path(each.name), range(1, len(ids) + 1), names, texts, raters=each.name)
        if each is judged:
            found.verdicts.add(run.where(value is not None for value in values))
        else:
            (found.adjudications if each is settled else found.ratings).add(run.where(texts))
    if not found.verdicts:
        raise InputError("there is nothing to compare. Give a label and a verdict for each item.")
    scale = () if labels is None else column("labels", labels).labels
    paired = pair(found, scale, ordered=weighting != "none")
    policy = Policy.model_validate({"labels": paired.labels, "weights": weighting})
    return dict(zip(names, ids, strict=True)), paired, policy


@contextmanager
def _in_python_terms() -> Iterator[None]:
    try:
        yield
    except KappaloopError as error:
        text = re.sub(r"^([^:]*), line (\d+):", r"\1, row \2:", str(error))
        raise LabelError(re.sub(r"--(labels|weights|gold|judge)\b", r"`\1`", text)) from None
