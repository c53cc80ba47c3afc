"""One attempt at one call, through the provider's official SDK."""

import asyncio
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from kappaloop.errors import Unfinished
from kappaloop.judges import providers
from kappaloop.judges.endpoint import Endpoint
from kappaloop.judges.failures import Failure
from kappaloop.judges.models import speaks_anthropic
from kappaloop.judges.providers.wire import Reply, WireFormat
from kappaloop.judges.request import Request
from kappaloop.workspace.config import JudgeConfig

_CONNECT_SECONDS = 10
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "user-agent"}
_PLAIN_HEADERS |= {"content-type", "content-length", "anthropic-version"}
_PLAIN_HEADERS |= {"x-stainless-raw-response"}  # The SDKs read this one back from the request.


class Client:
    def __init__(self, wire: WireFormat) -> None:
        self._wire = wire

        async def on_request(request: Any) -> None:
            withhold_headers(wire.endpoint, request)

        http = wire.sdk.DefaultAsyncHttpxClient
        self._client = start(wire, wire.async_client, http, on_request, seconds=None)
        # The SDK imports its resources on first use, which must not count toward a timeout.
        self._resource = attrgetter(wire.resource)(self._client).with_raw_response

    async def call(self, request: Request, structured: bool) -> Reply:
        """Raises Failure, with no link to the SDK's exception, which may quote a key or item."""
        wire, seconds = self._wire, self._wire.judge.timeout
        body = wire.parameters(request, structured)
        named = {name: body.pop(name) for name in wire.required}
        try:
            # One limit for the whole call: a server that sends keep-alive bytes never trips the
            # HTTP library's own.
            async with asyncio.timeout(seconds):
                response = (await self._resource.create(**named, extra_body=body)).http_response
        except wire.sdk.APIStatusError as error:
            failure = wire.failure(error.status_code, error.response.text, error.response.headers)
        except TimeoutError:
            failure = Failure("retry", f"gave no reply within `timeout`, {seconds:g} s")
        except wire.sdk.APIConnectionError as error:
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                failure = Failure("unreachable", "could not be reached")
            else:
                failure = Failure("retry", "dropped the connection")
        except Exception as error:
            if not wire.endpoint.signs_in:
                raise
            failure = _no_credentials(wire.endpoint, error)
        else:
            return wire.read(response.text, response.headers)
        raise failure

    async def close(self) -> None:
        await self._client.close()


def wire_format(judge: JudgeConfig, endpoint: Endpoint) -> WireFormat:
    if speaks_anthropic(endpoint.provider):
        return providers.anthropic.Messages(judge, endpoint)
    return providers.openai.Chat(judge, endpoint)


def connect(judge: JudgeConfig, endpoint: Endpoint) -> Client:
    return Client(wire_format(judge, endpoint))


def start(
    wire: WireFormat, client: Any, http: Any, hook: Callable[[Any], object], seconds: float | None
) -> Any:
    """One of the SDK's clients. It retries nothing by itself, and follows no redirect."""
    try:
        return client(
            **wire.endpoint.arguments,
            base_url=wire.endpoint.url,
            max_retries=0,
            timeout=wire.sdk.Timeout(seconds, connect=_CONNECT_SECONDS),
            http_client=http(
                verify=providers.tls.context(),
                follow_redirects=False,
                event_hooks={"request": [hook]},
            ),
        )
    except Exception as error:
        raise Unfinished(
            f"The {wire.sdk.__name__} client could not start ({type(error).__name__}). "
            "Check the base URL, and the environment's proxy and certificate variables."
        ) from None


def withhold_headers(endpoint: Endpoint, request: Any) -> None:
    """The SDKs add organisation ids and custom headers from the environment, for their vendor."""
    if endpoint.owns_sdk:
        return
    for name in set(request.headers) - _PLAIN_HEADERS:
        del request.headers[name]
    if endpoint.key:
        request.headers["authorization"] = f"Bearer {endpoint.key}"


def _no_credentials(endpoint: Endpoint, error: Exception) -> Failure:
    return Failure(
        "fatal",
        f"was not called: the cloud's sign-in failed ({type(error).__name__}). Set "
        f"{endpoint.key_variable}, or sign in and install its library. In kappaloop's folder, run: "
        f'pip install ".[{endpoint.provider}]"',
    )
