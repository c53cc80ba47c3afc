"""`items`, `judge` and `gate` in the terminal."""

from typing import TYPE_CHECKING

from kappaloop.loop.wording import count, listing
from kappaloop.report.page import Page, Style
from kappaloop.report.status import usage_text

if TYPE_CHECKING:
    from kappaloop.production.gate import Gated, Gating
    from kappaloop.production.items import Exported
    from kappaloop.production.judge import Judging
    from kappaloop.production.pass_rates import Tally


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
            if judged.estimate:
                page.say(f"estimate: {usage_text(judged.estimate)}", hang=2)
            else:
                _tally(page, judged)
            for note in judged.notes:
                page.say(note, "warn")
    page.gap()
    if judging.output:
        page.line(f"wrote {judging.output}")
    if judging.usage:
        page.say(f"used: {usage_text(judging.usage)}", "dim")
    page.next(judging.next)


def render_gating(page: Page, gating: "Gating") -> None:
    for name, gated in gating.dimensions.items():
        page.gap()
        style: Style = "bad" if gated.blocks else "warn" if gated.advisory else "good"
        page.say(f"{name}: {_headline(gated, gating.min_pass_rate)}", style, hang=2)
        with page.indented():
            if gated.advisory:
                effect = "A certified judge is required" if gated.blocks else "This cannot block"
                subject = "" if gated.may_gate else ", since the judge may not gate"
                page.say(f"{effect}{subject}: {gated.reason}.")
            else:
                page.say(f"The judge may gate: {gated.reason}.")
            _tally(page, gated)
            for note in gated.notes:
                page.say(note, "warn")
            page.next(gated.next)
    for note in gating.notes:
        page.gap()
        page.say(note, "warn")


def _headline(gated: "Gated", minimum: float) -> str:
    rate = gated.pass_rate or 0
    # Enough digits that a rate which falls short never reads as the minimum itself.
    digits = next((d for d in range(1, 10) if f"{rate:.{d}%}" != f"{minimum:.{d}%}"), 1)
    relation = "reaches" if gated.passed else "is under"
    outcome = "failed" if gated.blocks else "advisory" if gated.advisory else "passed"
    return f"{outcome}; the pass rate, {rate:.{digits}%}, {relation} {minimum:.{digits}%}"


def _tally(page: Page, tally: "Tally") -> None:
    counts = listing(f"{n:,} × {label!r}" for label, n in tally.labels.items() if n) or "no label"
    unanswered = f"; {tally.unanswered:,} unanswered, which never pass" if tally.unanswered else ""
    page.say(f"{count(tally.n, 'verdict')}: {counts}{unanswered}", hang=2)
    if tally.pass_rate is None:
        page.say("For a pass rate, set `positive` in the config.", "dim")
        return
    weighted = ", by the items' weights" if tally.weighted else ""
    passing = tally.positive if isinstance(tally.positive, list) else [tally.positive]
    named = " or ".join(map(repr, passing))
    page.say(f"pass rate: {tally.pass_rate:.1%} are {named}{weighted}", hang=2)
    if found := tally.corrected:
        lower, upper = found.interval
        page.say(
            f"corrected for the judge's errors: {found.rate:.1%} "
            f"({found.confidence * 100:g}% interval {lower:.1%} to {upper:.1%})",
            hang=2,
        )


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
