"""The report's answer for a dimension, in the sentences that HTML and Markdown both use."""

from collections.abc import Iterator
from itertools import takewhile

from kappaloop.audit.report_data import Point, Section
from kappaloop.audit.report_samples import FailedSample
from kappaloop.audit.report_timeline import Period
from kappaloop.diagnosis.drift import Drift
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rows import HOLDOUT, SAMPLE
from kappaloop.loop.wording import count, figure, listing
from kappaloop.record.events import Changed, Heeded
from kappaloop.report.measurement import condition_cells


def since(section: Section) -> str:
    """Since when today's answer has been the answer."""
    if not (periods := section.timeline):
        return ""
    last = periods[-1]
    if last.may_gate and not section.status.may_gate:
        return "since an edit of unknown date" if section.status.changed else "as of today"
    if last.may_gate:
        return f"since {last.start.date()}"
    barred = list(takewhile(lambda period: not period.may_gate, reversed(periods)))
    if len(barred) == len(periods) and not (section.certified or section.failures):
        return "never certified"
    return f"since {barred[-1].start.date()}"


def figures(found: Measurement) -> str:
    """κ, its interval with the confidence, n and coverage."""
    low, high = found.interval or (-1, 1)
    kept = "" if found.coverage is None else f" kept, coverage {found.coverage:.0%}"
    return (
        f"κ {figure(found.kappa)}, {confidence(found)} interval {low:.2f} to {high:.2f}, "
        f"on {count(found.n, 'item')}{kept}"
    )


def confidence(found: Measurement) -> str:
    return f"{(found.confidence or 0) * 100:g}%"


def unmet(found: Measurement) -> str:
    cells = [condition_cells(own, found) for own in found.conditions if not own.passed]
    return listing((f"{name} is {value} and {needs}" for _, name, value, needs in cells), 4)


def evidence(section: Section) -> Iterator[tuple[str, str]]:
    """What the answer rests on: each a title, such as the holdout and its date, and a sentence."""
    status, latest = section.status, section.points[-1] if section.points else None
    if status.certificate and (look := section.certified):
        restored = f"; the certificate was restored on {look.at.date()} with no new look"
        earlier = _after_failures(look, status.certificate.failed_looks)
        text = figures(status.certificate.holdout) + earlier + restored * bool(look.stands)
        yield f"{'Drawn look' if look.drawn else 'Holdout'}, {look.looked.date()}", text
        if latest and latest.measurement.side == SAMPLE:
            yield f"Sample {latest.sample}, {latest.at.date()}", figures(latest.measurement)
        return
    if section.demotion:
        yield from _demotion(section.demotion)
    if latest and not (section.demotion and latest.measurement.side == SAMPLE):
        yield _latest(section, latest)


def _after_failures(point: Point, failed: int = 0) -> str:
    if point.stricter_for:
        looks = count(point.stricter_for, "earlier look")
        return f"; the interval is stricter than usual because {looks} did not pass"
    return f"; {count(failed, 'earlier look')} failed" if failed else ""


def _demotion(sample: FailedSample) -> Iterator[tuple[str, str]]:
    entry, measured = sample.entry, sample.measured
    if not (measured and measured.measurement):
        yield f"Demoted by sample {sample.name}", f"{entry.summary}, so its figure is not here"
        return
    other = entry.event(Heeded).dimension
    title = f"Demoted by sample {sample.name}, {measured.at.date()}" + f", as {other}" * bool(other)
    yield title, f"{figures(measured.measurement)}; {unmet(measured.measurement)}"
    if sample.drift:
        yield "Cause", sample.drift.summary.removesuffix(".")


def _latest(section: Section, point: Point) -> tuple[str, str]:
    found, when = point.measurement, point.looked.date()
    if found.confusion is None:
        never = "was not measured then" if section.judged else "was never measured"
        if found.raters_failed:
            return f"The raters failed, {when}", f"{unmet(found)}, so the judge {never}"
        return f"Raters only, {when}", f"{found.headline}; the judge {never}"
    side = "Drawn look" if point.drawn else f"{found.side.capitalize()} {point.sample}".strip()
    older = f" of {point.version}" if point.version != section.status.version else ""
    failed = "" if found.passed else f"; {unmet(found)}"
    return f"{side}{older}, {when}", figures(found) + failed + _after_failures(point)


def measured_on(point: Point) -> str:
    """Which items, where the side's name alone would mislead."""
    if point.stands:
        return f"no new look: worked out again from the look of {point.looked.date()}"
    if point.drawn:
        return "drawn from a pool"
    if point.borrowed and point.measurement.side == HOLDOUT:
        return f"with {count(point.borrowed, 'monthly sample')}"
    if point.joined:
        return f"with the items of {count(point.joined, 'failed sample')}"
    return "topped up" if point.top_up else ""


def period_notes(period: Period) -> Iterator[str]:
    """Why a period began, and what is unsure about it."""
    if period.reason:
        yield f"{period.reason[0].upper()}{period.reason[1:]}."
    for entry in period.entries:
        yield f"Entry {entry.seq}, {entry.step}: {entry.summary.removesuffix('.')}."
    for entry in period.edits:
        yield (
            f"On {entry.at.date()}, entry {entry.seq} found a change "
            f"({listing(entry.event(Changed).changed)}). The record cannot say when it was made, "
            "and from then on the judge could not gate."
        )


def unrecorded(section: Section) -> str:
    """Where today's files say no and the record has yet to learn of it."""
    if not (section.timeline and section.timeline[-1].may_gate) or section.status.may_gate:
        return ""
    return f"Today it may not gate: {section.status.reason}. The record does not show that."


def lasting(period: Period) -> str:
    seconds = (period.end - period.start).total_seconds()
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= size:
            return count(int(seconds // size), unit)
    return "under a minute"


def shifts(drift: Drift) -> Iterator[tuple[str, str, str]]:
    """Each thing that may have failed a sample, whether it moved, and the evidence."""
    answers = {True: "moved", False: "no sign", None: "cannot tell"}
    for name, shift in (("Label mix", drift.mix), ("Judge", drift.judge), ("Raters", drift.raters)):
        yield name, answers[shift.moved], shift.evidence
