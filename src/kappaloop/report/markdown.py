"""The report as GitHub-flavoured Markdown, short enough for a pull request or a job summary.

Users' text goes only into code spans. Backslashes would not do: GitHub finds mentions, issue
numbers and emoji after it has parsed the Markdown, everywhere but in code.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from kappaloop.audit.report_data import Point, ReportData, Section
from kappaloop.loop.standing import Certificate
from kappaloop.loop.wording import count, figure, listing
from kappaloop.report.drawn import look_text, pool_text
from kappaloop.report.measurement import condition_cells, weighting
from kappaloop.report.page import one_line, printable
from kappaloop.session.results import Status

_ROWS = 6
_WORDS = re.compile(r"[a-zκ][a-z0-9 ,.:;'κα-]*", re.IGNORECASE)
# What GitHub makes of plain characters: a host, an emoji, an issue or a commit.
_LIVE = re.compile(r"\.\S|:\S|gh-\d|[0-9a-f]{7}", re.IGNORECASE)


def code(text: str, most: int = 200) -> str:
    """Any text as one code span, on one line."""
    text = printable(one_line(text, most)) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text or text.endswith("\\") else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def prose(text: str, most: int = 400) -> str:
    """A sentence that may hold users' text: as it is where it is plain words, else as code."""
    plain = len(text) <= most and _WORDS.fullmatch(text) and not _LIVE.search(text)
    return text if plain else code(text, most)


def render_markdown(data: ReportData) -> str:
    sections = data.sections
    overview = _table(
        ["dimension", "may gate", "state", "why"],
        (
            [
                code(section.name),
                _answer(section.status),
                section.status.state or "unknown",
                prose(section.status.reason),
            ]
            for section in sections
        ),
    )
    blocks = [
        f"## kappaloop: {data.headline[0].lower()}{data.headline[1:]}",
        overview,
        *(f"**The record does not verify:** {code(f, 600)}" for f in data.faults[:_ROWS]),
        *(block for section in sections for block in _section(section)),
        f"As of {data.at:%Y-%m-%d %H:%M} UTC. `kappaloop audit report` writes the full report.",
    ]
    return "\n\n".join(blocks) + "\n"


def _answer(status: Status) -> str:
    if not status.may_gate:
        return "**no**"
    return "**yes**" + f", with {count(len(status.waivers), 'waiver')}" * bool(status.waivers)


def _section(section: Section) -> Iterator[str]:
    status = section.status
    yield f"### {code(section.name)}" + (f" {status.version}" if status.version else "")
    if status.error:
        yield f"**Fault:** {code(status.error, 600)}"
    if status.certificate:
        yield _certificate(status.certificate, status.waivers)
    if (look := status.look) and look.status != "passed":
        yield f"Drawn look in {code(look.folder)}: {look_text(look)}."
    if section.points:
        yield _table(
            ["date", "version", "measured on", "items", "κ", "interval", "weighting", "result"],
            map(_measurement, section.points[-_ROWS:]),
        )
        if section.measured > _ROWS:
            yield f"The latest {_ROWS} of {count(section.measured, 'measurement')}."
        latest = section.points[-1].measurement
        if unmet := [c for c in latest.conditions if not c.passed]:
            cells = (condition_cells(c, latest) for c in unmet[:_ROWS])
            yield "Not met: " + "; ".join(f"{prose(n)} {v} ({needs})" for _, n, v, needs in cells)
    for entry in section.rivals.promotions[-_ROWS:]:
        yield f"Promoted on {entry.at.date()}: {code(entry.summary)}"
    if challengers := section.rivals.challengers:
        yield _table(
            ["challenger", "state", "why"],
            ([code(n), s.state or "unknown", prose(s.reason)] for n, s in challengers.items()),
        )
    if section.head:
        yield f"The trail verifies. Its head is entry {section.entries:,}, {code(section.head)}."
    yield f"Next: {code(status.next)}"


def _certificate(certificate: Certificate, waivers: list[str]) -> str:
    raters = listing(f"{code(rater, 60)} ({n:,})" for rater, n in certificate.raters.items())
    fitted = certificate.fitted.describe(certificate.holdout.labels) if certificate.fitted else []
    lines = [
        f"**Certificate**, issued {certificate.issued.date()}, for {code(certificate.model)}",
        "",
        f"- Holdout: {certificate.holdout.headline}; {count(certificate.looks, 'look')}, "
        f"{certificate.failed_looks} failed",
        *(f"- Pool: {code(pool_text(pool), 600)}" for pool in [certificate.pool] if pool),
        *(f"- Member: {code(m, 60)}, weight {w:g}" for m, w in certificate.members.items()),
        *(f"- Frozen: {prose(sentence)}" for sentence in fitted),
        f"- Labels: {raters}; {certificate.adjudicated:,} adjudicated",
        *(f"- From earlier rounds: {count(n, 'label')}" for n in [certificate.earlier_labels] if n),
        *(f"- Waiver: {prose(waiver)}" for waiver in waivers),
    ]
    return "\n".join(lines)


def _measurement(point: Point) -> list[str]:
    found = point.measurement
    return [
        str(point.at.date()),
        point.version or "",
        f"sample {code(point.sample, 60)}" if point.sample else prose(found.side),
        f"{found.n:,}",
        "not measured" if found.confusion is None else figure(found.kappa),
        f"{found.interval[0]:.2f} to {found.interval[1]:.2f}" if found.interval else "",
        prose(weighting(found)),
        "passed" if found.passed else "**failed**",
    ]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    # A table is cut into cells before code spans are found, and parsers differ on a bar that has
    # backslashes before it. A broken bar reads alike and means nothing to any of them.
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '¦') for c in line)} |" for line in lines)
