"""The column names that are recognised without being told."""

import re
from collections.abc import Callable, Sequence

from kappaloop.exchange.formats.model import Options
from kappaloop.files.cells import spell
from kappaloop.files.grid import column_key

MAX_COLUMNS = 2_000


def _names(stems: str, endings: str) -> frozenset[str]:
    return frozenset(
        stem + joint + ending
        for stem in stems.split()
        for ending in endings.split()
        for joint in ("", "_")
    )


_LABEL = "label score rating grade verdict"
IDS = _names("item example sample case record row task question trace span", "id") | {
    *("id", "item", "uid", "uuid")
}
RATERS = _names("rater annotator reviewer labeler labeller worker", "id name") | {
    *("rater", "annotator", "reviewer", "labeler", "labeller")
}
DIMENSIONS = frozenset({"dimension", "criterion", "metric", "aspect"})
FINAL = _names("gold adjudicated consensus", _LABEL) | {
    *("gold", "adjudicated", "consensus", "ground_truth", "true_label", "y_true")
}
"""Gold where it stands alone, and the adjudication beside raters' own columns."""
GOLD = FINAL | _names("human expert", _LABEL) | {"human", "expert"}
JUDGE = _names("judge llm llm_judge model ai predicted", _LABEL) | {
    *("judge", "llm", "llm_judge", "verdict", "prediction", "predicted", "y_pred")
}
LABELS = frozenset({"label", "rating", "score", "grade"})
"""Whose labels these are depends on the file that they are in."""
NOTES = _names("human rater gold", "note notes comment") | {"note", "notes", "comment"}
EXPLANATIONS = _names("judge llm", "explanation reason reasoning rationale") | {
    *("explanation", "reason", "reasoning", "rationale")
}
INPUTS = frozenset(
    {"input", "output", "prompt", "response", "completion", "question", "answer", "text", "context"}
)
METADATA = re.compile(
    r"(?:.*_)?(?:ids?|tokens|cost|length|time|at|type|version|split|weight|group)"
)
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")

_PERSON = "human|rater|annotator|reviewer|labeler|labeller|expert|coder|annotation"
_DETAIL = (
    r"(?:.*_)?(?:ids?|names?|notes?|comments?|emails?|count|time|date|at|confidence|model|version"
    r"|prompt|explanation|reason|reasoning|rationale|tokens|cost|latency|raw|output|response)"
)
ONE_RATER = re.compile(rf"(?:{_PERSON}|label)(?:_?\d{{1,3}}|_[a-z])(?:_(?:label|score|rating))?")
NAMED_RATER = re.compile(rf"(?:rater|annotator|reviewer|labeler|labeller)_(?!{_DETAIL}$).+")
GOLD_OF = re.compile(rf"(?:human|gold)_(?!{_DETAIL}$)(.+)|(.+)_(?:human|gold)")
JUDGE_OF = re.compile(rf"(?:judge|llm)_(?!{_DETAIL}$)(.+)|(.+)_(?:judge|llm)")


def key(name: str) -> str:
    return column_key(name).replace(".", "_")


def holds_labels(name: str) -> bool:
    return key(name) in GOLD or key(name) in JUDGE


def is_label_column(name: str) -> bool:
    """Such a column is never an item's field: a judge or rater would see the answer."""
    patterns = (ONE_RATER, NAMED_RATER, GOLD_OF, JUDGE_OF)
    known = GOLD | JUDGE | LABELS | NOTES | EXPLANATIONS
    return key(name) in known or any(pattern.fullmatch(key(name)) for pattern in patterns)


_KNOWN = IDS | RATERS | DIMENSIONS | GOLD | JUDGE | LABELS


def is_header(keys: list[str], options: Options) -> bool:
    given = [options.id or "", *options.gold, *options.rater, *options.judge, *options.dimension]
    keys = [name.replace(".", "_") for name in keys if name]
    named = set(map(key, given))
    known = [name for name in keys if name in _KNOWN or name in named or ONE_RATER.fullmatch(name)]
    return len(known) > 1 or (len(keys) > 1 and not (IDS | {"context_span_id"}).isdisjoint(keys))


def is_input(name: str, values: Sequence[object], exists: Callable[[str], bool] = bool) -> bool:
    """Whether a judge would have seen this field: one that is named so, prose, or images."""
    if METADATA.fullmatch(key(name)):
        return False
    if not INPUTS.isdisjoint(key(name).split("_")):
        return True
    texts = [text for text in map(spell, values[:200]) if text]
    if texts and all(text.lower().endswith(_IMAGES) and len(text) < 200 for text in texts):
        return all(map(exists, texts))
    return sum(len(text.split()) > 3 or len(text) > 60 for text in texts) * 2 > len(texts)
