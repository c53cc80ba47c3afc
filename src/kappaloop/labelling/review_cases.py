"""What the review page walks through: disagreements by cluster, with a few agreements among them.

The items come from `evidence` alone, so none is held out.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from kappaloop.diagnosis.analysis import clusters_of
from kappaloop.diagnosis.disagreements import Evidence, evidence
from kappaloop.diagnosis.expert import subjects
from kappaloop.labelling.label_file import Question
from kappaloop.loop.model import fingerprint
from kappaloop.loop.rows import Row
from kappaloop.loop.wording import count
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.hints import hint
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.review import JUDGE_CAUSES, Subject

_PER_AGREEMENT, _LEAST_AGREEMENTS = 4, 3
_AGREED = "Judge and gold agree. A few such items are mixed in, since both can be wrong."


@dataclass(frozen=True)
class Case:
    subject: Subject
    explanation: str
    cluster: str
    cause: str
    """What to offer first, if the expert finds the judge wrong."""


@dataclass
class Cases:
    cases: dict[Question, Case] = field(default_factory=dict)
    advice: list[str] = field(default_factory=list)
    next: str = ""
    """The command to run once the first dimension that has cases is reviewed."""


def review_cases(root: Path, names: Sequence[str], sample: str) -> Cases:
    """`sample` is the one whose labels the page may correct, or empty for gold."""
    workspace, result = WorkspaceFiles(root), Cases()
    with closing(workspace.record):
        for name in names:
            view = DimensionView(workspace, name)
            found = evidence(view)
            own = _cases(view, found, sample) if found else []
            result.cases |= {Question(case.subject.id, name): case for case in own}
            command = hint(view, thorough=False)[1]
            result.advice += _advice(name, found, sample, bool(own), command)
            result.next = result.next or (command if own else "")
    result.advice = list(dict.fromkeys(result.advice))
    return result


def _cases(view: DimensionView, found: Evidence, sample: str) -> list[Case]:
    subject = subjects(view, found)
    rows = [row for row in found.judged if row.sample == sample and row.id in found.inputs]
    rows.sort(key=lambda row: fingerprint(subject[row.id]))
    wrong = {row.id: row for row in rows if row.verdict != row.gold}
    if not wrong:
        return []

    def case(row: Row, cluster: str, cause: str = "") -> Case:
        cause = cause if cause in JUDGE_CAUSES else "examples"
        return Case(subject[row.id], found.explanations.get(row.id, ""), cluster, cause)

    cases, clusters = [], clusters_of(view, found)
    for number, cluster in enumerate(clusters, 1):
        title = f"Cluster {number} of {len(clusters)}: {cluster.title}"
        ids = dict.fromkeys([*cluster.examples, *cluster.ids])
        cases += [case(wrong.pop(id_), title, cluster.cause) for id_ in ids if id_ in wrong]
    rest = sorted(wrong.values(), key=lambda row: (row.gold, row.verdict))
    cases += [case(row, "A disagreement in no cluster.") for row in rest]
    agreed = [row for row in rows if row.verdict == row.gold]
    agreed = agreed[: max(_LEAST_AGREEMENTS, len(cases) // _PER_AGREEMENT)]
    total = len(cases)
    for number, row in reversed(list(enumerate(agreed, 1))):
        cases.insert(max(1, total * number // (len(agreed) + 1)), case(row, _AGREED))
    return cases


def _advice(name: str, found: Evidence | None, sample: str, any_: bool, command: str) -> list[str]:
    next_ = f"Next: `{command}`."
    if found is None or not found.judged:
        return [f"The judge for {name} has not been measured on items that may be shown.", next_]
    wrong = [row for row in found.judged if row.verdict != row.gold]
    advice = [] if wrong else [f"The judge for {name} agrees with gold throughout."]
    for other in sorted({row.sample for row in wrong} - {sample}):
        flag = f" --sample {quote(other)}" if other else ""
        advice.append(
            f"For the {count(sum(row.sample == other for row in wrong), 'disagreement')} in "
            f"{other or 'gold'}, run `kappaloop label {name} --review{flag}`."
        )
    if absent := sum(row.id not in found.inputs for row in wrong):
        advice.append(f"Left out, as edited or removed since: {count(absent, 'item')}.")
    return [*advice, next_] if any_ or not advice else advice
