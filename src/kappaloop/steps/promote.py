"""`promote`: a certified challenger becomes the dimension's judge, in one step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from kappaloop.errors import InputError, Unfinished
from kappaloop.files.tables import read_text
from kappaloop.files.writing import write_atomic
from kappaloop.judges.kinds import judge_for
from kappaloop.loop.names import dimension_of, former_name, is_challenger
from kappaloop.loop.states import PROMOTE
from kappaloop.loop.wording import listing
from kappaloop.record.events import Promoted
from kappaloop.record.taking_over import taken_over
from kappaloop.session.command import Progress, finish
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.promotion import WHY, require_promotable
from kappaloop.session.samples import unmeasured
from kappaloop.session.step import Options, Step
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.steps.results import StepResult, StepStatus
from kappaloop.workspace.dimension import config_path
from kappaloop.workspace.gold import VERDICTS
from kappaloop.workspace.judge_table import judge_table, with_judge_table


def promote(workspace: WorkspaceFiles, asked: str, why: str) -> StepResult:
    if why.strip(' "…').upper() in ("", WHY):
        raise InputError("--why needs your own words, which the trail keeps. Say why this judge.")
    [name], options = workspace.select([asked]), Options()
    if not is_challenger(name):
        choices = listing(workspace.challengers_of(name))
        start = f"Start one with `kappaloop init {name}@NAME`."
        raise InputError(
            f"`promote` takes a challenger. {f'Name one of {choices}.' if choices else start}"
        )
    challenger, judge = (Progress(workspace, own, options) for own in (name, dimension_of(name)))
    # Any step heeds a demotion first, and that is then all that it does.
    if _took(challenger, None):
        return finish([challenger], StepStatus, options, challenger.exit_code)
    _took(judge, partial(_swap, challenger=DimensionView(workspace, name), why=why))
    try:
        workspace.record.finish_handovers()
    except Unfinished as error:
        judge.notes.append(f"The promotion is recorded, and the next step finishes it: {error}")
    judge.workspace = WorkspaceFiles(workspace.root)
    return finish([judge], StepStatus, options, judge.exit_code)


def _took(progress: Progress, action: Callable[[Step], None] | None) -> bool:
    took = progress.take(action)
    if progress.error:
        raise progress.error
    return took


def _swap(step: Step, challenger: DimensionView, why: str) -> None:
    require_promotable(challenger)
    root, before = step.workspace.root, step.standing
    former = former_name(step.name, before.version)
    promoted = Promoted(source=challenger.name, entry=challenger.lineage[-1].hash, former=former)
    step.workspace.record.trail(former).entries  # noqa: B018  It must be sound to be added to.
    ours, theirs = (read_text(root / config_path(own.name)) for own in (step, challenger))
    config = with_judge_table(ours, judge_table(theirs))
    if b"\r\n" in (root / config_path(step.name)).read_bytes():
        config = config.replace("\n", "\r\n")
    _keep_verdicts(step)
    step.workspace.record.handover(step.name).prepare(
        promoted, config, with_judge_table(theirs, judge_table(ours))
    )
    after = taken_over(step.objects, step.name, before, challenger.standing)
    step.standing = after.model_copy(update={"state": before.state})
    step.machine.place(after.state)
    model = challenger.dimension.config.judge.model
    summary = f"{challenger.name} ({model}) is now the judge, as {after.version}"
    step.log(PROMOTE, "recorded", f"{summary}; the former one is {former}", promoted, why=why)


def _keep_verdicts(step: Step) -> None:
    """A sample's verdicts.csv is the judge's, so the former judge needs a copy under its name."""
    folders = [*step.folders[1:], *unmeasured(step)]
    if demotion := step.standing.demotion:
        folders.append(demotion.sample.path)
    former = judge_for(replace(step.dimension, name=former_name(step.name, None)))
    for folder in filter(None, folders):
        shared, own = (step.workspace.root / folder / VERDICTS), former.own_file(folder)
        if own and shared.is_file() and not (step.workspace.root / own).exists():
            write_atomic(step.workspace.root / own, shared.read_bytes())
