"""A panel's disputes and blind spots, in the terminal."""

from kappaloop.files.chats import gist
from kappaloop.improve.panel.command import Dispute, Panel, Panels
from kappaloop.improve.panel.rules import Effect
from kappaloop.loop.wording import count, listing
from kappaloop.report.item_text import render_field
from kappaloop.report.page import Page, one_line
from kappaloop.report.status import usage_text

_LISTED = 5
_TEXT = 300


def render_panels(page: Page, result: Panels, *, everything: bool = False) -> None:
    for name, found in result.dimensions.items():
        page.gap()
        if result.estimate:
            page.say(f"{name}: {count(found.items, 'calibration item')}", "title")
        else:
            claims = "" if found.claims is None else f"{count(found.claims, 'claim')} of "
            page.say(
                f"{name}: {count(len(found.disputes), 'open dispute')} in {claims}"
                f"{count(found.items, 'calibration item')}",
                "title",
            )
        with page.indented():
            if found.resolved:
                render_effect(page, found.resolved)
            _lists(page, found, everything)
            page.gap()
            for note in found.notes:
                page.say(note, "warn")
            page.next(found.next)
    for word, usage in (("used", result.usage), ("estimate", result.estimate)):
        if usage:
            page.gap()
            page.say(f"{word}: {usage_text(usage)}", "dim")


def render_effect(page: Page, effect: Effect) -> None:
    page.gap()
    page.say(f"resolved: {effect.summary}", "good", hang=2)
    with page.indented():
        page.say(f"added to the rubric: {effect.rule}", hang=2)
        for word, ids in (("fixed", effect.fixed), ("broken", effect.broken)):
            if ids:
                page.say(f"{word}: {listing(ids)}", hang=2)
        for warning in effect.warnings:
            page.say(warning, "warn")
    page.gap()


def render_dispute(page: Page, dispute: Dispute, most: int | None) -> None:
    gold = f", gold {dispute.gold}" if dispute.gold else ""
    verdict = dispute.verdict or "no verdict"
    page.say(f"{dispute.id}: {dispute.entropy:.2f} bits; panel {verdict}{gold}", "title", hang=2)
    with page.indented():
        for name, text in dispute.inputs.items():
            label = "claim" if text == dispute.claim else name
            render_field(page, label, text, most, "plain")
        for vote in dispute.votes:
            reason = f": {one_line(vote.explanation, most)}" if vote.explanation else ""
            page.say(f"{vote.member} says {vote.label or 'nothing valid'}{reason}", "dim", hang=2)


def _lists(page: Page, found: Panel, everything: bool) -> None:
    if (share := found.errors_in_most_disputed) is not None:
        page.say(
            f"The panel is wrong on {count(found.errors, 'item')}, and the most disputed fifth of "
            f"the items holds {share:.0%} of those."
        )
    for dispute in found.disputes if everything else found.disputes[:1]:
        page.gap()
        render_dispute(page, dispute, None if everything else _TEXT)
    if not everything and (rest := found.disputes[1:]):
        page.gap()
        rows = [[d.id, f"{d.entropy:.2f}", _tallied(d), _gist(d)] for d in rest[:_LISTED]]
        page.table([["then", "bits", "votes", ""], *rows], "<><", ["dim"])
        if len(rest) > _LISTED:
            page.say(f"and {len(rest) - _LISTED:,} more; --all lists them.", "dim")
    if spots := found.blind_spots:
        page.gap()
        page.say(f"shared blind spots: {count(len(spots), 'item')}", "title")
        with page.indented():
            page.say(
                "Every member agrees against gold, so no vote can help. Check label and rubric."
            )
            for spot in spots if everything else spots[:_LISTED]:
                page.line(f"{spot.id}: all say {spot.verdict}, gold {spot.gold}; {_gist(spot)}")


def _tallied(dispute: Dispute) -> str:
    labels = [vote.label for vote in dispute.votes]
    return "–".join(map(str, sorted(map(labels.count, set(labels)), reverse=True)))


def _gist(dispute: Dispute) -> str:
    return one_line(dispute.claim or gist(next(iter(dispute.inputs.values()), "")), 36)
