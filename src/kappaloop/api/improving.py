"""Proposed fixes."""

from typing import TYPE_CHECKING

from kappaloop.api.base import Commands

if TYPE_CHECKING:
    from kappaloop.session.results import Result


class ImprovingCommands(Commands):
    def suggest(
        self,
        *dimensions: str,
        model: str | None = None,
        apply: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> "Result":
        """Try edits to a live judge's prompt on calibration items, when a fix is due.

        Each status gains a `suggestion`. `model` drafts the edits to rubric and role: by default
        the judge's own, and "none" leaves only examples. `apply` writes the best edit that the last
        run showed, or searches first if there was no run, or `model` is another.
        """
        from kappaloop.improve.suggest.command import suggest
        from kappaloop.session.step import Options, writing

        options = Options(max_cost=max_cost, dry_run=dry_run)
        with writing(self.root) as workspace:
            return suggest(workspace, dimensions, model, options, apply=apply)
