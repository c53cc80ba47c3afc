"""Verdicts, and the files that other tools record them in."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.cells import fold, spell
from kappaloop.files.numbers import numeric
from kappaloop.loop.answers import DEFERRED, PLAIN, Answer, Form, read
from kappaloop.loop.names import dimension_of
from kappaloop.loop.rows import UNANSWERED
from kappaloop.workspace.grader_failures import is_grader_failure
from kappaloop.workspace.headings import USUAL, Headings
from kappaloop.workspace.scale import Scale

SERVED_BY = " + "
"""Joins what the providers of a panel's members reported."""


@dataclass(frozen=True, slots=True)
class Verdict:
    label: str | None
    """A declared label, or None when the judge replied without one."""
    explanation: str = ""
    raw: str = ""
    """What the judge gave in place of a valid label."""
    served: str = ""
    """The model id that the provider reported."""
    served_fingerprint: str = ""
    """The provider's own fingerprint of what served the call."""
    fingerprint: str = ""
    """The judge's fingerprint, where a recorded file states it."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    seconds: float | None = field(default=None, compare=False, kw_only=True)
    """Its share of the time that its run of calls took."""
    score: float | None = None
    """The number that the judge gave, where it answers with one."""
    confidence: float | None = None
    deferred: bool = False
    """The judge hands the item to a person."""
    reply: str | None = field(default=None, compare=False, repr=False)
    """All that the provider or program sent. It goes to the cache, and is not read back."""
    members: Sequence["Verdict"] = field(default=(), compare=False)
    """Each member's own, where the judge is a panel."""
    said: Sequence[str] = field(default=(), compare=False)
    """Each source's answer as the record keeps it, where fitted values gave the label."""

    @classmethod
    def of(cls, text: str) -> "Verdict":
        """From one source's answer in the record."""
        label, score, confidence, unsure = read(text)
        return cls(label or None, score=score, confidence=confidence, deferred=unsure)

    def text(self, form: Form) -> str:
        """One source's answer, for the record."""
        return form.write(Answer(self.label or "", self.score, self.confidence, self.deferred))

    @property
    def answered(self) -> bool:
        return bool(self.label) or self.score is not None or self.deferred

    @property
    def outcome(self) -> str:
        """What a row holds as its verdict."""
        return DEFERRED if self.deferred else self.label or UNANSWERED

    @property
    def votes(self) -> tuple[str, ...]:
        return tuple(member.label or UNANSWERED for member in self.members)


@dataclass(frozen=True)
class AnswerReader:
    scale: Scale
    form: Form

    def verdict(
        self,
        label: object,
        score: object = None,
        confidence: object = None,
        deferred: object = None,
    ) -> Verdict:
        """What is no label, no score in range and no deferral is unanswered, and kept as `raw`."""
        found = self._answer(spell(label), spell(score))
        if self.form.deferral and fold(spell(deferred)) in ("true", "yes", "1"):
            found = replace(found, label=None, raw="", deferred=True)
        if confidence in (None, ""):
            return found
        text = spell(confidence)
        stated = numeric(text.removesuffix("%"))
        return replace(found, confidence=stated and stated / 100 ** text.endswith("%"))

    def _answer(self, label: str, score: str) -> Verdict:
        given = (score or label) if self.form.score else label
        if self.form.unsure and fold(self.form.unsure) in (fold(label), fold(given)):
            return Verdict(None, deferred=True)
        if not self.form.score:
            matched = self.scale.match(label)
            return Verdict(matched, raw="" if matched else label)
        low, high = self.form.score
        if (number := numeric(given)) is None or not low <= number <= high:
            return Verdict(None, raw=given)
        return Verdict(None, score=number)


def served_ids(reported: Iterable[str]) -> set[str]:
    return {model for text in reported for model in text.split(SERVED_BY)} - {""}


def read_verdicts(
    path: Path,
    dimension: str,
    scale: Scale,
    encoding: str = "utf-8-sig",
    form: Form = PLAIN,
    only: Container[str] | None = None,
    headings: Headings = USUAL,
) -> dict[str, Verdict]:
    """The rows for `dimension`. A row that names no dimension is for any. `only` has ids."""
    verdicts: dict[str, Verdict] = {}
    lines: dict[str, int] = {}
    reader = AnswerReader(scale, form)
    columns = ["id", "label", "dimension", "explanation", "fingerprint", "confidence"]
    columns += [] if form.plain else ["score", "deferred"]
    required = 1 if form.score else 2  # Scores may be in either column.
    rows = headings.rows(path, columns[:required], columns[required:], encoding)
    for line, (id_, label, named, explanation, fingerprint, confidence, *further) in rows:
        if named and dimension_of(named).casefold() != dimension_of(dimension).casefold():
            continue
        if not id_:
            raise InputError.at(path, line, "the row has no id. Add it, or delete the row.")
        if only is not None and id_ not in only:
            continue
        score, deferred = further or ("", "")
        verdict = reader.verdict(label, score, confidence, deferred)
        if verdict.answered and is_grader_failure(explanation):
            problem = (
                "the explanation is a grader's own failure, so this is no verdict, though release "
                "0.1.0 imported it as one. Empty the label in every such row, which makes it "
                "unanswered, then measure the judge again with `kappaloop run`."
            )
            raise InputError.at(path, line, problem)
        if explanation or fingerprint:
            verdict = replace(verdict, explanation=explanation, fingerprint=fingerprint)
        first, first_line = verdicts.setdefault(id_, verdict), lines.setdefault(id_, line)
        if first is not verdict and first.text(form) != verdict.text(form):
            what = "label" if form.plain else "answer"
            problem = f"line {first_line} gives the same id another {what}. Delete one of the two."
            raise InputError.at(path, line, problem)
    strays = [id_ for id_, verdict in verdicts.items() if verdict.raw]
    if len(strays) * 2 > len(verdicts):
        example = verdicts[strays[0]].raw
        problem = (
            f"{len(strays)} of {len(verdicts)} verdicts, such as {example[:40]!r}, "
            f"{_not_read(scale, form, example)}"
        )
        raise InputError.at(path, lines[strays[0]], problem)
    if form.score and verdicts and not any(v.answered or v.raw for v in verdicts.values()):
        raise InputError.at(path, None, "no row has a score. Put them in a column named `score`.")
    return verdicts


def _not_read(scale: Scale, form: Form, example: str) -> str:
    if form.score:
        low, high = form.score
        return (
            f"are not scores from {low:g} to {high:g}. Put the scores in a column named `score`, "
            "or correct `score` under [judge]."
        )
    scores = " If they are scores, add `score = [LOW, HIGH]` under [judge]."
    return f"are not on the scale {scale.labels}. This is the wrong column or the wrong scale." + (
        scores * (numeric(example) is not None)
    )


def served_as(member: str, verdict: Verdict) -> str:
    """A panel's served ids name their members, so that no member can pass as another."""
    return f"{verdict.served} for {member}" if member and verdict.served else verdict.served
