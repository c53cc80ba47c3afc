"""Dimensions in the terminal: the answer first, then the evidence, then the next command."""

from collections.abc import Sequence

from kappaloop import report
from kappaloop.loop.names import is_challenger
from kappaloop.loop.standing import Certificate
from kappaloop.loop.wording import count, listing
from kappaloop.report.coverage import share_decided
from kappaloop.report.drawn import pool_text, render_look
from kappaloop.report.measurement import render_measurement
from kappaloop.report.page import Page, Style
from kappaloop.session.results import Result, Status, Usage


def render_result(
    page: Page, result: Result, *, evidence: bool = False, everything: bool = False
) -> None:
    """With `evidence`, show each dimension's latest measurement and certificate too.

    With `everything`, leave none of a step's findings out.
    """
    for name, status in result.dimensions.items():
        page.gap()
        version = f" ({status.version})" if status.version else ""
        answer = "may gate" if status.may_gate else "may not gate"
        if is_challenger(name):
            answer = "a certified challenger" if status.may_gate else "a challenger, not certified"
        style: Style = "good" if status.may_gate else "warn"
        day = f" on {status.at}" if status.at else ""
        page.say(f"{name}{version}{day}: {status.state or 'unknown'}, {answer}", style)
        with page.indented():
            page.say(f"{status.reason[0].upper()}{status.reason[1:]}.")
            if status.may_gate and (share := share_decided(status.certificate)):
                page.say(share)
            render_waivers(page, status.waivers)
            _body(page, status, evidence, everything)
    _challengers(page, result)
    if result.usage:
        page.gap()
        page.say(f"used: {usage_text(result.usage)}", "dim")


def render_waivers(page: Page, waivers: Sequence[str]) -> None:
    for waiver in waivers:
        page.say(f"waiver: {waiver}", "warn", hang=2)
    if waivers:
        page.say("A waiver is anything that makes the evidence weaker than usual.", "dim")


def _challengers(page: Page, result: Result) -> None:
    if not result.challengers:
        return
    page.gap()
    page.say("challengers, which gate nothing:", "title")
    with page.indented():
        for name, status in result.challengers.items():
            due = f", certified until {status.due}" if status.may_gate else f"; {status.reason}"
            page.say(f"{name}: {status.state or 'unknown'}{due}", hang=4)
            with page.indented():
                for event in status.steps:
                    page.say(f"{event.step} {event.result}: {event.summary}", hang=2)
                for note in filter(None, [*status.notes, status.error]):
                    page.say(note, "warn")


def usage_text(usage: Usage) -> str:
    cost = "price unknown" if usage.cost is None else f"${usage.cost:,.4f}"
    return (
        f"{count(usage.calls, 'call')} ({usage.cached:,} cached), {usage.input_tokens:,} tokens in "
        f"and {usage.output_tokens:,} out, {cost}"
    )


def _body(page: Page, status: Status, evidence: bool, everything: bool) -> None:
    if items := status.items:
        sizes = ", ".join(f"{n:,} {kind}" for kind, n in items.items() if n) or "none"
        if (own := status.certificate) and own.pool and own.holdout.n != items["holdout"]:
            sizes += f"; the certificate rests on the {own.holdout.n:,} that its drawn look counted"
        page.say(f"items: {sizes}", hang=2)
    # Only a step has findings, and `check` does without the code that shows them.
    stepped = type(status) is not Status
    if stepped:
        report.findings.render_chance(page, status)
    for event in status.steps:
        page.gap()
        result = "" if event.result == "recorded" else f" {event.result}"
        page.say(f"{event.step}{result}: {event.summary}", "title", hang=2)
        if event.measurement:
            with page.indented():
                render_measurement(page, event.measurement)
    if evidence and status.measurement:
        page.gap()
        page.say(f"latest measurement: {status.measurement.side}", "title")
        with page.indented():
            render_measurement(page, status.measurement)
    if status.certificate and (evidence or any(e.step == "confirm" for e in status.steps)):
        render_certificate(page, status.certificate)
    if stepped:
        report.findings.render_findings(page, status, everything)
    if status.look:
        render_look(page, status.look)
    if estimate := status.estimate:
        page.say(f"estimate: {usage_text(estimate)}")
    if status.steps or evidence or status.notes:
        page.gap()
    for note in status.notes:
        page.say(note, "warn")
    if status.advice:
        page.say(status.advice)
    page.next(status.next)


def render_certificate(page: Page, certificate: Certificate) -> None:
    page.gap()
    page.say(f"certificate: {certificate.version}, issued {certificate.issued.date()}", "title")
    with page.indented():
        served = f", served as {listing(certificate.served)}" if certificate.served else ""
        page.say(f"judge: {certificate.model}{served} ({certificate.fingerprints['judge'][:12]})")
        if members := [f"{name} ({weight:g})" for name, weight in certificate.members.items()]:
            page.say(f"members, with their weights: {', '.join(members)}", hang=2)
        page.say(
            f"holdout: {certificate.holdout.headline}; {count(certificate.looks, 'look')}, "
            f"{certificate.failed_looks} failed"
        )
        fitted = (
            certificate.fitted.describe(certificate.holdout.labels) if certificate.fitted else []
        )
        if fitted:
            page.say(f"frozen: {' '.join(fitted)}", hang=2)
        if certificate.pool:
            page.say(f"pool: {pool_text(certificate.pool)}", hang=2)
        raters = listing(f"{name} ({n:,})" for name, n in certificate.raters.items())
        page.say(f"labels: {raters}; {certificate.adjudicated:,} adjudicated", hang=2)
        if earlier := certificate.earlier_labels:
            page.say(f"{earlier:,} of them date from before the raters' latest round", hang=2)
        page.say(f"claim: {certificate.claim}", hang=2)
