"""A judge that is the user's own program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from kappaloop import judges
from kappaloop.errors import KappaloopError
from kappaloop.judges.asked_judge import AskedJudge
from kappaloop.judges.budget import Budget
from kappaloop.judges.imported_modules import imported_modules
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.new_verdicts import NewVerdicts
from kappaloop.workspace.dimension import Dimension, inside
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


@dataclass(frozen=True)
class CommandJudge(AskedJudge):
    _ran: list[tuple[judges.program.Program, dict[str, Item]]] = field(
        default_factory=list, compare=False
    )

    origin = "command"
    follows_prompt = False

    def unfrozen(self) -> list[str]:
        root, watched = self.dimension.root, self.dimension.setup.watched
        if not watched:
            return [self.config.model]
        imported = {m for script in self.config.scripts for m in imported_modules(root, script)}
        frozen = {inside(root, file) for file in watched}
        return sorted(module for module in imported if inside(root, module) not in frozen)

    def ask(self, items: Sequence[Item], run: JudgeRun, budget: Budget) -> dict[str, Verdict]:
        """What the program says of other dimensions is cached for them, so it is run once."""
        try:
            return super().ask(items, run, budget)
        finally:
            while self._ran:
                program, due = self._ran.pop()
                for name in run.workspace.names if run.cached and not run.alteration else ():
                    if lines := program.aside.get(name.casefold()):
                        # A fault in another dimension shows when that one is judged.
                        with suppress(KappaloopError):
                            self._share(run, name, [(due[key], own) for key, own in lines.items()])

    def _share(
        self, run: JudgeRun, name: str, said: Sequence[tuple[Item, Sequence[Mapping[str, Any]]]]
    ) -> None:
        theirs = replace(run, standing=run.workspace.record.trail(name).standing)
        scrub = judges.endpoint.Scrubber()
        for other in run.workspace.dimension(name).sources:
            if _as_run(other) != _as_run(self.dimension):
                continue
            found = {
                other.cache_key(item): verdict
                for item, lines in said
                if len(lines) == 1 and (verdict := judges.program.read_line(lines[0], other, scrub))
            }
            with (new := NewVerdicts(CommandJudge(other, self.member), theirs, len(found))):
                new.add(found)

    def answer(
        self, due: dict[str, Item], collector: judges.collect.Collector[Verdict], budget: Budget
    ) -> None:
        def emit(key: str, verdict: Verdict) -> None:
            budget.charge(0, 0, None)
            collector.emit(key, verdict)

        program = judges.program.Program(self.dimension, due, emit)
        self._ran.append((program, due))
        collector.run(program.run)


def _as_run(dimension: Dimension) -> object:
    """All that a program is given, but for the dimension's name."""
    judge, setup = dimension.config.judge, dimension.setup
    return judge.command, judge.model, judge.settings, setup.watched, sorted(setup.inputs)
