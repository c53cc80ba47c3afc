"""Labels on the items of an open drawn look belong in that look's folder, and never in gold."""

from kappaloop.errors import Refused
from kappaloop.exchange.importing.sources import Batch, Part
from kappaloop.loop.names import dimension_of
from kappaloop.session.drawn import draw_of, open_looks
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.look_folder import LOOKS


def routed(workspace: WorkspaceFiles | None, folder: str, batch: Batch) -> tuple[str, Batch]:
    """The look has its items and verdicts already, so it takes the labels alone."""
    parts = batch.parts
    ids = {mark.id for part in parts.values() for mark in (*part.ratings, *part.adjudications)}
    if workspace is None or not ids or folder.startswith(LOOKS):
        return folder, batch
    every = (*workspace.names, *workspace.challengers)
    for view, look in open_looks(workspace, (n for n in every if dimension_of(n) in parts)):
        drawn = set(draw_of(view.objects, look).order[: look.drawn])
        if ids <= drawn:
            labels = {
                name: Part(ratings=part.ratings, adjudications=part.adjudications)
                for name, part in parts.items()
            }
            return look.folder, Batch(labels)
        if shared := len(ids & drawn):
            raise Refused(
                f"{shared:,} of these {len(ids):,} items are of the open look in {look.folder}, "
                "and the others are not. Import the look's labels by themselves."
            )
    return folder, batch
