"""What this judge's last look has put on record of the holdout. It reads no other verdict."""

from collections.abc import Sequence

from kappaloop.loop.gate import measure
from kappaloop.loop.looks import with_verdicts_of
from kappaloop.loop.policy import Policy
from kappaloop.loop.rows import HOLDOUT, Row
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.gold import GOLD


def last_look(view: DimensionView, policy: Policy, holdout: Sequence[Row]) -> list[Row]:
    """The part of `holdout` that the look measured, with the verdicts that it recorded."""
    standing = view.standing
    judge = (view.dimension.setup.scopes(standing), standing.weights, standing.fitted)
    for entry in reversed(view.lineage):
        mark, then, found = entry.mark, entry.standing, entry.measurement
        if not (mark and mark.result and found) or mark.drawn or found.labels != policy.labels:
            continue
        if (list(mark.judges), then.weights, then.fitted) != judge:
            continue
        if not (rows := with_verdicts_of(view.objects.rows(mark.rows), holdout)):
            continue
        # After a pass, a verdict file may be corrected, and a forced look must be forced again.
        if found.passed and (view.judge.files(GOLD) or measure(policy, rows, HOLDOUT).passed):
            return []
        return rows
    return []
