"""The providers' list prices. The table is slow to load, so it waits until a price is needed."""

from genai_prices import Usage, calc_price

from kappaloop.judges.models import split_model

_PRICE_LISTS = {"bedrock": "aws", "vertex": "google", "foundry": "azure"}


def list_price(
    model: str, sent: int, given: int, cache_read: int, cache_write: int
) -> float | None:
    provider, name = split_model(model)
    try:
        usage = Usage(
            input_tokens=sent,
            output_tokens=given,
            cache_read_tokens=cache_read,
            cache_write_tokens=cache_write,
        )
        found = calc_price(usage, name, provider_id=_PRICE_LISTS.get(provider, provider))
        return float(found.total_price)
    except (LookupError, ValueError):
        return None
