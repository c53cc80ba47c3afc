"""`gate`, `items` and `judge`."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from kappaloop import production, report
from kappaloop.cli.shared import (
    Batch,
    Dimensions,
    DryRun,
    Json,
    M,
    MaxCost,
    Wait,
    finish,
    workspace,
)
from kappaloop.report.page import Page

app = typer.Typer()
ASK, JUDGE = "Ask", "Judge"


@app.command(rich_help_panel=ASK)
def gate(
    ctx: typer.Context,
    verdicts: Annotated[Path, typer.Argument(help="A file with the columns id and label.")],
    dimensions: Dimensions = None,
    min_pass_rate: Annotated[
        float | None, typer.Option(metavar="RATE", help="The share that must pass, from 0 to 1.")
    ] = None,
    corrected: Annotated[
        bool,
        typer.Option("--corrected", help="The corrected rate's lower bound must reach that share."),
    ] = False,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The verdicts on the earlier release.")
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(metavar="D", help="How far the pass rate may fall from it, such as 0.03."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail if the drop may be larger than that.")
    ] = False,
    require_certified: Annotated[
        bool, typer.Option("--require-certified", help="Fail if the result is only advisory.")
    ] = False,
    queue: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Count this queue's labels for the deferred items."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Fail the build on a certified judge's verdicts; only report any other's."""
    result = workspace(ctx).gate(
        verdicts,
        *dimensions or (),
        min_pass_rate=min_pass_rate,
        corrected=corrected,
        baseline=baseline,
        max_drop=max_drop,
        strict=strict,
        require_certified=require_certified,
        queue=queue,
    )
    finish(ctx, result, as_json, report.production.render_gating)


@app.command(rich_help_panel=JUDGE)
def items(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    sample: Annotated[
        str | None, typer.Option(metavar="NAME", help="A sample's items, in place of gold's.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .jsonl file. Default: standard output.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Export ids and inputs for an outside judge, without labels or sides."""
    result = workspace(ctx).items(*dimensions or (), sample=sample, output=output)
    _finish_with(result.items, ctx, result, as_json, report.production.render_exported)


@app.command(rich_help_panel=JUDGE)
def judge(
    ctx: typer.Context,
    items: Annotated[Path, typer.Argument(help="A file of items, each with an id.")],
    dimensions: Dimensions = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv or .jsonl file. Default: JSONL on stdout."),
    ] = None,
    queue: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Put the deferred items in gold/queues/NAME/."),
    ] = None,
    verdicts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A recorded judge's scores or confidences on the items."),
    ] = None,
    batch: Batch = False,
    wait: Wait = False,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    id_: Annotated[
        str | None, typer.Option("--id", metavar="FIELD", help="The field that has the ids.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Judge any file of items, such as production traffic."""
    result = workspace(ctx).judge(
        items,
        *dimensions or (),
        output=output,
        max_cost=max_cost,
        dry_run=dry_run,
        queue=queue,
        verdicts=verdicts,
        batch=batch,
        wait=wait,
        id=id_,
    )
    _finish_with(result.verdicts, ctx, result, as_json, report.production.render_judging)


def _finish_with(
    records: Sequence[Mapping[str, Any]],
    ctx: typer.Context,
    result: M,
    as_json: bool,
    render: Callable[[Page, M], None],
) -> NoReturn:
    """Records that went to no file take stdout, and the summary moves to stderr."""
    if as_json or not records:
        finish(ctx, result, as_json, render)
    typer.echo(production.output.jsonl_text(records), nl=False)
    with redirect_stdout(sys.stderr):
        finish(ctx, result, as_json, render)
