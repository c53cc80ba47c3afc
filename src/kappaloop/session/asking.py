"""Put items to a judge, be it one model, a program or a panel of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from kappaloop.errors import InputError
from kappaloop.judges.runner import Budget, Cache, ask, estimate
from kappaloop.loop.model import fingerprint
from kappaloop.loop.panel import decide
from kappaloop.loop.rows import UNANSWERED
from kappaloop.loop.standing import Standing
from kappaloop.loop.wording import count
from kappaloop.session.dimension_view import DimensionView, weights_of
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import SERVED_BY, Verdict


@dataclass(frozen=True)
class Asking:
    view: DimensionView
    dimension: Dimension
    """The view's own, an earlier version of it, or one with an altered prompt."""
    standing: Standing
    folders: Sequence[str]
    """Where the items are from, which is where recorded members' verdicts are too."""
    cached: bool = True
    alteration: str = ""
    """Keeps the answers to an altered question apart from the judge's own."""
    votes: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """By id, what a panel's members are on record as having said, and are not asked again."""

    @classmethod
    def of(cls, view: DimensionView, dimension: Dimension | None = None) -> Self:
        return cls(view, dimension or view.dimension, view.standing, view.folders)

    def cache(self, source: Dimension) -> Cache | None:
        """A model's verdicts are the same alone and in any panel, so they have one cache."""
        if not self.cached:
            return None
        scope = self.standing.scope_of(source.setup.judge_fingerprint)
        database = self.view.workspace.record.database
        return database.cache(fingerprint([scope, self.alteration]) if self.alteration else scope)

    def verdicts(self, items: Sequence[Item], budget: Budget) -> dict[str, Verdict]:
        if not self.dimension.config.judge.members:
            return ask(self.dimension, items, self.cache(self.dimension), budget)
        sources = self.dimension.sources
        # Every file is checked before the first call is paid for.
        given = {i: self._require_filed(s, items) for i, s in enumerate(sources) if _filed(s)}
        for index, source in enumerate(sources):
            if index not in given:
                said = self._said(index)
                given[index] = said | ask(source, _others(items, said), self.cache(source), budget)
        return self._combine([given[index] for index in range(len(sources))], items)

    def foresee(self, items: Sequence[Item], total: Budget) -> None:
        """Add what `verdicts` would use to `total`."""
        for index, source in enumerate(self.dimension.sources):
            if not (_filed(source) and self.dimension.config.judge.members):
                due = estimate(source, _others(items, self._said(index)), self.cache(source))
                total.calls += due.calls
                total.cached += due.cached
                total.input_tokens += due.input_tokens
                total.output_tokens += due.output_tokens
                cost = total.cost
                total.cost = None if cost is None or due.cost is None else cost + due.cost

    def known(self, items: Sequence[Item]) -> dict[str, Verdict]:
        """The verdicts that need no call, by id."""
        given = [
            self._from_files(source) if _filed(source) else self._from_cache(source, items)
            for source in self.dimension.sources
        ]
        if not self.dimension.config.judge.members:
            return given[0]
        return self._combine(given, [i for i in items if all(i.id in own for own in given)])

    def _said(self, index: int) -> dict[str, Verdict]:
        votes = ((id_, own[index]) for id_, own in self.votes.items() if own)
        return {id_: Verdict(vote or None) for id_, vote in votes if vote is not None}

    def _from_cache(self, source: Dimension, items: Sequence[Item]) -> dict[str, Verdict]:
        keys = {item.id: source.cache_key(item) for item in items}
        found = cache.get(list(keys.values())) if (cache := self.cache(source)) else {}
        return {id_: found[key] for id_, key in keys.items() if key in found}

    def _files(self, source: Dimension) -> list[str]:
        judge = self.dimension.config.judge
        return [judge.file_of(source.config.judge, folder) for folder in self.folders]

    def _from_files(self, source: Dimension) -> dict[str, Verdict]:
        found: dict[str, Verdict] = {}
        for file in reversed(self._files(source)):
            found |= self.view.workspace.verdicts(self.view.name, file)
        return found

    def _require_filed(self, source: Dimension, items: Sequence[Item]) -> dict[str, Verdict]:
        found = self._from_files(source)
        if missing := sum(item.id not in found for item in items):
            problem = (
                f"must hold {source.config.judge.model}'s verdicts (id,label), and lacks them for "
                f"{count(missing, 'item')}. Add them, with an empty label where it gave none."
            )
            raise InputError.at(self.view.workspace.root / self._files(source)[0], None, problem)
        return found

    def _combine(
        self, given: Sequence[dict[str, Verdict]], items: Sequence[Item]
    ) -> dict[str, Verdict]:
        weights = weights_of(self.dimension.config.judge, self.standing)
        answers = [[own[item.id] for own in given] for item in items]
        votes = [tuple(verdict.label or UNANSWERED for verdict in own) for own in answers]
        labels = decide(self.dimension.config, votes, list(weights.values()))
        return {
            item.id: Verdict(
                label or None,
                " ".join(
                    f"[{name}: {v.label or 'no answer'}] {v.explanation or v.raw}".strip()
                    for name, v in zip(weights, own, strict=True)
                ),
                served=SERVED_BY.join(
                    served_as(name, v) for name, v in zip(weights, own, strict=True) if v.served
                ),
                served_fingerprint=SERVED_BY.join(
                    v.served_fingerprint for v in own if v.served_fingerprint
                ),
                members=own,
            )
            for item, own, label in zip(items, answers, labels, strict=True)
        }


def served_as(member: str, verdict: Verdict) -> str:
    """A panel's served ids name their members, so that no member can pass as another."""
    return f"{verdict.served} for {member}" if member and verdict.served else verdict.served


def _others(items: Sequence[Item], known: Mapping[str, Verdict]) -> list[Item]:
    return [item for item in items if item.id not in known]


def _filed(source: Dimension) -> bool:
    return source.config.judge.recorded
