"""Getting gold labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kappaloop.api.base import Commands, StrPath

if TYPE_CHECKING:
    from kappaloop.labelling.results import Labelling


class LabellingCommands(Commands):
    def label(
        self,
        *dimensions: str,
        raters: Sequence[str],
        export: StrPath = "sheets",
        sample: str | None = None,
        overlap: int | str | None = None,
    ) -> "Labelling":
        """Write one blind XLSX sheet a rater. The page is served by the command line alone."""
        from kappaloop.labelling import sheet_export as sheets
        from kappaloop.labelling.labelling_session import LabellingSession

        names = [raters] if isinstance(raters, str) else raters
        session = LabellingSession(self.root, dimensions, names, sample, overlap)
        return sheets.export(session, self.root / export)
