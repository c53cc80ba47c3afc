"""Write the pages that follow from the code: `uv run python docs/generate.py`."""

import json
import re
from pathlib import Path

import typer

from kappaloop.cli.commands import build
from kappaloop.exchange.schema import config_schema
from kappaloop.loop.states import diagram

ROOT = Path(__file__).parents[1]
TABLES = {
    "JudgeConfig": "`[judge]`",
    "Gate": "`[gate]`",
    "Humans": "`[humans]`",
    "Monitor": "`[monitor]`",
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in line) + " |"
        for line in lines
    )


def commands(name, command):
    """A row for each command. Its options are left to `--help`."""
    if hasattr(command, "commands"):
        for inner, own in command.commands.items():
            yield from commands(f"{name} {inner}".strip(), own)
    else:
        yield [f"`{name}`", command.help]


def keys(schema):
    rows = []
    for key, own in schema["properties"].items():
        if "$ref" not in own:
            default = "required" if key in schema.get("required", []) else ""
            if own.get("default") not in (None, [], {}):
                default = f"`{json.dumps(own['default'])}`"
            choices = ", ".join(f'`"{choice}"`' for choice in own.get("enum", []))
            rows.append([f"`{key}`", default, f"{own['description']} {choices}"])
    return table(["key", "default", "meaning"], rows)


def pages():
    """Each generated file's text. In a Markdown page, only what lies between two markers is."""
    schema = config_schema()
    sections = [f"## Top of the file\n\n{keys(schema)}"]
    sections += [f"## {title}\n\n{keys(schema['$defs'][name])}" for name, title in TABLES.items()]
    shared = ", ".join(f"`{key}`" for key in schema["$defs"]["Source"]["properties"])
    sections.insert(2, f"## `[[judge.members]]`\n\nEach takes these keys of `[judge]`: {shared}.")
    listed = commands("", typer.main.get_command(build()))
    parts = {
        "README.md": f"```mermaid\n{diagram()}\n```",
        "docs/commands.md": table(["command", "what it does"], listed),
        "docs/config.md": "\n\n".join(sections),
    }
    found = {ROOT / "docs/config.schema.json": json.dumps(schema, indent=2) + "\n"}
    for name, part in parts.items():
        before, after = re.split(
            r"(?s)(?<=<!-- generated -->).*(?=<!-- end -->)", (ROOT / name).read_text("utf-8")
        )
        found[ROOT / name] = f"{before}\n{part}\n{after}"
    return found


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
