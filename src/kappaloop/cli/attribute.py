"""`attribute`: show the clusters and, at a terminal, ask for the cause of each."""

import sys
from collections.abc import Callable

import typer

from kappaloop.cli.shared import (
    finish_status,
    new_page,
    print_page,
    workspace,
)
from kappaloop.diagnosis.expert import causes_of
from kappaloop.loop.causes import CAUSES, DISMISSED, Review
from kappaloop.loop.expert import commonest
from kappaloop.report.findings import render_findings, render_ranking
from kappaloop.report.page import Page
from kappaloop.steps.attribute import consider, ranked
from kappaloop.steps.results import StepResult, StepStatus


def attribute(
    ctx: typer.Context,
    names: list[str],
    causes: list[str],
    *,
    accept: bool,
    note: str | None,
    show: bool,
    everything: bool,
    as_json: bool,
) -> None:
    if not (causes or accept or show or as_json) and sys.stdin.isatty() and sys.stdout.isatty():
        finish_status(ctx, _in_person(ctx, names, note, everything), as_json)
    result = workspace(ctx).attribute(*names, causes=causes, accept=accept, note=note, show=show)
    if not as_json:
        _print(ctx, lambda page: render_ranking(page, result))
    finish_status(ctx, result, as_json, everything=everything)


def _in_person(
    ctx: typer.Context, names: list[str], note: str | None, everything: bool
) -> StepResult:
    def review(name: str, status: StepStatus) -> Review:
        def render(page: Page) -> None:
            page.say(f"{name} ({status.version}): {status.state}", "title")
            with page.indented():
                render_findings(page, status, everything)
                if status.state == "degraded":
                    page.say(f"Recording makes the demotion firm. {status.advice}", "warn")
            page.gap()

        _print(ctx, render)
        return _ask(ctx, status)

    def ask(result: StepResult) -> dict[str, Review]:
        result = ranked(result)
        _print(ctx, lambda page: render_ranking(page, result))
        return {name: review(name, status) for name, status in result.dimensions.items()}

    # What was shown before the questions is not shown again.
    result, shown = consider(ctx.obj, names, note, ask), {"basis": None, "drift": None}
    statuses = {name: status.model_copy(update=shown) for name, status in result.dimensions.items()}
    return result.model_copy(update={"dimensions": statuses})


def _ask(ctx: typer.Context, status: StepStatus) -> Review:
    if not (clusters := status.clusters):
        raters = status.measurement and status.measurement.raters_failed
        cause = _choose("What is the cause?", "rubric" if raters else DISMISSED)
        return Review(named=() if cause == DISMISSED else (cause,), accept=True)
    typer.echo("Enter accepts a cause. Ctrl-C records nothing.")
    chosen, answered = {}, causes_of(status.review)
    for number, cluster in enumerate(clusters, 1):
        page = new_page()
        page.say(f"{number}. {cluster.title}", "title", hang=3)
        print_page(page, ctx.obj)
        chosen[number] = _choose("   Cause", commonest(answered, cluster.ids) or cluster.cause)
    return Review(numbered=chosen)


def _choose(question: str, default: str) -> str:
    allowed = (*CAUSES, DISMISSED)
    while True:
        answer = str(typer.prompt(f"{question} ({', '.join(allowed)})", default)).strip().lower()
        if answer in allowed:
            return answer
        typer.echo("   Type one of those words, or press Enter.")


def _print(ctx: typer.Context, render: Callable[[Page], None]) -> None:
    page = new_page()
    render(page)
    if page.lines:
        print_page(page, ctx.obj)
