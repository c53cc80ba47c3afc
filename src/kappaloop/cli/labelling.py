"""Getting gold labels."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from kappaloop.cli.shared import Dimensions, Json, finish, workspace
from kappaloop.errors import InputError
from kappaloop.report.labelling import render_labelling
from kappaloop.report.page import printable

app = typer.Typer()


class _Label(TyperCommand):
    """Typer has no option with several values, or with an optional one, so they are spelt out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from kappaloop.workspace.dimension import dimension_names

        dimensions = {name.casefold() for name in dimension_names(ctx.obj or Path())}
        spelt: list[str] = []
        for word, following in zip(args, [*args[1:], "-"], strict=False):
            plain = not word.startswith("-") and word.casefold() not in dimensions
            if plain and spelt[-2:-1] == ["--rater"]:
                spelt.append("--rater")
            spelt.append(word)
            if word == "--export" and (following[:1] == "-" or following.casefold() in dimensions):
                spelt.append("sheets")
        return super().parse_args(ctx, spelt)


@app.command(cls=_Label, rich_help_panel="Label")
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
    overlap: Annotated[
        str | None,
        typer.Option(
            metavar="N|P%|all",
            help="The items that every rater labels. Default: a fifth, from 30 to 100.",
        ),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="[DIR]",
            help="Write one XLSX sheet a rater, and serve no page. Default: sheets.",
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
    if export is not None:
        if adjudicator:
            raise InputError("sheets are for raters. Leave out --adjudicator, or --export.")
        sheets = workspace(ctx).label(
            *dimensions or (), raters=raters or [], export=export, sample=sample, overlap=overlap
        )
        finish(ctx, sheets, as_json, render_labelling)
    if not (raters or adjudicator):
        raise InputError("nobody is named. Add --rater NAME for each rater, or --adjudicator NAME.")

    from kappaloop.labelling.labelling_session import LabellingSession
    from kappaloop.web.server import Server

    session = LabellingSession(ctx.obj, dimensions or (), raters or (), sample, overlap, _warn)
    with Server(session, adjudicator, host, port) as server:
        with suppress(typer.Exit):
            finish(ctx, server.result, as_json, render_labelling)
        sys.stdout.flush()
        server.run()


def _warn(message: str) -> None:
    typer.echo(f"warning: {printable(message)}", err=True)
