"""A judge that is a model, which kappaloop calls through its provider."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from kappaloop import judges
from kappaloop.judges.asked_judge import AskedJudge
from kappaloop.judges.budget import Budget
from kappaloop.judges.models import call_problems
from kappaloop.judges.unsent_images import unsent_image
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import AnswerReader, Verdict

_MAX_RAW = 2000


class ModelJudge(AskedJudge):
    origin = "provider"

    @property
    def models(self) -> list[JudgeConfig]:
        return [self.config]

    def problems(self) -> Iterator[str]:
        yield from call_problems(self.config)
        if not self.dimension.setup.prompt:
            yield (
                'a live judge needs `prompt = "FILE"`, and text in that file. For a prompt that '
                "is kept elsewhere, add `verdicts` or `command`."
            )
        elif not self.dimension.inputs:
            yield (
                "the judge would see nothing of an item. Put a {{ field }} in the prompt, or set "
                '`inputs = ["FIELD"]` at the top of the file.'
            )

    def check(self, items: Iterable[Item], due: Iterable[Item]) -> None:
        # Release 0.1.0 cached verdicts on images that it had sent as text.
        if error := unsent_image(self.dimension, items):
            raise error
        judges.images.check_images(self.dimension, due)

    def guess_tokens(self, item: Item) -> tuple[int, int]:
        return self.request(item).guess_tokens(self.config)

    def answer(
        self, due: dict[str, Item], collector: judges.collect.Collector[Verdict], budget: Budget
    ) -> None:
        calls = self.calls(collector.emit, budget)
        requests = ((key, self.request(item)) for key, item in due.items())
        collector.run(lambda stop: calls.run(requests, stop))

    def request(self, item: Item) -> judges.request.Request:
        return judges.request.verdict_request(self.dimension, item)

    def calls(self, emit: Callable[[str, Verdict], None], budget: Budget) -> judges.calls.Calls:
        endpoint, read = judges.endpoint.find_endpoint(self.config), self.reader()
        return judges.calls.Calls(self.config, endpoint, budget, lambda k, r: emit(k, read(r)))

    def reader(self) -> Callable[[judges.providers.Reply], Verdict]:
        scrub = judges.endpoint.Scrubber(judges.endpoint.find_endpoint(self.config).key)
        reader = AnswerReader(self.dimension.scale, self.dimension.config.form)
        return lambda reply: _verdict(reply, reader, scrub)


def _verdict(
    reply: judges.providers.Reply, reader: AnswerReader, scrub: judges.endpoint.Scrubber
) -> Verdict:
    # A reply that was cut off may hold a label that the model would have taken back.
    found = Verdict(None) if reply.stopped else judges.replies.read_reply(reply.text, reader)
    raw = f"[{reply.stopped}] {reply.text}".strip() if reply.stopped else reply.text
    return replace(
        found,
        explanation=scrub(found.explanation),
        raw="" if found.answered else scrub(raw)[:_MAX_RAW],
        served=scrub(reply.served),
        served_fingerprint=scrub(reply.served_fingerprint),
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        cost=reply.cost,
        reply=scrub(reply.body),
    )
