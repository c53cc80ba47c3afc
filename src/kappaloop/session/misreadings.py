"""Certificates from release 0.1.0 whose judge did not see all that the raters saw."""

from collections import Counter

from kappaloop import judges
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.items import Item


def image_sent_as_text(view: DimensionView) -> str | None:
    """Where a measured item or the prompt has an image that the model was never sent."""
    for source in view.judge.sources:
        if not source.models:
            continue
        if error := judges.unsent_images.unsent_image(source.dimension, _measured(view)):
            return str(error)
    return None


def cut_prompts(view: DimensionView) -> Counter[int]:
    """By source, how many cached verdicts on measured items came from a prompt that was cut."""
    items, run, cut = _measured(view), view.judge_run(), Counter[int]()
    for source in view.judge.sources:
        known = source.known(items, run) if source.models else {}
        for item in (own for own in items if own.id in known):
            request = judges.request.verdict_request(source.dimension, item)
            if judges.truncation.was_cut(request, known[item.id].input_tokens):
                cut[source.index] += 1
    return cut


def _measured(view: DimensionView) -> list[Item]:
    """Those that this checkout has whole. `check --without-items` allows for the others."""
    snapshot, items = view.standing.snapshot, dict[str, Item]()
    for folder in reversed(view.folders):
        items |= view.workspace.items(folder, view.dimension.config.encoding) or {}
    rows = view.objects.rows(snapshot.rows) if snapshot else []
    found = (items[row.id] for row in rows if row.verdict is not None and row.id in items)
    return [item for item in found if not view.dimension.lacks_image(item)]
