"""Other tools' files, in and out.

`id`, `gold`, `rater` and `judge` name columns where the usual names are not used. `source` is the
command line's `--from`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kappaloop.api import notebook
from kappaloop.api.base import Commands, StrPath

if TYPE_CHECKING:
    from kappaloop.exchange.export import Export
    from kappaloop.exchange.formats.model import Options
    from kappaloop.exchange.importing.run import Import
    from kappaloop.loop.measurement import Measurement

notebook.install()

Names = str | Sequence[str] | None


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


class FileCommands(Commands):
    def agree(
        self,
        file: StrPath,
        verdicts: StrPath | None = None,
        *,
        labels: Sequence[object] | None = None,
        weights: str | None = None,
        dimension: str | None = None,
        id: str | None = None,
        gold: Names = None,
        rater: Names = None,
        judge: Names = None,
        encoding: str = "utf-8-sig",
        source: str | None = None,
    ) -> "Measurement":
        """Measure a judge against gold, from one file or two. It needs no workspace."""
        from kappaloop.exchange.agree import agree

        options = _options(id, gold, rater, judge, dimension, labels, encoding, source)
        judged = self._input(verdicts) if verdicts else None
        return agree(self._input(file), judged, options, weights)

    def import_(
        self,
        *files: StrPath,
        items: StrPath | None = None,
        sample: str | None = None,
        labels: Sequence[object] | None = None,
        weights: str | None = None,
        dimension: Names = None,
        id: str | None = None,
        gold: Names = None,
        rater: Names = None,
        judge: Names = None,
        encoding: str = "utf-8-sig",
        source: str | None = None,
        single_rater: str | None = None,
        force: bool = False,
        dry_run: bool = False,
    ) -> "Import":
        """Bring in labels and verdicts, or raters' sheets. It starts a workspace if need be.

        `force` allows it to replace labels and items, and to void a certificate.
        """
        from kappaloop.exchange.importing.run import run_import
        from kappaloop.exchange.importing.sources import Request

        options = _options(id, gold, rater, judge, dimension, labels, encoding, source)
        paths, fields = list(map(self._input, files)), self._input(items) if items else None
        request = Request(paths, options, fields, sample, weights, single_rater, force, dry_run)
        return run_import(self.root, request)

    def export(
        self,
        what: str,
        *dimensions: str,
        format: str = "csv",
        output: StrPath | None = None,
        verdicts: StrPath | None = None,
    ) -> "Export":
        """The "verdicts" or "disagreements" of the latest calibration, or of a file of `verdicts`.

        `format` is "csv" or "phoenix". With no `output`, the result's `text` has the content.
        """
        from kappaloop.exchange.export import export
        from kappaloop.session.workspace_files import WorkspaceFiles

        target = self.root / output if output else None
        judged = self._input(verdicts) if verdicts else None
        return export(WorkspaceFiles(self.root), what, dimensions, format, target, judged)


def _options(
    id_: str | None,
    gold: Names,
    rater: Names,
    judge: Names,
    dimension: Names,
    labels: Sequence[object] | None,
    encoding: str,
    source: str | None,
) -> "Options":
    from kappaloop.exchange.formats.model import Options
    from kappaloop.files.cells import spell

    listed = labels.split(",") if isinstance(labels, str) else () if labels is None else labels
    columns = _names(gold), _names(rater), _names(judge), _names(dimension)
    return Options(id_, *columns, list(map(spell, listed)), encoding, source)
