"""Tell a dimension that only records, as yet, from one that has lost its certificate."""

from collections.abc import Sequence

from kappaloop.errors import KappaloopError
from kappaloop.loop.looks import same_question, shared_with
from kappaloop.loop.names import is_challenger
from kappaloop.session.workspace_files import WorkspaceFiles


def once_certified(workspace: WorkspaceFiles, names: Sequence[str]) -> list[str]:
    """Those that have had a certificate, under this name or an earlier one."""
    return [name for name in workspace.select(names) if _has_had_one(workspace, name)]


def _has_had_one(workspace: WorkspaceFiles, name: str) -> bool:
    record = workspace.record
    try:
        for trail in record.trails():
            if trail.name != name and (trail.name in workspace.names or is_challenger(trail.name)):
                continue
            certified = (e.standing for e in reversed(trail.entries) if e.standing.certificate)
            if (last := next(certified, None)) and last.snapshot:
                if trail.name == name:
                    return True
                then, now = record.objects.rows(last.snapshot.rows), workspace.gold(name).rows
                if same_question(shared_with(then, now, by_id=True)):
                    return True
    except KappaloopError:
        return True  # What cannot be read excuses nothing.
    return False
