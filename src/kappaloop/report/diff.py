"""What changed between two versions, in the terminal."""

from typing import TYPE_CHECKING

from kappaloop.loop.wording import count, listing
from kappaloop.report.page import Page, Style, one_line

if TYPE_CHECKING:
    from kappaloop.diagnosis.diff import Diff, Diffs

_STYLES: dict[str, Style] = {"+": "good", "-": "bad", "@": "dim"}


def render_diffs(page: Page, result: "Diffs") -> None:
    for name, diff in result.dimensions.items():
        page.gap()
        render_diff(page, diff, name=name)
    page.gap()
    page.next(result.next)


def render_diff(page: Page, diff: "Diff", *, name: str = "", most: int | None = None) -> None:
    """`most` limits the lines of the prompt's diff."""
    same = diff.before == diff.after
    versions = f"{diff.after}, measured again" if same else f"{diff.before} → {diff.after}"
    changed = f"changed the {listing(diff.variables)}" if diff.variables else "the same setup"
    page.say(f"{name} {versions}: {changed}", "title", hang=2)
    with page.indented():
        _outcome(page, diff)
        for note in diff.notes:
            page.say(note, "warn")
        if diff.config or diff.prompt:
            page.gap()
        for key, (old, new) in diff.config.items():
            page.say(f"{key}: {one_line(old, 120)} → {one_line(new, 120)}", hang=2)
        for line in diff.prompt[:most]:
            page.line(line, _STYLES.get(line[:1], "plain"))
        if most and len(diff.prompt) > most:
            more = count(len(diff.prompt) - most, "more line")
            page.say(f"{more}: `audit diff {diff.before} {diff.after}`.", "dim")


def _outcome(page: Page, diff: "Diff") -> None:
    if change := diff.kappa:
        low, high = change.interval
        workspace = "better" if low > 0 else "worse" if high < 0 else "within chance"
        page.say(
            f"κ {change.before:.2f} → {change.after:.2f}: {change.change:+.2f}, "
            f"{change.confidence * 100:g}% interval {low:+.2f} to {high:+.2f}; {workspace}."
        )
    if not diff.n:
        return
    page.say(
        f"On the same {count(diff.n, 'calibration item')}: {len(diff.fixed):,} fixed, "
        f"{len(diff.broken):,} broken."
    )
    for word, ids in (("fixed", diff.fixed), ("broken", diff.broken)):
        if ids:
            page.say(f"{word}: {listing(ids, 8)}", hang=2)
