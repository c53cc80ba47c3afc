"""A judge whose verdicts another tool saved in a file. No call is made."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from kappaloop.errors import InputError
from kappaloop.judges.budget import Budget
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.single_judge import SingleJudge
from kappaloop.loop.names import is_challenger
from kappaloop.loop.wording import count
from kappaloop.workspace.gold import GOLD, VERDICTS
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


class RecordedJudge(SingleJudge):
    origin = "outside"
    live = False

    def own_file(self, folder: str) -> str:
        named = str(self.config.verdicts)
        if folder == GOLD:
            return named
        own = f"{folder}/verdicts/{PurePath(named).name}"
        # The plain file is the gating judge's, unless that was a challenger when it got its own.
        beside_others = self.member or is_challenger(self.dimension.name)
        return (
            own if beside_others or (self.dimension.root / own).exists() else f"{folder}/{VERDICTS}"
        )

    def ask(self, items: Sequence[Item], run: JudgeRun, budget: Budget) -> dict[str, Verdict]:
        found = run.filed(self)
        if missing := sum(item.id not in found and not item.erased for item in items):
            problem = (
                f"must hold {self.config.model}'s verdicts (id,label), and lacks them for "
                f"{count(missing, 'item')}. Add them, with an empty label where it gave none."
            )
            raise InputError.at(self.dimension.root / self.own_file(run.folders[0]), None, problem)
        return {item.id: found.get(item.id, Verdict(None)) for item in items}

    def known(self, items: Sequence[Item], run: JudgeRun) -> Mapping[str, Verdict]:
        return run.filed(self)

    def foresee(self, items: Sequence[Item], run: JudgeRun, total: Budget) -> None:
        """Reading a file costs nothing."""
