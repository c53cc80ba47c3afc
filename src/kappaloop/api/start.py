"""Starting a workspace."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kappaloop.api.base import Commands

if TYPE_CHECKING:
    from kappaloop.exchange.init import Started


class StartCommands(Commands):
    def init(
        self,
        *dimensions: str,
        labels: Sequence[str] = ("no", "yes"),
        weights: str = "none",
        ci: str | None = None,
    ) -> "Started":
        """Write a commented config and a four-part prompt for each dimension.

        `ci="github"` also writes two workflows; in an existing workspace, it alone adds only them.
        """
        from kappaloop.exchange.init import init

        scale = labels.split(",") if isinstance(labels, str) else labels
        return init(self.root, dimensions, scale, weights, ci)
