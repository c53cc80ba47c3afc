"""`agree`, `import` and `export` in the terminal."""

from typing import TYPE_CHECKING

from kappaloop.loop.wording import count, listing
from kappaloop.report.measurement import render_measurement
from kappaloop.report.page import Page

if TYPE_CHECKING:
    from kappaloop.exchange.agree import Agreed
    from kappaloop.exchange.export import Export
    from kappaloop.exchange.importing.run import Import


def render_agreed(page: Page, found: "Agreed", command: str) -> None:
    render_measurement(page, found)
    page.gap()
    for sentence in found.read:
        page.say(f"read {sentence}", "dim", hang=2)
    page.gap()
    if found.workspace is None:
        page.say("To certify this judge on held-out items, make a workspace of these files.")
    page.next(command)


def render_import(page: Page, found: "Import") -> None:
    from kappaloop.exchange.importing.run import summary

    would = found.next is None
    for name, counts in found.added.items():
        page.say(f"{name}: {'would import' if would else 'imported'} {summary(counts)}", "title", 2)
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


def export_notes(found: "Export") -> list[str]:
    left = f"Left out: {count(found.held_out, 'item')} that are held out, or not yet split."
    return [*([left] if found.held_out else []), *found.notes]


def render_export(page: Page, found: "Export") -> None:
    page.say(f"wrote {count(found.rows, 'row')} to {found.written}", "title")
    for note in export_notes(found):
        page.say(note, "warn")
    page.next("kappaloop status")
