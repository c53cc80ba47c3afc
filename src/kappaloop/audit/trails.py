"""Choose trails by name. A dimension that was renamed or removed still has its trail."""

from collections.abc import Sequence

from kappaloop.record.trail import Trail
from kappaloop.session.workspace_files import WorkspaceFiles


def select_trails(workspace: WorkspaceFiles, names: Sequence[str]) -> list[Trail]:
    recorded = [trail.name for trail in workspace.record.trails()]
    chosen = [name if name in recorded else workspace.select([name])[0] for name in names]
    every = sorted({*recorded, *workspace.names})
    return [workspace.record.trail(name) for name in dict.fromkeys(chosen or every)]


def sound(trails: Sequence[Trail]) -> Sequence[Trail]:
    """The trails, once their lock files bear them out."""
    for trail in trails:
        trail.standing  # noqa: B018
    return trails
