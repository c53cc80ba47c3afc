"""Fill the templates. The page runs no script and makes no request, and its policy forbids both."""

import base64
import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from importlib.resources import files
from itertools import takewhile

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from kappaloop.audit.report_data import ReportData, entry_name
from kappaloop.audit.report_prompts import actor_role
from kappaloop.files.chats import abridged, turns
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.policy import FAILED_LOOKS, SLICE_GROUPS
from kappaloop.loop.rows import MODEL_RATER
from kappaloop.loop.states import CERTIFIED
from kappaloop.loop.wording import chance_text, count, figure, listing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Attributed, Changed, Confirmed, Fixed, Monitored, Vouched
from kappaloop.report import summary
from kappaloop.report.drawn import look_text, pool_text
from kappaloop.report.html import diagram
from kappaloop.report.html.chart import chart
from kappaloop.report.html.contents import outline, page_heads
from kappaloop.report.html.cost_chart import cost_chart
from kappaloop.report.html.images import Album
from kappaloop.report.html.look_chart import look_chart
from kappaloop.report.html.marked import marked
from kappaloop.report.html.time_chart import time_axis
from kappaloop.report.measurement import agreement_name, condition_cells, weighting
from kappaloop.report.page import one_line, printable
from kappaloop.report.ranking import columns_of, legend

_PACKAGE = "kappaloop.report.html"
_CONFUSIONS = 15
_TURNS = 12
_DATE = re.compile(r"\b\d{4}(?:-\d\d){1,2}\b")
_EXCERPT, _EXCERPT_LINES = 1200, 24


def render_html(data: ReportData) -> str:
    style = (files(_PACKAGE) / "templates/report.css").read_text("utf-8")
    style += page_heads(section.name for section in data.sections)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return (
        _environment()
        .get_template("report.html")
        .render(
            data=data,
            embed=Album().embed,
            style=Markup(style),
            policy=f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'; "
            "base-uri 'none'; form-action 'none'",
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"Attributed": Attributed, "Monitored": Monitored}
    environment.filters |= {
        "chance": chance_text,
        "count": count,
        "figure": figure,
        "listing": listing,
        "look_text": look_text,
        "pool_text": pool_text,
        "times": lambda value: f"{value:,.0f}" if 10 <= value < 1e6 else f"{value:.2g}",
        "weighting": weighting,
        "line": lambda text, most=200: one_line(text, most),
        "label": _label,
        "with_code": _with_code,
        "excerpt": _excerpt,
        "turns": lambda text: abridged(turns(text) or (), _TURNS),
        "sentence": lambda text: f"{text[:1].upper()}{text[1:]}.",
        "number": "{:,}".format,
        "percent": "{:.0%}".format,
        "moment": lambda at: datetime.strftime(at, "%Y-%m-%d %H:%M"),
    }
    environment.globals |= {
        "arrows": diagram.arrows(),
        "boxes": diagram.boxes(),
        "diagram_size": (diagram.WIDTH, diagram.HEIGHT),
        "certified": CERTIFIED,
        "failed_looks": FAILED_LOOKS,
        "slice_groups": SLICE_GROUPS,
        "model_rater": MODEL_RATER,
        "summary": summary,
        "outline": outline,
        "marked": marked,
        "actor_role": actor_role,
        "time_axis": time_axis,
        "chart": chart,
        "look_chart": look_chart,
        "cost_chart": cost_chart,
        "entry_name": entry_name,
        "ranking_columns": columns_of,
        "ranking_legend": legend,
        "agreement_name": agreement_name,
        "condition_cells": condition_cells,
        "confusions": _confusions,
        "flags": _flags,
    }
    return environment


def _visible(value: object) -> object:
    """Escaping leaves control characters and marks that reorder text, so spell those out."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value.replace("\r\n", "\n"))


def _label(text: str) -> Markup:
    """Whole, on as many lines as it needs. It breaks at an underscore sooner than in a word."""
    pieces = re.split("(?<=[_/])(?=[^\\W_])", printable(one_line(text)))
    whole = Markup("<wbr>").join(map(escape, pieces))
    return Markup(_DATE.sub(r'<span class="tight">\g<0></span>', str(whole)))


def _with_code(text: str) -> Markup:
    """Advice puts commands in backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _excerpt(text: str) -> str:
    kept = "\n".join(text[:_EXCERPT].split("\n")[:_EXCERPT_LINES])
    rest = len(text) - len(kept)
    return f"{kept}… [{count(rest, 'more character')}]" if rest else text


def _confusions(found: Measurement) -> list[tuple[int, str, str]]:
    cells = [
        (n, gold, verdict)
        for gold, row in zip(found.labels, found.confusion or (), strict=True)
        for verdict, n in zip(found.labels, row, strict=True)
        if n and gold != verdict
    ]
    return sorted(cells, key=lambda cell: -cell[0])[:_CONFUSIONS]


def _round_before(entry: Entry, trail: Sequence[Entry]) -> Entry | None:
    """A round of labels that began since the files were last compared."""
    earlier = (own for own in reversed(trail) if own.seq < entry.seq)
    since = takewhile(lambda own: not (own.measurement or own.event(Changed).changed), earlier)
    return next((own for own in since if own.step == "round"), None)


def _flags(entry: Entry, trail: Sequence[Entry]) -> list[str]:
    """What an auditor would ask about in this step."""
    details = entry.event(Changed)
    unannounced = [] if entry.step in ("fix", "change") else details.changed
    begun = _round_before(entry, trail) if "labels" in unannounced else None
    unannounced = [name for name in unannounced if not (begun and name == "labels")]
    applying = {
        f"Changed without `fix`: {listing(unannounced)}.": unannounced,
        f"The labels changed after the round of entry {begun.seq if begun else ''} began.": begun,
        "Several variables changed at once.": entry.event(Fixed).several,
        f"{count(details.relabelled, 'gold label')} changed, "
        f"{details.toward_judge:,} toward the judge.": details.relabelled,
        f"Policy loosened: {listing(details.loosened)}.": details.loosened,
        "The look was forced with --anyway.": entry.event(Confirmed).anyway,
        "Equal verdicts were vouched for with --same-verdicts.": entry.event(Vouched).same_verdicts,
    }
    return [text for text, applies in applying.items() if applies]
