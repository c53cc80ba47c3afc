"""One dimension's gold beside the judge's verdicts, joined by id and coded as arrays."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from kappaloop.errors import InputError
from kappaloop.exchange.formats.checks import coded_ratings, coded_verdicts, distinct_scores
from kappaloop.exchange.formats.coding import IdIndex, Ints
from kappaloop.exchange.formats.inference import doubt, infer_scale
from kappaloop.exchange.formats.item_traits import item_traits
from kappaloop.exchange.formats.model import Imported, Marks, Range, Run
from kappaloop.exchange.formats.scores import by_score, order_note
from kappaloop.files.tables import listed
from kappaloop.loop.rows import is_majority
from kappaloop.workspace.scale import Scale


@dataclass(frozen=True, eq=False)
class Paired:
    """An entry for each item that has a label. Codes are places in `labels`."""

    dimension: str
    """Empty where neither the files nor the options name one."""
    labels: list[str]
    declared: bool
    ids: list[str]
    gold: Ints
    """-1 for a tie that waits for adjudication."""
    verdict: Ints
    """-1 for unanswered."""
    raters: list[str]
    rated_item: Ints
    rated_by: Ints
    rated_label: Ints
    """With the two above: one entry for each rating."""
    weight: NDArray[np.float64] | None
    group: Ints | None
    """Equal for items with the same value in a `group` column."""
    content: Ints | None
    """Equal for items with the same inputs. None where the files show no copies."""
    strays: dict[str, int]
    """The verdicts that are not on the scale, and how many rows have each."""
    extra_verdicts: int
    excluded: int
    imported: Imported
    scores: NDArray[np.float64] | None = None
    """NaN for unanswered. Until cuts are fitted, `verdict` then tells only which are answered."""

    @property
    def ties(self) -> list[str]:
        return [self.ids[i] for i in np.flatnonzero(self.gold < 0)]

    @property
    def unanswered(self) -> list[str]:
        return [self.ids[i] for i in np.flatnonzero(self.verdict < 0)]

    def codes_of(self, rater: int) -> Ints:
        """One rater's label for each item, or -1."""
        codes, own = np.full(len(self.ids), -1), self.rated_by == rater
        codes[self.rated_item[own]] = self.rated_label[own]
        return codes

    def shared_counts(self) -> Ints:
        """For each item that two or more rated, how many gave each label."""
        shared = np.bincount(self.rated_item, minlength=len(self.ids)) > 1
        row, kept, k = np.cumsum(shared) - 1, shared[self.rated_item], len(self.labels)
        cells = row[self.rated_item[kept]] * k + self.rated_label[kept]
        return np.bincount(cells, minlength=int(shared.sum()) * k).reshape(-1, k)


def pair(
    found: Imported,
    labels: Sequence[str] = (),
    *,
    ordered: bool = False,
    exclude: Collection[str] = (),
    score: Range | None = None,
) -> Paired:
    """`ordered`: weights will be used. `exclude`: ids to leave out, of messages too."""
    name = _only_dimension(found)
    hidden = set(exclude)
    groups = [_of(marks, name) for marks in (found.ratings, found.adjudications, found.verdicts)]
    excluded = hidden and hidden.intersection(chain(*(run.ids for run in groups[0] + groups[1])))
    ratings, settled, judged = (_without(runs, hidden) for runs in groups)
    if not ratings and not settled:
        raise InputError("no labelled item is left to compare. Add labels.")
    if labels:
        scale = Scale(labels)
    else:
        used = set().union(*(run.labels for run in ratings + settled))
        scale = infer_scale(used, Counter() if score else _tally(judged, used), ordered)
        if score:
            rated = (
                each for run in ratings + settled for each in zip(run.ids, run.labels, strict=True)
            )
            said = {i: own for run in judged for i, own in zip(run.ids, run.labels, strict=True)}
            scale = by_score(scale, rated, said)
            found.caution(order_note(scale.labels))
        for text in doubt(scale.labels):
            found.caution(text)
    index = IdIndex([run.ids for run in ratings + settled])
    raters, item, by, label = coded_ratings(ratings, index, scale, found)
    gold = _majority(item, label, len(index.ids), len(scale.labels))
    _, final_item, _, final = coded_ratings(settled, index, scale, found, final=True)
    gold[final_item] = final
    verdict, strays, extra = np.full(len(index.ids), -1), dict[str, int](), 0
    if found.judged:
        verdict, strays, extra = _verdicts(judged, index, scale, found, name, score)
    scores = np.array([*distinct_scores(judged, score), np.nan])[verdict] if score else None
    weight, group, content = item_traits(found.traits, index)
    return Paired(
        *(name, scale.labels, bool(labels), index.ids, gold, verdict, raters, item, by, label),
        *(weight, group, content, strays, extra, len(excluded), found, scores),
    )


def _tally(runs: list[Run], used: set[str]) -> Counter[str]:
    """How often the judge gave each label, which matters only if it gave one of its own."""
    if all(used.issuperset(run.labels) for run in runs):
        return Counter()
    return Counter(chain(*(run.labels for run in runs)))


def _only_dimension(found: Imported) -> str:
    rated = (found.ratings or found.adjudications).dimensions
    judged = found.verdicts.dimensions - {""}
    names = sorted(judged if rated == {""} else rated)
    if len(names) > 1:
        raise InputError(f"the files hold {listed(names)}. Choose one with --dimension.")
    return names[0] if names else ""


def _of(marks: Marks, name: str) -> list[Run]:
    return [run.among(run.dimensions, {"", name}) for run in marks.runs]


def _without(runs: list[Run], ids: set[str]) -> list[Run]:
    if ids:
        runs = [run.where(id_ not in ids for id_ in run.ids) for run in runs]
    return [run for run in runs if run.ids]


def _majority(item: Ints, label: Ints, size: int, k: int) -> Ints:
    gold, votes = np.full(size, -1), np.bincount(item, minlength=size)
    if votes.max() < 2:
        gold[item] = label
        return gold
    cells, counts = np.unique(item * k + label, return_counts=True)
    won = cells[is_majority(counts, votes[cells // k])]
    gold[won // k] = won % k
    return gold


def _verdicts(
    runs: list[Run], index: IdIndex, scale: Scale, found: Imported, name: str, score: Range | None
) -> tuple[Ints, dict[str, int], int]:
    if not found.verdicts:
        raise InputError(f"every verdict is for another dimension than {name!r}. Check the files.")
    path = found.verdicts.runs[0].path
    if not runs and name not in (names := found.verdicts.dimensions) and "" not in names:
        problem = (
            f"the verdicts are for {listed(sorted(names))}, and none is for {name!r}. If these "
            "mean the same, name the two with --gold and --judge."
        )
        raise InputError.at(path, None, problem)
    item, codes, strays = coded_verdicts(runs, index, scale, found, score)
    joined = item >= 0
    verdict = np.full(len(index.ids), -2)
    verdict[item[joined]] = codes[joined]
    if len(missing := np.flatnonzero(verdict == -2)):
        ids = listed([index.ids[i] for i in missing], most=10)
        problem = (
            f"{len(missing):,} of the {len(verdict):,} labelled items have no verdict row: {ids}. "
            + (found.made_ids or "Add their rows. Leave the label empty where the judge gave none.")
        )
        raise InputError.at(path, None, problem)
    return verdict, dict(strays.most_common()), int((~joined).sum())
