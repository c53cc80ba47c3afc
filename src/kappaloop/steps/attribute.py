"""`attribute`: show where judge and raters disagree, and record why."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from kappaloop.diagnosis.analysis import breakdown_of, clusters_of
from kappaloop.diagnosis.clusters import Cluster
from kappaloop.diagnosis.disagreements import Evidence, disagreements, evidence
from kappaloop.diagnosis.failed_sample import explain
from kappaloop.errors import InputError, Refused
from kappaloop.loop.causes import DISMISSED, FOR_PROGRAM, SAMPLE_SIZE, Review
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rows import CALIBRATION
from kappaloop.loop.standing import Snapshot
from kappaloop.loop.states import State, is_due
from kappaloop.loop.wording import count, listing
from kappaloop.session.command import take_step
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.hints import advice_on, with_offer
from kappaloop.session.results import Result, Status
from kappaloop.session.status import describe, inspect
from kappaloop.session.step import Step, writing
from kappaloop.session.versions import notice
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.steps.monitor import make_firm

_UNSAID = Review()
_RATERS_FIRST = (
    "Start with the raters, since they moved: go over the rubric with them, then correct the "
    "sample's labels or write their new rule into the rubric."
)


def attribute(
    step: Step, review: Review = _UNSAID, note: str | None = None, *, reviewed: bool = True
) -> None:
    if notice(step):
        return
    step.require("attribute")
    step.findings |= findings(step)
    clusters: list[Cluster] = step.findings["clusters"]
    decided = review.decide([cluster.cause for cluster in clusters])
    kept = [cause for cause, _ in decided if cause != DISMISSED]
    causes = tuple(dict.fromkeys([*_evident_causes(step), *kept, *review.named]))
    if step.standing.state == State.DEGRADED:
        _accept_demotion(step)
    step.update(causes=causes)
    step.findings["causes"] = list(causes)
    if causes:
        pairs = zip(clusters, decided, strict=True)
        advice = _advice(step, causes[0], [c for c, (d, _) in pairs if d == c.cause])
        step.findings["advice"] = with_offer(step, advice)
    if (drift := step.findings.get("drift")) and drift.raters.moved and not review.given:
        step.findings["advice"] = _RATERS_FIRST
    unreviewed = not (reviewed and review.given and all(seen for _, seen in decided))
    step.log(
        "attribute",
        "recorded",
        f"causes: {listing(causes) or 'none named'}{' (unreviewed)' * unreviewed}",
        why=note,
        causes=causes,
        unreviewed=unreviewed,
        clusters=[
            {
                "summary": c.summary,
                "size": c.size,
                "proposed": c.cause,
                "cause": cause,
                "reviewed": seen,
            }
            for c, (cause, seen) in zip(clusters, decided, strict=True)
        ],
    )


def record(root: Path, names: Sequence[str], review: Review, note: str | None) -> Result:
    with writing(root) as workspace:
        if review.numbered and len(workspace.select(names)) > 1:
            raise InputError("a cluster's number belongs to one dimension. Name that dimension.")
        return take_step(workspace, names, "attribute", lambda step: attribute(step, review, note))


def consider(
    root: Path, names: Sequence[str], note: str | None, ask: Callable[[Result], dict[str, Review]]
) -> Result:
    """Record what `ask` decides. No other command has to wait while a person thinks."""
    workspace = WorkspaceFiles(root)
    with closing(workspace.record):
        statuses = {name: inspect(workspace, name)[0] for name in workspace.select(names)}
    due = [
        n for n, s in statuses.items() if s.state and not s.error and is_due(s.state, "attribute")
    ]
    if not due:
        return record(root, names, _UNSAID, note)
    shown = show(workspace, due)
    reviews = ask(shown)

    def decided(step: Step) -> None:
        attribute(step, reviews.get(step.name, _UNSAID), note)
        if step.name in reviews and (
            len(step.trail.entries) != len(workspace.record.trail(step.name).entries)
            or step.findings.get("clusters") != getattr(shown.dimensions[step.name], "clusters", [])
        ):
            raise Refused("the workspace changed while you were reading. Run `attribute` again.")

    with writing(root) as fresh:
        return take_step(fresh, names, "attribute", decided)


def show(workspace: WorkspaceFiles, names: Sequence[str]) -> Result:
    """The findings, in any state and with nothing recorded."""
    statuses = {}
    with closing(workspace.record):
        for name in workspace.select(names):
            view = DimensionView(workspace, name)
            found = findings(view)
            if view.state in (State.ATTRIBUTE, State.FIX):
                proposed = (*_evident_causes(view), *(c.cause for c in found["clusters"]))
                if causes := view.standing.causes if view.state == State.FIX else proposed:
                    found["advice"] = _advice(view, causes[0], found["clusters"])
            statuses[name] = describe(view).model_copy(update=found)
    return Result(dimensions=statuses)


def ranked(result: Result) -> Result:
    """Order the dimensions by their share of disagreements, raters who fail first.

    Not by κ: each dimension has its own scale and weights.
    """

    def order(status: Status) -> tuple[int, float]:
        if (figures := getattr(status, "breakdown", None)) is None:
            return 2, 0
        return figures.judged, -figures.disagreeing / max(figures.n, 1)

    dimensions = sorted(result.dimensions.items(), key=lambda entry: order(entry[1]))
    return result.model_copy(update={"dimensions": dict(dimensions)})


def findings(view: DimensionView) -> dict[str, Any]:
    """The keys that `attribute` adds to a status."""
    found = evidence(view)
    keys: dict[str, Any] = {
        "basis": _basis(found),
        "clusters": clusters_of(view, found) if found else [],
        "breakdown": breakdown_of(view, found) if found else None,
        "disagreements": disagreements(found) if found else [],
    }
    if found and found.entry.evidence and "sample" in found.entry.details:
        rows = view.objects.rows(found.entry.evidence.rows)
        keys["drift"] = explain(view, rows, found.entry.details.get("path"))
    return keys


def _basis(found: Evidence | None) -> str:
    """Which items the findings rest on."""
    if found is None:
        return "Nothing has been measured yet, so there is nothing to explain."
    if found.raters_failed:
        hidden = "" if found.rows else " No item is shown, since any of them may be held out."
        return f"The raters do not agree enough for a judge to be measured.{hidden}"
    if not found.judged:
        return "No judged item may be shown: none is on the calibration side."
    version, items = found.entry.standing.version, len(found.judged)
    if sample := found.entry.details.get("sample"):
        return f"From {version} on {count(items, 'item')} of sample {sample}, which failed."
    unseen = " The holdout's errors stay unseen." * (found.entry.step == "confirm")
    return f"From {version} on {count(items, 'calibration item')}.{unseen}"


def _advice(view: DimensionView, cause: str, clusters: Sequence[Cluster]) -> str:
    top = next((cluster for cluster in clusters if cluster.cause == cause), None)
    if top is None:
        return advice_on(view, cause)
    start = f" Start with {listing(top.examples)}." * (cause in ("examples", "labels", "rubric"))
    what = "code" if cause in FOR_PROGRAM and not view.judge.follows_prompt else cause
    return f"Change one thing, the {what}. {top.fix}{start}"


def _evident_causes(view: DimensionView) -> list[str]:
    """The causes that the rules themselves assign."""
    last = view.objects.get(Measurement, str(view.standing.measurement))
    if last.raters_failed:
        return ["rubric"]
    failed = {condition.name for condition in last.conditions if not condition.passed}
    threshold = view.dimension.config.gate.threshold
    reached = last.side != "sample" and last.kappa is not None and last.kappa >= threshold
    return [SAMPLE_SIZE] if reached and failed & {"groups", "κ's lower bound"} else []


def _accept_demotion(step: Step) -> None:
    """The demotion is firm, and the failing sample joins calibration."""
    demotion, snapshot = step.standing.demotion, step.standing.snapshot
    assert demotion and snapshot
    sample = demotion.sample
    if not demotion.firm:
        make_firm(step, sample)
    if not sample.path:
        return
    joined = [row._replace(side=CALIBRATION) for row in step.objects.rows(sample.rows)]
    for row in joined:
        # Its group key stays out: other dimensions were not tuned on this sample.
        step.sides.put(row.id, CALIBRATION, [row.content] if row.content else [])
    rows = step.objects.put_rows([*step.objects.rows(snapshot.rows), *joined])
    step.update(
        joined=(*step.standing.joined, sample),
        sides=step.objects.put_sides(step.sides),
        snapshot=Snapshot(setup=snapshot.setup, rows=rows),
    )
