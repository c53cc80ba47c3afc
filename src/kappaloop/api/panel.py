"""Where a panel's members disagree."""

from typing import TYPE_CHECKING

from kappaloop.api.base import Commands
from kappaloop.errors import InputError

if TYPE_CHECKING:
    from kappaloop.improve.panel.command import Panels


class PanelCommands(Commands):
    def panel(
        self,
        *dimensions: str,
        resolve: str | None = None,
        label: str | None = None,
        rule: str | None = None,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> "Panels":
        """Rank calibration items, or their claims, by how far the members' votes differ.

        `resolve` names a dispute, `label` decides it, and `rule` joins the rubric. The decision
        never becomes a gold label.
        """
        from kappaloop.improve.panel.command import panel
        from kappaloop.improve.panel.rules import Ruling
        from kappaloop.session.step import Options

        ruling = None
        if resolve is not None and label is not None and rule is not None:
            ruling = Ruling(resolve, label, rule)
        elif (resolve, label, rule) != (None, None, None):
            raise InputError("--resolve, --label and --rule go together. Give all three.")
        return panel(self.root, dimensions, ruling, Options(max_cost=max_cost, dry_run=dry_run))
