"""`items`, `judge` and `gate` in the terminal."""

from typing import TYPE_CHECKING

from kappaloop import production
from kappaloop.loop.wording import count, listing
from kappaloop.report.page import Page, Style
from kappaloop.report.status import render_waivers, usage_text

if TYPE_CHECKING:
    from kappaloop.production.baseline import AgainstBaseline, Drop
    from kappaloop.production.gate import Gated, Gating
    from kappaloop.production.items import Exported
    from kappaloop.production.judge import Judging
    from kappaloop.production.pass_rates import Corrected, Tally


def render_exported(page: Page, exported: "Exported") -> None:
    page.say(f"wrote {count(exported.n, 'item')} to {exported.output or 'standard output'}")
    for note in exported.notes:
        page.say(note, "warn")
    page.say(exported.advice)
    page.next(exported.next)


def render_judging(page: Page, judging: "Judging") -> None:
    for name, judged in judging.dimensions.items():
        page.gap()
        answer = "may gate" if judged.may_gate else "may not gate"
        page.say(f"{name}: the judge {answer}", "good" if judged.may_gate else "warn")
        with page.indented():
            page.say(_sentence(judged.reason))
            render_waivers(page, judged.waivers)
            if judged.estimate:
                page.say(f"estimate: {usage_text(judged.estimate)}", hang=2)
            else:
                _tally(page, judged)
            for note in judged.notes:
                page.say(note, "warn")
    page.gap()
    if judging.output:
        page.line(f"wrote {judging.output}")
    if judging.queue:
        page.line(f"the deferred items wait for people in {judging.queue}/")
    if judging.usage:
        page.say(f"used: {usage_text(judging.usage)}", "dim")
    page.next(judging.next)


def render_gating(page: Page, gating: "Gating") -> None:
    for name, gated in gating.dimensions.items():
        page.gap()
        style: Style = "bad" if gated.blocks else "warn" if gated.advisory else "good"
        if style == "good" and gated.baseline and gated.baseline.answer == "undecided":
            style = "warn"
        page.say(f"{name}: {_headline(gated, gating)}", style, hang=2)
        with page.indented():
            if gated.advisory:
                effect = "A certified judge is required" if gated.blocks else "This cannot block"
                subject = "" if gated.may_gate else ", since the judge may not gate"
                page.say(f"{effect}{subject}: {gated.reason}.")
            else:
                page.say(f"The judge may gate: {gated.reason}.")
            render_waivers(page, gated.waivers)
            _tally(page, gated)
            if gated.baseline:
                _baseline(page, gated.baseline, gating)
            for note in gated.notes:
                page.say(note, "warn")
            page.next(gated.next)
    for note in gating.notes:
        page.gap()
        page.say(note, "warn")


def _headline(gated: "Gated", gating: "Gating") -> str:
    parts = ["failed" if gated.blocks else "advisory" if gated.advisory else "passed"]
    if gating.min_pass_rate is not None:
        parts.append(_against_minimum(gated, gating.min_pass_rate, corrected=gating.on_corrected))
    if gated.baseline and gating.max_drop is not None:
        allowed = f"{100 * gating.max_drop:g} points"
        parts.append(
            {
                "worse": f"worse than the baseline, by over {allowed}",
                "no worse": f"no worse than the baseline, within {allowed}",
                "undecided": f"undecided whether the pass rate fell by over {allowed}",
            }[gated.baseline.answer]
        )
    return "; ".join(parts)


def _against_minimum(gated: "Gated", minimum: float, *, corrected: bool) -> str:
    if (rate := production.gate.gated_rate(gated, corrected=corrected)) is None:
        return "there is no corrected pass rate"
    # Enough digits that a rate which falls short never reads as the minimum itself.
    digits = next((d for d in range(1, 10) if f"{rate:.{d}%}" != f"{minimum:.{d}%}"), 1)
    figure = "the corrected pass rate's lower bound" if corrected else "the pass rate"
    if not corrected and (away := gated.deferral) and away.labelled < away.deferred:
        figure = "the low end of the pass rate"
    relation = "reaches" if rate >= minimum else "is under"
    return f"{figure}, {rate:.{digits}%}, {relation} {minimum:.{digits}%}"


def _tally(page: Page, tally: "Tally") -> None:
    counts = listing(f"{n:,} × {label!r}" for label, n in tally.labels.items() if n) or "no label"
    unanswered = f"; {tally.unanswered:,} unanswered, which never pass" if tally.unanswered else ""
    page.say(f"{count(tally.n, 'verdict')}: {counts}{unanswered}", hang=2)
    if away := tally.deferral:
        labelled = f", and people labelled {away.labelled:,} of them" if away.labelled else ""
        deferred = f"the judge deferred {count(away.deferred, 'item')}"
        page.say(f"coverage: {away.coverage:.1%}; {deferred}{labelled}", hang=2)
    if tally.pass_rate is None:
        page.say("For a pass rate, set `positive` in the config.", "dim")
        return
    weighted = ", by the items' weights" if tally.weighted else ""
    passing = tally.positive if isinstance(tally.positive, list) else [tally.positive]
    named = " or ".join(map(repr, passing))
    rate = f"{tally.pass_rate:.1%}"
    if away and away.pass_range and (waiting := away.deferred - away.labelled):
        rate += f" to {away.pass_range[1]:.1%}"
        weighted += f", since {count(waiting, 'deferred item')} may fail or pass"
    page.say(f"pass rate: {rate} are {named}{weighted}", hang=2)
    if found := tally.corrected:
        lower, upper = found.interval
        page.say(
            f"corrected for the judge's errors: {found.rate:.1%} "
            f"({found.confidence * 100:g}% interval {lower:.1%} to {upper:.1%})",
            hang=2,
        )
        with page.indented():
            page.say(_method(found), "dim")


def _method(found: "Corrected") -> str:
    labels = f"{count(found.labelled, 'label')} in {listing(found.sources)}"
    if found.method == "error-rates":
        return f"By its error rates on {labels}, which are assumed to hold here."
    trust = " Those are assumed to be a random sample of them." if found.assumed_random else ""
    return f"Within each verdict, using the {labels}, which are on these same items.{trust}"


def _baseline(page: Page, found: "AgainstBaseline", gating: "Gating") -> None:
    def points(own: "Drop") -> str:
        drop, lower, upper = (f"{100 * value:.1f}" for value in (own.drop, *own.interval))
        return f"{drop} points ({found.confidence * 100:g}% interval {lower} to {upper})"

    paired = f"{count(found.paired, 'id')} in both" if found.paired else "no id in both"
    page.say(f"baseline: {found.pass_rate:.1%} of {found.n:,} pass; {paired} files", hang=2)
    page.say(f"drop, as judged: {points(found.raw)}", hang=2)
    if not found.corrected:
        return
    page.say(f"drop, corrected: {points(found.corrected)}", hang=2)
    with page.indented():
        page.say(
            "The corrected drop decides the result. It assumes that the judge errs alike on both "
            "releases.",
            "dim",
        )
    if found.answer == "undecided":
        strict = "" if gating.strict else " --strict would fail this build."
        page.say(f"More items narrow the interval, and so do ids that both files share.{strict}")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
