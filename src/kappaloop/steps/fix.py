"""`fix`: record one change, and why it was made."""

from kappaloop.errors import InputError, Refused
from kappaloop.loop.changes import PROMPT_PARTS, require_one, variables
from kappaloop.loop.drawn.opening import is_drawable
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.states import State
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Dealt, Fixed
from kappaloop.session.cautions import WHY, recorded_past
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import may_draw, pool_command
from kappaloop.session.history import pending_rules, tried
from kappaloop.session.holdout import place
from kappaloop.session.step import Step, not_due
from kappaloop.session.verdict_files import require_own_verdicts
from kappaloop.session.versions import change_details, edited_sections, log_change, take_snapshot
from kappaloop.steps.results import StepFindings
from kappaloop.workspace.dimension import Setup


def applies(view: DimensionView) -> bool:
    """Among several dimensions, `fix` takes those whose files were edited."""
    if view.standing.state != State.FIX:
        return bool(view.unnoticed) or recorded_past(view).spent_by_edit
    changes = view.changes()
    return bool(changes.names or changes.new_items)


def fix(step: Step, why: str, *, several: bool = False) -> None:
    if not why.strip():
        raise InputError('--why is empty. Say what you changed and why: --why "…".')
    if why.strip(' "…').upper() in ("", WHY):
        raise InputError("--why needs your own words, which the trail keeps. Say what you changed.")
    certified_or_measured = bool(step.unnoticed)
    step.may_spend = True
    if not (certified_or_measured or step.machine.allows("fix")):
        _accept_spending(step, why)
        return
    changes, placement = step.changes(), place(step, step.rows(), assign=False)
    # The rule on verdict files guards a failed look. An edit that voids a pass just costs a look.
    looked = placement.past.taken > 0 and not certified_or_measured
    rubric_cause, sections = "rubric" in step.standing.causes, edited_sections(step)
    if may_draw(step) and not changes.new_items and is_drawable(step.dimension.config):
        raise Refused(
            "nothing has changed since the last version. Add labelled items or change the judge, "
            f"then run it again. A drawn look needs no fix: `{pool_command(step)}`."
        )
    found = variables(changes, sections, rubric_cause=rubric_cause, looked=looked)
    if not several:
        require_one(found)
    _require_raters_helped(step, changes.names, changes.new_items)
    changed, rules = change_details(step, changes), pending_rules(step)
    take_snapshot(step, placement.rows)
    candidates = tried(step)
    details = Fixed(
        **changed.model_dump(),
        variables=found,
        several=len(found) > 1,
        same_verdicts=step.options.same_verdicts,
        rules=[entry.hash for entry in rules],
        candidates_tried=len(candidates),
        suggested=step.standing.judge in candidates,
    )
    try:
        require_own_verdicts(step, placement.rows)
    except Refused as refusal:
        step.notes.append(f"Before `recalibrate`: {refusal}")
    if step.standing.spent:
        step.notes.append(f"The holdout is spent: {step.standing.spent.reason}.")
    step.findings.append(StepFindings(variables=found))
    summary = f"changed the {listing(found)}; the judge is {step.standing.version}"
    if candidates:
        origin = "one of" if details.suggested else "after"
        summary += f", {origin} {count(len(candidates), 'candidate')} that `suggest` tried"
    if rules:
        summary += f", with {count(len(rules), 'rule')} from resolved disputes"
    if certified_or_measured:
        log_change(step, summary, details, why=why)
    else:
        step.log("fix", "recorded", summary, details, why=why)


def draw_instead(step: Step) -> None:
    """The fix that `confirm --pool` records. Its one variable is the kind of look."""
    changed = change_details(step, step.changes())
    take_snapshot(step, place(step, step.rows(), assign=False).rows)
    step.log(
        "fix",
        "recorded",
        f"changed to a drawn look; the judge is still {step.standing.version}",
        Fixed(**changed.model_dump(), variables=["look"]),
        why="The holdout was too small.",
    )


def _accept_spending(step: Step, why: str) -> None:
    """Where no fix is due, the one thing to record is an edit that spends the holdout."""
    refusal, before = not_due(step, "fix"), step.standing.spent
    past = place(step, step.rows(), assign=False).past
    if before or not past.spent_by_edit:
        raise refusal
    step.log("split", "recorded", f"the holdout is spent: {past.spent}", Dealt(), why=why)


def _require_raters_helped(step: Step, changed: list[str], new_items: int) -> None:
    standing = step.standing
    if not (standing.measurement and standing.snapshot):
        return
    if not step.objects.get(Measurement, standing.measurement).raters_failed:
        return
    old = step.objects.get(Setup, standing.snapshot.setup).config
    rules_changed = old.humans != step.dimension.config.humans
    if not (rules_changed or new_items or {*PROMPT_PARTS, "labels"} & set(changed)):
        raise Refused(
            f"the raters disagree, and changing the {listing(changed)} cannot help with that. "
            "Change the prompt's rubric, the scale, the labels or [humans]."
        )
