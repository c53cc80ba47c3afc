"""A step in progress. Nothing is stored until `commit`, so a refusal leaves no trace."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError, Refused, Unfinished
from kappaloop.judges.budget import Budget
from kappaloop.loop.looks import Mark
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.sides import Sides
from kappaloop.loop.standing import Snapshot
from kappaloop.loop.states import CERTIFIED, WATCHED, Outcome, State, StepName
from kappaloop.loop.versions import RULES
from kappaloop.record.entry import Entry, actor
from kappaloop.record.events import Details
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import look_after, open_look, replaced
from kappaloop.session.hints import hint, how_to_improve
from kappaloop.session.results import Findings
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.look_folder import LookFolder


@dataclass
class Options:
    """What a command allows every step that it takes."""

    same_verdicts: bool = False
    max_cost: float | None = None
    dry_run: bool = False
    only_known: bool = False
    """Go on with the verdicts that there are, and end the step where a call would be needed."""
    batch: bool = False
    wait: bool = False

    def __post_init__(self) -> None:
        if self.wait and not self.batch:
            raise InputError("--wait waits for a batch, so it needs --batch. Add that, or drop it.")

    @cached_property
    def budget(self) -> Budget:
        if self.max_cost is not None and not self.max_cost >= 0:
            raise InputError(f"--max-cost is {self.max_cost}. Give US dollars, such as 2.50.")
        return Budget(max_cost=self.max_cost)


class DryRun(Exception):
    """Ends a dry run's step at the point where it would call the judge."""


class Step(DimensionView):
    def __init__(
        self,
        workspace: WorkspaceFiles,
        name: str,
        options: Options | None = None,
        dimension: Dimension | None = None,
    ) -> None:
        super().__init__(workspace, name, dimension)
        self.options = options or Options()
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self.findings: list[Findings] = []
        self.mark: Mark | None = None
        """Goes on the next entry."""
        self.afterwards: list[Callable[[], None]] = []
        """Files to write once the step is on record. The next step makes up for a kill."""
        self.waits = False
        """Whether it leaves a look open, which is no pass."""
        self.may_spend = False
        """Whether the user has accepted that an edit spends the holdout."""

    @cached_property
    def sides(self) -> Sides:
        return self.workspace.record.sides()

    def require(self, step: StepName) -> None:
        if not self.machine.allows(step):
            raise not_due(self, step)

    def update(self, **changes: Any) -> None:
        self.standing = self.standing.model_copy(update=changes)

    def log(
        self,
        step: StepName,
        result: Outcome,
        summary: str,
        details: Details,
        *,
        why: str | None = None,
        measurement: Measurement | None = None,
        evidence: Snapshot | None = None,
        by: str | None = None,
    ) -> None:
        """Add an entry, and move as the state table says."""
        source = self.standing.state
        if not self.machine.take(step, result):
            raise not_due(self, step)
        self.update(state=self.machine.state)
        self.machine.provisional = self.standing.provisional
        if self.machine.state not in CERTIFIED and not self.standing.provisional:
            self.update(certificate=None, due=None)
        self._settle_look()
        if measurement:
            self.update(measurement=self.objects.put(measurement), causes=())
        entry = Entry(
            at=self.workspace.now,
            actor=by or actor(self.workspace.root),
            dimension=self.name,
            step=step,
            result=result,
            source=source,
            summary=summary,
            why=why,
            details=details,
            rules=RULES,
            measurement=measurement,
            evidence=evidence,
            mark=self.mark,
            standing=self.standing,
        )
        self.entries.append(entry)
        self.mark = None

    def _settle_look(self) -> None:
        old = self.standing.look
        if (new := look_after(self.objects, old, self.standing)) == old:
            return
        if ended := open_look(self.standing):
            self.notes.append(f"That ends the look in {ended.folder}, which counts as failed.")
            self.afterwards.append(LookFolder(self.dimension, ended.folder).discard_undrawn)
        self.update(**replaced(self, new))

    def commit(self) -> None:
        if not self.entries or self.options.dry_run:
            return
        database = self.workspace.record.database
        # Following first proves the chain and the database sound while nothing is yet written.
        database.follow(self.trail)
        self.trail.append(self.entries)
        try:
            database.follow(self.trail)
        except Unfinished as error:
            self.notes.append(f"The step is recorded, but the database lags behind it: {error}")
        for write in self.afterwards:
            write()


def not_due(view: DimensionView, step: StepName) -> Refused:
    advice, command = hint(view, thorough=False)
    problem = f"`{step}` is not due: {view.name} is in the state {view.state}."
    if step == "fix" and view.standing.state in WATCHED:
        problem = f"nothing has changed since {view.name} was measured, so there is no fix yet."
    back = how_to_improve(view.name)
    if view.state == State.HOLDOUT_CONFIRM and step in ("attribute", "fix") and back not in advice:
        advice = f"{advice} {back}".strip()
    return Refused(" ".join(filter(None, [problem, advice, f"Next: {command}"])))


@contextmanager
def writing(root: Path) -> Iterator[WorkspaceFiles]:
    """A reading that no other step can come between."""
    workspace = WorkspaceFiles(root)
    with workspace.record.writing():
        yield workspace
