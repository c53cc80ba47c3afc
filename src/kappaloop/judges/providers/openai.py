"""OpenAI's chat completions, which Azure, OpenRouter, Gemini, vLLM and Ollama also speak."""

import re
from typing import Any

import openai

from kappaloop.judges.budget import price
from kappaloop.judges.failures import Failure
from kappaloop.judges.images import encode
from kappaloop.judges.providers.wire import Reply, WireFormat, text_of, token_count
from kappaloop.judges.request import Part, Request

_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_CUT_OFF = re.compile(r"length|max_tokens")
# Gemini adds its reason, as in "content_filter: PROHIBITED_CONTENT". Gateways pass on the reason.
_FILTERED = re.compile(r"content_filter|prohibited|safety|recitation|blocklist|sensitive|guardrail")


class Chat(WireFormat):
    sdk = openai
    resource = "chat.completions"
    required = ("model", "messages")

    def async_client(self, **options: Any) -> Any:
        azure = self.endpoint.provider == "azure"
        return (openai.AsyncAzureOpenAI if azure else openai.AsyncOpenAI)(**options)

    def parameters(self, request: Request, structured: bool) -> dict[str, Any]:
        body: dict[str, Any] = dict(self.judge.settings)
        if structured:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        parts = request.parts
        # Servers for text-only models may refuse a list of parts.
        content = parts[0] if len(parts) == 1 else [_part(part) for part in parts]
        messages = [{"role": "user", "content": content}]
        return body | {"model": self.endpoint.model, "messages": messages}

    def _reply(self, body: dict[str, Any]) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        finish = str(choice.get("finish_reason")).lower()
        if finish in _BROKEN_OFF:
            raise Failure("retry", "failed part of the way through a reply")
        stopped = "length" if _CUT_OFF.search(finish) else ""
        stopped = "content_filter" if _FILTERED.search(finish) else stopped
        message = (choice.get("message") or {}) if stopped else choice["message"]
        text = text_of(message.get("refusal") or message.get("content"))
        if message.get("refusal") or finish == "refusal":
            stopped = "refusal"
        elif not text.strip() and (message.get("reasoning_content") or message.get("reasoning")):
            stopped = stopped or "reasoning only"
        details = usage.get("prompt_tokens_details") or {}
        tokens = (
            token_count(usage, "prompt_tokens"),
            token_count(usage, "completion_tokens"),
            token_count(details, "cached_tokens"),
            token_count(details, "cache_write_tokens"),
        )
        return Reply(
            text,
            stopped,
            str(body.get("model") or ""),
            str(body.get("system_fingerprint") or body.get("provider") or ""),
            *tokens,
            cost=self._routed_cost(usage, tokens),
        )

    def _routed_cost(self, usage: dict[str, Any], tokens: tuple[int, ...]) -> float | None:
        """With the user's own provider key, OpenRouter's `cost` is only its fee."""
        cost = _dollars(usage.get("cost")) if self.endpoint.provider == "openrouter" else None
        upstream = _dollars((usage.get("cost_details") or {}).get("upstream_inference_cost"))
        if cost is None or not usage.get("is_byok", (upstream or 0) > cost):
            return cost
        upstream = upstream or price(self.judge, *tokens)
        return None if upstream is None else cost + upstream


def _dollars(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e6 else None


def _part(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    media_type, data = encode(part)
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{data}"}}
