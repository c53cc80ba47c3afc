"""Running a judge outside the loop."""

from typing import TYPE_CHECKING

from kappaloop.api.base import Commands, StrPath

if TYPE_CHECKING:
    from pathlib import Path

    from kappaloop.production.gate import Gating
    from kappaloop.production.items import Exported
    from kappaloop.production.judge import Judging


class JudgingCommands(Commands):
    def items(
        self, *dimensions: str, sample: StrPath | None = None, output: StrPath | None = None
    ) -> "Exported":
        """The ids and inputs that an outside judge needs, the holdout's among them."""
        from kappaloop.production.items import export
        from kappaloop.session.workspace_files import WorkspaceFiles

        name = None if sample is None else str(sample)
        return export(WorkspaceFiles(self.root), dimensions, name, self._destination(output))

    def judge(
        self,
        items: StrPath,
        *dimensions: str,
        output: StrPath | None = None,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> "Judging":
        """Judge a file of items, leaving the holdout out. `output` ends in .csv or .jsonl."""
        from kappaloop.production.judge import judge
        from kappaloop.session.step import Options
        from kappaloop.session.workspace_files import WorkspaceFiles

        workspace, options = WorkspaceFiles(self.root), Options(max_cost=max_cost, dry_run=dry_run)
        return judge(workspace, self._input(items), dimensions, self._destination(output), options)

    def gate(
        self,
        verdicts: StrPath,
        *dimensions: str,
        min_pass_rate: float,
        require_certified: bool = False,
    ) -> "Gating":
        """Exit code 1 if a judge that may gate passed too few items. Any other only reports."""
        from kappaloop.production.gate import gate
        from kappaloop.session.workspace_files import WorkspaceFiles

        workspace, path = WorkspaceFiles(self.root), self._input(verdicts)
        return gate(workspace, path, dimensions, min_pass_rate, require_certified=require_certified)

    def _destination(self, output: StrPath | None) -> "Path | None":
        return None if output is None else self.root / output
