"""The demo."""

from pathlib import Path
from typing import TYPE_CHECKING

from kappaloop.api.base import Commands, StrPath

if TYPE_CHECKING:
    from kappaloop.report.demo import Demo


class DemoCommands(Commands):
    def demo(self, folder: StrPath | None = None) -> "Demo":
        """Replay the example through the real steps, in a new folder inside this one."""
        from kappaloop.api.story import replay
        from kappaloop.exchange.demo import Example

        return replay(Example(self.root, Path(folder) if folder else None))
