"""A drawn look in words, for the terminal and the report."""

from kappaloop.loop.drawn.model import PoolSummary
from kappaloop.loop.wording import count
from kappaloop.report.page import Page
from kappaloop.session.results import LookStatus


def pool_text(pool: PoolSummary) -> str:
    shares = ", ".join(f"{name or 'unanswered'} {share:.1%}" for name, share in pool.shares.items())
    return (
        f"{pool.path} ({pool.fingerprint[:12]}), {count(pool.size, 'item')}; verdicts on "
        f"{pool.judged:,} of them: {shares}"
    )


def look_text(look: LookStatus) -> str:
    if look.status != "open":
        ending = "abandoned" if look.abandoned else look.status
        return f"{ending} after {count(look.labelled, 'item')}"
    unlabelled = look.waiting - look.ties
    done = look.drawn - unlabelled
    parts = [
        f"open, with {count(done, 'item')} labelled"
        + f" and {unlabelled:,} waiting" * bool(unlabelled)
    ]
    if look.ties:
        parts.append(f"{count(look.ties, 'tie')} hold{'s' * (look.ties == 1)} up the count")
    elif done > look.labelled:
        parts.append("an earlier item without a label holds up the count")
    if look.likely_total > done:
        parts.append(f"it is likely to take about {look.likely_total:,} in all")
    elif not look.waiting:
        parts.append("they are yet to be counted")
    return "; ".join(parts)


def render_look(page: Page, look: LookStatus) -> None:
    if look.status != "passed":  # The certificate speaks for that.
        page.gap()
        page.say(f"drawn look in {look.folder}: {look_text(look)}.", hang=2)
