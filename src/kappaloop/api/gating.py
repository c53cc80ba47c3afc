"""May this judge gate?"""

from datetime import date

from kappaloop.api.base import Commands
from kappaloop.session.results import Result


class GatingCommands(Commands):
    def status(self, *dimensions: str) -> Result:
        """Where each dimension stands, and what is due."""
        from kappaloop.session.status import status
        from kappaloop.session.workspace_files import WorkspaceFiles

        return status(WorkspaceFiles(self.root), dimensions)

    def check(
        self, *dimensions: str, at: date | str | None = None, without_items: bool = False
    ) -> Result:
        """Exit code 0 if every dimension may gate.

        A past day `at` is answered from the recorded steps, and a future one from the due date.
        `without_items` checks all but the items, where their file is absent.
        """
        from kappaloop.session.status import check
        from kappaloop.session.workspace_files import WorkspaceFiles

        workspace, day = WorkspaceFiles(self.root), None
        if at is not None:
            from kappaloop.audit.check_at import check_past
            from kappaloop.audit.dates import parse_day

            day = parse_day(at, workspace.now.date())
            if day < workspace.now.date():
                return check_past(workspace, dimensions, day)
        return check(workspace, dimensions, day=day, without_items=without_items)
