"""From a model's text to an answer. A reply that can be read in two ways is unanswered."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kappaloop.workspace.verdicts import AnswerReader, Verdict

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
_KEYS = {key: re.compile(rf"""["']{key}["']\s*:""", re.IGNORECASE) for key in ("label", "score")}
_OWN_KEY = re.compile(r"""["'](?:label|score|explanation)["']""", re.IGNORECASE)
_BRACES = re.compile(r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}")
_STATED = re.compile(r"\b(?:label|verdict|answer|score)\W{0,3}(?:[:=]|\bis\b)(.{1,80})", re.I)
_OBJECT = "\0"
"""Stands in the prose where an object was."""
_QUOTED = re.compile(rf"\w[ ,(\"'`]{{1,4}}{_OBJECT}")
_MAX_SKIPS = 100
_Match = Callable[[object], Verdict | None]


class _Object(dict[str, Any]):
    """A JSON object that remembers repeated keys."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs

    def every(self, key: str) -> list[Any]:
        return [value for name, value in self.pairs if name.strip().lower() == key]


# Not strict: models put real line breaks inside strings.
_DECODER = json.JSONDecoder(object_pairs_hook=_Object, strict=False)


def read_reply(text: str, reader: AnswerReader) -> Verdict:
    """The answer, its explanation and any confidence. An answer is never guessed from prose."""

    def match(value: object) -> Verdict | None:
        found = reader.verdict(value) if isinstance(value, str | int | float) else None
        return found if found and found.answered else None

    objects, prose = _answer(text)
    if not objects:
        return _bare(prose, match) or Verdict(None)

    def every(key: str) -> list[Any]:
        return [value for found in objects for value in found.every(key)]

    key = "score" if reader.form.score else "label"
    answers = {match(value) for value in every(key)} | _stated(prose, match)
    explanations = [each for each in every("explanation") if isinstance(each, str)]
    # Unexplained, and in the middle of a sentence, an object may be quoted from the item.
    quoted = not explanations and len(_QUOTED.findall(prose)) == len(objects)
    sound = every(key) and len(answers) == 1 and not quoted and not _KEYS[key].search(prose)
    # Of two confidences the lower stands. One that is no probability says nothing.
    stated = [reader.verdict(None, confidence=each).confidence for each in every("confidence")]
    return replace(
        (answers.pop() if sound else None) or Verdict(None),
        explanation=explanations[-1] if explanations else "",
        confidence=min((own for own in stated if own is not None and 0 <= own <= 1), default=None),
    )


def _bare(text: str, match: _Match) -> Verdict | None:
    bare = text.strip().strip("*`\"' ").rstrip(".!。").strip("*`\"'")
    return match(text.strip()) or match(bare)


def _stated(prose: str, match: _Match) -> set[Verdict]:
    """The answers that the prose gives as a verdict. They can only contradict an object."""
    said = [found[1].strip(" *") for found in _STATED.finditer(prose)]
    starts = [re.split(r"[,;(]|\.\s|\s[-–—]\s", text)[0] for text in said]
    last_line = prose.strip().rpartition("\n")[2].rpartition(_OBJECT)[2]
    return {own for text in (*said, *starts, last_line) if (own := _bare(text, match))}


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
