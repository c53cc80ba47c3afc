"""`compare`, `suggest` and `panel`."""

import sys
from functools import partial
from typing import Annotated

import typer

from kappaloop import improve, report
from kappaloop.cli.shared import (
    Dimensions,
    DryRun,
    Json,
    MaxCost,
    finish,
    new_page,
    print_error,
    print_page,
    workspace,
)
from kappaloop.errors import InputError

app = typer.Typer()


@app.command(rich_help_panel="Judge")
def compare(
    ctx: typer.Context,
    dimension: Annotated[
        str | None, typer.Argument(help="Default: the one that has challengers.")
    ] = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Set the judge beside its challengers on calibration, and name the one to try."""
    result = workspace(ctx).compare(dimension, max_cost=max_cost, dry_run=dry_run)
    finish(ctx, result, as_json, report.compare.render_comparison)


@app.command(rich_help_panel="Judge")
def suggest(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="PROVIDER:ID",
            help="The model that drafts the edits. Default: the judge's own. Give `none` to try "
            "only examples.",
        ),
    ] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Write the best edit that was shown to the prompt.")
    ] = False,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Try edits to the prompt on calibration items, and show which one helps."""
    result = workspace(ctx).suggest(
        *dimensions or (), model=model, apply=apply, max_cost=max_cost, dry_run=dry_run
    )
    try:
        finish(ctx, result, as_json, report.suggest.render_suggestions)
    finally:
        for name, status in result.dimensions.items():
            if status.error:
                print_error(f"{name}: {status.error}")


@app.command(rich_help_panel="Judge")
def panel(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    resolve: Annotated[
        str | None, typer.Option(metavar="DISPUTE", help="The id of a dispute to decide.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="Your decision. It never becomes gold.")] = None,
    rule: Annotated[
        str | None, typer.Option(help="The rule behind it, which joins the rubric.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every dispute in full.")] = False,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """See where a panel's members disagree, and settle it with a rule."""
    result = workspace(ctx).panel(
        *dimensions or (),
        resolve=resolve,
        label=label,
        rule=rule,
        max_cost=max_cost,
        dry_run=dry_run,
    )
    render = partial(report.panel.render_panels, everything=everything)
    if not (resolve or as_json or everything) and sys.stdin.isatty() and sys.stdout.isatty():
        result = _in_person(ctx, result, max_cost)
    finish(ctx, result, as_json, render)


def _in_person(
    ctx: typer.Context, result: "improve.panel.command.Panels", max_cost: float | None
) -> "improve.panel.command.Panels":
    """Offer each panel's top dispute until the person stops. One budget covers all of it."""
    latest, found = result, dict(result.dimensions)
    for name in found:
        while found[name].may_resolve and found[name].disputes:
            top, page = found[name].disputes[0], new_page()
            page.say(f"{name}: the most disputed of {len(found[name].disputes):,}")
            report.panel.render_dispute(page, top, None)
            print_page(page, ctx.obj)
            if not (label := typer.prompt("Your label (Enter to stop)", "", show_default=False)):
                break
            rule = typer.prompt("The rule behind it")
            if max_cost is not None and latest.usage:
                max_cost = max(0, max_cost - (latest.usage.cost or 0))
                latest = latest.model_copy(update={"usage": None})
            try:
                latest = workspace(ctx).panel(
                    name, resolve=top.id, label=label, rule=rule, max_cost=max_cost
                )
            except InputError as error:
                print_error(str(error))
                continue
            if effect := latest.dimensions[name].resolved:
                report.panel.render_effect(page := new_page(), effect)
                print_page(page, ctx.obj)
            found[name] = latest.dimensions[name].model_copy(update={"resolved": None})
    return latest.model_copy(update={"dimensions": found})
