"""What calls cost: running totals, and list prices. An unknown price is None, never zero."""

from dataclasses import dataclass
from functools import cache

from kappaloop import judges
from kappaloop.errors import InputError, Refused
from kappaloop.workspace.config import JudgeConfig

BATCH_SHARE = 0.5
"""What a call in a batch costs, as a share of the list price."""
_ONE_TIER = 30_000
"""Input tokens up to which no model's price for a token changes."""


@dataclass
class Budget:
    """The limit for one command, in US dollars, and what it has used so far."""

    max_cost: float | None = None
    calls: int = 0
    """Replies received. Attempts that failed are not counted."""
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """None once any call had an unknown price."""

    def charge(self, input_tokens: int, output_tokens: int, cost: float | None) -> None:
        self.calls += 1
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        self.cost = None if cost is None or self.cost is None else self.cost + cost


def price(
    judge: JudgeConfig,
    input_tokens: int,
    output_tokens: int,
    cache_read: int = 0,
    cache_write: int = 0,
) -> float | None:
    """The list price of one call. A program or a server of one's own has none."""
    if judge.command or judge.base_url:
        return None
    cached = min(cache_read, input_tokens)
    stored = min(cache_write, input_tokens - cached)
    if stored or input_tokens > _ONE_TIER or not (rates := _rates(judge.model)):
        return judges.prices.list_price(judge.model, input_tokens, output_tokens, cached, stored)
    call, fresh, written, read = rates
    return call + fresh * (input_tokens - cached) + written * output_tokens + read * cached


@cache
def _rates(model: str) -> tuple[float, ...] | None:
    """The price of a call, then of a token in, out and read from the provider's cache.

    Looking each call up would take a sixth of the time that the calls themselves need.
    """
    found = [
        judges.prices.list_price(model, *tokens, 0)
        for tokens in [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 0, 1)]
    ]
    call, *rest = found
    return None if call is None else (call, *((own or 0) - call for own in rest))


def require_price(judge: JudgeConfig, budget: Budget) -> None:
    """Refuse a limit that could not be kept."""
    if budget.max_cost is None:
        return
    if not budget.max_cost >= 0:
        raise InputError("--max-cost must be 0 or more US dollars.")
    if budget.cost is None or price(judge, 1, 1) is None:
        unknown = "an earlier call" if budget.cost is None else judge.model
        raise Refused(
            f"The price of {unknown} is unknown, so --max-cost cannot be kept. Leave it out."
        )
