"""`confirm`: one look at the holdout, and the certificate if it passes."""

from collections.abc import Sequence

from kappaloop.diagnosis.deferral import offer
from kappaloop.errors import Refused
from kappaloop.loop.gate import measure
from kappaloop.loop.looks import History, Look, Mark, answers_rewritten, spent_by_failures
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import fingerprint
from kappaloop.loop.policy import FAILED_LOOKS, FAIR_CHANCE
from kappaloop.loop.rows import HOLDOUT, Row, as_stored, on
from kappaloop.loop.states import Outcome
from kappaloop.loop.waivers import still_apply
from kappaloop.record.events import Confirmed
from kappaloop.session.certificate import certify
from kappaloop.session.dealt import dealt_if_edited
from kappaloop.session.drawn import open_look
from kappaloop.session.hints import how_to_improve
from kappaloop.session.holdout import place, retire, spend, spent_refusal
from kappaloop.session.judging import judged
from kappaloop.session.raters import check_raters, log_raters_failed
from kappaloop.session.shortfall import shortfall, ways_on
from kappaloop.session.step import Step
from kappaloop.session.swaps import baseline, void
from kappaloop.session.versions import notice, take_snapshot
from kappaloop.steps.look_counting import resume
from kappaloop.steps.look_opening import PoolRequest, open_on_pool
from kappaloop.steps.results import StepFindings


def confirm(step: Step, *, anyway: bool = False, pool: PoolRequest | None = None) -> None:
    if notice(step):
        return
    step.require("confirm")
    config, rows = step.dimension.config, step.rows()
    raters = check_raters(step, rows, HOLDOUT)
    if not raters.passed:
        log_raters_failed(step, "confirm", raters, Confirmed())
        return
    if pool or open_look(step.standing):
        _drawn(step, pool, anyway)
        return
    placement = place(step, rows, assign=True)
    rows, past = placement.rows, placement.past
    if step.standing.spent:
        raise spent_refusal(step, rows, step.standing.spent.reason)
    basis = _basis(step, rows)
    earlier = next((k for k in past.looks if k.in_trail and k.mark.basis == basis), None)
    chance = None if earlier else _require_chance(step, rows, anyway)
    rows = judged(step, rows, HOLDOUT)
    holdout = on(HOLDOUT, rows)
    judges = step.dimension.setup.scopes(step.standing)
    if answers_rewritten(past, judges, holdout):
        raise Refused(
            "this judge failed a look, and its verdicts on the same items have changed since. "
            "Restore them or, if another prompt or model gave them, change the config to say so."
        )
    dealt = dealt_if_edited(step, rows)
    found = measure(config, rows, HOLDOUT, dealt=dealt)
    if earlier and found.passed != (earlier.mark.result == "passed"):
        earlier = None  # It was taken under other rules.
    noise = baseline(step, holdout, earlier) if found.passed else None
    if noise and noise.swapped:
        void(step, noise.swapped)
        return
    evidence = take_snapshot(step, rows)
    step.update(measured=evidence)
    result: Outcome = "passed" if found.passed else "failed"
    if not earlier:
        stored = step.objects.put_rows(holdout)
        step.mark = Mark.model_validate(
            {"result": result, "rows": stored, "judges": judges, "basis": basis}
        )
    details = Confirmed(
        chance=chance,
        anyway=chance is not None and chance < FAIR_CHANCE,
        stands=earlier.entry if earlier else "",
        same_verdicts=step.options.same_verdicts,
        dealt=step.objects.put_rows(dealt) if dealt else "",
    )
    if found.passed:
        certificate = certify(step, rows, found, past, noise, details)
        first = min([step.workspace.now, *(look.at for look in past.having("passed"))])
        if not past.having("passed"):
            step.update(waivers=still_apply(step.standing.waivers))
        dates = step.standing.schedule(first.date(), config.monitor.every_days)
        step.update(certificate=step.objects.put(certificate), demotion=None, **dates)
    elif not earlier:
        _count_failure(step, holdout, past)
    summary = _summary(found, past, earlier)
    step.log("confirm", result, summary, details, measurement=found, evidence=evidence)


def _drawn(step: Step, pool: PoolRequest | None, anyway: bool) -> None:
    if look := open_look(step.standing):
        if pool:
            step.notes.append("A look is open already, so it goes on with the pool that it has.")
        resume(step, look, pool.path if pool else None)
    elif pool:
        open_on_pool(step, pool, anyway=anyway)
    step.waits = open_look(step.standing) is not None


def _basis(step: Step, rows: Sequence[Row]) -> str:
    """All that a certificate covers. A live judge's verdicts follow from the rest."""
    setup = step.dimension.setup
    covered = [r._replace(verdict=None) for r in rows] if step.judge.live else rows
    standing = step.standing
    # The identity follows from the item, and the first release's looks have none.
    stored = [as_stored(r._replace(identity="")) for r in sorted(covered, key=lambda row: row.id)]
    fitted = [standing.fitted.model_dump()] if standing.fitted else []
    return fingerprint([setup.parts(), standing.swaps, standing.weights, stored, *fitted])


def _require_chance(step: Step, rows: Sequence[Row], anyway: bool) -> float | None:
    """The chance of passing, from calibration. A look that is all but lost is refused."""
    short = shortfall(step, rows)
    if short.hopeless:
        raise Refused(f"{short.problem}. {ways_on(step, short)}")
    if short.chance is not None:
        step.findings.append(StepFindings(chance=short.chance))
    if short.refuses and not anyway:
        ways = ways_on(step, short)
        if deferring := offer(step):
            ways = f"{deferring.sentence} {ways}"
        raise Refused(
            f"{short.problem}, and {FAILED_LOOKS} failed looks spend the holdout. "
            f"{ways} {how_to_improve(step.name)} Or look now with "
            f"`kappaloop confirm {step.name} --anyway`."
        )
    return short.chance


def _count_failure(step: Step, holdout: Sequence[Row], past: History) -> None:
    failed = len(past.having("failed")) + 1
    reason = spent_by_failures(failed, untuned=step.dimension.config.untuned)
    if reason and step.dimension.config.untuned:
        spend(step, reason, holdout)
        retire(step)
        step.notes.append(
            "That was the one look: the holdout is spent, and a new one needs new items."
        )
    elif reason:
        looked = [*(row for look in past.looks for row in look.rows), *holdout]
        spend(step, reason, looked)
        step.notes.append("The holdout is now spent. New items are reserved for the next one.")
    else:
        step.notes.append(f"{failed} of the {FAILED_LOOKS} failed looks that spend a holdout.")


def _summary(found: Measurement, past: History, earlier: Look | None) -> str:
    if earlier:
        return (
            f"{found.headline}; nothing differs from the look of {earlier.at.date()}, which stands"
        )
    return f"{found.headline}; look {past.taken + 1} at this holdout"
