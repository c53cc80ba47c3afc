"""A judge's biases, in the terminal."""

from collections.abc import Sequence

from kappaloop.diagnosis.clusters.verbosity import LengthEffect
from kappaloop.diagnosis.probe import KINDS, Consistency, Probes
from kappaloop.loop.wording import count, figure, listing
from kappaloop.report.page import Page, one_line
from kappaloop.report.status import usage_text

_SAME = {
    "position": "in both orders",
    "repeatability": "when asked again",
    "rewording": "when reworded",
}


def render_probes(page: Page, result: Probes) -> None:
    if result.estimate:
        page.say(f"estimate: {usage_text(result.estimate)}")
        page.say("This was a dry run: nothing was asked.")
    for name, probe in result.dimensions.items():
        page.gap()
        page.say(name, "title")
        with page.indented():
            if probe.verbosity:
                _verbosity(page, probe.verbosity)
            for kind in KINDS:
                if found := getattr(probe, kind):
                    _consistency(page, kind, found)
            for kind, why in probe.skipped.items():
                page.say(f"{kind}: not measured. {why}", "dim", hang=2)
            page.gap()
            page.next(probe.next)
    if result.usage:
        page.gap()
        page.say(f"used: {usage_text(result.usage)}", "dim")


def _verbosity(page: Page, effects: Sequence[LengthEffect]) -> None:
    biased = any(effect.biased for effect in effects)
    answer = "length predicts" if biased else "no clear sign that length predicts"
    page.say(f"verbosity: {answer} its errors, given gold", "warn" if biased else "plain")
    rows = [
        [one_line(f"{x.field}: {x.error}", 34), _rate(*x.long), _rate(*x.short), "*" * x.biased]
        for x in effects
    ]
    with page.indented():
        page.table([["calibration items", "when longer", "when shorter", ""], *rows], "<>", ["dim"])
        if biased:
            page.say("* Beyond chance. Say in the role that length is no evidence.")
    page.line()


def _consistency(page: Page, kind: str, found: Consistency) -> None:
    page.say(
        f"{kind}: the same verdict {_SAME[kind]} on {found.same:,} of {count(found.n, 'item')} "
        f"({found.same / found.n:.0%})",
        hang=2,
    )
    with page.indented():
        page.say(f"from: {found.source}", "dim")
        if found.first or found.second:
            page.say(f"It picks whichever is first on {found.first:,}, second on {found.second:,}.")
        if found.unanswered:
            page.say(f"Unanswered in either run, and so not the same: {found.unanswered:,}.")
        if found.missing:
            page.say(f"Left out: {count(found.missing, 'item')} that the file lacks.", "warn")
        if found.kappa != (None, None):
            page.say(f"κ on calibration: {' → '.join(map(figure, found.kappa))}.")
        if found.changed:
            page.say(f"changed in calibration: {listing(found.changed, 4)}", hang=2)
    page.line()


def _rate(errors: int, items: int) -> str:
    return f"{errors:,} of {items:,} ({errors / items:.0%})"
