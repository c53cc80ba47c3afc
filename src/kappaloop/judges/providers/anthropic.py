"""Anthropic's messages, from Anthropic itself or through Bedrock, Vertex or Foundry."""

from typing import Any

import anthropic

from kappaloop.judges.images import encode
from kappaloop.judges.providers.wire import Reply, WireFormat, text_of, token_count
from kappaloop.judges.request import Part, Request

_MAX_TOKENS = 4096
_CLIENTS = {
    "anthropic": "AsyncAnthropic",
    "bedrock": "AsyncAnthropicBedrock",
    "vertex": "AsyncAnthropicVertex",
    "foundry": "AsyncAnthropicFoundry",
}


class Messages(WireFormat):
    sdk = anthropic
    resource = "messages"
    required = ("model", "messages", "max_tokens")

    def async_client(self, **options: Any) -> Any:
        client = getattr(anthropic, _CLIENTS[self.endpoint.provider])(**options)
        if self.endpoint.signs_in:
            client.api_key = None  # Bedrock's client takes an empty variable for a key.
        return client

    def parameters(self, request: Request, structured: bool) -> dict[str, Any]:
        body: dict[str, Any] = {"max_tokens": _MAX_TOKENS, **self.judge.settings}
        if structured:
            form = {"type": "json_schema", "schema": request.schema}
            body["output_config"] = {**body.get("output_config", {}), "format": form}
        messages = [{"role": "user", "content": [_part(part) for part in request.parts]}]
        return body | {"model": self.endpoint.model, "messages": messages}

    def _reply(self, body: dict[str, Any]) -> Reply:
        usage, stop = body.get("usage") or {}, body.get("stop_reason")
        read = token_count(usage, "cache_read_input_tokens")
        written = token_count(usage, "cache_creation_input_tokens")
        return Reply(
            text_of(body["content"]),
            "" if stop in (None, "end_turn", "stop_sequence") else str(stop),
            str(body.get("model") or ""),
            input_tokens=token_count(usage, "input_tokens") + read + written,
            output_tokens=token_count(usage, "output_tokens"),
            cache_read_tokens=read,
            cache_write_tokens=written,
        )


def _part(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    media_type, data = encode(part)
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}
