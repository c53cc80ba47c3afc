"""`erase` in the terminal."""

from __future__ import annotations

from kappaloop import exchange
from kappaloop.loop.wording import count
from kappaloop.report.page import Page, one_line

WARNING = "Erasing cannot be undone. Git history is not touched: earlier commits keep the text."


def render_erased(page: Page, erased: exchange.erasing.run.ErasedItem) -> None:
    if erased.files:
        page.say(f"Erased {one_line(erased.id, 80)}. Its labels and verdicts stay.", "title")
    with page.indented():
        for file in erased.files:
            page.line(f"rewrote {file}")
        for image in erased.images:
            page.line(f"deleted {image}")
        if erased.cached:
            page.line(f"took the text out of {count(erased.cached, 'cached answer')}")
    for note in erased.notes:
        page.say(f"note: {note}", "warn", hang=6)
    page.next(erased.next)
