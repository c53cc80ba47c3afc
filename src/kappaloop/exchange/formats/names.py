"""The column names that are recognised without being told."""

import re
import shlex
from collections.abc import Callable, Sequence

from kappaloop.exchange.formats.model import Options
from kappaloop.files.cells import spell
from kappaloop.files.grid import column_key
from kappaloop.files.ids import IDS
from kappaloop.workspace import headings
from kappaloop.workspace.headings import LABEL_WORDS, compounds

MAX_COLUMNS = 2_000

JUDGE, LABELS = headings.JUDGE, headings.LABELS
JUDGE_SCORES, SCORES = headings.JUDGE_SCORES, headings.SCORES
RATERS = compounds("rater annotator reviewer labeler labeller worker", "id name") | {
    *("rater", "annotator", "reviewer", "labeler", "labeller")
}
DIMENSIONS = frozenset({"dimension", "criterion", "metric", "aspect"})
FINAL = compounds("gold adjudicated consensus", LABEL_WORDS) | {
    *("gold", "adjudicated", "consensus", "ground_truth", "true_label", "y_true")
}
"""Gold where it stands alone, and the adjudication beside raters' own columns."""
GOLD = FINAL | compounds("human expert", LABEL_WORDS) | {"human", "expert"}
CONFIDENCES = compounds("judge llm", "confidence") | {"confidence"}
REFERENCE = "ground_truth"
"""As often the reference answer to the question as a label."""
OWN_EXPORT = ["id", "dimension", "gold", "verdict", "ratings", "explanation"]
"""The first columns of what `export disagreements` writes."""
NOTES = compounds("human rater gold expert annotator reviewer", "note notes comment comments") | {
    *("note", "notes", "comment", "comments")
}
EXPLANATIONS = compounds("judge llm", "explanation reason reasoning rationale") | {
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
    r"|prompt|explanation|reason|reasoning|rationale|tokens|cost|latency|raw|output|response"
    r"|remarks?|feedback|critique|justification)"
)
ONE_RATER = re.compile(rf"(?:{_PERSON}|label)(?:_?\d{{1,3}}|_[a-z])(?:_(?:label|score|rating))?")
NAMED_RATER = re.compile(rf"(?:rater|annotator|reviewer|labeler|labeller)_(?!{_DETAIL}$).+")
GOLD_OF = re.compile(rf"(?:human|gold)_(?!{_DETAIL}$)(.+)|(.+)_(?:human|gold)")
JUDGE_OF = re.compile(rf"(?:judge|llm)_(?!{_DETAIL}$)(.+)|(.+)_(?:judge|llm)")
_LABELLER = re.compile(
    rf"(?:^|_)(?:{_PERSON}|gold|labels?|verdict|rating|grade|score|judge|grader|evaluator)\d*(?:_|$)"
)
_REMARK = r"(?:notes?|comments?|remarks?|explanations?|reasons?|reasoning|rationales?|critiques?"
_REMARK += r"|justifications?|feedback|why)"
_HAS_REMARK = re.compile(rf"(?:^|_){_REMARK}(?:_|\d|$)")
_ONLY_REMARK = re.compile(rf"{_REMARK}_?\d*")
_FROM_JUDGE = re.compile(
    r"(?:.*_)?(?:judge|grader|evaluator)_?\d*_(?:raw|output|response|answer|completion|reply).*"
)
_ANSWER_KEY = re.compile(
    rf"""["'](?:\w+_)?(?:winner|labels?|verdict|scores?|ratings?|grade|judge?ment|judge|pass"""
    rf"""|preference|{_PERSON})["']\s*:""",
    re.IGNORECASE,
)


def key(name: str) -> str:
    return column_key(name).replace(".", "_")


def holds_labels(name: str) -> bool:
    return key(name) in GOLD or key(name) in JUDGE


def is_label_column(name: str) -> bool:
    """Such a column is never an item's field: a judge or rater would see the answer."""
    patterns = (ONE_RATER, NAMED_RATER, GOLD_OF, JUDGE_OF)
    known = GOLD | JUDGE | LABELS | NOTES | EXPLANATIONS
    return key(name) in known or any(pattern.fullmatch(key(name)) for pattern in patterns)


def gives_answer(name: str, values: Sequence[object], exported: bool = False) -> bool:
    """Whether a field holds labels, or what a rater or an earlier judge said of the item.

    A tool's export keeps its remarks apart, so a plain `comment` there is the item's own text.
    """
    own = key(name)
    if _ONLY_REMARK.fullmatch(own):
        return not exported
    if is_label_column(name) or _FROM_JUDGE.fullmatch(own):
        return True
    if _LABELLER.search(own) and _HAS_REMARK.search(own):
        return True
    nested = (text for text in map(spell, values[:200]) if text.startswith(("[", "{")))
    return not named_as_input(name) and any(map(_ANSWER_KEY.search, nested))


def named_as_input(name: str) -> bool:
    return not (METADATA.fullmatch(key(name)) or INPUTS.isdisjoint(key(name).split("_")))


def may_be_rater(name: str) -> bool:
    return not (named_as_input(name) or METADATA.fullmatch(key(name)) or is_label_column(name))


_KNOWN = IDS | RATERS | DIMENSIONS | GOLD | JUDGE | LABELS


def given(options: Options) -> set[str]:
    """The keys of the columns that the user named."""
    single = filter(None, [options.id, options.group])
    return set(
        map(key, [*single, *options.gold, *options.rater, *options.judge, *options.dimension])
    )


def flags(option: str, values: Sequence[str]) -> str:
    """The option with each value, ready to paste."""
    return " ".join(f"{option} {shlex.quote(value)}" for value in values[:30])


def is_header(keys: list[str], options: Options) -> bool:
    keys, named = [name.replace(".", "_") for name in keys if name], given(options)
    known = [name for name in keys if name in _KNOWN or name in named or ONE_RATER.fullmatch(name)]
    return len(known) > 1 or (len(keys) > 1 and not (IDS | {"context_span_id"}).isdisjoint(keys))


def is_input(name: str, values: Sequence[object], exists: Callable[[str], bool] = bool) -> bool:
    """Whether a judge would have seen this field: one that is named so, prose, or images."""
    if METADATA.fullmatch(key(name)):
        return False
    if named_as_input(name):
        return True
    texts = [text for text in map(spell, values[:200]) if text]
    if texts and all(text.lower().endswith(_IMAGES) and len(text) < 200 for text in texts):
        return all(map(exists, texts))
    return sum(len(text.split()) > 3 or len(text) > 60 for text in texts) * 2 > len(texts)
