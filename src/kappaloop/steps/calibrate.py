"""`calibrate` and `recalibrate`: measure the judge on the side that people may tune on."""

from kappaloop.diagnosis.diff import since_last
from kappaloop.diagnosis.giveaways import giveaway_notes
from kappaloop.loop.gate import measure
from kappaloop.loop.rows import CALIBRATION
from kappaloop.loop.states import StepName
from kappaloop.loop.wording import listing
from kappaloop.record.events import Calibrated
from kappaloop.session.failing_sample import failing_sample, require_another_judge
from kappaloop.session.holdout import place, require_calibration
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
    require_calibration(step, rows)
    rows = place(step, rows, assign=True).rows
    step.notes += giveaway_notes(step, rows)
    must_hold = failing_sample(step, rows)
    rows, weights, weighing, fitting = step.judge.fit(judged(step, rows, CALIBRATION))
    require_another_judge(step, rows)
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
