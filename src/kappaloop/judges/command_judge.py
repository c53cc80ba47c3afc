"""A judge that is the user's own program."""

from __future__ import annotations

from kappaloop import judges
from kappaloop.judges.asked_judge import AskedJudge
from kappaloop.judges.budget import Budget
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


class CommandJudge(AskedJudge):
    origin = "command"
    follows_prompt = False

    def unfrozen(self) -> list[str]:
        return [] if self.dimension.setup.watched else [self.config.model]

    def answer(
        self, due: dict[str, Item], collector: judges.collect.Collector[Verdict], budget: Budget
    ) -> None:
        def emit(key: str, verdict: Verdict) -> None:
            budget.charge(0, 0, None)
            collector.emit(key, verdict)

        collector.run(judges.program.Program(self.dimension, due, emit).run)
