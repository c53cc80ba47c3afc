"""Would a judge that fell short pass if it could defer? It reads calibration, and makes no call."""

import math
from collections.abc import Sequence
from contextlib import suppress

from kappaloop.errors import InputError
from kappaloop.judges.kinds import judge_for
from kappaloop.loop.answers import Form, read
from kappaloop.loop.gate import measure
from kappaloop.loop.model import Model
from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.loop.scoring import chance_of_look, look_size
from kappaloop.loop.states import State
from kappaloop.loop.wording import chance_text
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.dimension import Dimension

_LOWEST_FLOOR = 0.2
_ROOM = 0.75
"""The floor that is offered is this share of the coverage, so that a sample seldom falls under."""
_WORTH_OFFERING = 0.5
"""The least chance of passing the look."""


class Offer(Model):
    min_coverage: float
    coverage: float
    kappa: float
    """On the items kept, cross-validated."""
    chance: float
    """Of passing the look."""
    config: str
    """The file to edit."""

    @property
    def sentence(self) -> str:
        return (
            f"Deferring could let this judge pass. On the {self.coverage:.0%} of items that it is "
            f"surest of, its κ is {self.kappa:.2f}, with a {chance_text(self.chance)} chance at "
            f"the look; people would take the rest. Add `min_coverage = {self.min_coverage:g}` "
            f"under [gate] in {self.config}."
        )


def offer(view: DimensionView) -> Offer | None:
    measured, standing = view.standing.measured, view.standing
    short = standing.state in (State.ATTRIBUTE, State.FIX, State.HOLDOUT_CONFIRM)
    if not (measured and short) or standing.demotion:
        return None
    with suppress(InputError):  # The files may be in the middle of an edit.
        config = view.dimension.config
        if config.form.deferral or view.changes().names:
            return None
        rows = _with_confidence(view, view.objects.rows(measured.rows))
        if not rows or (first := _try(view, rows, _LOWEST_FLOOR)) is None:
            return None
        floor = math.floor(first.coverage * _ROOM * 10) / 10
        return (floor > _LOWEST_FLOOR and _try(view, rows, floor)) or first
    return None


def _with_confidence(view: DimensionView, rows: Sequence[Row]) -> list[Row]:
    """The rows as a judge that may defer would have them. Empty if nothing says how sure it is."""
    tuned, config = on(CALIBRATION, rows), view.dimension.config
    if not tuned or any(None in row.answers for row in tuned):
        return []
    stated: dict[str, float | None] = {}
    if not config.judge.members:
        items = view.items()
        known = view.judge_run().known([items[row.id] for row in tuned if row.id in items])
        stated = {row.id: known[row.id].confidence for row in tuned if row.id in known}
        if config.judge.score is None and set(stated.values()) <= {None}:
            return []
    form = Form(config.judge.score, deferral=True)

    def widened(row: Row) -> Row:
        answers = (read(str(own))._replace(confidence=stated.get(row.id)) for own in row.answers)
        return row._replace(votes=tuple(map(form.write, answers)))

    return [widened(row) if row.side == CALIBRATION else row for row in rows]


def _try(view: DimensionView, rows: Sequence[Row], floor: float) -> Offer | None:
    setup = view.dimension.setup
    gate = setup.config.gate.model_copy(update={"min_coverage": floor})
    config = setup.config.model_copy(update={"gate": gate})
    dimension = Dimension(
        view.workspace.root, view.name, setup.model_copy(update={"config": config})
    )
    fitted = judge_for(dimension).fit(rows).rows
    found = measure(config, fitted, CALIBRATION)
    if not (found.passed and found.deferred and found.coverage and found.kappa):
        return None
    chance = chance_of_look(config, on(CALIBRATION, fitted), look_size(config, rows))
    if chance < _WORTH_OFFERING:
        return None
    return Offer(
        min_coverage=floor,
        coverage=found.coverage,
        kappa=found.kappa,
        chance=round(chance, 3),
        config=f"configs/{view.name}.toml",
    )
