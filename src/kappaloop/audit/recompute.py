"""Work a recorded measurement out again, from the policy and rows that were stored with it."""

import math
from collections.abc import Sequence
from functools import lru_cache

from kappaloop.judges.kinds import judge_for
from kappaloop.judges.protocol import Judge
from kappaloop.loop.gate import measure
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rows import Row
from kappaloop.loop.standing import Snapshot, Standing
from kappaloop.loop.states import DimensionMachine
from kappaloop.record.objects import Objects
from kappaloop.workspace.dimension import Dimension, Setup

TOLERANCE = 1e-6
"""Another machine's arithmetic may differ in the last digits. A gate's result may not differ."""


class StoredEvidence:
    """The stored objects, with what an audit would otherwise work out many times."""

    def __init__(self, objects: Objects, drawn: Sequence[Row] = ()) -> None:
        self.objects, self.drawn, self.machine = objects, drawn, DimensionMachine()
        self.setup = lru_cache(64)(self._setup)
        self.parts = lru_cache(64)(self._parts)
        self.measure = lru_cache(1024)(self._measure)

    def _setup(self, digest: str) -> Setup:
        return self.objects.get(Setup, digest)

    def _parts(self, digest: str) -> dict[str, str]:
        return self.setup(digest).parts()

    def _measure(
        self, evidence: Snapshot, side: str, failing: str | None, dealt: str, rules: int
    ) -> Measurement:
        """`failing` names the stored rows of a sample on which the judge must also hold."""
        rows, sample = (
            self.objects.rows(evidence.rows),
            self.objects.rows(failing) if failing else [],
        )
        must_hold = {row.id: row.weight for row in sample}
        if rules == 1:  # They took the sample's items at the weights of the day.
            must_hold |= {row.id: row.weight for row in rows if row.id in must_hold}
        config = self.setup(evidence.setup).config
        return measure(config, rows, side, must_hold, self.objects.rows(dealt) if dealt else ())

    def judge(self, digest: str) -> Judge:
        return judge_for(Dimension(self.objects.folder, "", self.setup(digest)))

    def verdicts_hold(self, evidence: Snapshot, side: str, standing: Standing) -> bool:
        rows = self.objects.rows(evidence.rows)
        return self.judge(evidence.setup).bears_out(rows, side, standing)


def difference(recorded: Measurement, found: Measurement) -> str | None:
    """The first figure that differs. Notes are wording, which a later release may change."""
    names = Measurement.model_fields.keys() - {"notes"}
    ours, theirs = (m.model_dump(exclude={"notes"}) for m in (recorded, found))
    ours, theirs = (own | dict.fromkeys(sorted(names - own.keys())) for own in (ours, theirs))
    for key in ("kappa", "passed", *ours):
        if not _close(ours[key], theirs[key]):
            if key in ("conditions", "humans"):
                return f"records other {key} than its stored labels and verdicts give"
            return (
                f"records {key} as {ours[key]}, but its stored labels and verdicts give "
                f"{theirs[key]}"
            )
    return None


def _close(a: object, b: object) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, abs_tol=TOLERANCE)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_close(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_close, a, b))
    return a == b
