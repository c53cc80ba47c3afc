"""`compare` in the terminal."""

from typing import TYPE_CHECKING

from kappaloop.loop.wording import count
from kappaloop.report.page import Page, Style
from kappaloop.report.ranking import choice_text, render_ranking
from kappaloop.report.status import usage_text

if TYPE_CHECKING:
    from kappaloop.improve.compare import Comparison


def render_comparison(page: Page, found: "Comparison") -> None:
    ranking = found.ranking
    if ranking:
        style: Style = "good" if ranking.choice else "warn"
        page.say(f"{found.dimension}: {choice_text(ranking, 'challenger')}", style, hang=2)
    else:
        page.say(f"{found.dimension}: what a comparison would ask", "title")
    with page.indented():
        if ranking:
            page.say(f"On {count(ranking.n, 'calibration item')}. The holdout is not looked at.")
            render_ranking(page, ranking, f"{found.dimension}@")
        page.gap()
        for name, entrant in found.entrants.items():
            if entrant.error:
                page.say(f"{name} is left out: {entrant.error}", "warn", hang=2)
            elif not ranking:
                used = usage_text(entrant.estimate) if entrant.estimate else "no call"
                page.say(f"{name}: {used}", hang=2)
        if found.advice:
            page.say(found.advice)
        page.next(found.next)
    if found.usage:
        page.gap()
        page.say(f"used: {usage_text(found.usage)}", "dim")
