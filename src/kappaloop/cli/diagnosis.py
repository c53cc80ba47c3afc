"""`probe`. The other findings come with `attribute` and `audit diff`."""

from pathlib import Path
from typing import Annotated

import typer

from kappaloop import report
from kappaloop.cli.shared import (
    Dimensions,
    DryRun,
    Json,
    MaxCost,
    finish,
    workspace,
)

app = typer.Typer()


@app.command(rich_help_panel="Judge")
def probe(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    swapped: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Verdicts with each pair swapped, mapped back to gold's labels."
        ),
    ] = None,
    repeat: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Verdicts from a second run.")
    ] = None,
    reworded: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Verdicts under a reworded prompt, or that prompt (.md)."
        ),
    ] = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Test the judge for length and position bias, noise and rewording."""
    result = workspace(ctx).probe(
        *dimensions or (),
        swapped=swapped,
        repeat=repeat,
        reworded=reworded,
        max_cost=max_cost,
        dry_run=dry_run,
    )
    finish(ctx, result, as_json, report.probe.render_probes)
