"""Reading and checking the record."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from kappaloop.api.base import Commands

if TYPE_CHECKING:
    from kappaloop.audit.log import Log
    from kappaloop.audit.show import Shown
    from kappaloop.audit.verify import Verification
    from kappaloop.session.results import Result


class AuditCommands(Commands):
    def audit_log(
        self,
        *dimensions: str,
        step: str | None = None,
        actor: str | None = None,
        result: str | None = None,
        version: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> "Log":
        """The recorded steps, oldest first. `since` and `until` are UTC days, and included."""
        from kappaloop.audit.dates import parse_day
        from kappaloop.audit.log import Filters, log
        from kappaloop.session.workspace_files import WorkspaceFiles

        workspace = WorkspaceFiles(self.root)
        days = [None if d is None else parse_day(d, workspace.now.date()) for d in (since, until)]
        return log(workspace, dimensions, Filters(step, actor, result, version, *days))

    def audit_show(self, what: str | int, dimension: str | None = None) -> "Shown":
        """A step by its number or hash, a version such as "v2", or the latest "certificate"."""
        from kappaloop.audit.show import show
        from kappaloop.session.workspace_files import WorkspaceFiles

        return show(WorkspaceFiles(self.root), str(what), dimension)

    def audit_verify(
        self, *dimensions: str, head: str | Sequence[str] = (), against: str | None = None
    ) -> "Verification":
        """Check the chain, replay every step and recompute every κ.

        The record must also hold each `head`, and every entry that the git commit `against` has.
        """
        from kappaloop.audit.verify import verify
        from kappaloop.session.workspace_files import WorkspaceFiles

        heads = [head] if isinstance(head, str) else head
        return verify(WorkspaceFiles(self.root), dimensions, heads, against)

    def audit_join(self, *dimensions: str) -> "Result":
        """After a git merge of two branches that both took steps, keep both histories."""
        from kappaloop.audit.join import join
        from kappaloop.session.step import writing

        with writing(self.root) as workspace:
            return join(workspace, dimensions)
