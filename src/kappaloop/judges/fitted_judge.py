"""A judge that gives scores or may defer: its answers become verdicts under fitted values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kappaloop import loop
from kappaloop.judges.budget import Budget
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.protocol import Fit, Judge, Origin, VerdictFile
from kappaloop.loop.answers import DEFERRED
from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.loop.standing import Standing
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


@dataclass(frozen=True)
class FittedJudge:
    inner: Judge
    """It gives the answers, and they are what is cached. So fitting again makes no call."""

    member = ""
    index = 0

    @property
    def dimension(self) -> Dimension:
        return self.inner.dimension

    @property
    def sources(self) -> Sequence[Judge]:
        return self.inner.sources

    @property
    def live(self) -> bool:
        return self.inner.live

    @property
    def origin(self) -> Origin:
        return self.inner.origin

    @property
    def models(self) -> list[JudgeConfig]:
        return self.inner.models

    @property
    def follows_prompt(self) -> bool:
        return self.inner.follows_prompt

    def files(self, folder: str) -> list[VerdictFile]:
        return self.inner.files(folder)

    def own_file(self, folder: str) -> str | None:
        return self.inner.own_file(folder)

    def validate(self) -> None:
        self.inner.validate()

    def unfrozen(self) -> list[str]:
        return self.inner.unfrozen()

    def foresee(self, items: Sequence[Item], run: JudgeRun, total: Budget) -> None:
        self.inner.foresee(items, run, total)

    def weights(self, standing: Standing) -> dict[str, float]:
        return self.inner.weights(standing)

    def ask(self, items: Sequence[Item], run: JudgeRun, budget: Budget) -> dict[str, Verdict]:
        return self.settle(self.inner.ask(items, run, budget), run.standing)

    def known(self, items: Sequence[Item], run: JudgeRun) -> Mapping[str, Verdict]:
        return self.settle(self.inner.known(items, run), run.standing)

    def settle(self, given: Mapping[str, Verdict], standing: Standing) -> dict[str, Verdict]:
        form, scoring = self.dimension.config.form, self._scoring(standing)
        # A panel's verdict that comes without its members' was settled when it was written.
        whole = {id_: own for id_, own in given.items() if own.members or not scoring.weights}
        said = [tuple(v.text(form) for v in own.members or [own]) for own in whole.values()]
        fitted = scoring.in_force(standing.fitted)
        verdicts = loop.scoring.decide(scoring, fitted, said)
        votes = loop.scoring.votes(scoring, fitted, said)
        found = dict(given)
        for (id_, own), texts, verdict, labels in zip(
            whole.items(), said, verdicts, votes, strict=True
        ):
            voted = zip(own.members, labels, strict=False)
            found[id_] = replace(
                own,
                label=None if verdict == DEFERRED else verdict or None,
                deferred=verdict == DEFERRED,
                members=[replace(member, label=label or None) for member, label in voted],
                said=texts,
            )
        return found

    def with_answers(self, row: Row, answers: Sequence[str | None]) -> Row:
        return row._replace(votes=tuple(answers))

    def decide(self, rows: Sequence[Row], standing: Standing) -> list[Row]:
        whole, scoring = (
            [r for r in rows if r.votes and None not in r.votes],
            self._scoring(standing),
        )
        found = loop.scoring.decide(scoring, scoring.in_force(standing.fitted), _texts(whole))
        verdicts = {row.id: verdict for row, verdict in zip(whole, found, strict=True)}
        # A row from before the judge could defer has its verdict alone, and keeps it.
        return [r._replace(verdict=verdicts.get(r.id)) if r.votes else r for r in rows]

    def fit(self, rows: Sequence[Row]) -> Fit:
        tuned, scoring = on(CALIBRATION, rows), self._scoring(Standing())
        panel, voted = Fit([]), None
        if scoring.weights and not scoring.score:
            panel = self.inner.fit(self._as_votes(tuned, scoring.unfitted))
            scoring = self._scoring(Standing(weights=dict(panel.weights)))
            voted = {row.id: row.verdict for row in panel.rows}
        fitting, unseen = loop.scoring.fit(scoring, rows, voted)
        if scoring.weights and scoring.score:
            panel = self.inner.fit(self._as_votes(tuned, fitting.fitted))
        # A recalled verdict on another side followed the old values.
        rows = [row._replace(verdict=unseen.get(row.id)) for row in rows]
        return Fit(rows, panel.weights, panel.weighing, fitting)

    def bears_out(self, rows: Sequence[Row], side: str, standing: Standing) -> bool:
        own = on(side, rows)
        if any(len(row.votes) != len(self.sources) or None in row.votes for row in own):
            return False
        if side != CALIBRATION:
            frozen = self._scoring(standing).in_force(standing.fitted) == standing.fitted
            return frozen and self.decide(own, standing) == own
        again = self.fit(rows)
        weights = self.weights(standing)
        return (
            again.fitting is not None
            and again.fitting.fitted == standing.fitted
            and all(abs(weights[name] - weight) < 1e-3 for name, weight in again.weights.items())
            and on(side, again.rows) == own
        )

    def _scoring(self, standing: Standing) -> loop.scoring.Scoring:
        config, weights = self.dimension.config, list(self.weights(standing).values())
        return loop.scoring.Scoring(config, config.judge.score, config.judge.cuts, weights)

    def _as_votes(self, rows: Sequence[Row], fitted: loop.fitted.Fitted) -> list[Row]:
        """The rows as a panel that gives labels and never defers would have them."""
        votes = loop.scoring.votes(self._scoring(Standing()), fitted, _texts(rows))
        plain = [row._replace(votes=own) for row, own in zip(rows, votes, strict=True)]
        return self.inner.decide(plain, Standing())


def _texts(rows: Sequence[Row]) -> list[list[str]]:
    return [[str(answer) for answer in row.votes] for row in rows]
