"""The judge as it would be with one edit, put to the comparison half."""

from collections.abc import Sequence
from difflib import unified_diff

from kappaloop.diagnosis.diff import kappa_change
from kappaloop.improve.prompt_edit import Section, append_to_section
from kappaloop.improve.suggest.author import Edit
from kappaloop.improve.suggest.candidates import Candidate
from kappaloop.judges.budget import Budget
from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.session.dimension_view import with_verdicts
from kappaloop.session.holdout import place_as_recorded
from kappaloop.session.judging import adopt_judge, consult, recall
from kappaloop.session.step import Step
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item


def edited(dimension: Dimension, section: Section, text: str) -> Dimension:
    return dimension.with_prompt(append_to_section(dimension.setup.prompt or "", section, text))


class Trial(Step):
    """A step that is never committed. Its verdicts are cached as the edited judge's own, so
    `recalibrate` does not pay for them again."""

    def __init__(self, step: Step, edit: Edit, compared: Sequence[Row]) -> None:
        """Refuses an edit that `fix` would refuse."""
        dimension = edited(step.dimension, edit.section, edit.text)
        super().__init__(step.workspace, step.name, step.options, dimension)
        self.edit, self._old = edit, step.dimension
        adopt_judge(self)
        self.fingerprint = str(self.standing.judge)
        unquoted = {row.id for row in on(CALIBRATION, place_as_recorded(self))}
        self._before = [row for row in compared if row.id in unquoted]
        self._after = recall(self, [row._replace(verdict=None) for row in self._before])

    def foresee(self, total: Budget) -> Budget:
        self.judge_run().foresee(self._due(), total)
        return total

    def ask(self) -> None:
        self._after = with_verdicts(self._after, consult(self, self._due(), self.judge_run()))

    def _due(self) -> list[Item]:
        items = self.items()
        return [items[row.id] for row in self._after if row.verdict is None]

    def outcome(self, confidence: float) -> Candidate:
        # Verdicts on record may be cross-validated, and a candidate's are not. Deciding both
        # afresh keeps that from passing for a gain.
        before, after = (self.judge.decide(r, self.standing) for r in (self._before, self._after))
        change = kappa_change(self.dimension.config, before, after, confidence)
        right = [
            (old.verdict == old.gold, new.verdict == new.gold)
            for old, new in zip(before, after, strict=True)
        ]
        was, now = ((d.setup.prompt or "").split("\n") for d in (self._old, self.dimension))
        return Candidate(
            variable=self.edit.section,
            aim=self.edit.aim,
            drafted_by=self.edit.drafted_by,
            text=self.edit.text,
            diff=list(unified_diff(was, now, lineterm="", n=2))[2:],
            judge=self.fingerprint,
            n=len(right),
            fixed=right.count((False, True)),
            broken=right.count((True, False)),
            kappa=change,
            helped=change is not None and change.interval[0] > 0,
        )
