"""One attempt at one call, through the provider's official SDK."""

import asyncio
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from kappaloop.errors import Unfinished
from kappaloop.judges import providers
from kappaloop.judges.endpoint import Endpoint
from kappaloop.judges.failures import Failure, classify
from kappaloop.judges.request import Request
from kappaloop.workspace.config import JudgeConfig

_CONNECT_SECONDS = 10
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "user-agent"}
_PLAIN_HEADERS |= {"content-type", "content-length", "anthropic-version"}
_PLAIN_HEADERS |= {"x-stainless-raw-response"}  # The SDKs read this one back from the request.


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
    cost: float | None = None


class Client(ABC):
    """Replies are read as plain JSON, since compatible servers leave out what the SDKs expect."""

    _RESOURCE: str

    def __init__(self, judge: JudgeConfig, endpoint: Endpoint, sdk: Any, client: Any) -> None:
        self.judge, self.endpoint, self._sdk = judge, endpoint, sdk
        hooks = [] if endpoint.owns_sdk else [self._send_plain_headers]
        try:
            self._client = client(
                # The SDKs want a key even for a server that takes none; the hook removes this one.
                api_key=endpoint.key or "none",
                base_url=endpoint.url,
                max_retries=0,
                timeout=sdk.Timeout(None, connect=_CONNECT_SECONDS),
                http_client=sdk.DefaultAsyncHttpxClient(
                    verify=providers.tls.context(),
                    follow_redirects=False,
                    event_hooks={"request": hooks},
                ),
            )
        except Exception as error:
            raise Unfinished(
                f"The {sdk.__name__} client could not start ({type(error).__name__}). "
                "Check the base URL, and the environment's proxy and certificate variables."
            ) from None
        # The SDK imports its resources on first use, which must not count toward a timeout.
        self._resource = attrgetter(self._RESOURCE)(self._client).with_raw_response

    async def call(self, request: Request, structured: bool) -> Reply:
        """Raises Failure, with no link to the SDK's exception, which may quote a key or item."""
        try:
            # One limit for the whole call: a server that sends keep-alive bytes never trips the
            # HTTP library's own.
            async with asyncio.timeout(self.judge.timeout):
                response = await self._create(request, structured)
            return self._read_body(response.http_response)
        except self._sdk.APIStatusError as error:
            failure = self._classify(error.status_code, error.response)
        except TimeoutError:
            failure = Failure("retry", f"gave no reply within `timeout`, {self.judge.timeout:g} s")
        except self._sdk.APIConnectionError as error:
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                failure = Failure("unreachable", "could not be reached")
            else:
                failure = Failure("retry", "dropped the connection")
        raise failure

    async def close(self) -> None:
        await self._client.close()

    @abstractmethod
    async def _create(self, request: Request, structured: bool) -> Any: ...

    @abstractmethod
    def _read(self, body: dict[str, Any]) -> Reply: ...

    def _read_body(self, response: Any) -> Reply:
        try:
            body = json.loads(response.text)
            # OpenRouter sends 200 before the model starts, so errors come inside the body.
            if error := body.get("error") or (body.get("choices") or [{}])[0].get("error"):
                code = str(error.get("code")) if isinstance(error, dict) else ""
                if code in ("400", "401", "402", "403", "404", "413", "429"):
                    raise self._classify(int(code), response)
                raise Failure("retry", "answered HTTP 200 with an error in place of a reply")
            return self._read(body)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Failure("retry", "sent something other than a model's reply") from None

    def _classify(self, status: int, response: Any) -> Failure:
        return classify(status, response.text, response.headers, self.endpoint, self.judge.settings)

    async def _send_plain_headers(self, request: Any) -> None:
        """The SDKs add organisation ids and custom headers from the environment. Drop them."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self.endpoint.key:
            request.headers["authorization"] = f"Bearer {self.endpoint.key}"


def connect(judge: JudgeConfig, endpoint: Endpoint) -> Client:
    if endpoint.provider == "anthropic":
        return providers.anthropic.connect(judge, endpoint)
    return providers.openai.connect(judge, endpoint)


def text_of(content: Any) -> str:
    """A string, or the text blocks of a list. Blocks of thinking are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(block["text"] for block in content if block["type"] == "text")


def token_count(usage: dict[str, Any], key: str) -> int:
    value = usage.get(key)
    return value if isinstance(value, int) and 0 <= value < 2**31 else 0
