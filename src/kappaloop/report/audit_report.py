"""`audit report`: choose the format, render its data, and put it where it was asked for."""

from collections.abc import Sequence
from pathlib import Path

from kappaloop.audit.report_data import gather
from kappaloop.errors import InputError
from kappaloop.files.writing import write_atomic
from kappaloop.loop.model import Model
from kappaloop.loop.wording import count
from kappaloop.report import html
from kappaloop.report.markdown import render_markdown
from kappaloop.report.page import Page
from kappaloop.session.results import Status
from kappaloop.session.workspace_files import WorkspaceFiles

DEFAULT_FILE = "kappaloop-report.html"
_OWN_FOLDERS = ("configs", "gold", "state")


class Report(Model):
    dimensions: dict[str, Status]
    output: str | None
    """The file that was written."""
    text: str | None
    """The report itself, where no file was written."""


def make_report(
    root: Path, names: Sequence[str], output: Path | None, format_: str | None
) -> Report:
    if format_ is None:
        format_ = "markdown" if output and output.suffix.lower() in (".md", ".markdown") else "html"
    if format_ not in ("html", "markdown"):
        raise InputError(f"{format_!r} is no format. Choose html or markdown.")
    path = root / (output or DEFAULT_FILE) if output or format_ == "html" else None
    if path and any(path.resolve().is_relative_to((root / f).resolve()) for f in _OWN_FOLDERS):
        problem = "configs/, gold/ and state/ hold the evidence. Write the report somewhere else."
        raise InputError.at(path, None, problem)
    data = gather(WorkspaceFiles(root), names, full=format_ == "html")
    text = html.render.render_html(data) if format_ == "html" else render_markdown(data)
    if path:
        write_atomic(path, text)
    return Report(
        dimensions={section.name: section.status for section in data.sections},
        output=str(path) if path else None,
        text=None if path else text,
    )


def render_report(page: Page, report: Report) -> None:
    page.line(f"wrote {report.output}: {count(len(report.dimensions), 'dimension')}", "title")
    with page.indented():
        for name, status in report.dimensions.items():
            answer = "may gate" if status.may_gate else f"may not gate: {status.reason}"
            page.say(f"{name}: {answer}", "good" if status.may_gate else "warn", hang=2)
    waiting = [status for status in report.dimensions.values() if not status.may_gate]
    page.next(waiting[0].next if waiting else "kappaloop status")
