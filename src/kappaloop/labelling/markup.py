"""Markdown as a tree from which the page builds elements, so that no HTML ever reaches it.

HTML, links, images and entities stay as they were typed: rendered, each could hide text or fetch
something. So does a whole text whose tree would lack any of its letters or digits.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kappaloop.files.chats import Part, Turn

Node = Any
"""A string, or a list of a tag and its child nodes."""

MAX_CHARS = 100_000
"""Longer text is shown as it is, since parsing it would keep every rater waiting."""
_MAX_DEPTH = 20
"""Of emphasis within emphasis, which the parser does not limit."""
# Without `newline`, a paragraph keeps its lines and their indents. Without `text_join`, an escape
# keeps its backslash, which a formula or a path needs.
_LITERAL = ("link", "image", "autolink", "reference", "entity", "newline", "text_join")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable(_LITERAL)
_NOT_WORD = re.compile(r"[\W_]+")


def markup(text: str) -> list[Node]:
    if len(text) <= MAX_CHARS and _depth(tokens := _PARSER.parse(text)) <= _MAX_DEPTH:
        nodes = _tree(tokens)
        if _NOT_WORD.sub("", "".join(_texts(nodes))) == _NOT_WORD.sub("", text):
            return nodes
    return [["p", text]]


def verbatim(text: str) -> list[Node]:
    return [["pre", text]]


def chat_markup(chat: Sequence[Turn]) -> list[Node]:
    return [
        ["turn-user" if turn.role.startswith("user") else "turn", ["speaker", turn.heading]]
        + [_part(part) for part in turn.parts]
        for turn in chat
    ]


def _part(part: Part) -> Node:
    """What a program wrote or was sent is not Markdown."""
    body = markup(part.text) if part.kind in ("text", "reasoning") else verbatim(part.text)
    return [f"part-{part.kind}", *([["small", part.title]] if part.title else []), *body]


def _depth(tokens: Sequence[Token]) -> int:
    inline = (child.nesting for token in tokens for child in token.children or ())
    return max(accumulate(inline), default=0)


def _tree(tokens: Sequence[Token]) -> list[Node]:
    path: list[list[Node]] = [[]]
    for token in tokens:
        if token.nesting > 0:
            path.append([token.tag])
            if token.type == "list_item_open":
                # The number as it was typed, where a browser would count by itself.
                path[-1].append(["marker", token.info + token.markup if token.info else "•"])
        elif token.nesting < 0:
            node = path.pop()
            before = path[-1][-1] if len(path[-1]) > (len(path) > 1) else ""
            if token.tag in ("em", "strong") and _ends_in_operand(before):  # As in 2*3*4.
                path[-1] += [token.markup, *node[1:], token.markup]
            else:
                path[-1].append(node)
        else:
            path[-1] += _leaves(token)
    return path[0]


def _ends_in_operand(node: Node) -> bool:
    return isinstance(node, str) and bool(re.fullmatch(r"[A-Za-z0-9)]", node[-1:]))


def _leaves(token: Token) -> list[Node]:
    match token.type:
        case "inline":
            return _tree(token.children or [])
        case "fence" | "code_block":
            language = [["small", token.info]] if token.info else []
            return [*language, *verbatim(token.content.removesuffix("\n"))]
        case "code_inline":
            return [["code", token.content]]
        case "hr":
            return [["hr"]]
        case "hardbreak":
            return ["\\\n"]
        case "text_special":
            return [token.markup]
    return [token.content] if token.content else []


def _texts(nodes: Sequence[Node]) -> Iterator[str]:
    for node in nodes:
        yield from [node] if isinstance(node, str) else _texts(node[1:])
