"""`status` and `check`: may this judge gate, and what is due? Derived from the files, at once."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from kappaloop import session
from kappaloop.errors import BrokenRecord, InputError, KappaloopError
from kappaloop.loop.may_gate import from_the_future, permission, without_images
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.names import is_challenger
from kappaloop.loop.states import CERTIFIED, WATCHED, State
from kappaloop.record.formats import LaterFormat
from kappaloop.record.trail import Diverged
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import look_status
from kappaloop.session.hints import hint
from kappaloop.session.itemless import ItemlessView, absent
from kappaloop.session.misreadings import image_sent_as_text
from kappaloop.session.results import Result, Status
from kappaloop.session.shown_waivers import waivers_shown
from kappaloop.session.workspace_files import WorkspaceFiles

_WRONG_CLOCK = (
    "Set this machine's clock right. If it is right, restore state/ from git as it was before that "
    "step or, where git has no such version, move state/{0}.trail.jsonl and state/{0}.lock.json "
    "away and run `kappaloop run {0}`."
)


def describe(view: DimensionView, *, thorough: bool = True, day: date | None = None) -> Status:
    """A dimension's status. Only a `thorough` one looks for samples and missing files."""
    standing, changed = view.standing, view.unnoticed
    view.dimension  # noqa: B018  A broken config is an error in any state.
    answer = permission(standing, changed, day or view.workspace.now.date())
    certified = view.state in CERTIFIED
    advice, command = hint(view, thorough=thorough)
    if thorough:
        advice, command = session.refusals.with_obstacles(view, advice, command)
    if certified and (problem := image_sent_as_text(view)):
        answer, command = without_images(), f"kappaloop run {view.name}"
        advice = f"Release 0.1.0 did not notice this: {problem} Then have the judge checked again."
    if (last := view.trail.last_step) and (no := from_the_future(last, view.workspace.now)):
        answer, advice, command = no, _WRONG_CLOCK.format(view.name), "git log --stat -- state"
    look: dict[str, Any] = {"look": look_status(view, standing.look)} if standing.look else {}
    return Status(
        **look,
        state=view.state,
        may_gate=answer.may_gate,
        reason=answer.reason,
        next=command,
        advice=advice,
        version=standing.version,
        changed=changed,
        due=standing.due if certified else None,
        measurement=view.objects.get(Measurement, m) if (m := standing.measurement) else None,
        certificate=view.certificate if certified else None,
        waivers=waivers_shown(view.objects, standing, view.judge) if certified else [],
    )


def inspect(
    workspace: WorkspaceFiles,
    name: str,
    *,
    thorough: bool = True,
    day: date | None = None,
    without_items: bool = False,
) -> tuple[Status, int]:
    """The status, and the exit code of any fault in the dimension's files or record."""
    state = None
    try:
        view = (ItemlessView if without_items else DimensionView)(workspace, name)
        state = view.standing.state
        return describe(view, thorough=thorough, day=day), 0
    except KappaloopError as error:
        return faulty(name, error, state), error.exit_code


def faulty(name: str, error: KappaloopError, state: State | None = None) -> Status:
    if isinstance(error, Diverged):
        reason, command, state = "two branches both took steps", "kappaloop audit join", None
    elif isinstance(error, BrokenRecord):
        reason, command, state = "its record is broken", "kappaloop audit verify", None
    elif isinstance(error, LaterFormat):
        reason, command, state = "a later kappaloop wrote its record", "kappaloop status", None
    else:
        reason, command = "its files cannot be read", "kappaloop status"
        if state in WATCHED:
            reason, state = f"something changed, and {reason}", State.RECALIBRATE
    return Status(state=state, reason=reason, next=f"{command} {name}", error=str(error))


def status(workspace: WorkspaceFiles, names: Sequence[str]) -> Result:
    found, worst = {}, 0
    for name in workspace.select(names):
        found[name], code = inspect(workspace, name)
        if code == 0:
            try:
                found[name] = found[name].model_copy(update=_counts(DimensionView(workspace, name)))
            except InputError as error:
                found[name], code = found[name].model_copy(update={"error": str(error)}), 2
        # A broken record is a finding, and `status` exits 0 whatever it finds.
        worst = max(worst, code if code > 1 else 0)
    others = [own for name in found for own in workspace.challengers_of(name) if own not in found]
    challengers = {name: inspect(workspace, name)[0] for name in others}
    return Result(dimensions=found, challengers=challengers, exit_code=worst)


def check(
    workspace: WorkspaceFiles,
    names: Sequence[str],
    *,
    day: date | None = None,
    without_items: bool = False,
) -> Result:
    """`day` is today or later. The files are taken to stay as they are until then."""
    found, worst = {}, 0
    for name in workspace.select(names):
        answer, code = inspect(
            workspace, name, thorough=False, day=day, without_items=without_items
        )
        if code and answer.state == State.RECALIBRATE:
            code = 1  # What was frozen could be read, so it has changed: the answer is no.
        if answer.state is not None:
            answer = _with_items_told(DimensionView(workspace, name), answer, without_items)
        if day:
            ahead = f"This is for {day}, if no file changes and no step is taken until then."
            notes = [*answer.notes, *[ahead] * (day > workspace.now.date())]
            answer = answer.model_copy(update={"at": day.isoformat(), "notes": notes})
        found[name], worst = answer, max(worst, code, not answer.may_gate)
    return Result(dimensions=found, exit_code=worst)


def gating(name: str, answer: Status) -> Status:
    """The answer for a build. A certified challenger may gate only once it is promoted."""
    if not (is_challenger(name) and answer.may_gate):
        return answer
    return answer.model_copy(update={"may_gate": False, "reason": "it is only a challenger"})


def _with_items_told(view: DimensionView, answer: Status, without_items: bool) -> Status:
    """Say which items or images are absent, and what that did to the answer."""
    lacking = absent(view) if without_items or answer.state == State.RECALIBRATE else ""
    update: dict[str, Any] = {}
    if without_items:
        update["items_checked"] = not lacking
        update["notes"] = [
            f"The items were not checked, since this checkout lacks {lacking}. The judge, labels, "
            "verdicts, split, policy and record were."
            if lacking
            else "The items are here, so they were checked too."
        ]
    elif lacking and answer.state == State.RECALIBRATE and (answer.changed or answer.error):
        snapshot = view.standing.snapshot
        if snapshot and any(row.item for row in view.objects.rows(snapshot.rows)):
            update["advice"] = (
                f"This checkout lacks {lacking}. Restore what is missing or, where it may not "
                "enter git, check all the rest."
            )
            update["next"] = f"kappaloop check {view.name} --without-items"
    return answer.model_copy(update=update)


def _counts(view: DimensionView) -> dict[str, Any]:
    rows = view.rows()
    counts = dict.fromkeys(["calibration", "holdout", "unsplit"], 0)
    for row in rows:
        counts[view.sides.side.get(row.id, "unsplit")] += 1
    counts["ties"] = sum(row.gold is None for row in rows)
    counts["unlabelled"] = view.workspace.gold(view.name).unlabelled
    return {"items": counts}
