"""What is compared between a certificate's pool and the items that its judge is given later."""

from collections import Counter
from collections.abc import Mapping, Sequence

from kappaloop import loop
from kappaloop.files.cells import spell
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict

_MOST_VALUES = 50
"""A slice with more values than this has too few items in each to compare."""


def figures_of(
    dimension: Dimension, items: Sequence[Item], verdicts: Mapping[str, Verdict]
) -> dict[str, list[float]]:
    given, names = [verdicts[item.id] for item in items], dimension.inputs
    return {
        "lengths": [sum(len(str(item.fields[name])) for name in names) for item in items if names],
        "scores": [own.score for own in given if own.score is not None],
        "confidences": [own.confidence for own in given if own.confidence is not None],
    }


def slices_of(dimension: Dimension, items: Sequence[Item]) -> dict[str, list[str]]:
    """Those that the items have a field for."""
    names = (name for name in dimension.config.slices if any(name in i.fields for i in items))
    return {name: [spell(item.fields.get(name)) for item in items] for name in names}


def slice_shares(dimension: Dimension, items: Sequence[Item]) -> dict[str, dict[str, float]]:
    counts = {name: Counter(values) for name, values in slices_of(dimension, items).items()}
    return {
        name: {value: round(n / len(items), 6) for value, n in own.items()}
        for name, own in counts.items()
        if len(own) <= _MOST_VALUES
    }


def traffic_notes(
    view: DimensionView, items: Sequence[Item], verdicts: Mapping[str, Verdict]
) -> list[str]:
    """A warning, where the certificate is for a pool and these items are clearly unlike it."""
    if not (verdicts and (certificate := view.certificate) and (pool := certificate.pool)):
        return []
    said = [verdicts[item.id].outcome for item in items if not verdicts[item.id].deferred]
    shares = slices_of(view.dimension, items) | {"verdict": said}
    found = loop.drawn.traffic.unlike(pool, figures_of(view.dimension, items, verdicts), shares)
    warning = (
        f"The certificate holds for traffic like that of {pool.path}, and these items are unlike "
        f"it: {'; '.join(found)}. Check the judge on a sample of them, with `kappaloop sample`."
    )
    return [warning] if found else []
