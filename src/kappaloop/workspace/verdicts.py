"""Verdicts, and the files that other tools record them in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.tables import read_rows
from kappaloop.loop.rows import UNANSWERED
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
    score: float | None = None
    """The number that the judge gave, where it answers with one."""
    confidence: float | None = None
    deferred: bool = False
    """The judge hands the item to a person."""
    members: Sequence["Verdict"] = field(default=(), compare=False)
    """Each member's own, where the judge is a panel."""

    @property
    def votes(self) -> tuple[str, ...]:
        return tuple(member.label or UNANSWERED for member in self.members)


def served_ids(reported: Iterable[str]) -> set[str]:
    return {model for text in reported for model in text.split(SERVED_BY)} - {""}


def read_verdicts(
    path: Path, dimension: str, scale: Scale, encoding: str = "utf-8-sig"
) -> dict[str, Verdict]:
    """The rows for `dimension`. A row that names no dimension is for any."""
    verdicts: dict[str, Verdict] = {}
    lines: dict[str, int] = {}
    optional = ("dimension", "explanation", "fingerprint")
    for line, (id_, raw, named, explanation, fingerprint) in read_rows(
        path, ("id", "label"), optional, encoding=encoding
    ):
        if named and named.casefold() != dimension.casefold():
            continue
        if not id_:
            raise InputError.at(path, line, "the row has no id. Add it, or delete the row.")
        label = scale.match(raw)
        verdict = Verdict(label, explanation, "" if label else raw, fingerprint=fingerprint)
        first, first_line = verdicts.setdefault(id_, verdict), lines.setdefault(id_, line)
        if first.label != label:
            problem = f"line {first_line} gives the same id another label. Delete one of the two."
            raise InputError.at(path, line, problem)
    strays = [id_ for id_, verdict in verdicts.items() if verdict.raw]
    if len(strays) * 2 > len(verdicts):
        problem = (
            f"{len(strays)} of {len(verdicts)} verdicts, such as {verdicts[strays[0]].raw[:40]!r}, "
            f"are not on the scale {scale.labels}. This is the wrong column or the wrong scale."
        )
        raise InputError.at(path, lines[strays[0]], problem)
    return verdicts


def served_as(member: str, verdict: Verdict) -> str:
    """A panel's served ids name their members, so that no member can pass as another."""
    return f"{verdict.served} for {member}" if member and verdict.served else verdict.served
