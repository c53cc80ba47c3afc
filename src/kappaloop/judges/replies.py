"""From a model's text to a label. A reply that can be read in two ways is unanswered."""

import json
import re
from typing import Any

from kappaloop.workspace.scale import Scale

# How models mark their thinking, where the server does not take it out of the reply.
_THINKING = "(?:seed:)?think|thinking|thought|reasoning"
_OPENS = (
    rf"<(?:{_THINKING})>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|?>(?:analysis|commentary|thought)|\Aanalysis(?=[A-Z])"
)
_ENDS = (
    rf"</(?:{_THINKING})>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
    r"|<\|channel\|>final[^\n]{0,40}?<\|message\|>|assistantfinal"
)
_TOKEN = re.compile(rf"""\{{\s*["']|{_OPENS}|{_ENDS}""")
_END_OF_THOUGHT = re.compile(_ENDS)
_END_OF_TURN = re.compile(r"<\|(?:return|end)\|>\s*\Z")
_LABEL_KEY = re.compile(r"""["']label["']\s*:""", re.IGNORECASE)
_OWN_KEY = re.compile(r"""["'](?:label|score|explanation)["']""", re.IGNORECASE)
_BRACES = re.compile(r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}")
_STATED = re.compile(r"\b(?:label|verdict|answer|score)\W{0,3}(?:[:=]|\bis\b)(.{1,80})", re.I)
_OBJECT = "\0"
"""Stands in the prose where an object was."""
_QUOTED = re.compile(rf"\w[ ,(\"'`]{{1,4}}{_OBJECT}")
_MAX_SKIPS = 100


class _Object(dict[str, Any]):
    """A JSON object that remembers repeated keys."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs

    def every(self, key: str) -> list[Any]:
        return [value for name, value in self.pairs if name.strip().lower() == key]


# Not strict: models put real line breaks inside strings.
_DECODER = json.JSONDecoder(object_pairs_hook=_Object, strict=False)


def read_label(text: str, scale: Scale) -> tuple[str | None, str]:
    """The label, or None, and the explanation. A label is never guessed from prose."""
    objects, prose = _answer(text)
    if not objects:
        return _bare(prose, scale), ""
    given = [value for found in objects for value in found.every("label")]
    labels = {match_label(value, scale) for value in given}
    explanations = [
        e for found in objects for e in found.every("explanation") if isinstance(e, str)
    ]
    labels |= _stated(prose, scale)
    # Unexplained, and in the middle of a sentence, an object may be quoted from the item.
    quoted = not explanations and len(_QUOTED.findall(prose)) == len(objects)
    sound = given and len(labels) == 1 and not quoted and not _LABEL_KEY.search(prose)
    return labels.pop() if sound else None, explanations[-1] if explanations else ""


def _bare(text: str, scale: Scale) -> str | None:
    bare = text.strip().strip("*`\"' ").rstrip(".!。").strip("*`\"'")
    return scale.match(text.strip()) or scale.match(bare)


def _stated(prose: str, scale: Scale) -> set[str]:
    """The labels that the prose gives as a verdict. They can only contradict an object."""
    said = [found[1].strip(" *") for found in _STATED.finditer(prose)]
    starts = [re.split(r"[,;(]|\.\s|\s[-–—]\s", text)[0] for text in said]
    last_line = prose.strip().rpartition("\n")[2].rpartition(_OBJECT)[2]
    return {label for text in (*said, *starts, last_line) if (label := _bare(text, scale))}


def match_label(value: object, scale: Scale) -> str | None:
    """The declared label that a JSON value names."""
    return scale.match(value) if isinstance(value, str | int | float) else None


def read_object(text: str) -> dict[str, Any] | None:
    """The reply's one JSON object."""
    objects, _ = _answer(text)
    return json.loads(json.dumps(objects[0])) if len(objects) == 1 else None


def _answer(text: str) -> tuple[list[_Object], str]:
    """The outermost objects after any thinking, and the text around them.

    A broken object, or thinking that never ends, gives nothing: an object inside either may be a
    draft, or a quotation from the item.
    """
    objects: list[_Object] = []
    prose: list[str] = []
    text = _END_OF_TURN.sub("", text).replace(_OBJECT, "\ufffd")
    at = skips = 0
    while token := _TOKEN.search(text, at):
        prose.append(text[at : token.start()])
        if token[0].startswith("{"):
            try:
                found, at = _DECODER.raw_decode(text, token.start())
            except (ValueError, RecursionError):
                braces, skips = _BRACES.match(text, token.start()), skips + 1
                if braces and not _OWN_KEY.search(braces[0]) and skips <= _MAX_SKIPS:
                    prose.append(braces[0])  # Code that the model quotes, such as {'a': 1}.
                    at = braces.end()
                    continue
            else:
                objects.append(found)
                prose.append(_OBJECT)
                continue
        # All so far was thinking, if an end tag follows. Templates may supply the opening tag.
        end, skips = _END_OF_THOUGHT.search(text, token.start()), skips + 1
        if end is None or skips > _MAX_SKIPS:
            return [], ""
        objects, prose, at = [], [], end.end()
    return objects, "".join(prose) + text[at:]
