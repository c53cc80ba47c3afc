"""`calibrate` and `recalibrate`: measure the judge on the side that people may tune on."""

from collections.abc import Sequence

from kappaloop.diagnosis.diff import since_last
from kappaloop.errors import Refused
from kappaloop.loop.gate import measure
from kappaloop.loop.rows import CALIBRATION, Row
from kappaloop.loop.samples import answered_otherwise, lost_from
from kappaloop.loop.states import StepName
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Calibrated
from kappaloop.session.demotions import demoted_judges
from kappaloop.session.holdout import place
from kappaloop.session.judging import judged, require_fit_judge
from kappaloop.session.raters import check_raters, log_raters_failed
from kappaloop.session.step import Step
from kappaloop.session.versions import change_details, notice, take_snapshot
from kappaloop.steps.results import StepFindings
from kappaloop.steps.split import redraw_if_unused


def calibrate(step: Step) -> None:
    if not notice(step):
        _measure(step, "calibrate")


def recalibrate(step: Step) -> None:
    notice(step)
    _measure(step, "recalibrate")
    if diff := since_last(step, step.entries[-1]):
        step.findings.append(StepFindings(diff=diff))


def _measure(step: Step, name: StepName) -> None:
    step.require(name)
    config, rows, changes = step.dimension.config, step.rows(), step.changes()
    details = change_details(step, changes)
    if changes.names:
        step.notes.append(f"Changed without `fix`: {listing(changes.names)}.")
    raters = check_raters(step, rows, CALIBRATION)
    redraw_if_unused(step)
    if not raters.passed:
        log_raters_failed(step, name, raters, details)
        return
    require_fit_judge(step)
    rows = place(step, rows, assign=True).rows
    must_hold = _failing_sample(step, rows)
    rows, weights, weighing, fitting = step.judge.fit(judged(step, rows, CALIBRATION))
    _require_another_judge(step, rows)
    step.update(weights=dict(weights), fitted=fitting and fitting.fitted)
    if fitting:
        step.findings.append(StepFindings(fitting=fitting))
    if weighing:
        step.findings.append(StepFindings(panel=weighing))
    found = measure(config, rows, CALIBRATION, must_hold)
    evidence = take_snapshot(step, rows)
    step.update(measured=evidence)
    step.log(
        name,
        "passed" if found.passed else "failed",
        found.headline,
        Calibrated(
            **details.model_dump(),
            must_hold=list(must_hold),
            curve=fitting.curve if fitting else [],
            same_verdicts=step.options.same_verdicts,
        ),
        measurement=found,
        evidence=evidence,
    )


def _failing_sample(step: Step, rows: Sequence[Row]) -> dict[str, float]:
    """The sample that demoted the judge, on which it must now hold: its ids and weights then."""
    demotion = step.standing.demotion
    if demotion is None or not demotion.sample.path:
        return {}
    sample = step.objects.rows(demotion.sample.rows)
    if gone := lost_from(sample, rows):
        raise Refused(
            f"the judge must hold on sample {demotion.sample.name}, which demoted it, but "
            f"{count(gone, 'item')} of it went missing, or changed. Restore "
            f"{demotion.sample.path}, with labels for {step.name}. To take an item's text away, "
            "use `kappaloop erase`."
        )
    return {row.id: row.weight for row in sample}


def _require_another_judge(step: Step, rows: Sequence[Row]) -> None:
    """The judge that failed a sample keeps the answers that it gave there."""
    demotion, judges = step.standing.demotion, step.dimension.setup.scopes(step.standing)
    if demotion is None or judges != demoted_judges(step):
        return
    sample = demotion.sample
    if not sample.path and any(own.key == "sample_lost" for own in step.standing.waivers):
        raise Refused(
            f"this judge failed sample {sample.name}, which is gone, so it cannot hold there. "
            "Change its prompt, model or settings, then run this again."
        )
    if sample.path and answered_otherwise(step.objects.rows(sample.rows), rows):
        raise Refused(
            f"this judge failed sample {sample.name}, and its verdicts there have changed since. "
            "Restore them or, if another prompt or model gave them, change the config to say so."
        )
