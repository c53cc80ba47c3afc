"""review.csv: what an expert said about the judge's verdicts. A later row replaces an earlier."""

from pathlib import Path
from typing import NamedTuple

from kappaloop.errors import InputError
from kappaloop.files.cells import bare, fold
from kappaloop.files.tables import read_rows
from kappaloop.files.writing import append_rows
from kappaloop.loop.causes import CAUSES
from kappaloop.loop.rows import Row
from kappaloop.loop.wording import listing
from kappaloop.workspace.dimension import Dimension

REVIEW = "review.csv"
JUDGE_WRONG, LABEL_WRONG, RUBRIC_UNCLEAR, BOTH_RIGHT = "judge", "label", "rubric", "right"
FINDINGS = (JUDGE_WRONG, LABEL_WRONG, RUBRIC_UNCLEAR, BOTH_RIGHT)
JUDGE_CAUSES = tuple(cause for cause in CAUSES if cause != "labels")


class Subject(NamedTuple):
    """What was reviewed. An answer says nothing about another judge, label or verdict."""

    id: str
    judge: str
    gold: str
    verdict: str

    @classmethod
    def of(cls, row: Row, judge: str) -> "Subject":
        # A spreadsheet would take a fingerprint such as 12e4… for a number.
        return cls(row.id, f"j{judge[:12]}", row.gold or "", row.verdict or "")


class ExpertAnswer(NamedTuple):
    finding: str
    """Empty for an answer that was taken back."""
    detail: str = ""
    """The cause where the judge is wrong, and the right label where the label was."""
    rater: str = ""
    note: str = ""
    replaced: str = ""
    """The decision that a correction took the place of, to put back if it is undone."""
    replaced_rater: str = ""
    replaced_note: str = ""

    @property
    def cause(self) -> str | None:
        causes = {JUDGE_WRONG: self.detail, LABEL_WRONG: "labels", RUBRIC_UNCLEAR: "rubric"}
        return causes.get(self.finding)


_HEADER = ("dimension", *Subject._fields, *ExpertAnswer._fields)
_REQUIRED = 7


def read_review(folder: Path, dimension: Dimension) -> dict[Subject, ExpertAnswer]:
    path, scale, answers = folder / REVIEW, dimension.scale, dict[Subject, ExpertAnswer]()
    if not path.exists():
        return answers
    required, optional = _HEADER[:_REQUIRED], _HEADER[_REQUIRED:]
    for line, cells in read_rows(path, required, optional, encoding=dimension.config.encoding):
        named, id_, judge, gold, verdict, finding, detail, *rest = cells
        if fold(bare(named)) != fold(bare(dimension.name)):
            continue
        if (finding := finding.lower()) not in ("", *FINDINGS):
            problem = f"the finding must be one of {listing(FINDINGS)}. Correct the cell."
            raise InputError.at(path, line, problem)
        if finding == JUDGE_WRONG and (detail := detail.lower()) not in JUDGE_CAUSES:
            problem = f"the detail must be one of {listing(JUDGE_CAUSES)}. Correct the cell."
            raise InputError.at(path, line, problem)
        if finding == LABEL_WRONG:
            detail = scale.match(detail) or detail
        subject = Subject(id_, judge.lower(), scale.match(gold) or "", scale.match(verdict) or "")
        answers.pop(subject, None)
        if finding:
            answers[subject] = ExpertAnswer(finding, detail, *rest)
    return answers


def add_to_review(
    folder: Path, dimension: Dimension, subject: Subject, answer: ExpertAnswer
) -> None:
    """The caller holds `label_lock`."""
    row = {"dimension": dimension.name, **subject._asdict(), **answer._asdict()}
    append_rows(folder / REVIEW, [row], _HEADER[:-3], encoding=dimension.config.encoding)
