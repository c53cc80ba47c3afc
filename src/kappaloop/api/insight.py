"""Why the judge disagrees."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kappaloop.api.base import Commands, StrPath

if TYPE_CHECKING:
    from kappaloop.diagnosis.diff import Diffs
    from kappaloop.diagnosis.probe import Probes
    from kappaloop.session.results import Result


class InsightCommands(Commands):
    def attribute(
        self,
        *dimensions: str,
        causes: Sequence[str] = (),
        accept: bool = False,
        note: str | None = None,
        show: bool = False,
    ) -> "Result":
        """Cluster the disagreements and record their causes. With `show`, record nothing.

        `accept` agrees with the proposed causes. Each of `causes` is one to record in their place,
        or `"2=role"` to change the second cluster's. The dimension that disagrees most is first.
        """
        from kappaloop.errors import InputError
        from kappaloop.loop.causes import Review
        from kappaloop.session.workspace_files import WorkspaceFiles
        from kappaloop.steps import attribute

        review = Review.parse([causes] if isinstance(causes, str) else causes, accept)
        if not show:
            return attribute.ranked(attribute.record(self.root, dimensions, review, note))
        if review.given or note:
            raise InputError("--show records nothing. Leave it out to record causes or a note.")
        return attribute.ranked(attribute.show(WorkspaceFiles(self.root), dimensions))

    def probe(
        self,
        *dimensions: str,
        swapped: StrPath | None = None,
        repeat: StrPath | None = None,
        reworded: StrPath | None = None,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> "Probes":
        """Measure verbosity and position bias, repeatability, and sensitivity to rewording.

        Each file holds another run's verdicts; `reworded` may instead be a prompt (.md). With no
        file, a live judge is asked. Nothing is recorded.
        """
        from kappaloop.diagnosis.probe import KINDS, probe
        from kappaloop.session.step import Options
        from kappaloop.session.workspace_files import WorkspaceFiles

        given = zip(KINDS, (swapped, repeat, reworded), strict=True)
        files = {kind: self._input(path) for kind, path in given if path is not None}
        options = Options(max_cost=max_cost, dry_run=dry_run)
        return probe(WorkspaceFiles(self.root), dimensions, files, options)

    def audit_diff(self, before: str, after: str, *dimensions: str) -> "Diffs":
        """What changed between two versions, such as "v1" and "v2", and what that did to κ."""
        from kappaloop.diagnosis.diff import diff
        from kappaloop.session.workspace_files import WorkspaceFiles

        return diff(WorkspaceFiles(self.root), before, after, dimensions)
