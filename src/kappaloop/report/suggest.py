"""Candidate fixes, in the terminal."""

from kappaloop.improve.suggest.candidates import Candidate, Suggestion, SuggestStatus
from kappaloop.loop.wording import count
from kappaloop.report.page import Page, Style, one_line
from kappaloop.report.status import usage_text
from kappaloop.session.results import Result, Status

_STYLES: dict[str, Style] = {"+": "good", "-": "bad"}


def render_suggestions(page: Page, result: Result[SuggestStatus]) -> None:
    for name, status in result.dimensions.items():
        page.gap()
        found = status.suggestion
        page.say(f"{name} ({status.version}): {_answer(status, found)}", "title", hang=2)
        with page.indented():
            if found and found.candidates:
                _candidates(page, found)
            if estimate := status.estimate:
                page.say(f"estimate: {usage_text(estimate)}", hang=2)
            for note in status.notes:
                page.say(note, "warn")
            if not estimate:
                page.say(status.advice)
            page.next(f"kappaloop suggest {name}" if estimate else status.next)
    if result.usage:
        page.gap()
        page.say(f"used: {usage_text(result.usage)}", "dim")


def _answer(status: Status, found: Suggestion | None) -> str:
    if found is None:
        return "nothing was tried"
    if best := found.best:
        return f"an addition to the {best.variable} helped" + ", and is applied" * found.applied
    if found.candidates:
        return f"none helped, of {count(len(found.candidates), 'candidate')}"
    return "no candidate could be made from its errors"


def _candidates(page: Page, found: Suggestion) -> None:
    page.say(
        f"Made from {count(found.seen, 'calibration item')}, and compared on "
        f"{found.compared:,} others. Intervals allow for the {count(found.tried, 'candidate')} "
        "tried for this fix."
    )
    page.gap()
    rows = [_row(number, each) for number, each in enumerate(found.candidates, 1)]
    styles: list[Style] = ["good" if each.helped else "plain" for each in found.candidates]
    header = ["", "adds to", "κ", "change", "interval", "fixed", "broken", ""]
    page.table([header, *rows], "<<<>>>><", ["dim", *styles])
    page.gap()
    first = found.candidates[0]
    if first.helped:
        source = f"drafted by {first.drafted_by}" if first.drafted_by else "picked from calibration"
        page.say(f"1. {first.variable}, {source}, for: {one_line(first.aim, 200)}", "title", hang=3)
        for line in first.diff:
            _diff_line(page, line)
    elif first.kappa and first.kappa.change > 0:
        page.say(
            "The largest gain could be chance; more calibration items would tell. --json has "
            "each candidate's edit."
        )
    page.gap()


def _row(number: int, candidate: Candidate) -> list[object]:
    figures, workspace = ["undefined", "", ""], ""
    if change := candidate.kappa:
        low, high = change.interval
        workspace = "helped" if candidate.helped else "worse" if high < 0 else "chance"
        figures = [
            f"{change.before:.2f} → {change.after:.2f}",
            f"{change.change:+.2f}",
            f"{low:+.2f} to {high:+.2f}",
        ]
    return [number, candidate.variable, *figures, candidate.fixed, candidate.broken, workspace]


def _diff_line(page: Page, line: str) -> None:
    """Wrapped, since all that will be written must be seen."""
    mark, text = line[:1], line[1:]
    if mark == "@":
        page.line(line, "dim")
        return
    wrapped = Page(page.width - 4)
    wrapped.say(text)
    for row, _ in wrapped.lines or [("", "plain")]:
        page.line(f"{mark} {row}", _STYLES.get(mark, "plain"))
