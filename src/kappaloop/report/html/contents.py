"""What finds a reader's way: the table of contents, and the name at the head of a printed page."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup

from kappaloop.report.page import one_line, printable

_HEADING = re.compile("<h3>(.*?)</h3>")


class Outline(NamedTuple):
    body: Markup
    headings: list[tuple[str, Markup]]
    """Each heading's id and text."""


def outline(body: Markup, number: int) -> Outline:
    """Give a dimension's headings ids. Users' text is escaped by now, so it holds no heading."""
    headings: list[tuple[str, Markup]] = []

    def anchored(found: re.Match[str]) -> str:
        headings.append((f"dimension-{number}-{len(headings) + 1}", Markup(found[1])))
        return f'<h3 id="{headings[-1][0]}">{found[1]}</h3>'

    return Outline(Markup(_HEADING.sub(anchored, str(body))), headings)


def page_heads(names: Iterable[str]) -> str:
    """CSS that names the dimension on each of its pages. Every character of a name is escaped."""
    rules = []
    for number, name in enumerate(names, 1):
        text = "".join(f"\\{ord(each):06x}" for each in printable(one_line(name)))
        rules.append(
            f"#dimension-{number} {{ page: dimension-{number}; }}\n"
            f'@page dimension-{number} {{ @top-left {{ content: "{text}"; }} }}\n'
        )
    return "".join(rules)
