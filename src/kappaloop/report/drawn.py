"""A drawn look in words, for the terminal and the report."""

from kappaloop.loop.drawn.model import PoolSummary
from kappaloop.loop.wording import count
from kappaloop.report.page import Page
from kappaloop.session.results import LookCost, LookStatus


def pool_text(pool: PoolSummary) -> str:
    shares = ", ".join(f"{name or 'unanswered'} {share:.1%}" for name, share in pool.shares.items())
    return (
        f"{pool.path} ({pool.fingerprint[:12]}), {count(pool.size, 'item')}; verdicts on "
        f"{pool.judged:,} of them: {shares}"
    )


def cost_text(cost: LookCost) -> str:
    return (
        f"Going by calibration, a drawn look takes about {count(cost.likely, 'label')} (4 in 5 end "
        f"within {cost.at_most:,}), and has a {min(cost.chance, 0.99):.0%} chance of passing."
    )


def look_text(look: LookStatus) -> str:
    so_far = f"{count(look.labelled, 'label')}"
    if look.status != "open":
        return f"{'abandoned' if look.abandoned else look.status} after {so_far}"
    more = look.likely_total - look.labelled
    ahead = f"about {more:,} more are likely" if more else "they are yet to be counted"
    return f"open, with {so_far} so far and {count(look.waiting, 'item')} waiting; {ahead}"


def render_look(page: Page, look: LookStatus) -> None:
    if look.status != "passed":  # The certificate speaks for that.
        page.gap()
        page.say(f"drawn look in {look.folder}: {look_text(look)}.", hang=2)
