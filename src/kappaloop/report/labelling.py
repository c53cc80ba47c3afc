"""`plan`, `sample` and `label` in the terminal."""

from typing import TYPE_CHECKING

from kappaloop.loop.policy import CALIBRATION_GROUPS
from kappaloop.loop.wording import chance_text, count, figure, listing
from kappaloop.report.forecast import forecast_text
from kappaloop.report.page import Page, one_line

if TYPE_CHECKING:
    from kappaloop.labelling.designs import Need, Option
    from kappaloop.labelling.plan import Plan, Plans
    from kappaloop.labelling.results import Labelling
    from kappaloop.labelling.sample import Drawn

_MOST_STRATA = 20


def render_drawn(page: Page, drawn: "Drawn") -> None:
    held = f", which now holds {drawn.total:,}" if drawn.total > drawn.drawn else ""
    page.say(
        f"Drew {drawn.drawn:,} of {count(drawn.pool, 'item')} into {drawn.path}{held} "
        f"(seed {drawn.seed}).",
        "good",
    )
    with page.indented():
        if len(drawn.strata) > 1:
            rows = [
                [one_line(p.name, 44), f"{p.pool:,}", f"{p.drawn:,}", f"{p.weight or 0:.3g}"]
                for p in drawn.strata[:_MOST_STRATA]
            ]
            page.table([["", "in the pool", "drawn", "weight"], *rows], "<>", ["dim"])
            if len(drawn.strata) > _MOST_STRATA:
                page.say(f"and {len(drawn.strata) - _MOST_STRATA:,} more; --json lists all.", "dim")
        if drawn.anchors:
            page.say(
                f"anchors.csv names {count(drawn.anchors, 'calibration item')} to label again, "
                "which shows whether the raters have drifted."
            )
        for note in drawn.notes:
            page.say(note, "warn")
    page.next(drawn.next)


def render_plans(page: Page, plans: "Plans") -> None:
    for name, plan in ({"": plans.plan} if plans.plan else plans.dimensions).items():
        page.gap()
        page.say(f"{name}: {_answer(plan)}" if name else _answer(plan), "title")
        with page.indented():
            _evidence(page, plan)
            for note in plan.notes:
                page.say(note, "warn")
            page.next(plan.next)


def _answer(plan: "Plan") -> str:
    if plan.certified:
        size = count(plan.monthly.items, "label") if plan.monthly else "a sample"
        return f"certified, so all that it needs is {size} a month"
    drawn = plan.drawn and f"take a drawn look of about {count(plan.drawn.likely, 'item')}"
    if not plan.options and plan.looked:
        return f"{drawn}, or improve the judge" if _is_drawn_cheaper(plan) else "improve the judge"
    if not plan.options:
        return "no number of labels would certify this judge"
    missing, goal = plan.options[0].missing.items, f"a chance of {plan.chance:.0%} to pass"
    if not missing and plan.have and plan.have.chance is not None:
        return f"gold has enough labels for a chance of {chance_text(plan.have.chance)} to pass"
    if not missing:
        return f"gold has enough labels for {goal}"
    more = "more " if plan.have and plan.have.gold else ""
    split = f"label {count(missing, f'{more}item')} for {goal}"
    if plan.measured and not plan.looked:
        split += ", if the judge is as good as on calibration"
    return f"{drawn}, or {split}" if _is_drawn_cheaper(plan) else split


def _is_drawn_cheaper(plan: "Plan") -> bool:
    """At the same chance, and with the calibration that a drawn look needs too."""
    if not plan.drawn or plan.drawn.chance < plan.chance:
        return False
    if not plan.options:
        return plan.looked
    if plan.drawn_only or "--pool" in plan.next:  # It is the step that is advised.
        return True
    tuning = max(CALIBRATION_GROUPS - (plan.have.gold - plan.have.holdout if plan.have else 0), 0)
    return plan.drawn.at_most + tuning < plan.options[0].missing.items


def _drawn(page: Page, plan: "Plan") -> None:
    if drawn := plan.drawn:
        page.say(
            "A drawn look tests the judge on production items that kappaloop picks. People label "
            f"a few at a time, until the answer is known. It {forecast_text(drawn)} You need "
            f"{CALIBRATION_GROUPS} or more calibration items, and 500 or more unlabelled ones:"
        )
        page.line("  kappaloop confirm --pool FILE", "command")


def _evidence(page: Page, plan: "Plan") -> None:
    measured = "the last look's" if plan.looked else "calibration's"
    source = measured if plan.measured else "an assumed"
    shares = listing((f"{one_line(label, 20)}={share:.3g}" for label, share in plan.mix.items()), 6)
    page.say(
        f"For {source} κ of {figure(plan.kappa)}, a threshold of {plan.threshold:g} and the label "
        f"mix {shares}."
    )
    if (have := plan.have) and have.gold:
        chance = have.chance
        now = "" if chance is None else f" A look now has a chance of {chance_text(chance)}."
        page.say(f"Gold has {have.gold:,} labelled, {have.holdout:,} for the holdout.{now}")
    if drawn_first := _is_drawn_cheaper(plan):
        _drawn(page, plan)
        if plan.have and not (plan.have.holdout or plan.drawn_only):
            page.say(
                "To go that way, set `holdout_share = 0` under [gate] now. Then label only the "
                "items that you will tune the judge on."
            )
    if plan.options:
        page.gap()
        rows = [["items drawn", "holdout", "gold", "to label", "of which"]]
        rows += [
            [
                _design(o),
                *(f"{n:,}" for n in (o.holdout.items, o.gold, o.missing.items)),
                _of(o.missing),
            ]
            for o in plan.options
        ]
        page.table(rows, "<>>><", ["dim"])
        page.gap()
    if plan.options and plan.options[0].missing.items and not drawn_first:
        _drawn(page, plan)
    if plan.monthly and plan.measured and not plan.certified:
        # Calibration flatters a tuned judge, so its figure would not be the certificate's.
        page.say("The freeze will say how many items to label each month, going by the holdout.")
    elif plan.monthly:
        page.say(
            f"Each month: {plan.monthly.items:,} items at random ({_of(plan.monthly)}). If the "
            "judge stays this good, it will pass 95 checks in 100."
        )
        if fewer := plan.monthly_by_verdict:
            page.say(
                f"Or {fewer.items:,} items, {fewer.share:.0%} of them judged "
                f"{one_line(fewer.oversample, 12)}:"
            )
            page.line(f"  {fewer.command}", "command")
    for option in plan.options:
        if option.command and option.command != plan.next:
            page.say(f"To draw {_design(option)}:")
            page.line(f"  {option.command}", "command")


def _design(option: "Option") -> str:
    if option.design == "by-verdict":
        return f"{option.share:.0%} judged {one_line(str(option.oversample), 12)}"
    return "at random" if option.design == "random" else "like gold so far"


def _of(need: "Need") -> str:
    """The rarest labels first, since they are the ones to look for."""
    rarest = sorted(need.per_label.items(), key=lambda pair: pair[1])
    parts = [f"{one_line(label, 10)}: {n:,}" for label, n in rarest if need.items]
    return ", ".join(parts[:3] if len(parts) <= 3 else [*parts[:2], "…"])


def render_labelling(page: Page, result: "Labelling") -> None:
    where = f"{count(result.items, 'item')} in {result.folder}"
    if result.to_review:
        where = f"{count(result.to_review, 'verdict')} on items in {result.folder}"
    task = "reviewed" if result.to_review else "labelled"
    page.say(f"{where}, to be {task} for {listing(result.dimensions)}", "title")
    if result.shared and any(person.to_label is not None for person in result.people):
        page.say(f"Every rater gets the same {result.shared:,}, to measure how well they agree.")
    page.gap()
    with page.indented():
        for person in result.people:
            if person.to_label is None:
                page.line(f"{person.name}: {person.role}")
            else:
                work = f"{count(person.to_label, 'label')} to give"
                page.line(f"{person.name}: {work if person.to_label else 'nothing left to label'}")
            if place := person.url or person.file:
                page.line(f"  {place}")
    page.gap()
    for note in result.notes:
        page.say(f"note: {note}", "warn", hang=6)
    if any(person.url for person in result.people):
        page.say("Give each person their own link. Ctrl-C stops the page, and loses no label.")
    elif any(person.file for person in result.people):
        page.say("Give each rater their own sheet, and import the sheets when they come back.")
    page.next(result.next)
