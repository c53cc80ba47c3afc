"""Set a failed sample beside the certificate that it broke, and beside its anchors."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kappaloop.diagnosis.drift import Anchors, Drift, Shift, compare_anchors, diagnose
from kappaloop.errors import BrokenRecord, InputError
from kappaloop.files.tables import read_rows
from kappaloop.loop.rows import HOLDOUT, Row, on
from kappaloop.loop.sides import Sides
from kappaloop.loop.visibility import is_held_out, visible
from kappaloop.record.entry import Entry
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.config import Config
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.scale import Scale

ANCHORS = "anchors.csv"


def explain(
    view: DimensionView, rows: Sequence[Row], folder: str | None, until: Sequence[Entry] = ()
) -> Drift:
    """`rows` are the sample's, with verdicts. `folder` is None for a fixed corpus.

    For an earlier sample, `until` has the steps that came before it.
    """
    freeze = next(
        entry.evidence
        for entry in reversed(until or view.lineage)
        if entry.evidence and (entry.step, entry.result) == ("confirm", "passed")
    )
    config, frozen = view.objects.get(Setup, freeze.setup).config, view.objects.rows(freeze.rows)
    anchors = None
    if folder is None or not any(row.sample for row in rows):
        raters = Shift(moved=False, evidence="The corpus keeps its frozen labels.")
    elif not (view.workspace.root / folder / ANCHORS).exists():
        advice = f"Have them label some calibration items again, in {folder}/{ANCHORS}."
        raters = Shift(moved=None, evidence=f"The sample has no anchors. {advice}")
    else:
        try:
            raters, anchors = _raters(view, config, frozen, view.workspace.root / folder / ANCHORS)
        except (InputError, BrokenRecord) as error:
            # Anchors only explain a demotion, so a fault in them must not put it off.
            raters = Shift(moved=None, evidence=f"The anchors cannot be read. {error}")
    return diagnose(config, on(HOLDOUT, frozen), rows, raters, anchors)


def _raters(
    view: DimensionView, config: Config, frozen: Sequence[Row], path: Path
) -> tuple[Shift, Anchors]:
    sides = view.workspace.record.sides()
    known = {row.id: row for row in visible(sides, frozen) if row.gold is not None}
    listed = _read(path, view.name, config, known)
    again = {id_: labels for id_, labels in listed.items() if labels}
    shift, anchors = compare_anchors(config, known, again)
    return shift, anchors.model_copy(update=_left_out(sides, known, listed))


def _left_out(
    sides: Sides, known: Mapping[str, Row], listed: Mapping[str, Mapping[str, str]]
) -> dict[str, int]:
    strays = [id_ for id_ in listed if id_ not in known]
    held_out = sum(is_held_out(sides, id_) for id_ in strays)
    unlabelled = sum(id_ in known and not labels for id_, labels in listed.items())
    return {"held_out": held_out, "unknown": len(strays) - held_out, "unlabelled": unlabelled}


def _read(
    path: Path, name: str, config: Config, known: Mapping[str, Row]
) -> dict[str, dict[str, str]]:
    """Each listed id's labels by rater. Those of an id that is not `known` are never read."""
    scale, listed = Scale(config.labels), dict[str, dict[str, str]]()
    columns = ("id", "dimension", "rater", "label")
    for line, (id_, named, rater, raw) in read_rows(path, columns, encoding=config.encoding):
        if not id_ or (named and named.casefold() != name.casefold()):
            continue
        labels = listed.setdefault(id_, {})
        if not raw or id_ not in known:
            continue
        if (label := scale.match(raw)) is None:
            problem = f"{raw[:40]!r} is not on the scale {scale.labels}. Correct the cell."
            raise InputError.at(path, line, problem)
        if labels.setdefault(rater.casefold(), label) != label:
            problem = "this rater gave the same item another label above. Delete one of the two."
            raise InputError.at(path, line, problem)
    return listed
