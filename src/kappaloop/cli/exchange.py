"""`demo`, `init`, `agree`, `import` and `export`."""

import io
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated, cast

import typer

from kappaloop import exchange, report
from kappaloop.cli.shared import Dimensions, Json, finish, workspace
from kappaloop.report.page import printable

app = typer.Typer()
START, COLUMNS = "Start", "Where the names are not the usual ones"

Labels = Annotated[
    str | None, typer.Option(metavar="A,B", help="The scale, lowest first. Default: as found.")
]
Weights = Annotated[str | None, typer.Option(metavar="W", help="none, linear or quadratic.")]
Score = Annotated[
    str | None, typer.Option(metavar="LOW,HIGH", help="The verdicts are scores in this range.")
]
Id = Annotated[
    str | None, typer.Option("--id", metavar="NAME", help="The ids.", rich_help_panel=COLUMNS)
]
Gold = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="The people's labels.", rich_help_panel=COLUMNS),
]
Rater = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="The column of raters' names. Or repeat it, to name a column for each rater.",
        rich_help_panel=COLUMNS,
    ),
]
Judge = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="The judge's verdicts.", rich_help_panel=COLUMNS),
]
NoJudge = Annotated[
    bool, typer.Option("--no-judge", help="No column holds verdicts.", rich_help_panel=COLUMNS)
]
Group = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Items that share this column's value are not independent.",
        rich_help_panel=COLUMNS,
    ),
]
Sheet = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="A workbook's sheet. Repeat it to name a sheet for each rater.",
        rich_help_panel=COLUMNS,
    ),
]
Map = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="A=B", help="Read the label A as B.", rich_help_panel=COLUMNS),
]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="Such as cp1252. Default: UTF-8.", show_default=False)
]
Source = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="TOOL",
        help="label-studio, argilla, langfuse, phoenix, arize, promptfoo, inspect or mlflow. "
        "Default: recognised from the file.",
    ),
]
UTF8 = "utf-8-sig"


def _mapping(pairs: list[str] | None) -> dict[str, str]:
    return dict(pair.partition("=")[::2] for pair in pairs or ())


@app.command(rich_help_panel=START)
def demo(
    ctx: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A new folder. Default: kappaloop-demo.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Replay an example through all eight states. It needs no key."""
    finish(ctx, workspace(ctx).demo(folder), as_json, report.demo.render_demo)


@app.command(rich_help_panel=START)
def init(
    ctx: typer.Context,
    dimensions: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="DIMENSION", help="Default: quality. DIMENSION@NAME starts a challenger."
        ),
    ] = None,
    labels: Annotated[str, typer.Option(metavar="A,B", help="The scale, in order.")] = "no,yes",
    weights: Annotated[str, typer.Option(help="none, linear or quadratic.")] = "none",
    ci: Annotated[
        str | None, typer.Option(metavar="github", help="Write a check and a monthly workflow.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="ID", help="A challenger's model. Default: the judge's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Start a workspace, or add a dimension, a challenger or CI workflows to one."""
    result = workspace(ctx).init(
        *dimensions or (), labels=labels, weights=weights, ci=ci, model=model
    )
    finish(ctx, result, as_json, report.exchange.render_started)


@app.command(rich_help_panel=START)
def agree(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="GOLD", help="A table, or a tool's export.")],
    verdicts: Annotated[
        Path | None,
        typer.Argument(metavar="VERDICTS", help="The judge's verdicts, if they are not in GOLD."),
    ] = None,
    labels: Labels = None,
    weights: Weights = None,
    score: Score = None,
    dimension: Annotated[
        str | None,
        typer.Option(metavar="D", help="The dimension to read, if the files hold several."),
    ] = None,
    id_: Id = None,
    gold: Gold = None,
    rater: Rater = None,
    judge: Judge = None,
    no_judge: NoJudge = False,
    group: Group = None,
    sheet: Sheet = None,
    map_: Map = None,
    encoding: Encoding = UTF8,
    source: Source = None,
    as_json: Json = False,
) -> None:
    """How well does a judge agree with people? Needs no workspace."""
    measurement = workspace(ctx).agree(
        file,
        verdicts,
        labels=labels,
        weights=weights,
        dimension=dimension,
        id=id_,
        gold=gold,
        rater=rater,
        judge=judge,
        encoding=encoding,
        source=source,
        group=group,
        no_judge=no_judge,
        sheet=sheet,
        map=_mapping(map_),
        score=score,
    )
    found = cast("exchange.agree.Agreed", measurement)
    if found.ranking and judge:
        judge = [found.ranking.judges[0].name]
    elif found.ranking:
        dimension = found.ranking.judges[0].name
    if found.workspace is None:
        single = {"labels": labels, "weights": weights, "dimension": dimension, "id": id_}
        single |= {
            "encoding": None if encoding == UTF8 else encoding,
            "from": source,
            "group": group,
            "score": score,
        }
        given = [(flag, value) for flag, value in single.items() if value]
        several = {"gold": gold, "rater": rater, "judge": judge, "sheet": sheet, "map": map_}
        for flag, values in several.items():
            given += [(flag, value) for value in values or ()]
        paths = [f"./{p}" if str(p).startswith("-") else str(p) for p in (file, verdicts) if p]
        words = ["import", *paths, *(word for flag, v in given for word in (f"--{flag}", v))]
        words += ["--no-judge"] * no_judge
    else:
        ctx.obj, words = Path(os.path.relpath(found.workspace)), ["status"]
    command = shlex.join(["kappaloop", *words])
    finish(
        ctx,
        found,
        as_json,
        lambda page, result: report.exchange.render_agreed(page, result, command),
    )


@app.command("import", rich_help_panel=START)
def import_(
    ctx: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE",
            help="A table or a tool's export, and optionally a file of verdicts. Or the raters' "
            "sheets.",
            show_default=False,
        ),
    ] = None,
    items: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The items' text, joined by id.")
    ] = None,
    source: Source = None,
    sample: Annotated[
        str | None, typer.Option(metavar="NAME", help="Into gold/samples/NAME, for `monitor`.")
    ] = None,
    labels: Labels = None,
    weights: Weights = None,
    score: Score = None,
    dimension: Annotated[
        list[str] | None,
        typer.Option(
            metavar="D",
            help="Import only this dimension. If the file names none, this becomes its name.",
        ),
    ] = None,
    id_: Id = None,
    gold: Gold = None,
    rater: Rater = None,
    judge: Judge = None,
    no_judge: NoJudge = False,
    group: Group = None,
    sheet: Sheet = None,
    map_: Map = None,
    encoding: Encoding = UTF8,
    single_rater: Annotated[
        str | None, typer.Option(metavar="REASON", help="Why one rater is enough.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace what differs, or add copies.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change; write nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Bring in labels, items and verdicts. Starts a workspace if need be."""
    result = workspace(ctx).import_(
        *files or (),
        items=items,
        sample=sample,
        labels=labels,
        weights=weights,
        dimension=dimension,
        id=id_,
        gold=gold,
        rater=rater,
        judge=judge,
        encoding=encoding,
        source=source,
        group=group,
        no_judge=no_judge,
        sheet=sheet,
        map=_mapping(map_),
        single_rater=single_rater,
        force=force,
        dry_run=dry_run,
        score=score,
    )
    finish(ctx, result, as_json, report.exchange.render_import)


@app.command(rich_help_panel="Ask")
def export(
    ctx: typer.Context,
    what: Annotated[str, typer.Argument(metavar="WHAT", help="verdicts or disagreements.")],
    dimensions: Dimensions = None,
    form: Annotated[
        str, typer.Option("--format", metavar="F", help="csv, or phoenix for span annotations.")
    ] = "csv",
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: standard output.")
    ] = None,
    verdicts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Export this file's verdicts, not the latest calibration's."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write verdicts or disagreements for a spreadsheet or for Phoenix."""
    output = None if output == Path("-") else output
    result = workspace(ctx).export(
        what, *dimensions or (), format=form, output=output, verdicts=verdicts
    )
    if as_json or result.text is None:
        finish(ctx, result, as_json, report.exchange.render_export)
    # A file or a pipe gets the text as it is. A terminal must not obey it.
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    sys.stdout.write(printable(result.text) if sys.stdout.isatty() else result.text)
    sys.stdout.flush()
    for note in report.exchange.export_notes(result):
        typer.echo(printable(note), err=True)
