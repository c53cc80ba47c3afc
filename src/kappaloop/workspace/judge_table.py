"""Move a [judge] table from one config's text to another's, with its comments."""

import re

import tomlkit

# What follows a blank line at a table's end introduces the next table, and stays where it is.
_INTRODUCTION = re.compile(r"(?<=\n)[ \t]*\n(?:[ \t]*(?:#.*)?\n)*\Z")


def judge_table(config: str) -> str:
    return _parts(config)[0]


def with_judge_table(config: str, table: str) -> str:
    document = tomlkit.parse(config)
    document["judge"] = tomlkit.parse(table + _parts(config)[1])["judge"]
    return tomlkit.dumps(document)


def _parts(config: str) -> tuple[str, str]:
    """The table, and the lines between it and the next."""
    document = tomlkit.parse(config.rstrip("\n") + "\n")
    last = list(document)[-1] == "judge"
    alone = tomlkit.document()
    alone["judge"] = document["judge"]
    text = tomlkit.dumps(alone).lstrip("\n")
    found = None if last else _INTRODUCTION.search(text)
    return (text[: found.start()], found[0]) if found else (text, "")
