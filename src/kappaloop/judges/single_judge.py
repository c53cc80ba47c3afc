"""What every judge with one source of verdicts has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from kappaloop.judges.budget import Budget
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.models import secrets_in
from kappaloop.judges.protocol import Fit, Judge, Origin, VerdictFile
from kappaloop.loop.rows import Row
from kappaloop.loop.standing import Standing
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


@dataclass(frozen=True)
class SingleJudge(ABC):
    dimension: Dimension
    member: str = ""
    index: int = 0

    origin: ClassVar[Origin]
    live: ClassVar[bool] = True
    follows_prompt: ClassVar[bool] = True

    @property
    def config(self) -> JudgeConfig:
        return self.dimension.config.judge

    @property
    def sources(self) -> Sequence[Judge]:
        return [self]

    @property
    def models(self) -> list[JudgeConfig]:
        return []

    def own_file(self, folder: str) -> str | None:
        return None

    def files(self, folder: str) -> list[VerdictFile]:
        return [VerdictFile(self, path)] if (path := self.own_file(folder)) else []

    def problems(self) -> Iterator[str]:
        return secrets_in(self.config)

    def validate(self) -> None:
        if problem := next(self.problems(), None):
            raise self.dimension.error(problem)

    def unfrozen(self) -> list[str]:
        return []

    @abstractmethod
    def ask(self, items: Sequence[Item], run: JudgeRun, budget: Budget) -> dict[str, Verdict]: ...

    @abstractmethod
    def known(self, items: Sequence[Item], run: JudgeRun) -> Mapping[str, Verdict]: ...

    @abstractmethod
    def foresee(self, items: Sequence[Item], run: JudgeRun, total: Budget) -> None: ...

    def settle(self, given: Mapping[str, Verdict], standing: Standing) -> Mapping[str, Verdict]:
        return given

    def with_answers(self, row: Row, answers: Sequence[str | None]) -> Row:
        return row if answers[0] == row.verdict else row._replace(verdict=answers[0])

    def weights(self, standing: Standing) -> dict[str, float]:
        return {}

    def decide(self, rows: Sequence[Row], standing: Standing) -> list[Row]:
        return list(rows)

    def fit(self, rows: Sequence[Row]) -> Fit:
        return Fit(list(rows))

    def bears_out(self, rows: Sequence[Row], side: str, standing: Standing) -> bool:
        return True
