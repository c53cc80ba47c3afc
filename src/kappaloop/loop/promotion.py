"""When a challenger may take the judge's place, and where the dimension then stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from kappaloop import loop
from kappaloop.errors import Refused
from kappaloop.loop.may_gate import permission
from kappaloop.loop.policy import Policy
from kappaloop.loop.rows import SAMPLE, Row, is_intact
from kappaloop.loop.standing import Certificate, Standing


@dataclass(frozen=True)
class FailingSample:
    """A sample that demoted one of the dimension's judges, and that no top-up has settled."""

    name: str
    path: str
    rows: Sequence[Row]
    """As they were measured."""
    judge: str | None
    """The fingerprint of the judge that it demoted."""
    open: bool
    """The judge that is to be replaced still stands demoted by it."""
    recovered: bool
    """The challenger's certificate came after it."""


def require_certified(name: str, standing: Standing, changed: Sequence[str], day: date) -> None:
    answer = permission(standing, changed, day)
    if not answer.may_gate:
        raise Refused(f"{name} cannot be promoted: {answer.reason}.")


def require_no_escape(
    name: str,
    policy: Policy,
    judge: str | None,
    answered: Sequence[Row],
    failing: Sequence[FailingSample],
) -> None:
    """`answered` are the rows on which the challenger's `judge` has been measured."""
    for sample in failing:
        same = sample.judge == judge
        if same and (sample.open or not sample.recovered):
            raise Refused(
                f"{name} is the very judge that sample {sample.name} demoted, and renaming it "
                "does not undo the demotion. Promote another judge, or mend this one."
            )
        if not (same or sample.open):
            continue
        held = holds_on(policy, sample.rows, answered)
        if held is None:
            check = " ".join(filter(None, ["kappaloop monitor", sample.path, name]))
            raise Refused(
                f"{name} must first hold on sample {sample.name}, which demoted the judge. "
                f"Run `{check}`, with that folder restored if it has changed."
            )
        if not held:
            raise Refused(
                f"{name} does not hold on sample {sample.name}, with the labels that demoted the "
                "judge. Promote another challenger."
            )


def holds_on(policy: Policy, sample: Sequence[Row], answered: Sequence[Row]) -> bool | None:
    """Whether those answers hold on the sample as it was measured. None if any is missing."""
    given = {row.id: row for row in answered if row.verdict is not None}
    if not all(row.id in given and is_intact(row, given[row.id]) for row in sample):
        return None
    if any(row.gold not in policy.labels for row in sample):
        return False
    rows = [row._replace(side=SAMPLE, verdict=given[row.id].verdict, votes=()) for row in sample]
    return loop.gate.measure(policy, rows, SAMPLE).passed


def versions_after(before: Standing, incoming: Standing) -> tuple[str, ...]:
    """The incoming judge is the next version here, unless it has been one before."""
    new = filter(None, [incoming.judge]) if before.versions else incoming.versions
    return tuple(dict.fromkeys((*before.versions, *new)))


def reissued(certificate: Certificate, dimension: str, standing: Standing) -> Certificate:
    """The same evidence, under the name and version that the judge now has."""
    return certificate.model_copy(update={"dimension": dimension, "version": standing.version})
