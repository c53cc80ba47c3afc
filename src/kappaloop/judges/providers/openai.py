"""Calls through OpenAI's SDK."""

from typing import Any

import openai

from kappaloop.judges.endpoint import Endpoint
from kappaloop.judges.failures import Failure
from kappaloop.judges.images import encode
from kappaloop.judges.providers.client import Client, Reply, text_of, token_count
from kappaloop.judges.request import Part, Request
from kappaloop.workspace.config import JudgeConfig


def connect(judge: JudgeConfig, endpoint: Endpoint) -> Client:
    return _Chat(judge, endpoint, openai, openai.AsyncOpenAI)


class _Chat(Client):
    """OpenAI's chat completions, which OpenRouter, vLLM, Ollama and llama.cpp also speak."""

    _RESOURCE = "chat.completions"

    async def _create(self, request: Request, structured: bool) -> Any:
        body: dict[str, Any] = dict(self.judge.settings)
        if structured:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        parts = request.parts
        # Servers for text-only models may refuse a list of parts.
        content = parts[0] if len(parts) == 1 else [self._part(part) for part in parts]
        return await self._resource.create(
            model=self.endpoint.model,
            messages=[{"role": "user", "content": content}],
            extra_body=body,
        )

    @staticmethod
    def _part(part: Part) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        media_type, data = encode(part)
        return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{data}"}}

    def _read(self, body: dict[str, Any]) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, finish = choice["message"], choice.get("finish_reason")
        if finish in ("error", "abort"):
            raise Failure("retry", "failed part of the way through a reply")
        if message.get("refusal"):
            finish = "refusal"
        cost = usage.get("cost") if self.endpoint.provider == "openrouter" else None
        return Reply(
            text_of(message.get("refusal") or message.get("content")),
            finish if finish in ("length", "content_filter", "refusal") else "",
            str(body.get("model") or ""),
            str(body.get("system_fingerprint") or body.get("provider") or ""),
            token_count(usage, "prompt_tokens"),
            token_count(usage, "completion_tokens"),
            token_count(usage.get("prompt_tokens_details") or {}, "cached_tokens"),
            float(cost) if isinstance(cost, int | float) and 0 <= cost < 1e6 else None,
        )
