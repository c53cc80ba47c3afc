"""What raters are told, in the prompt's own words. Never its examples: they are labelled items."""

import re

from kappaloop.errors import InputError
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.prompt import PLACEHOLDER, UNWRITTEN_RUBRIC

_MOST_CHARS = 200
_WRAPPED = re.compile(r"(?<=[^\n]{70})\n[ ]*(?=[a-z])(?![a-z][.)] )")
_SENTENCE_END = re.compile(r"(?<=[?\uff1f\u061f。])\s*|(?<=[.!])\s+|\n")
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_HOW_TO_REPLY = re.compile(r"(?i)(answer|reply|respond|return|output|think|give the label)\b")


def rubric(dimension: Dimension) -> str:
    """The Rubric section, or else the task."""
    return _section(dimension, "rubric") or _section(dimension, "task")


def question_text(dimension: Dimension) -> str:
    """The task's last question, or else its first instruction, or else the rubric's opening."""
    task, rules = (_sentences(_section(dimension, name)) for name in ("task", "rubric"))
    asked = [own for own in task if own.endswith(_QUESTION_MARKS)]
    told = [own for own in task if own.endswith((".", "。")) and not _HOW_TO_REPLY.match(own)]
    opening = [own for own in rules[:1] if not own.endswith(":")] or [" ".join(rules)]
    text = next(iter([*asked[-1:], *told, *opening]))
    text = PLACEHOLDER.sub(r"[\1]", text)
    return text if len(text) <= _MOST_CHARS else f"{text[: _MOST_CHARS - 1]}…"


def require_rubric(dimension: Dimension) -> None:
    if dimension.prompt and dimension.prompt.unwritten:
        problem = (
            "the rubric is still the template that `init` wrote, so raters would have nothing to "
            "go by. Under `# Rubric`, say what earns each label."
        )
        raise InputError.at(dimension.root / str(dimension.config.judge.prompt), None, problem)


def _section(dimension: Dimension, name: str) -> str:
    if dimension.prompt is None or dimension.prompt.unwritten:
        return ""
    return _WRAPPED.sub(" ", dimension.prompt.sections[name]).removeprefix(UNWRITTEN_RUBRIC).strip()


def _sentences(text: str) -> list[str]:
    lines = (line.replace("**", "") for line in text.splitlines() if not line.startswith("#"))
    found = (own.strip(" -*") for own in _SENTENCE_END.split("\n".join(lines)))
    return [own for own in found if own]
