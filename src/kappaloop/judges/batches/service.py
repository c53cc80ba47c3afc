"""What both providers' batch APIs have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple

import httpx2

from kappaloop.errors import Unfinished
from kappaloop.judges.failures import Failure
from kappaloop.judges.providers.client import start, withhold_headers
from kappaloop.judges.providers.wire import Reply, WireFormat
from kappaloop.loop.model import Model

_SECONDS = 600
_READ_RETRIES = 4


class Batch(Model):
    """Saved before the provider hears of it, so that a kill at any moment leaves a trace."""

    name: str
    """Random. It starts each request's id, so no other judge's results can pass for these."""
    keys: list[str]
    started: float
    """Seconds since 1970."""
    cost: float
    """The estimate, which counts against --max-cost until the results are in."""
    most: int | None = None
    """Its size was held to this, since the account's queue could not take a larger one."""
    id: str | None = None
    """The provider's. None until its answer to the submission is saved."""
    collected: bool = False
    """Its verdicts are cached, and only the provider's copies are left to delete."""


class Progress(NamedTuple):
    state: Literal["running", "ended", "too large", "failed"]
    files: Sequence[str] = ()


class Service(ABC):
    client: ClassVar[Any]

    def __init__(self, wire: WireFormat) -> None:
        self.wire = wire
        hook = partial(withhold_headers, wire.endpoint)
        # A submission is never repeated blindly: the first may have arrived.
        self._once = start(wire, self.client, wire.sdk.DefaultHttpxClient, hook, _SECONDS)
        self._sdk = self._once.with_options(max_retries=_READ_RETRIES)

    def close(self) -> None:
        self._once.close()

    @abstractmethod
    def line(self, id_: str, parameters: dict[str, Any]) -> dict[str, Any]:
        """One request."""

    @abstractmethod
    def submit(self, batch: Batch, lines: Sequence[bytes]) -> str:
        """The provider's id for it."""

    @abstractmethod
    def find(self, batch: Batch, others: Container[str | None]) -> str | Literal[False] | None:
        """The id of a batch whose submission was cut off. False if the provider has no such
        batch, and None if that cannot be told yet. `others` are known to be other batches."""

    @abstractmethod
    def progress(self, id_: str) -> Progress: ...

    @abstractmethod
    def results(self, id_: str, progress: Progress) -> Iterator[tuple[str, Reply | Failure]]:
        """By request id, in any order. A request that expired or was cancelled is left out."""

    @abstractmethod
    def delete(self, batch: Batch) -> None:
        """Remove the items and results from the provider. It can be repeated."""

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn the SDK's errors, which may quote a key or an item, into our own words."""
        sdk = self.wire.sdk
        try:
            yield
            return
        except sdk.NotFoundError:
            cause = (
                "has no such batch, or no batch API. Use the key and address that submitted it, "
                "or leave out --batch"
            )
        except sdk.APIStatusError as error:
            cause = str(self.wire.failure(error.status_code, error.response.text, {}))
        except (sdk.APIConnectionError, httpx2.HTTPError):
            cause = "could not be reached, or dropped the connection"
        except (sdk.APIError, ValueError, LookupError, TypeError, AttributeError):
            cause = "sent something other than a batch"
        raise Unfinished(f"{self.wire.endpoint.host} {cause}. The same command goes on from here.")

    def _reply(self, status: int, body: object) -> Reply | Failure:
        try:
            if status == 200:
                return self.wire.read(json.dumps(body), {})
        except Failure as failure:
            return failure.with_traceback(None)
        return self.wire.failure(status, json.dumps(body), {})


def json_lines(response: Any) -> Iterator[Any]:
    """Split at line feeds alone. The HTTP library also splits at U+2028, which JSON may hold."""
    rest = b""
    for chunk in response.iter_bytes():
        *whole, rest = (rest + chunk).split(b"\n")
        yield from (json.loads(line) for line in whole if line.strip())
    if rest.strip():
        yield json.loads(rest)
