"""One module for each SDK, loaded when a judge first connects through it."""

from typing import TYPE_CHECKING

from kappaloop.judges.providers.client import Client, connect, wire_format
from kappaloop.judges.providers.wire import Reply
from kappaloop.lazy import on_first_use

__all__ = ["Client", "Reply", "connect", "wire_format"]

if TYPE_CHECKING:
    from kappaloop.judges.providers import (  # noqa: F401
        anthropic,
        openai,
        tls,
    )
else:
    __getattr__ = on_first_use(__name__)
