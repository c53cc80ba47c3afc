"""`run`: every due step that needs no person."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from kappaloop.errors import KappaloopError, Refused, Unfinished
from kappaloop.loop.states import CERTIFIED, State
from kappaloop.session.command import Progress, finish
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.results import Result
from kappaloop.session.samples import (
    comes_before,
    is_complete,
    lacks,
    pending_samples,
    require_no_new_data,
    unmeasured,
)
from kappaloop.session.step import Options, Step
from kappaloop.session.swaps import find_swap, void
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.steps.attribute import attribute
from kappaloop.steps.calibrate import calibrate, recalibrate
from kappaloop.steps.confirm import confirm
from kappaloop.steps.monitor import monitor
from kappaloop.steps.results import StepResult, StepStatus

Action = Callable[..., None]


class Notified(Result[StepStatus]):
    undelivered: str | None
    """Why the summary did not reach the webhook."""

    @classmethod
    def of(cls, result: StepResult, undelivered: str | None) -> "Notified":
        # A demotion's exit code stands: a script must not read it as a hiccup to retry.
        code = result.exit_code or (Unfinished.exit_code if undelivered else 0)
        return cls.model_validate(dict(result) | {"exit_code": code, "undelivered": undelivered})


def run(
    workspace: WorkspaceFiles, names: Sequence[str], options: Options, *, holdout: bool
) -> StepResult:
    done = [Progress(workspace, name, options) for name in workspace.select(names)]
    for progress in done:
        try:
            _drive(progress, holdout)
        except KappaloopError as failure:
            progress.error = failure
        with suppress(KappaloopError):  # The status names a file that cannot be read.
            progress.notes += _waiting(DimensionView(workspace, progress.name))
    # They come last, so that they use up no budget that a judge which gates has need of.
    spares = _keep_ready(workspace, [progress.name for progress in done], options, holdout)
    result = finish(done, StepStatus, options, 0)
    codes = []
    for progress in done:
        status, error = result.dimensions[progress.name], progress.error
        awaits_look = status.state == State.HOLDOUT_CONFIRM and not holdout and not error
        fine = status.may_gate or (
            awaits_look and not workspace.record.trail(progress.name).standing.spent
        )
        # A refusal is the loop waiting for a person. Any other error is a fault.
        fault = error.exit_code if error and not isinstance(error, Refused) else 0
        codes.append(max(fault, int(not fine)))
    return result.model_copy(update={"exit_code": max(codes), "challengers": spares})


def _keep_ready(
    workspace: WorkspaceFiles, names: Sequence[str], options: Options, holdout: bool
) -> dict[str, StepStatus]:
    """Measure these dimensions' certified challengers on each sample, and take no other step."""
    found = {}
    for name in (own for each in names for own in workspace.challengers_of(each)):
        progress = Progress(workspace, name, options)
        try:
            standing = workspace.record.trail(name).standing
            if name in names or standing.certificate is None:
                continue
            while (
                not progress.error
                and DimensionView(workspace, name).due in ("monitor", "top-up")
                and (action := _due(progress, holdout))
                and progress.take(partial(action, swap_checked=not holdout))
            ):
                pass
            progress.notes += _waiting(DimensionView(workspace, name))
        except KappaloopError as failure:
            progress.error = failure
        found[name] = progress.status(StepStatus)
    return found


def _drive(progress: Progress, holdout: bool) -> None:
    if progress.take(None) or progress.error:  # Any step heeds a demotion first.
        return
    view = DimensionView(progress.workspace, progress.name)
    # The check judges held-out items again, so it waits for a run that may touch them.
    if view.state in CERTIFIED and holdout and view.judge.live:
        progress.take(_check_for_swap)
    while not progress.error and (action := _due(progress, holdout)) and progress.take(action):
        pass
    if not progress.error:
        require_no_new_data(DimensionView(progress.workspace, progress.name))


def _check_for_swap(step: Step) -> None:
    if swapped := find_swap(step):
        void(step, swapped)


def _due(progress: Progress, holdout: bool) -> Action | None:
    """The due step, unless it waits for a person."""
    view = DimensionView(progress.workspace, progress.name)
    match view.due:
        case "calibrate":
            return calibrate
        case "recalibrate":
            return recalibrate
        case "attribute" if view.state != State.DEGRADED:
            return partial(attribute, reviewed=False)
        case "confirm" if holdout:
            return confirm
        case "monitor":
            return _check(view, holdout)
        case "top-up":
            return _top_up(view)
    return None


def _check(view: DimensionView, holdout: bool) -> Action | None:
    checking = partial(monitor, swap_checked=holdout)
    if pending := pending_samples(view):
        return partial(checking, folder=pending[0])
    renews = view.dimension.config.monitor.fixed_corpus and holdout and view.judge.live
    if renews and view.standing.checked != view.workspace.now.date():
        return partial(checking, folder=None)
    return None


def _top_up(view: DimensionView) -> Action | None:
    assert view.standing.demotion
    folder = view.standing.demotion.sample.path
    size = len(view.workspace.gold(view.name, folder).rows)
    ready = size >= view.dimension.config.monitor.firm_items and is_complete(view, folder)
    return partial(monitor, folder=folder) if ready else None


def _waiting(view: DimensionView) -> list[str]:
    """A note on each sample that is there and was not measured, unless an error speaks for it."""
    standing, notes = view.standing, []
    if view.state not in (*CERTIFIED, State.DEGRADED):
        return []
    if standing.provisional and standing.demotion:
        sample, needed = standing.demotion.sample, view.dimension.config.monitor.firm_items
        size = len(view.workspace.gold(view.name, sample.path).items)
        if size > len(view.objects.rows(sample.rows)):
            short = f"it has {size:,} of the {needed:,} items it needs" if size < needed else None
            if gap := short or lacks(view, sample.path):
                notes.append(f"The top-up of sample {sample.name} is incomplete: {gap}.")
    for folder in unmeasured(view):
        name = Path(folder).name
        if gap := lacks(view, folder):
            notes.append(f"Sample {name} is incomplete, and was not measured: {gap}.")
        elif view.state == State.DEGRADED:
            notes.append(f"Sample {name} waits, since the judge is degraded.")
        elif first := comes_before(view, folder):
            notes.append(f"Sample {name} waits, since sample {Path(first).name} comes first.")
    return notes
