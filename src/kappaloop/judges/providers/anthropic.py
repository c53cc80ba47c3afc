"""Calls through Anthropic's SDK."""

from typing import Any

import anthropic

from kappaloop.judges.endpoint import Endpoint
from kappaloop.judges.images import encode
from kappaloop.judges.providers.client import Client, Reply, text_of, token_count
from kappaloop.judges.request import Part, Request
from kappaloop.workspace.config import JudgeConfig

_MAX_TOKENS = 4096


def connect(judge: JudgeConfig, endpoint: Endpoint) -> Client:
    return _Messages(judge, endpoint, anthropic, anthropic.AsyncAnthropic)


class _Messages(Client):
    """Anthropic's messages."""

    _RESOURCE = "messages"

    async def _create(self, request: Request, structured: bool) -> Any:
        body: dict[str, Any] = dict(self.judge.settings)
        if structured:
            form = {"type": "json_schema", "schema": request.schema}
            body["output_config"] = {**body.get("output_config", {}), "format": form}
        return await self._resource.create(
            model=self.endpoint.model,
            max_tokens=body.pop("max_tokens", _MAX_TOKENS),
            messages=[{"role": "user", "content": [self._part(part) for part in request.parts]}],
            extra_body=body,
        )

    @staticmethod
    def _part(part: Part) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        media_type, data = encode(part)
        return {
            "type": "image",
            "source": {"type": "base64", "media_type": media_type, "data": data},
        }

    def _read(self, body: dict[str, Any]) -> Reply:
        usage, stop = body.get("usage") or {}, body.get("stop_reason")
        cache_read = token_count(usage, "cache_read_input_tokens")
        uncached = token_count(usage, "input_tokens") + token_count(
            usage, "cache_creation_input_tokens"
        )
        return Reply(
            text_of(body["content"]),
            "" if stop in (None, "end_turn", "stop_sequence") else str(stop),
            str(body.get("model") or ""),
            input_tokens=uncached + cache_read,
            output_tokens=token_count(usage, "output_tokens"),
            cache_read_tokens=cache_read,
        )
