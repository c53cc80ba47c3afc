"""What would refuse the due step, so that the advice before `next:` can ask for it to be mended."""

from contextlib import suppress

from kappaloop.errors import InputError, KappaloopError, Refused
from kappaloop.loop.changes import variables
from kappaloop.loop.wording import listing
from kappaloop.session.cautions import recorded_past, spending_edit
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import open_look
from kappaloop.session.failing_sample import failing_sample, require_another_judge
from kappaloop.session.hints import hint
from kappaloop.session.holdout import require_calibration, spend
from kappaloop.session.step import Step
from kappaloop.session.verdict_files import require_complete, require_own_verdicts
from kappaloop.session.versions import edited_sections
from kappaloop.workspace.gold import GOLD


def with_obstacles(view: DimensionView, advice: str, command: str) -> tuple[str, str]:
    """The step's own checks are run on a step that is never committed."""
    if (
        not command.startswith(f"kappaloop {view.due} ")
        or "--pool" in command
        or open_look(view.standing)
    ):
        return advice, command
    step = Step(view.workspace, view.name)
    with suppress(KappaloopError):  # The step itself names what cannot be read.
        if view.due == "fix":
            return _already_changed(step, advice, command)
        if view.due == "confirm" and (past := recorded_past(view, database=True)).spent:
            if past.spent_by_edit:
                return spending_edit(view.name, past)
            spend(step, past.spent, [row for look in past.looks for row in look.rows])
            return hint(step, thorough=True)
        if view.due in ("recalibrate", "confirm") and (problem := _refusal(step)):
            return f"{advice} First, {problem}".strip(), command
    return advice, command


def _already_changed(step: Step, advice: str, command: str) -> tuple[str, str]:
    changes, rubric_cause = step.changes(), "rubric" in step.standing.causes
    if not {*changes.names} - {"verdicts"}:
        return advice, command
    found = variables(changes, edited_sections(step), rubric_cause=rubric_cause, looked=False)
    if len(found) == 1:
        return f"The {found[0]} has changed already. Record that, with your reason.", command
    return (
        f"Several things have changed already: {listing(found)}. Revert all but one, or record "
        "them together.",
        f"{command} --several",
    )


def _refusal(step: Step) -> str | None:
    rows = step.rows()
    try:
        require_calibration(step, rows)
        failing_sample(step, rows)
        require_complete(step, rows, GOLD)
        require_own_verdicts(step, rows)
        require_another_judge(step, [] if step.judge.live else rows)
    except (InputError, Refused) as refusal:
        return str(refusal)
    return None
