"""What `agree` and `import` both ask of one dimension's labels and verdicts, given its scale."""

from collections import Counter
from itertools import chain, count

import numpy as np

from kappaloop.errors import InputError
from kappaloop.exchange.formats.coding import IdIndex, Ints, coded, end_to_end, once, row_at
from kappaloop.exchange.formats.model import Imported, Range, Run, distinct
from kappaloop.exchange.formats.scores import in_range, offer
from kappaloop.exchange.formats.spellings import map_flags
from kappaloop.files.cells import fold, listed
from kappaloop.workspace.scale import Scale


def coded_ratings(
    runs: list[Run],
    index: IdIndex,
    scale: Scale,
    found: Imported,
    *,
    final: bool = False,
    source: str = "--labels",
) -> tuple[list[str], Ints, Ints, Ints]:
    """The raters, and each rating's item, rater and label. Repeats must agree, and count once.

    `final` is for adjudications, of which an item has one. `source` is where the scale is set.
    """
    raters, by = _raters(runs)
    item, label = index.of(runs), _label_codes(runs, scale)
    if (label < 0).any():
        run, row = row_at(runs, int(np.argmin(label)))
        others = {text for own in runs for text in set(own.labels) if not scale.match(text)}
        mapping = map_flags(list(others), scale.labels)
        problem = (
            f"{run.labels[row][:60]!r} is not one of the labels {listed(scale.labels)}. The "
            f"nearest is {scale.nearest(run.labels[row])!r}. Correct it, or change {source}."
        )
        hint = f" If these mean the same, add {mapping}." if mapping else ""
        raise InputError.at(run.path, run.lines[row], problem + hint)
    keys, who = (item, "the adjudication") if final else (item * len(raters) + by, "the same rater")
    kept = once(runs, keys, label, f"{who} gives", found.apart)
    return raters, item[kept], by[kept], label[kept]


def coded_verdicts(
    runs: list[Run], index: IdIndex, scale: Scale, found: Imported, score: Range | None = None
) -> tuple[Ints, Ints, Counter[str]]:
    """Each verdict's item and label, -1 for none; and the verdicts that are not on the scale.

    With `score`, a verdict's code is its place in `distinct_scores`.
    """
    item, codes = index.of(runs), _score_codes(runs, score) if score else _label_codes(runs, scale)
    joined = item >= 0
    off = np.flatnonzero(joined & (codes < 0))
    values = list(chain(*(run.labels for run in runs))) if len(off) else []
    strays = Counter(filter(None, map(values.__getitem__, off.tolist())))
    if strays.total() * 2 > joined.sum():
        run, row = row_at(runs, next(i for i in off.tolist() if values[i]))
        problem = (
            f"{strays.total():,} of {joined.sum():,} verdicts, such as {run.labels[row][:40]!r}, "
        )
        problem += (
            f"are not scores from {score[0]:g} to {score[1]:g}. Correct --score, or name the "
            "column of scores with --judge."
            if score
            else f"are not among {listed(scale.labels)}. {_way_on(strays, scale, run, found)}"
        )
        raise InputError.at(run.path, run.lines[row], problem)
    # An extra row is ignored, so it gets a key that no other row has.
    keys = np.where(joined, item, -1 - np.arange(len(item)))
    once(runs, keys, codes, "the judge gives", found.apart)
    return item, codes, strays


def _way_on(strays: Counter[str], scale: Scale, run: Run, found: Imported) -> str:
    usual = [text for text, n in strays.items() if n * 20 > strays.total()]
    if scores := offer(run.labels):
        return f"{scores} If not, this is the wrong column (--judge) or scale (--labels)."
    if mapping := map_flags(usual, scale.labels):
        return f"If they mean the same, add {mapping}."
    advice = (
        "This is the wrong column (--judge) or the wrong scale (--labels), or each needs "
        "--map VERDICT=LABEL."
    )
    beside_labels = any(own.path == run.path for own in found.ratings.runs)
    return advice + " If the file holds no verdicts, add --no-judge." * beside_labels


def _raters(runs: list[Run]) -> tuple[list[str], Ints]:
    spelled = sorted({name for run in runs for name in distinct(run.raters)})
    names = dict(sorted({fold(name): name for name in spelled}.items()))
    places = dict(zip(names, count()))
    codes = {name: places[fold(name)] for name in spelled}
    return list(names.values()), end_to_end([coded(r.raters, codes, len(r.ids)) for r in runs])


def _label_codes(runs: list[Run], scale: Scale) -> Ints:
    places = dict(zip(scale.labels, count()))
    values = set().union(*(run.labels for run in runs))
    codes = {value: places.get(scale.match(value) or "", -1) for value in values}
    return end_to_end([coded(run.labels, codes, len(run.ids)) for run in runs])


def distinct_scores(runs: list[Run], score: Range) -> list[float]:
    return sorted({own for own in _scores(runs, score).values() if own is not None})


def _scores(runs: list[Run], score: Range) -> dict[str, float | None]:
    return {text: in_range(text, score) for text in set().union(*(run.labels for run in runs))}


def _score_codes(runs: list[Run], score: Range) -> Ints:
    places: dict[float | None, int] = dict(zip(distinct_scores(runs, score), count()))
    codes = {text: places.get(own, -1) for text, own in _scores(runs, score).items()}
    return end_to_end([coded(run.labels, codes, len(run.ids)) for run in runs])
