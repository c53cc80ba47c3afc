"""One command: take a step on each dimension, and gather the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from kappaloop.errors import KappaloopError
from kappaloop.loop.states import StepName
from kappaloop.record.entry import Entry
from kappaloop.session.demotions import heed
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.results import Event, Findings, Result, S, Usage, with_findings
from kappaloop.session.rivals import require_not_promoted
from kappaloop.session.shared_holdout import follow_renewal
from kappaloop.session.status import inspect
from kappaloop.session.step import DryRun, Options, Step
from kappaloop.session.workspace_files import WorkspaceFiles


@dataclass
class Progress:
    """What one command has done to one dimension, over one step or several."""

    workspace: WorkspaceFiles
    name: str
    options: Options
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    findings: list[Findings] = field(default_factory=list)
    error: KappaloopError | None = None
    waits: bool = False

    def take(self, action: Callable[[Step], None] | None) -> bool:
        """Take one step whole, or with None only heed a demotion. False if it recorded nothing."""
        try:
            step = Step(self.workspace, self.name, self.options)
            require_not_promoted(step)
            try:
                if not heed(step) and action:
                    follow_renewal(step)
                    action(step)
            except DryRun:
                step.entries.clear()
            step.commit()
        except KappaloopError as error:
            self.error = error
            return False
        if self.options.dry_run:
            step.entries.clear()
            step.notes.append("This was a dry run: nothing was asked or recorded.")
        self.entries += step.entries
        self.notes += [note for note in step.notes if note not in self.notes]
        self.findings += step.findings
        self.waits = step.waits
        return bool(step.entries)

    def status(self, kind: type[S]) -> S:
        found = inspect(self.workspace, self.name)[0]
        events = [
            Event(step=e.step, result=e.result, summary=e.summary, measurement=e.measurement)
            for e in self.entries
        ]
        error = str(self.error) if self.error else found.error
        found = found.model_copy(update={"steps": events, "notes": self.notes, "error": error})
        return with_findings(kind, found, *self.findings)

    @property
    def exit_code(self) -> int:
        """A step that only got as far as noticing a change did not do what was asked."""
        if self.error:
            return self.error.exit_code
        only_noticed = [(entry.step, entry.why) for entry in self.entries] == [("change", None)]
        failed = any(entry.result == "failed" for entry in self.entries)
        return int(only_noticed or failed or self.waits)


def take_step(
    workspace: WorkspaceFiles,
    names: Sequence[str],
    step: StepName,
    action: Callable[[Step], None],
    kind: type[S],
    options: Options | None = None,
    applies: Callable[[DimensionView], bool] | None = None,
) -> Result[S]:
    """Take a step on the named dimensions, or on each that it applies to.

    One dimension's error does not stop the others. If every one fails, the error is raised.
    """
    options = options or Options()
    chosen = workspace.select(names) if names else _targets(workspace, step, applies)
    done = [Progress(workspace, name, options) for name in chosen]
    for progress in done:
        progress.take(action)
    errors = {progress.name: progress.error for progress in done if progress.error}
    if len(errors) == len(done):
        worst = max(errors.values(), key=lambda error: error.exit_code)
        lines = [f"{name}: {error}" for name, error in errors.items()]
        raise worst if len(workspace.names) == len(done) == 1 else type(worst)("\n".join(lines))
    return finish(done, kind, options, max(progress.exit_code for progress in done))


def finish(done: Sequence[Progress], kind: type[S], options: Options, exit_code: int) -> Result[S]:
    budget = options.budget
    usage = Usage.of(budget) if budget.calls else None
    dimensions = {progress.name: progress.status(kind) for progress in done}
    return Result(dimensions=dimensions, exit_code=exit_code, usage=usage)


def _targets(
    workspace: WorkspaceFiles, step: StepName, applies: Callable[[DimensionView], bool] | None
) -> list[str]:
    """Where the step is due; else where a change waits to be noticed; else all, to say why not."""
    due, changed = [], []
    for name in workspace.names:
        try:
            view = DimensionView(workspace, name)
            if applies(view) if applies else (view.due == step or view.machine.allows(step)):
                due.append(name)
            elif view.unnoticed:
                changed.append(name)
        except KappaloopError:
            due.append(name)  # Its error is reported in its turn.
    return due or changed or workspace.names
