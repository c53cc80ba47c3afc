"""`erase`."""

import sys
from typing import Annotated

import typer

from kappaloop.cli.shared import Json, finish, workspace
from kappaloop.errors import Refused
from kappaloop.report.erase import WARNING, render_erased

app = typer.Typer()


@app.command(rich_help_panel="Audit")
def erase(
    ctx: typer.Context,
    id_: Annotated[str, typer.Argument(metavar="ID", help="The item's id.")],
    why: Annotated[str, typer.Option(metavar="TEXT", help="The reason, which the trail keeps.")],
    as_json: Json = False,
) -> None:
    """Take an item's text away for good, and keep its labels and verdicts."""
    typer.echo(WARNING, err=True)
    if sys.stdin.isatty() and sys.stderr.isatty() and not typer.confirm("Erase it?", err=True):
        raise Refused("nothing was erased.")
    finish(ctx, workspace(ctx).erase(id_, why=why), as_json, render_erased)
