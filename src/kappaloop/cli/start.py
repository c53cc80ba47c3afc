"""Starting a workspace."""

from typing import TYPE_CHECKING, Annotated

import typer

from kappaloop.cli.shared import Json, finish, workspace
from kappaloop.report.page import Page

if TYPE_CHECKING:
    from kappaloop.exchange.init import Started

app = typer.Typer()
START = "Start"


@app.command(rich_help_panel=START)
def init(
    ctx: typer.Context,
    dimensions: Annotated[
        list[str] | None, typer.Argument(metavar="DIMENSION", help="Default: quality.")
    ] = None,
    labels: Annotated[str, typer.Option(metavar="A,B", help="The scale, in order.")] = "no,yes",
    weights: Annotated[str, typer.Option(help="none, linear or quadratic.")] = "none",
    ci: Annotated[
        str | None, typer.Option(metavar="github", help="Write a check and a monthly workflow.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Start a workspace, or add a dimension or CI workflows to one."""
    result = workspace(ctx).init(*dimensions or (), labels=labels, weights=weights, ci=ci)
    finish(ctx, result, as_json, _render_started)


def _render_started(page: Page, started: "Started") -> None:
    for path in started.written:
        page.line(f"wrote {path}")
    page.gap()
    for number, advice in enumerate(started.advice, 1):
        page.say(f"{number}. {advice}", hang=3)
    page.next(started.next)
