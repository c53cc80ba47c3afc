"""A judge that is the user's own program."""

from __future__ import annotations

from kappaloop import judges
from kappaloop.judges.asked_judge import AskedJudge
from kappaloop.judges.budget import Budget
from kappaloop.judges.imported_modules import imported_modules
from kappaloop.workspace.dimension import inside
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


class CommandJudge(AskedJudge):
    origin = "command"
    follows_prompt = False

    def unfrozen(self) -> list[str]:
        root, watched = self.dimension.root, self.dimension.setup.watched
        if not watched:
            return [self.config.model]
        imported = {m for script in self.config.scripts for m in imported_modules(root, script)}
        frozen = {inside(root, file) for file in watched}
        return sorted(module for module in imported if inside(root, module) not in frozen)

    def answer(
        self, due: dict[str, Item], collector: judges.collect.Collector[Verdict], budget: Budget
    ) -> None:
        def emit(key: str, verdict: Verdict) -> None:
            budget.charge(0, 0, None)
            collector.emit(key, verdict)

        collector.run(judges.program.Program(self.dimension, due, emit).run)
