"""What a user should know about a draw before anyone labels it."""

from collections.abc import Sequence

from kappaloop.labelling.allocation import far_from
from kappaloop.labelling.sample_draw import Drawing, Pick
from kappaloop.loop.policy import SAMPLE_ITEMS
from kappaloop.loop.rows import UNANSWERED
from kappaloop.loop.visibility import is_held_out
from kappaloop.loop.wording import count, listing
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.gold import GOLD, SAMPLES

_DEPLETED = 0.05


def notes_on(
    views: Sequence[DimensionView],
    drawing: Drawing,
    picks: Sequence[Pick],
    weights: Sequence[float],
    folder: str,
) -> list[str]:
    lead = views[0]
    match = drawing.label_of
    added = [(match(p.verdict) or UNANSWERED, w) for p, w in zip(picks, weights, strict=True)]
    found = [
        _mix(lead, drawing, added if folder == GOLD else []),
        _depleted(lead, drawing),
        *_uncovered(drawing, picks),
        *(_unblinded(view, picks) for view in views),
        _small(lead, folder, len(picks)),
    ]
    return [note for note in found if note]


def _mix(view: DimensionView, drawing: Drawing, added: Sequence[tuple[str, float]]) -> str | None:
    """The holdout's verdicts stay out of this, since it may not have been measured."""
    gate = view.dimension.config.gate
    # A pool's verdicts need not say which of them the judge would defer.
    if not drawing.mix or gate.mix or gate.min_coverage:
        return None
    measured = view.standing.measured
    verdicts = {row.id: row.verdict for row in view.objects.rows(measured.rows)} if measured else {}
    settled = view.judge.settle(view.recorded(), view.standing)
    verdicts |= {id_: v.label or UNANSWERED for id_, v in settled.items()}
    verdicts |= {id_: verdict for id_, verdict in drawing.met.items() if verdict is not None}
    items = view.workspace.gold(view.name).items
    known = [
        (v, item.weight)
        for id_, item in items.items()
        if (v := verdicts.get(id_)) is not None and not is_held_out(view.sides, id_, item.split)
    ]
    # The judged items stand for the rest of their gold, such as the holdout.
    scale = len(items) / (len(known) or 1)
    gold = [*((verdict, weight * scale) for verdict, weight in known), *added]
    if not known or not (far := far_from(drawing.mix, gold)):
        return None
    verdict, ours, theirs = far
    return (
        f"Warning: the judge says {verdict} on {ours:.0%} of gold, weights counted, and on "
        f"{theirs:.0%} of this pool. κ on this gold may flatter it. Set `mix` under [gate] in "
        f"configs/{view.name}.toml to production's share of each label."
    )


def _depleted(view: DimensionView, drawing: Drawing) -> str | None:
    """An item of half the mean weight was twice as likely to be drawn, so its kind is scarcer."""
    if drawing.flagged or drawing.slices:
        return None
    workspace, encoding = view.workspace, view.dimension.config.encoding
    samples = (f"{SAMPLES}/{path.name}" for path in workspace.root.glob(f"{SAMPLES}/[!.]*/"))
    folders = (workspace.items(folder, encoding) or {} for folder in (GOLD, *samples))
    weights = [items[id_].weight for items in folders for id_ in items.keys() & drawing.met.keys()]
    if not weights or (sum(weights) / min(weights) - len(weights)) / drawing.rows < _DEPLETED:
        return None
    return (
        "Warning: earlier draws oversampled part of this pool, so what is left has too little of "
        "that part. Draw with the same --oversample or --cover, or from a newer pool."
    )


def _uncovered(drawing: Drawing, picks: Sequence[Pick]) -> list[str]:
    notes, drawn = [], {pick.stratum for pick in picks}
    if lost := round(sum(n for stratum, n in drawing.sizes.items() if stratum not in drawn)):
        notes.append(
            f"Warning: some slices have no unused item left, so this draw does not stand for "
            f"{count(lost, 'item')} of the pool. A newer pool would."
        )
    if drawing.flagged and drawing.share:
        found = sum(n for stratum, n in drawing.sizes.items() if stratum.flagged) / drawing.rows
        if not found or found >= drawing.share:
            notes.append(
                f"The judge says {drawing.flagged} on {found:.0%} of the pool, so nothing was "
                "oversampled. --oversample is for a rare verdict."
            )
    return notes


def _unblinded(view: DimensionView, picks: Sequence[Pick]) -> str | None:
    fields = sorted({name for pick in picks for name in pick.item.fields})
    if view.dimension.inputs or not fields:
        return None
    return (
        f"{view.name} names no inputs, so raters see every field: {listing(fields)}. If one gives "
        f"the judge's view away, set `inputs` in configs/{view.name}.toml."
    )


def _small(view: DimensionView, folder: str, size: int) -> str | None:
    size += len(view.workspace.items(folder, view.dimension.config.encoding) or ())
    if folder == GOLD or size >= SAMPLE_ITEMS:
        return None
    return f"`monitor` needs {SAMPLE_ITEMS} items. Add more with --top-up --size {SAMPLE_ITEMS}."
