"""`compare`: a dimension's judge beside its challengers, on calibration. It records nothing."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from kappaloop.errors import InputError, KappaloopError, Refused
from kappaloop.files.numbers import numeric
from kappaloop.files.tables import read_rows
from kappaloop.loop.answers import DEFERRED
from kappaloop.loop.gate import measure, to_pairs
from kappaloop.loop.model import Model
from kappaloop.loop.names import dimension_of
from kappaloop.loop.ranking import Contender, Ranking, rank
from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.loop.states import State
from kappaloop.session.holdout import place_as_recorded
from kappaloop.session.judging import judged, require_fit_judge
from kappaloop.session.raters import check_raters
from kappaloop.session.results import Estimated, Usage
from kappaloop.session.shared_holdout import follow_renewal
from kappaloop.session.shortfall import shortfall
from kappaloop.session.status import inspect
from kappaloop.session.step import DryRun, Options, Step
from kappaloop.session.versions import take_snapshot
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.gold import GOLD
from kappaloop.workspace.verdicts import Verdict

PER = 1_000


class Entrant(Model):
    model: str | None
    state: State | None
    estimate: Usage | None = None
    """What a dry run foresees."""
    error: str | None = None
    """Why it is not in the ranking."""


class Comparison(Model):
    dimension: str
    entrants: dict[str, Entrant]
    ranking: Ranking | None
    """None in a dry run."""
    usage: Usage | None
    advice: str
    next: str
    exit_code: int


@dataclass(frozen=True)
class _Answered:
    step: Step
    rows: list[Row]


def compare(workspace: WorkspaceFiles, asked: str | None, options: Options) -> Comparison:
    """One challenger's fault does not stop the others."""
    name = _chosen(workspace, asked)
    entrants, answered, code = {}, [], 0
    with closing(workspace.record):
        for own in (name, *workspace.challengers_of(name)):
            step, error, estimate, model = None, None, None, None
            try:
                step = Step(workspace, own, options)
                model = step.dimension.config.judge.model
                answered.append(_answer(step))
            except DryRun:
                found = step.findings if step else []
                estimate = next(f.estimate for f in found if isinstance(f, Estimated))
            except KappaloopError as failure:
                if own == name:
                    raise
                error, code = str(failure), max(code, failure.exit_code, InputError.exit_code)
            state = inspect(workspace, own, thorough=False)[0].state
            entrants[own] = Entrant(model=model, state=state, estimate=estimate, error=error)
        ranking = None if options.dry_run else _rank(answered)
        advice, command = _next(workspace, name, ranking)
    return Comparison(
        dimension=name,
        entrants=entrants,
        ranking=ranking,
        usage=Usage.of(options.budget) if options.budget.calls else None,
        advice=advice,
        next=command,
        exit_code=code,
    )


def known_ranking(workspace: WorkspaceFiles, name: str) -> Ranking | None:
    """Of the judges whose verdicts need no call, if the dimension's own and one more are."""
    answered = []
    for own in (name, *workspace.challengers_of(name)):
        with suppress(KappaloopError, DryRun):
            answered.append(_answer(Step(workspace, own, Options(only_known=True))))
    with suppress(Refused):
        if len(answered) > 1 and answered[0].step.name == name:
            return _rank(answered)
    return None


def _chosen(workspace: WorkspaceFiles, asked: str | None) -> str:
    contested = [name for name in workspace.names if workspace.challengers_of(name)]
    if asked is None and len(contested) > 1:
        raise InputError(f"which dimension? Add its name: `kappaloop compare {contested[0]}`.")
    name = dimension_of(workspace.select([asked] if asked else contested)[0])
    if name not in contested:
        raise Refused(
            f"{name} has no challenger to compare its judge with. Start one with "
            f"`kappaloop init {name}@NAME --model ID`."
        )
    return name


def _answer(step: Step) -> _Answered:
    follow_renewal(step)
    rows, name = step.rows(), dimension_of(step.name)
    if not (raters := check_raters(step, rows, CALIBRATION)).passed:
        raise Refused(
            f"{raters.headline} is too little. The raters must agree before judges can be "
            f"compared. `kappaloop status {name}` says what is due."
        )
    require_fit_judge(step)
    rows = place_as_recorded(step)
    if not on(CALIBRATION, rows):
        way = (
            "With holdout_share = 1, all of gold is held out."
            if step.dimension.config.untuned
            else f"Run `kappaloop split {name}` first."
        )
        raise Refused(f"judges are compared on calibration items, and there is none. {way}")
    return _Answered(step, judged(step, rows, CALIBRATION))


def _rank(answered: Sequence[_Answered]) -> Ranking:
    """On the items that no prompt quotes, and that every judge has."""
    shared = set.intersection(*({row.id for row in on(CALIBRATION, a.rows)} for a in answered))
    if not shared:
        raise Refused("the prompts quote every calibration item between them. Quote fewer.")
    contenders = [_contender(own.step, own.rows, shared) for own in answered]
    return rank(answered[0].step.dimension.config, contenders, incumbent=True)


def _contender(step: Step, placed: Sequence[Row], shared: set[str]) -> Contender:
    config = step.dimension.config
    # Fitted on the shared items alone: the items of a judge's own look would flatter it.
    kept = step.judge.fit([r for r in placed if r.side != CALIBRATION or r.id in shared]).rows
    rows = sorted(on(CALIBRATION, kept), key=lambda row: row.id)
    step.update(measured=take_snapshot(step, kept))  # The forecast reads it. It is never stored.
    items = step.items()
    verdicts = step.judge_run().known([items[row.id] for row in rows])
    cost, seconds = (_per_thousand(step, verdicts, rows, what) for what in ("cost", "seconds"))
    return Contender(
        name=step.name,
        measurement=measure(config, kept, CALIBRATION),
        pairs=to_pairs(
            config, [r._replace(verdict="") if r.verdict == DEFERRED else r for r in rows]
        ),
        kept=np.array([row.verdict != DEFERRED for row in rows]),
        chance=shortfall(step, kept).chance,
        cost=cost,
        seconds=seconds,
    )


def _per_thousand(
    step: Step, verdicts: Mapping[str, Verdict], rows: Sequence[Row], what: str
) -> float | None:
    """What the calls took when they were made, or what a verdict file's own column says."""
    if file := step.judge.own_file(GOLD):
        path, ids = step.workspace.root / file, {row.id for row in rows}
        cells = read_rows(path, ["id"], [what], encoding=step.dimension.config.encoding)
        values = [numeric(cell.lstrip("$")) for _, (id_, cell) in cells if id_ in ids]
    else:
        values = [_used(verdict, what) for verdict in verdicts.values()]
    known = [value for value in values if value is not None and value >= 0]
    return round(PER * fmean(known), 6) if known else None


def _used(verdict: Verdict, what: str) -> float | None:
    parts: list[float | None] = [getattr(own, what) for own in verdict.members or [verdict]]
    return None if None in parts else sum(filter(None, parts))


def _next(workspace: WorkspaceFiles, name: str, ranking: Ranking | None) -> tuple[str, str]:
    if ranking is None:
        return "This was a dry run: nothing was asked.", f"kappaloop compare {name}"
    if ranking.choice is None:
        return "Try another model or prompt.", f"kappaloop init {name}@NAME --model ID"
    status = inspect(workspace, ranking.choice)[0]
    return status.advice, status.next
