"""Add text to one section of a prompt, and change no other."""

import re
from pathlib import Path
from typing import Literal

from kappaloop.errors import InputError
from kappaloop.files.cells import mend
from kappaloop.files.writing import encoded_like, write_atomic
from kappaloop.workspace.prompt import SECTIONS, Prompt

Section = Literal["role", "rubric", "examples"]

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BLOCK_START = re.compile(r"^(\s*)(?=#|```|~~~|[-=]+$)")
_DOUBLE_BRACE = re.compile(r"([{}])(?=\1)")


def append_to_section(prompt: str, section: Section, addition: str) -> str:
    """The prompt's text, with `addition` as the last paragraph of a section.

    A missing heading is made. The addition cannot make a heading, a code fence or a placeholder.
    Like `prompt`, the result has `\\n` for line endings and no white space at its ends.
    """
    old = Prompt(prompt.strip())
    if not (added := inert(addition)):
        raise InputError(f"there is no text to add to the prompt's {section}.")
    lines, headings = old.text.split("\n"), old.headings
    if own := [index for index, name in headings.items() if name == section]:
        at = min((index for index in headings if index > own[-1]), default=len(lines))
        while not lines[at - 1].strip():
            at -= 1
        block = ["", added]
    elif not headings:
        at, block = 0, [f"# {section.title()}", "", added, "", "# Task", ""]
    else:
        later = SECTIONS[SECTIONS.index(section) + 1 :]
        at = min((index for index, name in headings.items() if name in later), default=len(lines))
        block = [f"# {section.title()}", "", added]
        block = ["", *block] if at == len(lines) else [*block, ""]
    new = Prompt("\n".join([*lines[:at], *block, *lines[at:]]).strip())
    changed = [name for name, text in new.sections.items() if text != old.sections[name]]
    if changed != [section] or set(new.placeholders) != set(old.placeholders):
        raise InputError(
            f"nothing can be added to the prompt's {section} alone: a ``` fence or a "
            "{{ placeholder }} is left open. Close it."
        )
    return new.text


def write_prompt(path: Path, prompt: str) -> None:
    """Replace a prompt's file, keeping its line endings and byte order mark."""
    write_atomic(path, encoded_like(path.read_bytes(), f"{prompt}\n", path))


def inert(text: str) -> str:
    lines = (_CONTROL.sub("", line).rstrip() for line in mend(text).splitlines())
    escaped = "\n".join(_BLOCK_START.sub(r"\1\\", line) for line in lines)
    return _DOUBLE_BRACE.sub(r"\1 ", escaped).strip()
