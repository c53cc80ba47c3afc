"""Results in a notebook: the terminal's words, with the tables as tables."""

from collections.abc import Sequence
from html import escape

from kappaloop.loop.measurement import Measurement
from kappaloop.loop.wording import count
from kappaloop.report.measurement import render_measurement
from kappaloop.report.page import Page, Style, one_line, printable
from kappaloop.report.status import render_result
from kappaloop.session.results import Result

SHOWN = 20
_CSS: dict[Style, str] = {
    "title": "font-weight:bold",
    "good": "font-weight:bold",
    "bad": "font-weight:bold;color:#d1242f",
    "command": "font-family:monospace",
}


class _Html(Page):
    """A page whose lines are elements. Every text is escaped."""

    def say(self, text: str, style: Style = "plain", hang: int = 0) -> None:
        self.line(one_line(text), style)

    def line(self, text: str = "", style: Style = "plain") -> None:
        if text:
            css = f"margin:0.3em 0 0.3em {self._indent / 2:g}em;{_CSS.get(style, '')}"
            self.lines.append((f'<p style="{css}">{_safe(text)}</p>', style))

    def table(
        self, rows: Sequence[Sequence[object]], align: str, styles: Sequence[Style] = ()
    ) -> None:
        sides = ["left" if mark == "<" else "right" for mark in align]
        parts = []
        for number, row in enumerate(rows):
            style = styles[number] if number < len(styles) else "plain"
            tag = "th" if style == "dim" else "td"
            cells = (
                f'<{tag} style="text-align:{sides[min(i, len(sides) - 1)]}">{_safe(cell)}</{tag}>'
                for i, cell in enumerate(row)
            )
            parts.append(f'<tr style="{_CSS.get(style, "")}">{"".join(cells)}</tr>')
        self.lines.append((f"<table>{''.join(parts)}</table>", "plain"))


def _safe(value: object) -> str:
    return escape(printable(str(value)))


def to_html(result: Measurement | Result) -> str:
    page = _Html(width=1000)  # A notebook scrolls.
    if isinstance(result, Result):
        measured = any(e.measurement for s in result.dimensions.values() for e in s.steps)
        render_result(page, result, evidence=not measured)
    else:
        render_measurement(page, result)
    if differing := getattr(result, "disagreements", None):
        page.say(f"Disagreements: {min(SHOWN, len(differing))} of {len(differing):,}", "title")
        rows = [[d.id, d.gold, d.verdict or "unanswered"] for d in differing[:SHOWN]]
        page.table([["id", "gold", "judge"], *rows], "<", ["dim"])
    # These classes keep MathJax from typesetting a label that has dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'


def to_line(result: Measurement | Result) -> str:
    if isinstance(result, Result):
        parts = (
            f"{name}: {status.state or 'unknown'}, may{'' if status.may_gate else ' not'} gate"
            + f" with {count(len(status.waivers), 'waiver')}" * bool(status.waivers)
            for name, status in result.dimensions.items()
        )
        return printable(f"<Result {'; '.join(parts)}>")
    name = "CalibrationReport" if hasattr(result, "disagreements") else "Measurement"
    return f"<{name} {result.headline}, {'passed' if result.passed else 'not passed'}>"
