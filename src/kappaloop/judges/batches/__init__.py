"""Verdicts through the providers' batch APIs: half the price, and up to a day's wait."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.judges.batches import anthropic, fill, openai  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
