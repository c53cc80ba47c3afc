"""`--help`, for every command."""

import typer
from workbench import cli

from kappaloop.cli.commands import build


def every(command, words=()):
    yield words
    for word, below in getattr(command, "commands", {}).items():
        yield from every(below, (*words, word))


def test_no_flag_looks_as_if_it_took_a_value():
    for words in every(typer.main.get_command(build())):
        shown = cli(*words, "--help").text
        assert "Show this message" in shown
        assert "<bool>" not in shown, words
