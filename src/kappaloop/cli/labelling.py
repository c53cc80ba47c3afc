"""`plan`, `sample` and `label`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from kappaloop import labelling, web
from kappaloop.cli.shared import Dimensions, Json, finish, finish_status, workspace
from kappaloop.errors import InputError
from kappaloop.loop.names import dimension_of
from kappaloop.report.labelling import render_drawn, render_labelling, render_plans
from kappaloop.report.page import printable
from kappaloop.workspace.dimension import dimension_names

app = typer.Typer()
LABEL = "Label"


def _shares(text: str) -> dict[str, float]:
    """Shares without names are numbered from 1."""
    parts = [part.rpartition("=") for part in text.split(",")]
    try:
        mix = {name.strip() or str(n): float(share) for n, (name, _, share) in enumerate(parts, 1)}
    except ValueError:
        mix = {}
    if len(mix) != len(parts):
        raise InputError("--mix takes each label once with its share, such as no=0.1,yes=0.9.")
    return mix


@app.command(rich_help_panel=LABEL)
def plan(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    kappa: Annotated[
        float | None, typer.Option(help="The judge's true κ. Default: calibration's, or 0.8.")
    ] = None,
    prevalence: Annotated[
        float | None, typer.Option(help="The rarer of two labels' share, such as 0.05.")
    ] = None,
    mix: Annotated[
        str | None, typer.Option(metavar="A=0.1,B=0.9", help="Each label's share in production.")
    ] = None,
    threshold: Annotated[float | None, typer.Option(help="The gate's κ. Default: 0.6.")] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="W", help="none, linear or quadratic.")
    ] = None,
    rule: Annotated[
        str | None, typer.Option("--rule", metavar="RULE", help="interval, bootstrap or point.")
    ] = None,
    holdout_share: Annotated[
        float | None, typer.Option(help="The part of gold held out. Default: 0.5.")
    ] = None,
    chance: Annotated[float, typer.Option(help="The wanted chance to pass.")] = 0.8,
    as_json: Json = False,
) -> None:
    """Say how many labels it takes, from these flags or from the workspace."""
    plans = workspace(ctx).plan(
        *dimensions or (),
        kappa=kappa,
        prevalence=prevalence,
        mix=None if mix is None else _shares(mix),
        threshold=threshold,
        weights=weights,
        rule=rule,
        holdout_share=holdout_share,
        chance=chance,
    )
    finish(ctx, plans, as_json, render_plans)


@app.command(rich_help_panel=LABEL)
def sample(
    ctx: typer.Context,
    pool: Annotated[
        Path, typer.Argument(metavar="POOL", help="Production items with ids, as JSONL or CSV.")
    ],
    dimensions: Dimensions = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="How many items to draw.")] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Draw into gold/samples/NAME/, not gold."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="The same seed gives the same draw. It is recorded.")
    ] = 0,
    verdicts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The judge's verdicts on the pool.")
    ] = None,
    verdict_field: Annotated[
        str | None, typer.Option(metavar="FIELD", help="The pool's field that has the verdict.")
    ] = None,
    oversample: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Draw more items with this verdict.")
    ] = None,
    share: Annotated[
        float | None,
        typer.Option(help="The share of the draw that has the --oversample verdict. Default: 0.2."),
    ] = None,
    cover: Annotated[bool, typer.Option("--cover", help="Draw enough of every slice.")] = False,
    top_up: Annotated[
        bool, typer.Option("--top-up", help="Bring the sample up to --size, or to firm_items.")
    ] = False,
    encoding: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="The encoding of the pool and its verdicts.", show_default="utf-8"
        ),
    ] = "utf-8-sig",
    id_: Annotated[
        str | None, typer.Option("--id", metavar="FIELD", help="The pool's field that has the ids.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Draw unused items from a pool, for gold or for a monthly sample."""
    drawn = workspace(ctx).sample(
        pool,
        *dimensions or (),
        size=size,
        name=name,
        seed=seed,
        verdicts=verdicts,
        verdict_field=verdict_field,
        oversample=oversample,
        share=share,
        cover=cover,
        top_up=top_up,
        id=id_,
        encoding=encoding,
    )
    finish(ctx, drawn, as_json, render_drawn)


class _Label(TyperCommand):
    """Typer has no option with several values, or with an optional one, so they are spelt out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        dimensions = {name.casefold() for name in dimension_names(ctx.obj or Path())}
        spelt: list[str] = []
        for word, following in zip(args, [*args[1:], "-"], strict=False):
            plain = not word.startswith("-") and dimension_of(word).casefold() not in dimensions
            if plain and spelt[-2:-1] == ["--rater"]:
                spelt.append("--rater")
            spelt.append(word)
            if word == "--export" and (
                following[:1] == "-" or dimension_of(following).casefold() in dimensions
            ):
                spelt.append("sheets")
        return super().parse_args(ctx, spelt)


@app.command(cls=_Label, rich_help_panel=LABEL)
def label(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    raters: Annotated[
        list[str] | None, typer.Option("--rater", metavar="NAME...", help="Who labels.")
    ] = None,
    adjudicator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who decides where raters split.")
    ] = None,
    sample: Annotated[
        str | None, typer.Option(metavar="NAME", help="Label this sample, and not gold.")
    ] = None,
    queue: Annotated[
        str | None, typer.Option(metavar="NAME", help="Label the items that a judge deferred.")
    ] = None,
    overlap: Annotated[
        str | None,
        typer.Option(
            metavar="N|P%|all",
            help="The items that every rater labels. Default: a fifth, from 30 to 100.",
        ),
    ] = None,
    again: Annotated[
        bool,
        typer.Option("--again", help="Label a random part of gold afresh, under a changed rubric."),
    ] = False,
    review: Annotated[
        bool,
        typer.Option("--review", help="Go through the judge's disagreements, and answer each."),
    ] = False,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="[DIR]",
            help="Write an XLSX sheet for each rater, and serve no page. Default: sheets.",
        ),
    ] = None,
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option("--port", metavar="PORT", min=0, max=65535, help="0 picks a free one.")
    ] = 8765,
    as_json: Json = False,
) -> None:
    """Serve a blind labelling page, with one link for each person."""
    if export is not None and (adjudicator or review):
        flag = "--adjudicator" if adjudicator else "--review"
        raise InputError(
            f"sheets are for raters. Leave out {flag}, or --export. Without the page, ties are "
            "decided in adjudicated.csv, beside labels.csv."
        )
    if queue is not None and (again or review):
        raise InputError("--again and --review are for gold. Leave them out, or --queue.")
    if review:
        adjudicator = adjudicator or labelling.review.default_expert(ctx.obj)
    if again:
        start = labelling.rounds.start_rounds
        dimensions, overlap = start(ctx.obj, dimensions or (), raters or (), sample, overlap), None
    if export is not None:
        sheets = workspace(ctx).label(
            *dimensions or (),
            raters=raters or [],
            export=export,
            sample=sample,
            overlap=overlap,
            queue=queue,
        )
        finish(ctx, sheets, as_json, render_labelling)
    if not (raters or adjudicator):
        raise InputError("nobody is named. Add --rater NAME for each rater, or --adjudicator NAME.")

    session = labelling.look_session.session_for(
        ctx.obj,
        dimensions or (),
        raters or (),
        sample,
        overlap,
        _warn,
        queue,
        gold=review or again,
        adjudicator=adjudicator,
    )
    look = session.look if isinstance(session, labelling.look_session.LookSession) else None
    announced = look.drew if look else 0
    with web.server.Server(session, adjudicator, host, port, review=review) as server:
        with suppress(typer.Exit):
            finish(ctx, server.result, as_json, render_labelling)
        sys.stdout.flush()
        server.run()
    if look and not as_json:
        typer.echo()
        for note in labelling.results.drew_note(0 if look.ended else look.drew - announced):
            typer.echo(note)
        finish_status(ctx, workspace(ctx).status(look.name), as_json, evidence=look.ended)


def _warn(message: str) -> None:
    typer.echo(f"warning: {printable(message)}", err=True)
