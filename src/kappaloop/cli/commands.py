"""Every command, under the options that they share."""

from collections.abc import Sequence
from copy import copy
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from kappaloop import cli

GROUPS = {
    "exchange": ("demo", "init", "agree", "import", "export"),
    "steps": (
        "run",
        "split",
        "calibrate",
        "recalibrate",
        "fix",
        "confirm",
        "monitor",
        "attribute",
        "promote",
    ),
    "diagnosis": ("probe",),
    "status": ("status", "check"),
    "production": ("gate", "items", "judge"),
    "improve": ("compare", "suggest", "panel"),
    "labelling": ("plan", "sample", "label"),
    "audit": ("audit",),
    "erase": ("erase",),
}
"""Each module of this package, with its commands."""


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _blank_flag_types(self, ctx)
        return super().parse_args(ctx, args)


def _blank_flag_types(command: Any, ctx: Any) -> None:
    """Typer's help shows `<bool>` after a flag, as if it took a value."""
    for parameter in command.get_params(ctx):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for below in getattr(command, "commands", {}).values():
        _blank_flag_types(below, ctx)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(cli.version.version_line())
        raise typer.Exit


def _options(
    ctx: typer.Context,
    root: Annotated[Path, typer.Option("-C", metavar="DIR", help="The workspace.")] = Path(),
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """May this LLM judge stand in for your human reviewers?

    Exit codes: 0 yes or done; 1 no; 2 bad input or a step that is not due; 3 could not finish.
    """
    ctx.obj = root


def build(arguments: Sequence[str] = ()) -> typer.Typer:
    """The app. Building every command is slow, so only the one that is asked for is built."""
    app = typer.Typer(
        cls=_Commands,
        callback=_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    command = next(iter(arguments[2:] if arguments[:1] == ["-C"] else arguments), None)
    for group in [name for name, commands in GROUPS.items() if command in commands] or GROUPS:
        own = copy(import_module(f"kappaloop.cli.{group}").app)
        named = {c.name or c.callback.__name__: c for c in own.registered_commands if c.callback}
        if command in named:
            own.registered_commands = [named[command]]
        app.add_typer(own)
    return app
