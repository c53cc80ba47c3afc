"""The report as GitHub-flavoured Markdown, short enough for a pull request or a job summary.

Users' text goes only into code spans. Backslashes would not do: GitHub finds mentions, issue
numbers and emoji after it has parsed the Markdown, everywhere but in code.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from kappaloop.audit.report_data import Point, ReportData, Section
from kappaloop.diagnosis.drift import Drift
from kappaloop.loop.standing import Certificate
from kappaloop.loop.wording import count, figure, listing
from kappaloop.report import summary
from kappaloop.report.drawn import look_text, pool_text
from kappaloop.report.measurement import condition_cells, weighting
from kappaloop.report.page import one_line, printable
from kappaloop.session.results import Status

_ROWS = 6
_MOST_PROBLEMS = 20
_WORDS = re.compile(r"[a-zκ][a-z0-9 ,.:;'%κα-]*", re.IGNORECASE)
# What GitHub makes of plain characters: a host, an emoji, an issue or a commit.
_LIVE = re.compile(r"\.[^\s\d]|(?<!\d)\.\d|:\S|gh-\d|[0-9a-f]{7}", re.IGNORECASE)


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
    header = ["dimension", "may gate", "state", "why", "when", "version", "evidence", "waivers"]
    blocks = [
        f"## kappaloop: {data.headline[0].lower()}{data.headline[1:]}",
        *_banner(data),
        _table(header, map(_row, sections)),
        *(block for section in sections for block in _section(section)),
        f"As of {data.at:%Y-%m-%d %H:%M} UTC. `kappaloop audit report` writes the full report.",
    ]
    return "\n\n".join(blocks) + "\n"


def _banner(data: ReportData) -> Iterator[str]:
    if data.warning:
        lines = [
            *(code(problem, 600) for problem in data.problems[:_MOST_PROBLEMS]),
            *(f"{code(name)} has no trail, which may have been deleted." for name in data.missing),
            *(code(note, 600) for note in data.notes),
        ]
        if (more := len(data.problems) - _MOST_PROBLEMS) > 0:
            lines.append(f"`kappaloop audit verify` lists {count(more, 'more fault')}.")
        yield "\n".join([f"> **{data.warning}**", ">", *(f"> - {line}" for line in lines)])
    if data.left_out:
        yield f"Left out of this report: {', '.join(map(code, data.left_out))}."


def _row(section: Section) -> list[str]:
    status = section.status
    return [
        code(section.name),
        _answer(status),
        status.state or "unknown",
        prose(status.reason),
        summary.since(section),
        status.version or "",
        " ".join(
            f"**{prose(title)}:** {prose(text)}." for title, text in summary.evidence(section)
        ),
        " ".join(prose(waiver, 1000) for waiver in status.waivers)
        or "none" * bool(status.certificate),
    ]


def _timeline(section: Section) -> Iterator[str]:
    yield _table(
        ["from (UTC)", "for", "could gate", "version", "why"],
        (
            [
                f"{period.start:%Y-%m-%d %H:%M}",
                summary.lasting(period),
                "yes" if period.may_gate else f"**no**, {period.kind}",
                period.version or "",
                prose(" ".join(summary.period_notes(period)), 600),
            ]
            for period in section.timeline[-_ROWS:]
        ),
    )
    if len(section.timeline) > _ROWS:
        yield f"The latest {_ROWS} of {count(len(section.timeline), 'period')}."
    if today := summary.unrecorded(section):
        yield prose(today)


def _diagnosis(name: str, drift: Drift) -> str:
    lines = (
        f"- {what}: {answer}. {prose(text, 600)}" for what, answer, text in summary.shifts(drift)
    )
    return "\n".join(
        [f"**Why sample {code(name, 60)} failed:** {prose(drift.summary)}", "", *lines]
    )


def _answer(status: Status) -> str:
    if not status.may_gate:
        return "**no**"
    return "**yes**" + f", with {count(len(status.waivers), 'waiver')}" * bool(status.waivers)


def _section(section: Section) -> Iterator[str]:
    status = section.status
    yield f"### {code(section.name)}" + (f" {status.version}" if status.version else "")
    if status.error and not section.broken:
        yield f"**Fault:** {code(status.error, 600)}"
    if status.certificate and section.certified:
        yield _certificate(status.certificate, section.certified, status.waivers)
    if section.demotion and section.demotion.drift:
        yield _diagnosis(section.demotion.name, section.demotion.drift)
    if section.timeline:
        yield from _timeline(section)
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


def _certificate(certificate: Certificate, look: Point, waivers: list[str]) -> str:
    raters = listing(f"{code(rater, 60)} ({n:,})" for rater, n in certificate.raters.items())
    fitted = certificate.fitted.describe(certificate.holdout.labels) if certificate.fitted else []
    issued = f"issued {look.looked.date()}"
    if look.stands:
        issued += f", restored {look.at.date()} with no new look"
    lines = [
        f"**Certificate**, {issued}, for {code(certificate.model)}",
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
    found, which = point.measurement, summary.measured_on(point)
    side = f"sample {code(point.sample, 60)}" if point.sample else prose(found.side)
    return [
        str(point.at.date()),
        point.version or "",
        f"{side} ({which})" if which else side,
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
