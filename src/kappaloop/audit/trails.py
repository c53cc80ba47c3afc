"""Choose trails by name. A dimension that was renamed or removed still has its trail."""

from collections.abc import Sequence
from contextlib import suppress

from kappaloop.errors import BrokenRecord
from kappaloop.loop.names import are_rivals
from kappaloop.record.entry import Entry
from kappaloop.record.store import Record
from kappaloop.record.trail import Trail
from kappaloop.session.workspace_files import WorkspaceFiles


def select_trails(workspace: WorkspaceFiles, names: Sequence[str]) -> list[Trail]:
    recorded = [trail.name for trail in workspace.record.trails()]
    chosen = [name if name in recorded else workspace.select([name])[0] for name in names]
    every = sorted({*recorded, *workspace.names})
    return [workspace.record.trail(name) for name in dict.fromkeys(chosen or every)]


def with_challengers(workspace: WorkspaceFiles, names: Sequence[str]) -> list[Trail]:
    """As `select_trails`, with the other judges of each dimension, on whom a promotion rests."""
    chosen = select_trails(workspace, names)
    rivals = (
        t for t in workspace.record.trails() if any(are_rivals(t.name, c.name) for c in chosen)
    )
    return list({trail.name: trail for trail in (*chosen, *rivals)}.values())


def sound(trails: Sequence[Trail]) -> Sequence[Trail]:
    """The trails, once their lock files bear them out."""
    for trail in trails:
        trail.standing  # noqa: B018
    return trails


def find_entry(record: Record, digest: str) -> tuple[str, Entry] | None:
    """The entry with this hash and the name of its trail, if a sound trail has it."""
    for trail in record.trails():
        with suppress(BrokenRecord):
            if entry := next((own for own in trail.entries if own.hash == digest), None):
                return trail.name, entry
    return None
