"""The demo in the terminal: a line or two for each step."""

from shlex import quote

from pydantic import SerializeAsAny

from kappaloop.loop.model import Model
from kappaloop.report.measurement import render_measurement
from kappaloop.report.page import Page
from kappaloop.report.status import render_certificate
from kappaloop.session.results import Result, Status
from kappaloop.steps.results import StepStatus


class Scene(Model):
    story: str
    command: str
    result: SerializeAsAny[Result]
    full: bool
    """Whether to show the whole measurement and certificate."""


class Demo(Model):
    folder: str
    scenes: list[Scene]
    dimensions: dict[str, Status]


def render_demo(page: Page, demo: Demo) -> None:
    for scene in demo.scenes:
        page.say(scene.story, "title")
        page.line(f"$ {scene.command}", "dim")
        with page.indented():
            for name, status in scene.result.dimensions.items():
                _outcome(page, name, status, scene.full)
            page.line(f"exit {scene.result.exit_code}", "dim")
        page.gap()
    page.say(f"The workspace is in {demo.folder}. Explore it:")
    for command in ("status", "attribute --show submittable", "audit log", "audit report"):
        page.line(f"  kappaloop -C {quote(demo.folder)} {command}")


def _outcome(page: Page, name: str, status: Status, full: bool) -> None:
    answer = "may gate" if status.may_gate else "may not gate"
    page.say(f"{name}: {status.state}, {answer}", "good" if status.may_gate else "warn")
    with page.indented():
        if status.changed:
            page.say(status.reason)
        for event in status.steps:
            page.say(event.summary, hang=2)
            if full and event.measurement:
                page.gap()
                render_measurement(page, event.measurement)
        for cluster in status.clusters[:2] if isinstance(status, StepStatus) else []:
            page.say(f"- {cluster.evidence}", hang=2)
        if full and status.certificate:
            render_certificate(page, status.certificate)
