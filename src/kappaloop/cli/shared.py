"""The options that many commands take, and the one way that they print and exit."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeVar

import typer

from kappaloop import api, report
from kappaloop.report.page import Page, Style, printable

if TYPE_CHECKING:
    from kappaloop.loop.model import Model
    from kappaloop.session.results import Result

M = TypeVar("M", bound="Model")

Dimensions = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="DIMENSION", help="Default: each one that it applies to.", show_default=False
    ),
]
OnceCertified = Annotated[
    bool, typer.Option("--once-certified", help="Leave out dimensions that were never certified.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MaxCost = Annotated[
    float | None, typer.Option(min=0, metavar="USD", help="Stop before the calls cost more.")
]
Batch = Annotated[
    bool, typer.Option("--batch", help="Use the provider's batch API: half price, within a day.")
]
Wait = Annotated[bool, typer.Option("--wait", help="With --batch, wait for the verdicts.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Count the calls and estimate their cost; make none.")
]

_STYLES: dict[Style, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True},
    "good": {"fg": "green", "bold": True},
    "bad": {"fg": "red", "bold": True},
    "warn": {"fg": "yellow"},
    "dim": {"dim": True},
    "command": {"fg": "cyan"},
}


def workspace(ctx: typer.Context) -> "api.workspace.Workspace":
    return api.workspace.Workspace(ctx.obj)


def new_page() -> Page:
    return Page(_terminal_width() if sys.stdout.isatty() else 80)


def _terminal_width() -> int:
    return min(shutil.get_terminal_size().columns, 100)


def print_page(page: Page, root: Path = Path()) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    prefix = (
        "kappaloop " if root == Path() else f"kappaloop -C {printable(shlex.quote(str(root)))} "
    )
    lines = []
    for text, style in page.lines:
        shown = text.replace("kappaloop ", prefix, 1) if style == "command" else text
        lines.append(typer.style(shown, **_STYLES[style]) if colour and style != "plain" else shown)
    typer.echo("\n".join(lines))


def print_error(message: str, kind: str = "error") -> None:
    """A terminal would break a long line inside a word. A log or a pipe gets it whole."""
    text = f"{kind}: {printable(message)}"
    if sys.stderr.isatty():
        page = Page(_terminal_width())
        for line in text.split("\n"):
            page.say(line, hang=2)
        text = str(page)
    typer.echo(text, err=True)


def finish(
    ctx: typer.Context, result: M, as_json: bool, render: Callable[[Page, M], None]
) -> NoReturn:
    """Print any command's result, and exit with its `exit_code`, if it has one."""
    if as_json:
        typer.echo(json.dumps(result.model_dump(mode="json"), indent=2))
    else:
        page = new_page()
        render(page, result)
        print_page(page, ctx.obj)
    raise typer.Exit(getattr(result, "exit_code", 0))


def finish_status(
    ctx: typer.Context,
    result: "Result",
    as_json: bool,
    *,
    evidence: bool = False,
    everything: bool = False,
) -> NoReturn:
    try:
        finish(
            ctx,
            result,
            as_json,
            partial(report.status.render_result, evidence=evidence, everything=everything),
        )
    finally:
        if not result.dimensions:
            typer.echo("No dimension has been certified yet, so none blocks anything.", err=True)
        for name, status in result.dimensions.items():
            if status.error:
                print_error(f"{name}: {status.error}")
