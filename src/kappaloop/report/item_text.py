"""An item's field in the terminal: a chat as turns, and any other text as one paragraph."""

from kappaloop.files.chats import abridged, turns
from kappaloop.loop.wording import count
from kappaloop.report.page import Page, Style, one_line

_TURNS = 6


def render_field(page: Page, name: str, text: str, most: int | None, style: Style) -> None:
    """`most` limits the characters of a paragraph, and with them the turns of a chat."""
    if not (chat := turns(text)):
        page.say(one_line(f"{name}: {text}", most), style, hang=2)
        return
    page.say(f"{name}:", style)
    with page.indented():
        for turn in chat if most is None else abridged(chat, _TURNS):
            if isinstance(turn, int):
                page.say(f"[{count(turn, 'more turn')}]", style)
                continue
            said = " ".join(part.titled for part in turn.parts)
            page.say(one_line(f"{turn.heading}: {said}", most), style, hang=2)
