import pytest
from genai_prices import Usage, calc_price
from live_judge import items


@pytest.mark.parametrize(
    "model", ["openai:gpt-4o-mini", "anthropic:claude-sonnet-4-5", "openrouter:qwen/qwen3-32b"]
)
@pytest.mark.parametrize("tokens", [(700, 90, 0), (29_000, 4_000, 20_000), (250_000, 90, 1_000)])
def test_a_call_costs_what_the_price_list_says(server, judge, model, tokens):
    provider, name = model.split(":")
    usage = Usage(input_tokens=tokens[0], output_tokens=tokens[1], cache_read_tokens=tokens[2])
    listed = float(calc_price(usage, name, provider_id=provider).total_price)
    server.usage, server.cache_read = tokens[:2], tokens[2]
    assert judge(model).ask(items(1)).usage.cost == pytest.approx(listed)
