"""`confirm --pool`: have the judge answer a pool, and open a drawn look on it."""

import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count as numbers
from pathlib import Path

from kappaloop import judges
from kappaloop.errors import Refused
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.loop.drawn.counting import Tally
from kappaloop.loop.drawn.model import DrawnLook, PoolSummary
from kappaloop.loop.drawn.opening import (
    JudgedPool,
    expected_look,
    forecast_of,
    open_draw,
    plan_look,
    require_coverage,
    require_drawable,
    require_enough,
)
from kappaloop.loop.drawn.traffic import profile
from kappaloop.loop.looks import Mark, answers_changed
from kappaloop.loop.policy import FAIR_CHANCE
from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.loop.wording import count
from kappaloop.record.events import Looked
from kappaloop.session.dimension_view import with_verdicts
from kappaloop.session.drawn import basis_of, draw_of, name_of, open_look
from kappaloop.session.drawn_cost import look_terms, looks_before
from kappaloop.session.hints import how_to_improve
from kappaloop.session.judging import adopt_judge, consult
from kappaloop.session.pool import PoolItems, read_pool
from kappaloop.session.pool_verdicts import pool_run
from kappaloop.session.results import Estimated, LookCost, Usage
from kappaloop.session.rivals import rival_trails
from kappaloop.session.step import DryRun, Step
from kappaloop.session.traffic import figures_of, slice_shares
from kappaloop.stats.look_plan import LookPlan, Terms
from kappaloop.stats.repeatability import ITEMS, REPEATS
from kappaloop.stats.sequential import Forecast
from kappaloop.steps.look_counting import hand_out, put_aside
from kappaloop.steps.results import StepFindings
from kappaloop.workspace.look_folder import LOOKS
from kappaloop.workspace.verdicts import Verdict


@dataclass(frozen=True)
class PoolRequest:
    path: Path
    verdicts: Path | None = None


def open_on_pool(step: Step, request: PoolRequest, *, anyway: bool) -> None:
    require_drawable(step.dimension.config)
    _require_rubric(step)
    adopt_judge(step)
    pool, folder, earlier = read_pool(step, request.path), _new_folder(step), looks_before(step)
    _require_undisputed(step, pool, request.path)
    terms, run = look_terms(step, earlier), pool_run(step, pool, request.verdicts, folder)
    known = run.known(pool.items)
    if len(known) < len(pool.items):
        # Before any call is paid for, calibration's verdicts stand in for the pool's.
        if expected := expected_look(terms):
            _require_chance(step, expected, anyway, shown=step.options.dry_run)
    elif step.options.dry_run:
        _require_chance(step, forecast_of(_plan(step, pool, known, terms)[1]), anyway)
    if step.options.batch:
        _fill_by_batch(step, pool, run)
    verdicts = consult(step, pool.items, run)
    judged, plan = _plan(step, pool, verdicts, terms)
    _require_same_answers(step, [*judged.rows, *judged.deferred])
    forecast = forecast_of(plan)
    _require_chance(step, forecast, anyway)

    summary = _summary(step, pool, judged, verdicts)
    fixed = open_draw(judged, plan, summary, secrets.token_hex(16), earlier)
    tally = Tally(judged, fixed, folder)
    look = DrawnLook(
        folder=folder,
        basis=basis_of(step.objects, step.standing),
        draw=step.objects.put(fixed),
        pool=step.objects.put_rows([*judged.rows, *judged.deferred]),
        drawn=0,
        likely_total=forecast.likely,
    )
    step.afterwards.append(lambda: put_aside(step, tally, {item.id: item for item in pool.items}))
    look = hand_out(step, look, tally, tally.next_batch(0, 0))
    step.update(look=look)
    # Gold's labels tell which question this look is about, whatever it is called later.
    assert step.standing.measured
    step.mark = Mark(rows=step.standing.measured.rows, drawn=look.draw)
    _tell(step, pool, earlier, fixed.alpha)
    step.log(
        "look",
        "recorded",
        f"opened {name_of(look)} on {len(judged.rows):,} judged items of {pool.path.name}, and "
        f"drew {look.drawn:,}",
        Looked(
            opened=True,
            folder=folder,
            pool=pool.fingerprint,
            chance=forecast.chance,
            anyway=forecast.chance < FAIR_CHANCE,
            same_verdicts=step.options.same_verdicts,
        ),
    )


def _require_rubric(step: Step) -> None:
    """`label` needs a rubric, and writing one later would change the judge and end the look."""
    if step.dimension.prompt and step.dimension.prompt.unwritten:
        raise Refused(
            f"the rubric in {step.dimension.config.judge.prompt} is still the template, so raters "
            "would have nothing to go by. Under `# Rubric`, say what earns each label. Then run "
            f"`kappaloop recalibrate {step.name}`, and take the look."
        )


def _fill_by_batch(step: Step, pool: PoolItems, run: JudgeRun) -> None:
    """Nothing is recorded until every verdict is in, so the look does not count before then."""
    options, fill = step.options, judges.batches.fill
    if options.dry_run:
        step.findings.append(Estimated(estimate=Usage.of(fill.foresee(run, pool.items))))
        raise DryRun
    step.notes += fill.fill([(run, pool.items)], options.budget, options.wait)


def _plan(
    step: Step, pool: PoolItems, verdicts: Mapping[str, Verdict], terms: Terms
) -> tuple[JudgedPool, LookPlan]:
    judged = JudgedPool.of(step.dimension.config, with_verdicts(pool.rows, verdicts))
    require_coverage(judged, _calibration(step))
    if len(judged.rows) < len(pool.rows):
        require_enough(f"what the judge keeps of {pool.path.name}", len(judged.rows), pool.size)
    return judged, plan_look(judged, terms, pool.path.name, pool.size)


def _require_undisputed(step: Step, pool: PoolItems, path: Path) -> None:
    """A look that fails opens its items to view, which would void another's certificate on them."""
    ids = {item.id for item in pool.items}
    for trail in rival_trails(step):
        look = open_look(trail.entries[-1].standing)
        configured = trail.name in (*step.workspace.names, *step.workspace.challengers)
        if look and configured and not ids.isdisjoint(draw_of(step.objects, look).order):
            raise Refused(
                f"{trail.name} has an open look that draws from items of {path.name}. Finish it, "
                f"end it with `kappaloop confirm {trail.name} --abandon`, or give another pool."
            )


def _require_same_answers(step: Step, rows: Sequence[Row]) -> None:
    """A recorded judge keeps the answers that it gave on a pool, after a git reset too."""
    filed = [own.index for own in step.judge.sources if not own.live]
    pools = step.workspace.record.database.pools(step.standing.scope) if filed else []
    if any(answers_changed(earlier, rows, filed) for earlier in pools):
        raise Refused(
            "this judge had a look on some of these items, and its verdicts on them have changed "
            "since. Restore them or, if another prompt or model gave them, change the config to "
            "say so."
        )


def _calibration(step: Step) -> list[Row]:
    measured = step.standing.measured
    return on(CALIBRATION, step.objects.rows(measured.rows)) if measured else []


def _require_chance(step: Step, forecast: Forecast, anyway: bool, *, shown: bool = True) -> None:
    if forecast.chance < FAIR_CHANCE and not anyway:
        raise Refused(
            f"going by calibration, a drawn look has a {forecast.chance:.0%} chance of passing, "
            "and after a failure the next look needs more labels. The judge is too close to the "
            f"bar. {how_to_improve(step.name)} Or add --anyway to look now."
        )
    if shown:
        step.findings.append(StepFindings(drawn_look=LookCost(**forecast._asdict())))


def _new_folder(step: Step) -> str:
    taken = {entry.event(Looked).folder for entry in step.trail.entries}
    folders = (f"{LOOKS}/{step.name}-{number}" for number in numbers(1))
    return next(f for f in folders if f not in taken and not (step.workspace.root / f).exists())


def _summary(
    step: Step, pool: PoolItems, judged: JudgedPool, verdicts: Mapping[str, Verdict]
) -> PoolSummary:
    path = Path(os.path.relpath(pool.path, step.workspace.root))
    shares = zip(judged.names, judged.shares.tolist(), strict=True)
    return PoolSummary(
        path=path.name if path.parts[0] == os.pardir else path.as_posix(),
        fingerprint=pool.fingerprint,
        size=pool.size,
        judged=len(judged.rows),
        shares={name: round(share, 6) for name, share in shares if share},
        slices=slice_shares(step.dimension, pool.items),
        figures=profile(figures_of(step.dimension, pool.items, verdicts)),
    )


def _tell(step: Step, pool: PoolItems, earlier: int, alpha: float) -> None:
    if pool.left_out:
        step.notes.append(
            f"Left out: {count(pool.left_out, 'item')} of the pool that gold, a sample, an earlier "
            "look or the prompt holds, or that share a group with one."
        )
    if earlier:
        step.notes.append(
            f"After {count(earlier, 'look')} that did not pass, this one is stricter, so it takes "
            f"more labels. Its chance of a false pass is only {alpha * 100:.2g}%."
        )
    if step.dimension.config.judge.needs_items:
        step.notes.append(
            f"If it passes, the judge is called up to {ITEMS * REPEATS} more times, to learn "
            "how often it changes its own answers."
        )
    step.notes.append(
        "The look counts from now on: if you abandon it or change the judge, the next look needs "
        "more labels. If a counted label is changed, the value that is worse for the judge "
        "stands. An item deleted before it has a label counts as the worst error."
    )
