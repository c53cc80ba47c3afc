"""`attribute`: show where judge and raters disagree, and record why."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from kappaloop.diagnosis.analysis import breakdown_of, clusters_of
from kappaloop.diagnosis.clusters import Cluster
from kappaloop.diagnosis.deferral import offer
from kappaloop.diagnosis.disagreements import Evidence, disagreements, evidence
from kappaloop.diagnosis.expert import causes_of, expert_notes
from kappaloop.diagnosis.failed_sample import explain
from kappaloop.errors import InputError, Refused
from kappaloop.loop.answers import DEFERRED
from kappaloop.loop.causes import DISMISSED, FOR_PROGRAM, SAMPLE_SIZE, Review, is_too_small
from kappaloop.loop.expert import with_expert
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rows import CALIBRATION
from kappaloop.loop.standing import Snapshot
from kappaloop.loop.states import State
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Attributed, Confirmed, Monitored, ReviewedCluster
from kappaloop.session.cautions import fix_command
from kappaloop.session.command import take_step
from kappaloop.session.demotions import make_firm
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.hints import advice_on, with_offer
from kappaloop.session.results import Advised, Result, with_findings
from kappaloop.session.status import describe, inspect
from kappaloop.session.step import Step, writing
from kappaloop.session.versions import notice
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.steps.results import StepFindings, StepResult, StepStatus

_UNSAID = Review()
_RATERS_FIRST = (
    "Start with the raters, since their labelling has changed: go over the rubric with them, then "
    "correct the sample's labels or write their new rule into the rubric."
)


def attribute(
    step: Step, review: Review = _UNSAID, note: str | None = None, *, reviewed: bool = True
) -> None:
    if notice(step):
        return
    step.require("attribute")
    found = findings(step)
    clusters = found.clusters
    review, answered = _with_expert(review, found)
    decided = review.decide([cluster.cause for cluster in clusters])
    kept = [cause for cause, _ in decided if cause != DISMISSED]
    causes = tuple(dict.fromkeys([*_evident_causes(step), *answered, *kept, *review.named]))
    if step.standing.state == State.DEGRADED:
        _accept_demotion(step)
    step.update(causes=causes)
    step.findings += [found, StepFindings(causes=list(causes))]
    if causes:
        pairs = zip(clusters, decided, strict=True)
        advice = _advice(step, causes[0], [c for c, (d, _) in pairs if d == c.cause])
        step.findings.append(Advised(advice=_corrections(found) or with_offer(step, advice)))
    if found.drift and found.drift.raters.moved and not review.given:
        step.findings.append(Advised(advice=_RATERS_FIRST))
    said = review.given or answered
    unreviewed = not (reviewed and said and all(seen for _, seen in decided))
    reviewed_clusters = [
        ReviewedCluster(
            summary=c.summary, size=c.size, proposed=c.cause, cause=cause, reviewed=seen
        )
        for c, (cause, seen) in zip(clusters, decided, strict=True)
    ]
    step.log(
        "attribute",
        "recorded",
        f"causes: {listing(causes) or 'none named'}{' (unreviewed)' * unreviewed}",
        Attributed(causes=list(causes), unreviewed=unreviewed, clusters=reviewed_clusters),
        why=note,
    )


def record(root: Path, names: Sequence[str], review: Review, note: str | None) -> StepResult:
    with writing(root) as workspace:
        if review.numbered and len(workspace.select(names)) > 1:
            raise InputError("a cluster's number belongs to one dimension. Name that dimension.")
        return take_step(
            workspace, names, "attribute", partial(attribute, review=review, note=note), StepStatus
        )


def consider(
    root: Path,
    names: Sequence[str],
    note: str | None,
    ask: Callable[[StepResult], dict[str, Review]],
) -> StepResult:
    """Record what `ask` decides. No other command has to wait while a person thinks."""
    workspace = WorkspaceFiles(root)
    with closing(workspace.record):
        sound = [name for name in workspace.select(names) if not inspect(workspace, name)[1]]
        due = [n for n in sound if DimensionView(workspace, n).machine.allows("attribute")]
    if not due:
        return record(root, names, _UNSAID, note)
    shown = show(workspace, due)
    reviews = ask(shown)

    def decided(step: Step) -> None:
        attribute(step, reviews.get(step.name, _UNSAID), note)
        found = (own.clusters for own in step.findings if isinstance(own, StepFindings))
        if step.name in reviews and (
            len(step.trail.entries) != len(workspace.record.trail(step.name).entries)
            or next(found, None) != shown.dimensions[step.name].clusters
        ):
            raise Refused("the workspace changed while you were reading. Run `attribute` again.")

    with writing(root) as fresh:
        return take_step(fresh, names, "attribute", decided, StepStatus)


def show(workspace: WorkspaceFiles, names: Sequence[str]) -> StepResult:
    """The findings, in any state and with nothing recorded."""
    statuses = {}
    with closing(workspace.record):
        for name in workspace.select(names):
            view = DimensionView(workspace, name)
            found = findings(view)
            advised = []
            if view.state in (State.ATTRIBUTE, State.FIX):
                proposed = (*_evident_causes(view), *(c.cause for c in found.clusters))
                recorded = view.standing.causes if view.state == State.FIX else proposed
                if causes := _with_expert(_UNSAID, found)[1] or recorded:
                    advice = _corrections(found) or _advice(view, causes[0], found.clusters)
                    advised.append(Advised(advice=advice))
            status = describe(view)
            if status.next == f"kappaloop attribute {name} --show":  # That is now done.
                status = status.model_copy(update={"next": fix_command(name)})
            statuses[name] = with_findings(StepStatus, status, found, *advised)
    return Result(dimensions=statuses)


def ranked(result: StepResult) -> StepResult:
    """Order the dimensions by their share of disagreements, raters who fail first.

    Not by κ: each dimension has its own scale and weights.
    """

    def order(status: StepStatus) -> tuple[int, float]:
        if (figures := status.breakdown) is None:
            return 2, 0
        return figures.judged, -figures.disagreeing / max(figures.n, 1)

    dimensions = sorted(result.dimensions.items(), key=lambda entry: order(entry[1]))
    return result.model_copy(update={"dimensions": dict(dimensions)})


def findings(view: DimensionView) -> StepFindings:
    found = evidence(view)
    keys = StepFindings(
        basis=_basis(found),
        clusters=clusters_of(view, found) if found else [],
        breakdown=breakdown_of(view, found) if found else None,
        disagreements=disagreements(found) if found else [],
        review=expert_notes(view, found),
    )
    if deferring := offer(view):
        return keys.model_copy(update={"deferring": deferring})
    if found and found.entry.evidence and isinstance(sample := found.entry.details, Monitored):
        rows = view.objects.rows(found.entry.evidence.rows)
        return keys.model_copy(update={"drift": explain(view, rows, sample.path or None)})
    return keys


def _with_expert(review: Review, found: StepFindings) -> tuple[Review, list[str]]:
    return with_expert(review, [cluster.ids for cluster in found.clusters], causes_of(found.review))


def _corrections(found: StepFindings) -> str:
    if not (corrected := sum(own.cause == "labels" for own in found.review)):
        return ""
    return (
        f"The review corrected {count(corrected, 'label')}, which is a change of its own. "
        "Record it before you change anything but the rubric."
    )


def _basis(found: Evidence | None) -> str:
    """Which items the findings rest on."""
    if found is None:
        return "Nothing has been measured yet, so there is nothing to explain."
    if found.raters_failed:
        shown = "No item is shown, since any of them may be held out."
        if found.rows:
            shown = "These are the calibration items on which they differ."
        return f"The raters do not agree enough for a judge to be measured. {shown}"
    if not found.judged:
        if any(row.verdict == DEFERRED for row in found.rows):
            return "The judge deferred every item that may be shown."
        return "No judged item may be shown: none is on the calibration side."
    version, items = found.entry.standing.version, len(found.judged)
    if sample := found.entry.event(Monitored).sample:
        return f"From {version} on {count(items, 'item')} of sample {sample}, which failed."
    unseen = " The holdout's errors stay unseen." * (found.entry.step == "confirm")
    if found.entry.event(Confirmed).draw and found.entry.result == "failed":
        unseen = " Those of the drawn look that failed are among them."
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
    if view.standing.measurement is None or view.trail.entries[-1].step == "demote":
        return []
    last = view.objects.get(Measurement, view.standing.measurement)
    if last.raters_failed:
        return ["rubric"]
    return [SAMPLE_SIZE] * is_too_small(last, view.dimension.config.gate.threshold)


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
        step.sides.put(row.id, CALIBRATION, row.copy_keys)
    rows = step.objects.put_rows([*step.objects.rows(snapshot.rows), *joined])
    step.update(
        joined=(*step.standing.joined, sample),
        sides=step.objects.put_sides(step.sides),
        snapshot=Snapshot(setup=snapshot.setup, rows=rows),
    )
