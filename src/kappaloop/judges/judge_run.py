"""A judge, with the places where its earlier answers are kept."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from kappaloop.judges.budget import Budget
from kappaloop.judges.protocol import Judge
from kappaloop.loop.model import fingerprint
from kappaloop.loop.standing import Standing
from kappaloop.record.store import Record
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


class Cache(Protocol):
    """One judge's verdicts, by `Dimension.cache_key`. Used from the caller's thread only."""

    def get(self, keys: Sequence[str]) -> dict[str, Verdict]: ...

    def put(self, verdicts: Mapping[str, Verdict]) -> None:
        """Durable on return. After an interrupt, the same verdicts may be put again."""

    def remove(self, keys: Sequence[str]) -> None: ...

    def batches(self) -> list[str]: ...

    def set_batch(self, name: str, body: str | None) -> None: ...


def told(dimension: Dimension) -> str:
    """The dimension that a program is told. A challenger answers its dimension's question."""
    return dimension.name.partition("@")[0]


@dataclass(frozen=True)
class _ProgramCache:
    """A program's verdicts on one dimension, over those from before programs were told theirs."""

    own: Cache
    untold: Cache

    def get(self, keys: Sequence[str]) -> dict[str, Verdict]:
        return self.untold.get(keys) | self.own.get(keys)

    def put(self, verdicts: Mapping[str, Verdict]) -> None:
        self.own.put(verdicts)

    def remove(self, keys: Sequence[str]) -> None:
        self.own.remove(keys)

    def batches(self) -> list[str]:
        return self.own.batches()

    def set_batch(self, name: str, body: str | None) -> None:
        self.own.set_batch(name, body)


class Files(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    def dimension(self, name: str) -> Dimension: ...

    @property
    def record(self) -> Record: ...

    def verdicts(self, name: str, file: str) -> dict[str, Verdict]: ...


@dataclass(frozen=True)
class JudgeRun:
    judge: Judge
    standing: Standing
    workspace: Files
    folders: Sequence[str]
    """Where the items are from, which is where verdict files are too. The first wins."""
    cached: bool = True
    alteration: str = ""
    """Keeps the answers to an altered question apart from the judge's own."""
    answers: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """By id, what each source is on record as having said, and is not asked again."""
    may_cache: Callable[[Judge, Verdict], bool] = lambda source, verdict: True

    def verdicts(self, items: Sequence[Item], budget: Budget) -> dict[str, Verdict]:
        return self.judge.ask(items, self, budget)

    def known(self, items: Sequence[Item]) -> Mapping[str, Verdict]:
        return self.judge.known(items, self)

    def foresee(self, items: Sequence[Item], total: Budget) -> None:
        self.judge.foresee(items, self, total)

    def cache(self, source: Judge) -> Cache | None:
        """A model's verdicts are the same alone and in any panel, so they have one cache."""
        if not self.cached:
            return None
        scope = self.standing.scope_of(source.dimension.setup.judge_fingerprint)
        scope = fingerprint([scope, self.alteration]) if self.alteration else scope
        cache = self.workspace.record.database.cache
        if source.dimension.config.judge.command:
            return _ProgramCache(cache(fingerprint([scope, told(source.dimension)])), cache(scope))
        return cache(scope)

    def filed(self, source: Judge) -> Mapping[str, Verdict]:
        """What a source's files hold. A source that has none has nothing there."""
        paths = [file.path for folder in self.folders for file in source.files(folder)]
        found = [self.workspace.verdicts(source.dimension.name, path) for path in paths]
        return found[0] if len(found) == 1 else ChainMap(*found)

    def on_record(self, source: Judge) -> dict[str, Verdict]:
        recall = source.dimension.config.form.recall
        said = ((id_, recall(own[source.index])) for id_, own in self.answers.items())
        return {id_: Verdict.of(answer) for id_, answer in said if answer is not None}
