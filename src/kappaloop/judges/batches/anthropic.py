"""Anthropic's message batches. They carry no metadata, and nothing is uploaded apart from them."""

from collections.abc import Container, Generator, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any, Literal
from urllib.parse import quote

import anthropic
import httpx2

from kappaloop.judges.batches.service import Batch, Progress, Service, json_lines
from kappaloop.judges.failures import Failure
from kappaloop.judges.providers.wire import Reply

_PATH = "/v1/messages/batches"
_CLOCKS_DIFFER = 3600
_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
_COUNTS = ("processing", "succeeded", "errored", "canceled", "expired")


class AnthropicBatches(Service):
    client = anthropic.Anthropic

    def line(self, id_: str, parameters: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": id_, "params": parameters}

    def submit(self, batch: Batch, lines: Sequence[bytes]) -> str:
        # `batches.create` would hold every request three times over, and walk each one.
        content = b"".join([b'{"requests":[', b",".join(lines), b"]}"])
        return str(self._once.post(_PATH, content=content, cast_to=object)["id"])

    def find(self, batch: Batch, others: Container[str | None]) -> str | Literal[False] | None:
        """A batch of the same size may be this one. Only its results can tell."""
        answer: Literal[False] | None = False
        for found in self._sdk.messages.batches.list(limit=100):
            if found.created_at.timestamp() < batch.started - _CLOCKS_DIFFER:
                break
            size = sum(getattr(found.request_counts, own) for own in _COUNTS)
            if size != len(batch.keys) or found.id in others:
                continue
            if found.processing_status != "ended":
                answer = None
                continue
            with closing(self._rows(found.id)) as rows:
                if (first := next(rows, None)) and first["custom_id"].startswith(batch.name):
                    return str(found.id)
        return answer

    def progress(self, id_: str) -> Progress:
        ended = self._sdk.messages.batches.retrieve(id_).processing_status == "ended"
        return Progress("ended" if ended else "running")

    def results(self, id_: str, progress: Progress) -> Iterator[tuple[str, Reply | Failure]]:
        for row in self._rows(id_):
            result = row["result"]
            if result["type"] == "succeeded":
                yield row["custom_id"], self._reply(200, result["message"])
            elif result["type"] == "errored":
                error = result["error"].get("error", result["error"])
                yield row["custom_id"], self._reply(_STATUS.get(error["type"], 500), error)

    def delete(self, batch: Batch) -> None:
        if batch.id:
            with suppress(anthropic.NotFoundError):
                self._sdk.messages.batches.delete(batch.id)

    def _rows(self, id_: str) -> Generator[Any, None, None]:
        # `batches.results` would send the key to whatever `results_url` the server names.
        path = f"{_PATH}/{quote(id_, safe='')}/results"
        with closing(self._sdk.get(path, cast_to=httpx2.Response, stream=True)) as response:
            yield from json_lines(response)
