"""`init`, `agree`, `import` and `export` in the terminal."""

from __future__ import annotations

from kappaloop import exchange
from kappaloop.loop.wording import count, listing
from kappaloop.report.measurement import render_measurement
from kappaloop.report.page import Page
from kappaloop.report.ranking import choice_text, render_ranking


def render_started(page: Page, started: exchange.init.Started) -> None:
    for path in started.written:
        page.line(f"wrote {path}")
    page.gap()
    for number, advice in enumerate(started.advice, 1):
        page.say(f"{number}. {advice}", hang=3)
    page.next(started.next)


def render_agreed(page: Page, found: exchange.agree.Agreed, command: str) -> None:
    if ranking := found.ranking:
        page.say(choice_text(ranking, "judge"), "good" if ranking.choice else "warn")
        render_ranking(page, ranking)
        page.gap()
        page.say(f"{ranking.judges[0].name}, which agrees best:", "title")
    render_measurement(page, found)
    page.gap()
    for sentence in found.read:
        page.say(f"read {sentence}", "dim", hang=2)
    page.gap()
    if found.workspace is None:
        judge = "a judge" if found.confusion is None else "this judge"
        page.say(f"To certify {judge} on held-out items, make a workspace of these files.")
    page.next(command)


def render_import(page: Page, found: exchange.importing.run.Import) -> None:
    would = found.next is None
    for name, counts in found.added.items():
        summary = exchange.importing.run.summary(counts)
        page.say(f"{name}: {'would import' if would else 'imported'} {summary}", "title", 2)
    if not found.added:
        rest = ", but for what is noted below" if found.notes else ""
        page.say(f"Nothing to import: the workspace has all of this already{rest}.", "title")
    for what in found.replaced:
        page.say(f"{'would replace' if would else 'replaced'} {what}", "warn", hang=2)
    if found.voids:
        effect = "would be" if would else "is"
        page.say(f"The certificate of {listing(found.voids)} {effect} void.", "bad")
    page.gap()
    for sentence in found.read:
        page.say(f"read {sentence}", "dim", hang=2)
    for path in found.written:
        page.line(f"{'would write' if would else 'wrote'} {path}", "dim")
    for note in found.notes:
        page.say(note, "warn")
    page.gap()
    for advice in found.advice:
        page.say(advice)
    if found.next:
        page.next(found.next)
    elif found.added:
        force = ", and with --force" if found.replaced or found.voids else ""
        page.say(f"Nothing was written. Run it again without --dry-run{force}.")


def export_notes(found: exchange.export.Export) -> list[str]:
    left = f"Left out: {count(found.held_out, 'item')} that are held out, or not yet split."
    return [*([left] if found.held_out else []), *found.notes]


def render_export(page: Page, found: exchange.export.Export) -> None:
    page.say(f"wrote {count(found.rows, 'row')} to {found.written}", "title")
    for note in export_notes(found):
        page.say(note, "warn")
    page.next("kappaloop status")
