"""OpenAI's batches: a file is uploaded, and the results come back in up to two more."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, Literal

import openai

from kappaloop.judges.batches.service import Batch, Progress, Service, json_lines
from kappaloop.judges.failures import Failure
from kappaloop.judges.providers.wire import Reply

_PATH = "/v1/chat/completions"
_CLOCKS_DIFFER = 86_400


class OpenAIBatches(Service):
    client = openai.OpenAI

    def line(self, id_: str, parameters: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": id_, "method": "POST", "url": _PATH, "body": parameters}

    def submit(self, batch: Batch, lines: Sequence[bytes]) -> str:
        content = (_file_name(batch), b"\n".join([*lines, b""]))
        file = self._once.files.create(file=content, purpose="batch")
        made = self._once.batches.create(
            input_file_id=file.id,
            endpoint=_PATH,
            completion_window="24h",
            metadata={"kappaloop": batch.name},
        )
        return str(made.id)

    def find(self, batch: Batch, others: Container[str | None]) -> str | Literal[False]:
        for found in _since(batch, self._sdk.batches.list(limit=100)):
            if (found.metadata or {}).get("kappaloop") == batch.name:
                return str(found.id)
        return False

    def progress(self, id_: str) -> Progress:
        found = self._sdk.batches.retrieve(id_)
        if found.status == "failed":
            codes = [error.code for error in (found.errors and found.errors.data) or []]
            return Progress("too large" if "token_limit_exceeded" in codes else "failed")
        if found.status not in ("completed", "expired", "cancelled"):
            return Progress("running")
        return Progress("ended", list(filter(None, [found.output_file_id, found.error_file_id])))

    def results(self, id_: str, progress: Progress) -> Iterator[tuple[str, Reply | Failure]]:
        for file in progress.files:
            with self._sdk.files.with_streaming_response.content(file) as response:
                for row in json_lines(response):
                    if answer := row.get("response"):
                        yield row["custom_id"], self._reply(answer["status_code"], answer["body"])

    def delete(self, batch: Batch) -> None:
        if batch.id:
            found = self._sdk.batches.retrieve(batch.id)
            files = [found.input_file_id, found.output_file_id, found.error_file_id]
        else:
            uploads = _since(batch, self._sdk.files.list(purpose="batch"))
            files = [file.id for file in uploads if file.filename == _file_name(batch)]
        for file in filter(None, files):
            with suppress(openai.NotFoundError):
                self._sdk.files.delete(file)


def _file_name(batch: Batch) -> str:
    return f"kappaloop-{batch.name}.jsonl"


def _since(batch: Batch, newest_first: Any) -> Iterator[Any]:
    return takewhile(lambda own: own.created_at > batch.started - _CLOCKS_DIFFER, newest_first)
