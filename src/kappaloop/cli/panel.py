"""`panel`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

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

if TYPE_CHECKING:
    from kappaloop.improve.panel.command import Panels

app = typer.Typer()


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
    from kappaloop.report.panel import render_panels

    result = workspace(ctx).panel(
        *dimensions or (),
        resolve=resolve,
        label=label,
        rule=rule,
        max_cost=max_cost,
        dry_run=dry_run,
    )
    render = partial(render_panels, everything=everything)
    if not (resolve or as_json or everything) and sys.stdin.isatty() and sys.stdout.isatty():
        result = _in_person(ctx, result, max_cost)
    finish(ctx, result, as_json, render)


def _in_person(ctx: typer.Context, result: "Panels", max_cost: float | None) -> "Panels":
    """Offer each panel's top dispute until the person stops. One budget covers all of it."""
    from kappaloop.report.panel import render_dispute, render_effect

    latest, found = result, dict(result.dimensions)
    for name in found:
        while found[name].may_resolve and found[name].disputes:
            top, page = found[name].disputes[0], new_page()
            page.say(f"{name}: the most disputed of {len(found[name].disputes):,}")
            render_dispute(page, top, None)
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
                render_effect(page := new_page(), effect)
                print_page(page, ctx.obj)
            found[name] = latest.dimensions[name].model_copy(update={"resolved": None})
    return latest.model_copy(update={"dimensions": found})
