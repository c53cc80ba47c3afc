"""A judge that is several others, and a vote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from kappaloop import loop
from kappaloop.errors import Refused
from kappaloop.judges.budget import Budget
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.models import secrets_in
from kappaloop.judges.protocol import Fit, Judge, Origin, VerdictFile
from kappaloop.loop.rows import CALIBRATION, UNANSWERED, Row, on
from kappaloop.loop.standing import Standing
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import SERVED_BY, Verdict, served_as


@dataclass(frozen=True)
class PanelJudge:
    dimension: Dimension
    sources: Sequence[Judge]

    member = ""
    index = 0
    live = True

    @property
    def origin(self) -> Origin:
        origins = [source.origin for source in self.sources]
        return min(origins, key=get_args(Origin).index)

    @property
    def models(self) -> list[JudgeConfig]:
        return [model for source in self.sources for model in source.models]

    @property
    def follows_prompt(self) -> bool:
        return any(source.follows_prompt for source in self.sources)

    def files(self, folder: str) -> list[VerdictFile]:
        return [file for source in self.sources for file in source.files(folder)]

    def own_file(self, folder: str) -> None:
        return None

    def validate(self) -> None:
        if problem := next(secrets_in(self.dimension.config.judge), None):
            raise self.dimension.error(problem)
        for source in self.sources:
            source.validate()

    def unfrozen(self) -> list[str]:
        return [name for source in self.sources for name in source.unfrozen()]

    def ask(self, items: Sequence[Item], run: JudgeRun, budget: Budget) -> dict[str, Verdict]:
        # Every file is checked before the first call is paid for.
        files_first = sorted(self.sources, key=lambda source: source.live)
        given = {source.index: source.ask(items, run, budget) for source in files_first}
        return self._combine([given[index] for index in sorted(given)], items, run)

    def known(self, items: Sequence[Item], run: JudgeRun) -> dict[str, Verdict]:
        given = [source.known(items, run) for source in self.sources]
        return self._combine(given, [i for i in items if all(i.id in own for own in given)], run)

    def foresee(self, items: Sequence[Item], run: JudgeRun, total: Budget) -> None:
        for source in self.sources:
            source.foresee(items, run, total)

    def settle(self, given: Mapping[str, Verdict], standing: Standing) -> Mapping[str, Verdict]:
        return given

    def with_answers(self, row: Row, answers: Sequence[str | None]) -> Row:
        return row._replace(votes=tuple(answers))

    def weights(self, standing: Standing) -> dict[str, float]:
        """Equal until calibration fits them."""
        names = [source.member for source in self.sources]
        usable = self._weighted and standing.weights.keys() == set(names)
        return {name: standing.weights[name] if usable else 1.0 for name in names}

    def decide(self, rows: Sequence[Row], standing: Standing) -> list[Row]:
        voted = [row for row in rows if None not in row.votes]
        labels = self._vote([row.votes for row in voted], standing)
        verdicts = {row.id: label for row, label in zip(voted, labels, strict=True)}
        return [row._replace(verdict=verdicts.get(row.id)) for row in rows]

    def fit(self, rows: Sequence[Row]) -> Fit:
        config, weights = self.dimension.config, self.weights(Standing())
        if self._weighted:
            if not on(CALIBRATION, rows):
                raise Refused(
                    "a weighted vote gets its weights from calibration items, and there are none. "
                    'Set `vote = "majority"`, or a `holdout_share` under 1.'
                )
            fitted, unseen = loop.panel.fit_weights(config, on(CALIBRATION, rows))
            weights = dict(zip(weights, fitted, strict=True))
            # A recalled verdict on another side followed the old weights.
            rows = [row._replace(verdict=unseen.get(row.id)) for row in rows]
        tuned = on(CALIBRATION, rows)
        weighing = loop.panel.weighing(config, tuned, weights) if tuned else None
        return Fit(list(rows), weights if self._weighted else {}, weighing)

    def bears_out(self, rows: Sequence[Row], side: str, standing: Standing) -> bool:
        rows = on(side, rows)
        if any(len(row.votes) != len(self.sources) for row in rows):
            return False
        if side == CALIBRATION and self._weighted and rows:
            fitted, unseen = loop.panel.fit_weights(self.dimension.config, rows)
            pairs = zip(fitted, self.weights(standing).values(), strict=True)
            same = all(abs(a - b) < 1e-3 for a, b in pairs)
            return same and all(row.verdict == unseen[row.id] for row in rows)
        return self._vote([row.votes for row in rows], standing) == [row.verdict for row in rows]

    @property
    def _weighted(self) -> bool:
        return self.dimension.config.judge.vote == "weighted"

    def _vote(self, votes: Sequence[Sequence[str | None]], standing: Standing) -> list[str]:
        weights = list(self.weights(standing).values())
        return loop.panel.decide(self.dimension.config, votes, weights)

    def _combine(
        self, given: Sequence[Mapping[str, Verdict]], items: Sequence[Item], run: JudgeRun
    ) -> dict[str, Verdict]:
        answers = [[own[item.id] for own in given] for item in items]
        votes = [tuple(verdict.label or UNANSWERED for verdict in own) for own in answers]
        decided = zip(items, answers, self._vote(votes, run.standing), strict=True)
        return {item.id: self._verdict(own, label) for item, own, label in decided}

    def _verdict(self, own: Sequence[Verdict], label: str) -> Verdict:
        said = list(zip(self.sources, own, strict=True))
        return Verdict(
            label or None,
            " ".join(
                f"[{source.member}: {_vote_text(v)}] {v.explanation or v.raw}".strip()
                for source, v in said
            ),
            served=SERVED_BY.join(served_as(source.member, v) for source, v in said if v.served),
            served_fingerprint=SERVED_BY.join(
                v.served_fingerprint for v in own if v.served_fingerprint
            ),
            members=own,
        )


def _vote_text(verdict: Verdict) -> str:
    if verdict.score is not None:
        return f"{verdict.score:g}"
    return "unsure" if verdict.deferred else verdict.label or "no answer"
