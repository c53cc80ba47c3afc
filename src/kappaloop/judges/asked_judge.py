"""A judge that kappaloop asks. Nothing is asked twice, and nothing paid for is lost."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from kappaloop import judges
from kappaloop.errors import Unfinished
from kappaloop.judges.budget import Budget, price, require_price
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.new_verdicts import NewVerdicts
from kappaloop.judges.single_judge import SingleJudge
from kappaloop.loop.outage import LATEST_CALLS
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


class AskedJudge(SingleJudge):
    @abstractmethod
    def answer(
        self, due: dict[str, Item], collector: judges.collect.Collector[Verdict], budget: Budget
    ) -> None:
        """Get a verdict on each item, and hand it to the collector under the item's key."""

    def check(self, items: Iterable[Item], due: Iterable[Item]) -> None:
        """Refuse, before the first call, an item that cannot be sent. `due` have no verdict."""

    def guess_tokens(self, item: Item) -> tuple[int, int]:
        return 0, 0

    def ask(self, items: Sequence[Item], run: JudgeRun, budget: Budget) -> dict[str, Verdict]:
        """Copies of an item share one call.

        Raises Unfinished, or passes on KeyboardInterrupt, once each verdict so far is cached.
        """
        keys, known, due = self._plan(items, run)
        budget.cached += len(known)
        if due:
            known |= self._call(due, len(known), run, budget)
        return run.on_record(self) | {id_: known[key] for id_, key in keys.items()}

    def known(self, items: Sequence[Item], run: JudgeRun) -> Mapping[str, Verdict]:
        keys = {item.id: self.dimension.cache_key(item) for item in items}
        found = cache.get(list(keys.values())) if (cache := run.cache(self)) else {}
        return {id_: found[key] for id_, key in keys.items() if key in found}

    def foresee(self, items: Sequence[Item], run: JudgeRun, total: Budget) -> None:
        _, known, due = self._plan(items, run)
        total.cached += len(known)
        for tokens in map(self.guess_tokens, due.values()):
            total.charge(*tokens, None if total.cost is None else price(self.config, *tokens))

    def due(self, items: Sequence[Item], run: JudgeRun) -> dict[str, Item]:
        """One item for each call that `ask` would make, by key."""
        return self._plan(items, run)[2]

    def _plan(
        self, items: Sequence[Item], run: JudgeRun
    ) -> tuple[dict[str, str], dict[str, Verdict], dict[str, Item]]:
        """Each id's key, the cached verdicts, and one item for each key that has none."""
        self.validate()
        said, cache = run.on_record(self), run.cache(self)
        keys, distinct = dict[str, str](), dict[str, Item]()
        for item in items:
            if item.id not in said:
                keys[item.id] = self.dimension.cache_key(item)
                if keys[item.id] not in distinct or distinct[keys[item.id]].erased:
                    distinct[keys[item.id]] = item
        known = dict(cache.get(list(distinct))) if cache and distinct else {}
        # An erased item cannot be sent, so it is unanswered unless its verdict is known.
        known = {key: Verdict(None) for key, item in distinct.items() if item.erased} | known
        due = {key: item for key, item in distinct.items() if key not in known}
        self.check(distinct.values(), due.values())
        return keys, known, due

    def _call(
        self, due: dict[str, Item], known: int, run: JudgeRun, budget: Budget
    ) -> dict[str, Verdict]:
        require_price(self.config, budget)
        new = NewVerdicts(self, run, len(due))
        collector = judges.collect.Collector[Verdict](
            f"Judging {self.dimension.name}", len(due), new.add
        )
        # In the order of their keys, any stretch of calls is a fair draw from the items.
        ordered = dict(sorted(due.items())) if len(due) > LATEST_CALLS else due
        try:
            with new:
                self.answer(ordered, collector, budget)
        except Unfinished as error:
            kept = known + len(new.verdicts)
            if not run.cached or not kept or error is not collector.error:
                raise
            raise Unfinished(
                f"{error} {kept:,} of {known + len(due):,} verdicts are saved, and the same "
                "command asks only for the rest."
            ) from None
        return new.verdicts
