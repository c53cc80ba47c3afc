"""The demo's story: the example taken through the real steps."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from kappaloop.exchange import demo_pool
from kappaloop.exchange.demo import Example
from kappaloop.report.demo import Demo, Scene
from kappaloop.session.results import Result

_RUBRIC = "configs/prompts/faithfulness-v1.md"


class Commands(Protocol):
    """The part of `Workspace` that the story uses."""

    def calibrate(self) -> Result: ...
    def attribute(self, *dimensions: str, causes: Sequence[str], note: str) -> Result: ...
    def fix(self, *dimensions: str, why: str) -> Result: ...
    def recalibrate(self) -> Result: ...
    def confirm(
        self, *dimensions: str, pool: str | None = ..., verdicts: str | None = ...
    ) -> Result: ...
    def monitor(self, sample: str) -> Result: ...
    def run(self) -> Result: ...
    def status(self) -> Result: ...
    def check(self, *dimensions: str) -> Result: ...


def replay(example: Example, open_workspace: Callable[[Path], Commands]) -> Demo:
    workspace, pooled = open_workspace(example.root), demo_pool.PoolExample(example.root)
    scenes = [*_scenes(example, workspace), *_drawn_look(pooled, open_workspace(pooled.root))]
    return Demo(folder=str(example.root), scenes=scenes, dimensions=workspace.status().dimensions)


def _scenes(example: Example, workspace: Commands) -> Iterator[Scene]:
    def scene(story: str, command: str, result: Result, *, full: bool = False) -> Scene:
        return Scene(story=story, command=f"kappaloop {command}", result=result, full=full)

    yield scene(
        "A model judges drafts of anti-money-laundering reports on three dimensions. The 300 "
        "cases are synthetic and model-labelled, and the verdicts are recorded. None is measured.",
        "check",
        workspace.check(),
    )
    yield scene(
        "First the raters are checked against each other. Then half of gold is held out, and the "
        "judge is measured on the other half.",
        "calibrate",
        workspace.calibrate(),
    )
    note = "It rejects drafts that lack dates, and accepts ones that break house rules."
    yield scene(
        "Why does submittable fail? Its first prompt never gave the house rules.",
        'attribute submittable --cause rubric --note "…"',
        workspace.attribute("submittable", causes=["rubric"], note=note),
    )
    example.second_version("submittable")
    yield scene(
        "A second prompt states them. One variable changed, and the reason goes on record.",
        'fix submittable --why "…"',
        workspace.fix("submittable", why="State the house rules that calibration shows it missed."),
    )
    example.second_version("coverage")
    yield scene(
        "Coverage passed too narrowly to risk a look at the holdout, so it gets a rubric too.",
        'fix coverage --why "…"',
        workspace.fix("coverage", why="Name the three elements that earn a point."),
    )
    yield scene("Both are measured again.", "recalibrate", workspace.recalibrate())
    yield scene(
        "Calibration is for tuning. The evidence is one look at items that nobody has seen.",
        "confirm faithfulness",
        workspace.confirm("faithfulness"),
        full=True,
    )
    yield scene("The other two take their looks.", "confirm", workspace.confirm())
    addition = "# Rubric\nBe lenient.\n"
    example.edit(_RUBRIC, "# Rubric\n", addition)
    yield scene(
        'Someone adds "Be lenient." to a frozen prompt. That voids its certificate at once.',
        "check faithfulness",
        workspace.check("faithfulness"),
    )
    example.edit(_RUBRIC, addition, "# Rubric\n")
    example.sample_arrives("2026-10")
    yield scene(
        "The edit is reverted. A month's sample of fresh cases arrives.",
        "monitor 2026-10",
        workspace.monitor("2026-10"),
    )
    example.sample_arrives("2026-11")
    yield scene(
        "The next month brings virtual currency, and a house rule that no prompt mentions.",
        "run",
        workspace.run(),
    )


def _drawn_look(example: demo_pool.PoolExample, workspace: Commands) -> Iterator[Scene]:
    def scene(story: str, command: str, result: Result) -> Scene:
        command = f"kappaloop -C {demo_pool.FOLDER} {command}"
        return Scene(story=story, command=command, result=result, full=False)

    yield scene(
        f"Another team has only {demo_pool.LABELLED} labelled cases, and tunes its judge on them "
        "all. Its cases, raters and judge are simulated.",
        "calibrate",
        workspace.calibrate(),
    )
    pool, verdicts = demo_pool.POOL, demo_pool.POOL_VERDICTS
    result = workspace.confirm(pool=pool, verdicts=verdicts)
    yield scene(
        "Its evidence is a drawn look: cases drawn at random from unlabelled production traffic.",
        f"confirm --pool {pool} --verdicts {verdicts}",
        result,
    )
    while (look := result.dimensions[demo_pool.DIMENSION].look) and look.status == "open":
        example.label(look.folder)
        result = workspace.confirm()
    yield scene(
        "The raters label what is drawn, and stop as soon as the answer is known. Nobody can "
        "choose the draw, so these figures differ from run to run.",
        "confirm",
        result,
    )
