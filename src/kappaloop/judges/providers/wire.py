"""What a provider is sent and how its reply is read, alike for one call and for a batch."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from kappaloop.judges.endpoint import Endpoint
from kappaloop.judges.failures import Failure, classify
from kappaloop.judges.request import Request
from kappaloop.workspace.config import JudgeConfig


@dataclass(frozen=True)
class Reply:
    text: str
    stopped: str = ""
    """Why the text is no answer, if it was cut off or refused."""
    served: str = ""
    served_fingerprint: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    body: str = field(default="", repr=False)
    """The provider's whole reply, as JSON."""

    @property
    def tokens(self) -> tuple[int, int, int, int]:
        return (
            self.input_tokens,
            self.output_tokens,
            self.cache_read_tokens,
            self.cache_write_tokens,
        )


@dataclass(frozen=True)
class WireFormat(ABC):
    """Replies are read as plain JSON, since compatible servers leave out what the SDKs expect."""

    judge: JudgeConfig
    endpoint: Endpoint

    sdk: ClassVar[Any]
    resource: ClassVar[str]
    """Where the SDK's client has `create`."""
    required: ClassVar[tuple[str, ...]]
    """The parameters that `create` takes by name. The SDK is not asked to know the others."""

    @abstractmethod
    def async_client(self, **options: Any) -> Any: ...

    @abstractmethod
    def parameters(self, request: Request, structured: bool) -> dict[str, Any]: ...

    @abstractmethod
    def _reply(self, body: dict[str, Any]) -> Reply: ...

    def read(self, text: str, headers: Mapping[str, str]) -> Reply:
        """The reply in the body of an HTTP 200. Raises Failure."""
        try:
            body = json.loads(text)
            # OpenRouter sends 200 before the model starts, so errors come inside the body.
            if error := body.get("error") or (body.get("choices") or [{}])[0].get("error"):
                code = str(error.get("code")) if isinstance(error, dict) else ""
                if code in ("400", "401", "402", "403", "404", "413", "429"):
                    raise self.failure(int(code), text, headers)
                raise Failure("retry", "answered HTTP 200 with an error in place of a reply")
            # Spelt afresh, so that no escape hides a key from the scrubber.
            return replace(self._reply(body), body=json.dumps(body, ensure_ascii=False))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Failure("retry", "sent something other than a model's reply") from None

    def failure(self, status: int, text: str, headers: Mapping[str, str]) -> Failure:
        return classify(status, text, headers, self.endpoint, self.judge.settings)


def text_of(content: Any) -> str:
    """A string, or the text blocks of a list. Blocks of thinking are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(block["text"] for block in content if block["type"] == "text")


def token_count(usage: dict[str, Any], key: str) -> int:
    value = usage.get(key)
    return value if isinstance(value, int) and 0 <= value < 2**31 else 0
