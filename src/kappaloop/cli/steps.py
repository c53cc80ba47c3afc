"""The steps of the loop, and `run`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kappaloop import cli, steps
from kappaloop.cli.shared import (
    Batch,
    Dimensions,
    DryRun,
    Json,
    MaxCost,
    OnceCertified,
    Wait,
    finish_status,
    print_error,
    workspace,
)
from kappaloop.errors import Refused

app = typer.Typer()
STEPS = "Steps"
_OPENING = (
    "Opening a holdout cannot be undone. Its items can never be held out again,\n"
    "and a certificate that rests on them is void."
)

SameVerdicts = Annotated[
    bool,
    typer.Option("--same-verdicts", help="Vouch that the changed judge really answered alike."),
]


@app.command(rich_help_panel=STEPS)
def run(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    no_holdout: Annotated[
        bool, typer.Option("--no-holdout", help="Stop before looking at the holdout.")
    ] = False,
    notify: Annotated[
        bool, typer.Option("--notify", help="Post the summary to $KAPPALOOP_WEBHOOK_URL.")
    ] = False,
    once_certified: OnceCertified = False,
    same_verdicts: SameVerdicts = False,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Take every due step that needs no person, new samples included."""
    result = workspace(ctx).run(
        *dimensions or (),
        holdout=not no_holdout,
        notify=notify,
        once_certified=once_certified,
        same_verdicts=same_verdicts,
        max_cost=max_cost,
        dry_run=dry_run,
    )
    try:
        finish_status(ctx, result, as_json)
    finally:
        if isinstance(result, steps.run.Notified) and result.undelivered:
            print_error(result.undelivered)


@app.command(rich_help_panel=STEPS)
def split(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    renew: Annotated[bool, typer.Option("--renew", help="Replace a spent holdout.")] = False,
    open_: Annotated[
        bool,
        typer.Option("--open", help="Move the holdout to calibration. It cannot be undone."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Deal new items to calibration and holdout."""
    if open_:
        typer.echo(_OPENING, err=True)
        if sys.stdin.isatty() and not typer.confirm("Open it?", err=True):
            raise Refused("the holdout was not opened.")
    result = workspace(ctx).split(*dimensions or (), renew=renew, open=open_)
    finish_status(ctx, result, as_json)


def _calibration(name: str, summary: str) -> None:
    @app.command(name, help=summary, rich_help_panel=STEPS)
    def command(
        ctx: typer.Context,
        dimensions: Dimensions = None,
        same_verdicts: SameVerdicts = False,
        max_cost: MaxCost = None,
        dry_run: DryRun = False,
        as_json: Json = False,
    ) -> None:
        result = getattr(workspace(ctx), name)(
            *dimensions or (), same_verdicts=same_verdicts, max_cost=max_cost, dry_run=dry_run
        )
        finish_status(ctx, result, as_json)


_calibration("calibrate", "Check the raters, then measure the judge on calibration.")
_calibration("recalibrate", "Measure the changed judge on calibration.")


@app.command(rich_help_panel=STEPS)
def fix(
    ctx: typer.Context,
    why: Annotated[str, typer.Option(metavar="TEXT", help="What you changed, and why.")],
    dimensions: Dimensions = None,
    several: Annotated[
        bool, typer.Option("--several", help="Allow more than one variable. It is recorded.")
    ] = False,
    same_verdicts: SameVerdicts = False,
    as_json: Json = False,
) -> None:
    """Record the one variable that you changed in the files."""
    result = workspace(ctx).fix(
        *dimensions or (), why=why, several=several, same_verdicts=same_verdicts
    )
    finish_status(ctx, result, as_json)


@app.command(rich_help_panel=STEPS)
def confirm(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Look even if the chance is under 1 in 3.")
    ] = False,
    pool: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the holdout from these unlabelled items."),
    ] = None,
    verdicts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A recorded judge's verdicts on the pool.")
    ] = None,
    abandon: Annotated[
        bool, typer.Option("--abandon", help="End the open drawn look. It counts as failed.")
    ] = False,
    batch: Batch = False,
    wait: Wait = False,
    samples: Annotated[
        bool,
        typer.Option(
            "--samples",
            help="For a challenger: add every monthly sample on which no judge has failed.",
        ),
    ] = False,
    same_verdicts: SameVerdicts = False,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Look at the holdout, or draw one from a pool. A judge that passes is frozen."""
    result = workspace(ctx).confirm(
        *dimensions or (),
        anyway=anyway,
        pool=pool,
        verdicts=verdicts,
        abandon=abandon,
        batch=batch,
        wait=wait,
        samples=samples,
        same_verdicts=same_verdicts,
        max_cost=max_cost,
        dry_run=dry_run,
    )
    finish_status(ctx, result, as_json)


@app.command(rich_help_panel=STEPS)
def monitor(
    ctx: typer.Context,
    sample: Annotated[
        str | None,
        typer.Argument(help="A name under gold/samples/, or a folder. Default: the next one."),
    ] = None,
    dimensions: Dimensions = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Measure a frozen judge on fresh items, and demote it if it has drifted."""
    result = workspace(ctx).monitor(sample, *dimensions or (), max_cost=max_cost, dry_run=dry_run)
    finish_status(ctx, result, as_json)


@app.command(rich_help_panel=STEPS)
def attribute(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    cause: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[N=]CAUSE",
            help="rubric, examples, role, labels or model, in place of the proposals. 2=role "
            "changes cluster 2 alone, and 2=none dismisses it. May be repeated.",
        ),
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Accept the proposed causes.")] = False,
    note: Annotated[str | None, typer.Option(help="What you saw, for the trail.")] = None,
    show: Annotated[bool, typer.Option("--show", help="Only list; works in any state.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="List every item in full.")] = False,
    as_json: Json = False,
) -> None:
    """See where judge and raters disagree, and record why."""
    cli.attribute.attribute(
        ctx,
        dimensions or [],
        cause or [],
        accept=accept,
        note=note,
        show=show,
        everything=everything,
        as_json=as_json,
    )


@app.command(rich_help_panel=STEPS)
def promote(
    ctx: typer.Context,
    challenger: Annotated[str, typer.Argument(metavar="DIMENSION@NAME", help="The challenger.")],
    why: Annotated[str, typer.Option(metavar="TEXT", help="Why it takes over, for the trail.")],
    as_json: Json = False,
) -> None:
    """Make a certified challenger the judge, and keep the former one as a challenger."""
    finish_status(ctx, workspace(ctx).promote(challenger, why=why), as_json)
