"""The providers' list prices. The table is slow to load, so it waits until a price is needed."""

from genai_prices import Usage, calc_price

from kappaloop.judges.models import split_model


def list_price(model: str, input_tokens: int, output_tokens: int, cached: int) -> float | None:
    provider, name = split_model(model)
    try:
        usage = Usage(
            input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=cached
        )
        return float(calc_price(usage, name, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
