"""One model's batches: what waits at the provider, what has come back, and what is still unsent.

A batch is saved before it is submitted, and forgotten only after its verdicts are cached and its
files deleted. Each step between can be repeated, so a kill loses no result and pays for none twice.
"""

import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from time import time

from kappaloop.errors import Unfinished
from kappaloop.judges import batches
from kappaloop.judges.batches.service import Batch, Progress, Service
from kappaloop.judges.budget import BATCH_SHARE, Budget, price
from kappaloop.judges.collect import Collector
from kappaloop.judges.endpoint import find_endpoint
from kappaloop.judges.failures import Failure
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.model_judge import ModelJudge
from kappaloop.judges.new_verdicts import NewVerdicts, NotKept
from kappaloop.judges.providers import Reply, wire_format
from kappaloop.loop.outage import FEWEST_CALLS, is_outage
from kappaloop.loop.wording import count
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict

# Both are under either provider's limit, and bound what is in memory at once.
MOST_REQUESTS, MOST_BYTES = 25_000, 100 << 20
_RESULTS_KEPT = 30 * 86_400
_FEW = 0.01
"""The share of a batch that is asked by ordinary calls, sooner than wait another day for it."""
_SAVED_AT_ONCE = 2000


class Queue:
    def __init__(
        self, source: ModelJudge, run: JudgeRun, items: Sequence[Item], budget: Budget
    ) -> None:
        self.source, self._run, self._budget = source, run, budget
        cache = run.cache(source)
        assert cache, "A batch's verdicts wait in the cache."
        self._cache = cache
        self._due = dict(sorted(source.due(items, run).items()))
        self.needed = len(self._due)
        self.notes: list[str] = []
        self.lost = self.fruitless = 0
        """Requests that came back with no reply, and batches in a row in which all did."""
        self._most: int | None = None
        self._structured = True
        self._dearer = 1.0
        """How many times its estimate the trial call cost, if more."""

    @cached_property
    def _service(self) -> Service:
        wire = wire_format(self.source.config, find_endpoint(self.source.config))
        if wire.endpoint.provider == "anthropic":
            return batches.anthropic.AnthropicBatches(wire)
        return batches.openai.OpenAIBatches(wire)

    def close(self) -> None:
        if "_service" in self.__dict__:
            self._service.close()

    def waiting(self) -> list[Batch]:
        """The batches that hold an item which has no verdict yet."""
        pending = (batch for batch in self._saved() if not batch.collected)
        return [batch for batch in pending if not self._due.keys().isdisjoint(batch.keys)]

    def unsent(self) -> dict[str, Item]:
        for key in self._cache.get(list(self._due)):
            del self._due[key]
        sent = {key for batch in self.waiting() for key in batch.keys}
        return {key: item for key, item in self._due.items() if key not in sent}

    @property
    def left(self) -> int:
        return len(self._due)

    def estimate(self) -> float:
        """What the waiting and the unsent requests will cost."""
        unsent = sum(map(self._cost, self.unsent().values()))
        return unsent + sum(batch.cost for batch in self.waiting())

    def collect(self) -> None:
        """Cache the verdicts of every batch that has ended, whichever items it was for."""
        for batch in self._saved():
            self._most = self._most or batch.most
            try:
                with self._service.errors():
                    self._advance(batch)
            except Unfinished:
                if time() - batch.started < _RESULTS_KEPT:
                    raise
                self._cache.set_batch(batch.name, None)

    def _advance(self, batch: Batch) -> None:
        if batch.id is None and not batch.collected:
            others = {own.id for own in self._saved()}
            if (found := self._service.find(batch, others)) is None:
                return
            batch = self._save(batch, id=found) if found else self._save(batch, collected=True)
        if batch.collected:
            self._delete(batch)
        elif (progress := self._service.progress(str(batch.id))).state != "running":
            self._finish(batch, progress)

    def _finish(self, batch: Batch, progress: Progress) -> None:
        read, verdicts, rejected = self.source.reader(), dict[str, Verdict](), set[str]()
        for id_, result in self._service.results(str(batch.id), progress):
            name, _, key = id_.partition("-")
            if name != batch.name:
                continue
            if isinstance(result, Failure) and result.kind == "item":
                result = Reply("", str(result), cost=0.0)
            if isinstance(result, Reply):
                verdicts[key] = read(self._charged(result))
            elif result.kind == "rejected":
                rejected.add(key)
        if is_outage(len(batch.keys), len(rejected)):
            rejected = set()
        lost = set(batch.keys) - verdicts.keys() - rejected
        self.fruitless = 0 if verdicts else self.fruitless + 1
        if progress.state == "too large" and len(batch.keys) > 1:
            self._most, self.fruitless = min(len(batch.keys) // 2, self._most or MOST_REQUESTS), 0
        few = lost if len(lost) <= _FEW * len(batch.keys) else set()
        self.lost += len(lost - few)
        try:
            # Only ordinary calls can tell whether a rejection is the item's fault.
            self._call([key for key in sorted(rejected | few) if key in self._due], verdicts)
        finally:
            self._keep(batch, verdicts)
        if progress.state == "failed":
            raise Unfinished(
                f"{self._service.wire.endpoint.host} refused the batch {batch.id} as a whole, and "
                "charged nothing. Its page for the batch says why. Mend that, or leave out --batch."
            )

    def _keep(self, batch: Batch, verdicts: dict[str, Verdict]) -> None:
        try:
            self._store(verdicts, len(batch.keys))
        except NotKept:
            self._delete(self._save(batch, collected=True))
            raise
        self._delete(self._save(batch, collected=True))

    def _store(self, verdicts: dict[str, Verdict], planned: int) -> None:
        """In the order of their keys, like ordinary calls, so that an outage is told alike."""
        new, ordered = NewVerdicts(self.source, self._run, planned), iter(sorted(verdicts.items()))
        with new:
            while some := dict(islice(ordered, _SAVED_AT_ONCE)):
                new.add(some)
        if others := [v for v in verdicts.values() if not self._run.may_cache(self.source, v)]:
            raise NotKept(
                f"The provider served {others[0].served}, which is not the certified model, so "
                f"{count(len(others), 'verdict')} could not be kept. "
                f"`kappaloop run {self.source.dimension.name}` checks for a swapped model."
            )

    def _delete(self, batch: Batch) -> None:
        try:
            with self._service.errors():
                self._service.delete(batch)
        except Unfinished as error:
            note = f"A batch's items could not be deleted from the provider: {error}"
            self.notes += [note] * (note not in self.notes)
        else:
            self._cache.set_batch(batch.name, None)

    def may_submit(self) -> bool:
        """An account whose queue was full gets one batch at a time."""
        return bool(self.unsent()) and not (self._most and self.waiting())

    def try_settings(self) -> None:
        """A batch reports a wrong setting only after hours, so ordinary calls come first."""
        unsent, verdicts = self.unsent(), dict[str, Verdict]()
        try:
            for key in islice(unsent, FEWEST_CALLS):
                self._call([key], verdicts)
                if guess := self._cost(unsent[key]):
                    self._dearer *= max(1, (verdicts[key].cost or 0) * BATCH_SHARE / guess)
                if verdicts[key].answered:
                    break
        finally:
            self._store(verdicts, len(verdicts))

    def submit(self) -> int:
        """Returns how many requests were sent."""
        sent = 0
        for keys, lines, name in self._packed():
            cost = sum(self._cost(self._due[key]) for key in keys)
            batch = Batch(name=name, keys=keys, started=time(), cost=cost, most=self._most)
            self._save(batch)
            with self._service.errors():
                self._save(batch, id=self._service.submit(batch, lines))
            sent += len(keys)
            if self._most:
                break
        return sent

    def _packed(self) -> Iterator[tuple[list[str], list[bytes], str]]:
        keys, lines, size, name = list[str](), list[bytes](), 0, secrets.token_hex(8)
        for key, item in self.unsent().items():
            parameters = self._service.wire.parameters(self.source.request(item), self._structured)
            lines.append(json.dumps(self._service.line(f"{name}-{key}", parameters)).encode())
            keys.append(key)
            size += len(lines[-1])
            if len(keys) == (self._most or MOST_REQUESTS) or size >= MOST_BYTES:
                yield keys, lines, name
                keys, lines, size, name = [], [], 0, secrets.token_hex(8)
        if keys:
            yield keys, lines, name

    def _call(self, keys: Sequence[str], verdicts: dict[str, Verdict]) -> None:
        if not keys:
            return
        collector = Collector[Verdict]("Judging", len(keys), verdicts.update)
        calls = self.source.calls(collector.emit, self._budget)
        requests = ((key, self.source.request(self._due[key])) for key in keys)
        collector.run(lambda stop: calls.run(requests, stop))
        self._structured = calls.structured

    def _charged(self, reply: Reply) -> Reply:
        full = price(self.source.config, *reply.tokens) if reply.input_tokens else reply.cost
        reply = replace(reply, cost=full and full * BATCH_SHARE)
        self._budget.charge(reply.input_tokens, reply.output_tokens, reply.cost)
        return reply

    def _cost(self, item: Item) -> float:
        full = price(self.source.config, *self.source.guess_tokens(item)) or 0.0
        return full * BATCH_SHARE * self._dearer

    def _saved(self) -> list[Batch]:
        return [Batch.model_validate_json(body) for body in self._cache.batches()]

    def _save(self, batch: Batch, **changes: object) -> Batch:
        batch = batch.model_copy(update=changes)
        self._cache.set_batch(batch.name, batch.model_dump_json())
        return batch
