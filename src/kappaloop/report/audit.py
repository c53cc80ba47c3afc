"""The record in the terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kappaloop.loop.model import canonical
from kappaloop.loop.wording import count
from kappaloop.report.measurement import render_measurement
from kappaloop.report.page import Page
from kappaloop.report.status import render_certificate

if TYPE_CHECKING:
    from kappaloop.audit.log import Log, Logged
    from kappaloop.audit.show import Shown, Version
    from kappaloop.audit.verify import Verification


def render_log(page: Page, log: "Log") -> None:
    for entry in log.entries:
        _entry(page, entry)
    page.gap()
    if log.entries:
        page.next(f"kappaloop audit show {log.entries[-1].hash[:12]}")
    else:
        page.say("No recorded step fits.")
        page.next("kappaloop status")


def _entry(page: Page, entry: "Logged") -> None:
    page.gap()
    result = "" if entry.result == "recorded" else f" {entry.result}"
    version = f" ({entry.version})" if entry.version else ""
    move = f", {entry.source} → {entry.state}" if entry.source != entry.state else ""
    heading = f"{entry.dimension} {entry.seq}{version}: {entry.step}{result}{move}"
    page.say(heading, "bad" if entry.result == "failed" else "title", hang=2)
    with page.indented():
        page.say(f"{entry.at:%Y-%m-%d %H:%M} UTC, by {entry.actor}, {entry.hash[:12]}", "dim")
        page.say(entry.summary)
        if entry.why:
            page.say(f"why: {entry.why}", hang=2)
        if loosened := entry.details.get("loosened"):
            page.say(f"policy loosened: {_spell(loosened)}", "warn", hang=2)
        if relabelled := entry.details.get("relabelled"):
            toward = entry.details.get("toward_judge", 0)
            page.say(f"gold labels changed: {relabelled}, toward the judge: {toward}", "warn")


def render_shown(page: Page, shown: "Shown") -> None:
    if shown.version:
        _version(page, shown.dimension, shown.version)
    alone = len(shown.entries) == 1 and not shown.version
    if shown.certificate and not alone:
        _certificate(page, shown)
    for entry in shown.entries:
        _entry(page, entry)
    if alone:
        with page.indented():
            _evidence(page, shown.entries[0])
        _certificate(page, shown)
    page.gap()
    page.next(f"kappaloop audit verify {shown.dimension}")


def _evidence(page: Page, entry: "Logged") -> None:
    if entry.due:
        page.say(f"next check due: {entry.due}")
    for key, value in _flat(entry.details):
        page.say(f"{key.replace('_', ' ')}: {value}", hang=2)
    page.line(f"hash: {entry.hash}", "dim")
    if entry.measurement:
        page.gap()
        render_measurement(page, entry.measurement)


def _certificate(page: Page, shown: "Shown") -> None:
    if certificate := shown.certificate:
        render_certificate(page, certificate)
        with page.indented():
            page.say(f"calibration: {certificate.calibration.headline}")
            page.table(list(certificate.fingerprints.items()), "<", ["dim"] * 9)


def _version(page: Page, dimension: str, version: "Version") -> None:
    page.say(f"{dimension} {version.name}: {version.fingerprint}", "title")
    with page.indented():
        for key, value in _flat({**version.config, "watched": version.watched}):
            page.say(f"{key}: {value}", hang=2)
        page.gap()
        for line in (version.prompt or "").splitlines():
            page.line(f"| {line}")


def _flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _spell(value)


def _spell(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return ", ".join(part if isinstance(part, str) else canonical(part) for part in parts)


def render_verification(page: Page, found: "Verification") -> None:
    if found.verified:
        page.say(f"The record verifies, with its {count(found.objects, 'object')}.", "good")
    else:
        page.say("The record does not verify.", "bad")
    for name, trail in found.dimensions.items():
        page.gap()
        if trail.problem:
            page.say(f"{name}: {f'entry {trail.entry} is bad' if trail.entry else 'broken'}", "bad")
        elif trail.entries:
            page.say(
                f"{name}: {count(trail.entries, 'step')} replayed, "
                f"{count(trail.measurements, 'measurement')} recomputed"
            )
        else:
            page.say(f"{name}: no step is recorded")
        with page.indented():
            page.say(trail.problem or "")
            if trail.head:
                page.line(f"head {trail.head}")
    page.gap()
    for problem in found.problems:
        page.say(problem, "bad", hang=2)
    for note in found.notes:
        page.say(note, "warn")
    page.next(found.next)
