"""`status` and `check`."""

from typing import Annotated

import typer

from kappaloop.cli.shared import Dimensions, Json, OnceCertified, finish_status, workspace

app = typer.Typer()
ASK = "Ask"


@app.command(rich_help_panel=ASK)
def status(ctx: typer.Context, dimensions: Dimensions = None, as_json: Json = False) -> None:
    """Show where each dimension stands, and what is due."""
    finish_status(ctx, workspace(ctx).status(*dimensions or ()), as_json, evidence=True)


@app.command(rich_help_panel=ASK)
def check(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    at: Annotated[
        str | None, typer.Option(metavar="DATE", help="Answer for a past or future day, in UTC.")
    ] = None,
    without_items: Annotated[
        bool,
        typer.Option("--without-items", help="Where items or images are absent, check the rest."),
    ] = False,
    once_certified: OnceCertified = False,
    as_json: Json = False,
) -> None:
    """May the judge gate? Exit 0 for yes and 1 for no."""
    result = workspace(ctx).check(
        *dimensions or (), at=at, without_items=without_items, once_certified=once_certified
    )
    finish_status(ctx, result, as_json)
