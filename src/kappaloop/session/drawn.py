"""A dimension's drawn look as the record and its folder have it. Nothing here counts a label."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from shlex import quote
from typing import Any

from kappaloop import loop
from kappaloop.errors import BrokenRecord, InputError
from kappaloop.loop.changes import may_draw_instead
from kappaloop.loop.drawn.model import Draw, DrawnLook
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import fingerprint
from kappaloop.loop.rows import CALIBRATION, Row
from kappaloop.loop.standing import Standing
from kappaloop.loop.states import State
from kappaloop.loop.wording import count
from kappaloop.record.objects import Objects
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.results import LookStatus
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import ADJUDICATED, GOLD
from kappaloop.workspace.items import Item
from kappaloop.workspace.look_folder import UNDRAWN, LookFolder


def open_look(standing: Standing) -> DrawnLook | None:
    return standing.look if standing.look and standing.look.status == "open" else None


def open_looks(
    workspace: WorkspaceFiles, names: Iterable[str]
) -> list[tuple[DimensionView, DrawnLook]]:
    views = (DimensionView(workspace, name) for name in names)
    return [(view, look) for view in views if (look := open_look(view.standing))]


def draw_of(objects: Objects, look: DrawnLook) -> Draw:
    return objects.get(Draw, look.draw)


def tally_of(objects: Objects, look: DrawnLook, setup: Setup) -> "loop.drawn.counting.Tally":
    pool = loop.drawn.opening.JudgedPool.of(setup.config, objects.rows(look.pool))
    return loop.drawn.counting.Tally(pool, draw_of(objects, look), look.folder)


def counted_rows(objects: Objects, look: DrawnLook) -> list[Row]:
    """In the order drawn."""
    by_id = {row.id: row for row in objects.rows(look.counted)} if look.counted else {}
    return [by_id[id_] for id_ in draw_of(objects, look).order[: look.labelled]]


def basis_of(objects: Objects, standing: Standing) -> str:
    """The judge and the policy, as last recorded. A look tests these and no others."""
    parts = objects.get(Setup, standing.snapshot.setup).parts() if standing.snapshot else {}
    return fingerprint([parts, standing.stamp(str(standing.judge)), standing.swaps])


def look_after(objects: Objects, look: DrawnLook | None, after: Standing) -> DrawnLook | None:
    """What is left of a look once a step that is not its own has led to `after`."""
    return look and look.after_step(
        after.state, basis_of(objects, after), provisional=after.provisional
    )


def replaced(view: DimensionView, new: DrawnLook | None) -> dict[str, Any]:
    """The changes to the standing. Items that are no longer evidence are opened to view."""
    old = view.standing.look
    if not (old and old.hidden) or (new and new.hidden):
        return {"look": new}
    ids = set(_drawn_ids(view.objects, old))
    for trail in view.workspace.record.trails():
        with suppress(BrokenRecord):  # It is reported when that dimension is read.
            theirs = trail.standing.look
            if theirs and theirs.hidden and theirs.draw != old.draw:
                ids.difference_update(_drawn_ids(view.objects, theirs))
    for id_ in ids:
        view.sides.put(id_, CALIBRATION)
    return {"look": new, "sides": view.objects.put_sides(view.sides)}


def _drawn_ids(objects: Objects, look: DrawnLook) -> list[str]:
    return draw_of(objects, look).order[: look.drawn]


def given_up(ids: Iterable[str], items: Mapping[str, Item]) -> set[str]:
    """The items that nobody can label any more, since they were deleted or erased."""
    return {id_ for id_ in ids if id_ not in items or items[id_].erased}


def name_of(look: DrawnLook) -> str:
    return PurePosixPath(look.folder).name


def look_status(view: DimensionView, look: DrawnLook) -> LookStatus:
    """It reads which items have a label, and never how the labels compare with the verdicts."""
    labelled, waiting, ties = look.labelled, 0, 0
    if look.status == "open":
        waiting = look.drawn - look.labelled
        with suppress(InputError):  # `confirm` names a file that cannot be read.
            labelled, waiting, ties = _progress(view, look)
    return LookStatus(
        status=look.status,
        abandoned=look.abandoned,
        folder=look.folder,
        labelled=labelled,
        waiting=waiting,
        ties=ties,
        drawn=look.drawn,
        likely_total=max(look.likely_total, labelled),
    )


def _progress(view: DimensionView, look: DrawnLook) -> tuple[int, int, int]:
    folder = LookFolder(view.dimension, look.folder)
    gold, drawn = folder.gold(), _drawn_ids(view.objects, look)
    gone = given_up(drawn, folder.items(UNDRAWN) | gold.items) if folder.is_filled else set()
    settled, tied = ({r.id for r in gold.rows if (r.gold is None) == tie} for tie in (False, True))
    waits = [
        place
        for place, id_ in enumerate(drawn)
        if id_ in tied or (place >= look.labelled and id_ not in gone and id_ not in settled)
    ]
    return max(min(waits, default=look.drawn), look.labelled), len(waits), len(tied)


def may_draw(view: DimensionView) -> bool:
    """Whether `confirm --pool` can go on from the state fix, with no edit."""
    last = view.standing.measurement
    if view.standing.state != State.FIX or last is None:
        return False
    return may_draw_instead(view.standing, view.objects.get(Measurement, last), view.changes())


def pool_command(view: DimensionView) -> str:
    recorded = " --verdicts VERDICTS" * bool(view.judge.files(GOLD))
    return f"kappaloop confirm {quote(view.name)} --pool FILE{recorded}"


def on_ties(ties: int, folder: str) -> str:
    return (
        f"The raters are tied on {count(ties, 'item')}. Have someone decide each, on the page or "
        f"in {folder}/{ADJUDICATED} (id,dimension,label)."
    )


def look_hint(view: DimensionView, look: DrawnLook) -> tuple[str, str]:
    found, name = look_status(view, look), quote(view.name)
    if not (found.waiting and is_handed_out(view, look)):
        return "", f"kappaloop confirm {name}"
    if found.ties:
        return on_ties(found.ties, look.folder), f"kappaloop label {name} --adjudicator NAME"
    by_file = f"put their labels in {look.folder}/labels.csv and run `kappaloop confirm {name}`"
    if not view.dimension.inputs:
        return (
            f"For the items in {look.folder}/items.jsonl, {by_file}.",
            f"kappaloop confirm {name}",
        )
    advice = (
        f"Label the items that wait, or {by_file}. One rater is enough; with several, add "
        "`--adjudicator NAME`."
    )
    return advice, f"kappaloop label {name} --rater NAME"


def is_handed_out(view: DimensionView, look: DrawnLook) -> bool:
    """False where a step was killed before it wrote the folder, or the folder cannot be read."""
    folder, drawn = LookFolder(view.dimension, look.folder), draw_of(view.objects, look).order
    with suppress(InputError):
        return folder.is_filled and folder.items(UNDRAWN).keys().isdisjoint(drawn[: look.drawn])
    return False
