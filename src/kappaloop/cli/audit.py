"""`audit`: reading and checking the record."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kappaloop import report
from kappaloop.cli.shared import Dimensions, Json, finish, finish_status, workspace

app = typer.Typer()
audit = typer.Typer(no_args_is_help=True, help="Read, check and report on the record.")
app.add_typer(audit, name="audit", rich_help_panel="Audit")


@audit.command()
def log(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    step: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this step, such as confirm.")
    ] = None,
    actor: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Only by actors whose name holds this.")
    ] = None,
    result: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only passed, failed or recorded.")
    ] = None,
    version: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this version, such as v2.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this UTC day on.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="To the end of this UTC day.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the recorded steps: who, when, why and with what result."""
    found = workspace(ctx).audit_log(
        *dimensions or (),
        step=step,
        actor=actor,
        result=result,
        version=version,
        since=since,
        until=until,
    )
    finish(ctx, found, as_json, report.audit.render_log)


@audit.command()
def show(
    ctx: typer.Context,
    what: Annotated[
        str, typer.Argument(help="A step's number or hash, a version such as v2, or certificate.")
    ],
    dimension: Annotated[str | None, typer.Argument(help="Needed if several have it.")] = None,
    as_json: Json = False,
) -> None:
    """Show a step, a version or a certificate in full."""
    finish(ctx, workspace(ctx).audit_show(what, dimension), as_json, report.audit.render_shown)


@audit.command()
def verify(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    head: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HASH",
            help="A hash that `audit verify` printed earlier. Fail if its entry is gone.",
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="GIT_REF", help="Fail if any step recorded in this git commit is gone."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Check the chain, replay every step and recompute every κ."""
    found = workspace(ctx).audit_verify(*dimensions or (), head=head or (), against=against)
    finish(ctx, found, as_json, report.audit.render_verification)


@audit.command()
def join(ctx: typer.Context, dimensions: Dimensions = None, as_json: Json = False) -> None:
    """After a merge of two branches that both took steps, keep both histories."""
    finish_status(ctx, workspace(ctx).audit_join(*dimensions or ()), as_json)


@audit.command()
def diff(
    ctx: typer.Context,
    before: Annotated[str, typer.Argument(metavar="V1", help="A version, such as v1.")],
    after: Annotated[str, typer.Argument(metavar="V2", help="The version to set against it.")],
    dimensions: Dimensions = None,
    as_json: Json = False,
) -> None:
    """Compare two versions: the prompt, items fixed and broken, and κ."""
    finish(
        ctx,
        workspace(ctx).audit_diff(before, after, *dimensions or ()),
        as_json,
        report.diff.render_diffs,
    )


@audit.command("report", rich_help_panel="Audit")
def report_(
    ctx: typer.Context,
    dimensions: Dimensions = None,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Default: kappaloop-report.html, or for Markdown the terminal."
        ),
    ] = None,
    format_: Annotated[
        Literal["html", "markdown"] | None,
        typer.Option("--format", help="Default: html, unless FILE ends in .md."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the evidence as one HTML file, or sum it up in Markdown."""
    result = workspace(ctx).audit_report(*dimensions or (), output=output, format=format_)
    if result.text is not None and not as_json:
        typer.echo(result.text, nl=False)
    else:
        finish(ctx, result, as_json, report.audit_report.render_report)
