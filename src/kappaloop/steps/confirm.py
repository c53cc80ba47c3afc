"""`confirm`: one look at the holdout, and the certificate if it passes."""

from collections.abc import Sequence

from kappaloop.diagnosis.deferral import offer
from kappaloop.errors import InputError, Refused
from kappaloop.loop.gate import measure
from kappaloop.loop.looks import History, Look, Mark, answers_rewritten, history, spent_by_failures
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import fingerprint
from kappaloop.loop.names import are_rivals
from kappaloop.loop.policy import FAILED_LOOKS, FAIR_CHANCE
from kappaloop.loop.rows import HOLDOUT, Row, as_stored, on
from kappaloop.loop.states import Outcome
from kappaloop.loop.waivers import still_apply
from kappaloop.loop.wording import count
from kappaloop.record.events import Confirmed
from kappaloop.session import borrowing
from kappaloop.session.certificate import certify
from kappaloop.session.dealt import dealt_if_edited
from kappaloop.session.drawn import may_draw, open_look
from kappaloop.session.hints import how_to_improve
from kappaloop.session.holdout import place, retire, spend, spent_refusal
from kappaloop.session.judging import recall
from kappaloop.session.raters import check_raters, log_raters_failed
from kappaloop.session.shortfall import shortfall, ways_on
from kappaloop.session.step import Step
from kappaloop.session.swaps import baseline, void
from kappaloop.session.versions import notice, take_snapshot
from kappaloop.steps.calibrate import recalibrate
from kappaloop.steps.fix import draw_instead
from kappaloop.steps.look_counting import resume
from kappaloop.steps.look_opening import PoolRequest, open_on_pool
from kappaloop.steps.results import StepFindings


def confirm(
    step: Step, *, anyway: bool = False, pool: PoolRequest | None = None, samples: bool = False
) -> None:
    if notice(step):
        return
    if not (pool and may_draw(step)):
        step.require("confirm")
    elif not (step.options.dry_run or _ready_to_draw(step)):
        return
    config, rows = step.dimension.config, step.rows()
    raters = check_raters(step, rows, HOLDOUT)
    if not raters.passed:
        log_raters_failed(step, "confirm", raters, Confirmed())
        return
    if pool or open_look(step.standing):
        if samples:
            raise InputError("a drawn look takes its items from its pool. Leave --samples out.")
        _drawn(step, pool, anyway)
        return
    placement = place(step, rows, assign=True)
    rows, past = placement.rows, placement.past
    if step.standing.spent:
        raise spent_refusal(step, rows, step.standing.spent.reason)
    borrowed = borrowing.borrow(step, rows) if samples else []
    if extra := [row for sample in borrowed for row in sample.rows]:
        looks = step.workspace.record.looks()
        past = history(step.name, [*on(HOLDOUT, rows), *extra], looks, step.workspace.names)
        if past.spent:
            raise Refused(f"these samples are spent: {past.spent}. Leave --samples out.")
    basis = _basis(step, [*rows, *extra])
    taken = {entry.hash for entry in step.lineage}
    own = (k for k in past.looks if k.entry in taken or not are_rivals(k.dimension, step.name))
    earlier = next((k for k in own if k.in_trail and k.mark.basis == basis), None)
    chance = None if earlier else _require_chance(step, [*rows, *extra], past, anyway)
    gold, extra = borrowing.judged_with(step, rows, borrowed)
    rows = [*gold, *extra]
    holdout = on(HOLDOUT, rows)
    _require_same_answers(step, holdout, past)
    dealt = dealt_if_edited(step, gold)
    found = measure(config, rows, HOLDOUT, dealt=dealt)
    if earlier and found.passed != (earlier.mark.result == "passed"):
        earlier = None  # It was taken under other rules.
    noise = baseline(step, on(HOLDOUT, gold), earlier) if found.passed else None
    if noise and noise.swapped:
        void(step, noise.swapped)
        return
    evidence = take_snapshot(step, gold)
    step.update(measured=evidence)
    if (
        extra
    ):  # The certificate rests on them as they are on record, whatever becomes of their files.
        evidence = evidence.model_copy(update={"rows": step.objects.put_rows(rows)})
    result: Outcome = "passed" if found.passed else "failed"
    if not earlier:
        stored, judges = step.objects.put_rows(holdout), step.dimension.setup.scopes(step.standing)
        step.mark = Mark.model_validate(
            {"result": result, "rows": stored, "judges": judges, "basis": basis}
        )
    details = Confirmed(
        chance=chance,
        anyway=chance is not None and chance < FAIR_CHANCE,
        stands=earlier.entry if earlier else "",
        same_verdicts=step.options.same_verdicts,
        dealt=step.objects.put_rows(dealt) if dealt else "",
        samples=[sample.entry for sample in borrowed],
    )
    if found.passed:
        certificate = certify(step, rows, found, past, noise, details)
        first = min([step.workspace.now, *(look.at for look in past.having("passed"))])
        if not past.having("passed"):
            step.update(waivers=still_apply(step.standing.waivers))
        if extra:
            borrowing.take_waivers(step)
        dates = step.standing.schedule(first.date(), config.monitor.every_days)
        step.update(certificate=step.objects.put(certificate), demotion=None, **dates)
    elif not earlier:
        _count_failure(step, holdout, past)
    summary = _summary(found, past, earlier)
    step.log("confirm", result, summary, details, measurement=found, evidence=evidence)


def _ready_to_draw(step: Step) -> bool:
    """Take the table's steps from fix to holdout-confirm. They are recorded only with the look."""
    draw_instead(step)
    recalibrate(step)
    return step.machine.allows("confirm")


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


def _require_same_answers(step: Step, holdout: Sequence[Row], past: History) -> None:
    if answers_rewritten(past, step.dimension.setup.scopes(step.standing), holdout):
        raise Refused(
            "this judge failed a look, and its verdicts on the same items have changed since. "
            "Restore them or, if another prompt or model gave them, change the config to say so."
        )


def _require_chance(step: Step, rows: Sequence[Row], past: History, anyway: bool) -> float | None:
    """The chance of passing, from what is on record. A look that is all but lost is refused."""
    short = shortfall(step, rows)
    more = borrowing.offer(step, rows) if short.refuses else ""
    if short.hopeless:
        raise Refused(f"{short.problem}. {more}{ways_on(step, short)}")
    if short.lost:
        _require_same_answers(step, recall(step, on(HOLDOUT, rows)), past)
        raise Refused(f"{short.problem}. {more}{ways_on(step, short)} {how_to_improve(step.name)}")
    if short.chance is not None:
        step.findings.append(StepFindings(chance=short.chance))
    if short.refuses and not anyway:
        ways = ways_on(step, short)
        if deferring := offer(step):
            ways = f"{deferring.sentence} {ways}"
        raise Refused(
            f"{short.problem}, and {FAILED_LOOKS} failed looks spend the holdout. "
            f"{more}{ways} {how_to_improve(step.name)} Or look now with "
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
        step.notes.append(
            f"After {count(FAILED_LOOKS - failed, 'more failed look')}, this holdout is spent: it "
            "cannot be used again."
        )


def _summary(found: Measurement, past: History, earlier: Look | None) -> str:
    if earlier:
        return (
            f"{found.headline}; nothing differs from the look of {earlier.at.date()}, which stands"
        )
    return f"{found.headline}; look {past.taken + 1} at this holdout"
