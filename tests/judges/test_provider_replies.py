"""Errors and replies in the providers' own words, each taken for what it is."""

import time

import pytest
from live_judge import BAD_INPUT, UNFINISHED, item, items, raises
from loopback import Http, Loopback, verdict

CONTEXT = "This model's maximum context length is 4096 tokens. However, you requested "


def error(message, status=400, **more):
    return Http(status, {"error": {"message": message, **more}})


def reply(usage=None, **choice):
    choice = choice or {"message": {"content": verdict("pass")}}
    return Http(200, {"choices": [choice], "usage": usage})


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (error("Request too large on tokens per minute (TPM): Limit 6000", 413), "in a minute"),
        (error("Request too large on tokens per min (TPM): Limit 30000", 429), "in a minute"),
        (error(CONTEXT + "8300 tokens (108 in the messages, 8192 in the completion)"), "lower"),
        (error(CONTEXT + "4000 output tokens and your prompt has 97 input tokens"), "lower"),
        (error("input length and `max_tokens` exceed context limit: 900 + 9000 > 8192"), "lower"),
        (error(CONTEXT + "4200 tokens"), "lower"),
        (error("API key not valid. Please pass a valid API key."), "refused the key"),
        (error("You have reached your specified API usage limits."), "no credit"),
        (error("Your account is suspended."), "refused the request"),
    ],
)
def test_a_failure_of_the_account_or_the_settings_is_never_a_verdict(server, judge, answer, cause):
    server.answer, judged = lambda call: answer, judge(settings={"max_tokens": 4000})
    with raises(UNFINISHED, cause):
        judged.ask(items(1))
    assert judged.saved(items(1)) == 0


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (reply(finish_reason="content_filter: PROHIBITED_CONTENT"), "content_filter"),
        (error("The input token count (2000000) exceeds the maximum number of tokens"), "too long"),
        (error("the input length exceeds the context length"), "too long"),
        (error(CONTEXT + "9200 tokens (9000 in the messages, 200 in the completion)"), "too long"),
        (error("Output blocked by content filtering policy"), "content filter"),
        (error("Something of this server's own."), "refused this item"),
        (Http(413, "<html>Request Entity Too Large</html>"), "refused this item"),
    ],
)
def test_one_blocked_item_is_unanswered_and_the_run_goes_on(server, judge, answer, why):
    server.answer = lambda call: answer if "text 0" in call.text else verdict("pass")
    got = judge(concurrency=1).ask(items(3))
    assert got.labels == [None, "pass", "pass"] and why in got["private-0"].explanation


def test_a_rejection_that_does_not_repeat_is_not_the_items(server, judge):
    server.fault = lambda call: error("Oops.") if len(server.calls) == 1 else None
    assert judge().ask(items(1)).labels == ["pass"]


@pytest.mark.parametrize(
    "body",
    [
        [{"error": {"code": 429, "details": [{"retryDelay": "0.3s"}]}}],
        {"error": {"message": "Limit of requests per minute. Please try again in 0m0.3s."}},
    ],
)
def test_a_wait_in_the_body_is_waited_out(server, judge, body):
    times = []
    server.fault = lambda call: (
        times.append(time.monotonic()) or (not times[1:] and Http(429, body))
    )
    judge().ask(items(1))
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    ("context", "words", "refused"),
    [(2050, 5000, True), (4096, 4100, True), (8192, 4050, False), (8192, 5000, False)],
)
def test_a_prompt_that_the_server_cut_is_refused(server, judge, context, words, refused):
    def answer(call):
        # The third case fits, and happens to have exactly 4,096 tokens.
        first = len(server.calls[0].text.split())
        tokens = words + 46 + len(call.text.split()) - first
        return reply({"prompt_tokens": min(context, tokens), "completion_tokens": 9})

    server.answer, batch = answer, [item("long", "word " * words)]
    if refused:
        with raises(UNFINISHED, f"read only {context:,} tokens.*OLLAMA_CONTEXT_LENGTH"):
            judge(base_url=server.url).ask(batch)
    else:
        assert judge(base_url=server.url).ask(batch).labels == ["pass"]
    assert judge(base_url=server.url).saved(batch) == (not refused)


@pytest.mark.parametrize(("own_key", "cost"), [(True, 0.0105), (False, 0.0005)])
def test_openrouter_with_the_users_own_key_costs_more_than_its_fee(server, judge, own_key, cost):
    details = {"upstream_inference_cost": 0.01 if own_key else 0.0005}
    usage = {"prompt_tokens": 9, "cost": 0.0005, "is_byok": own_key, "cost_details": details}
    server.answer = lambda call: reply(usage)
    assert judge("openrouter:qwen/qwen3-32b").ask(items(1)).usage.cost == pytest.approx(cost)


def test_a_write_to_the_providers_cache_costs_a_quarter_more(server, judge):
    usage = {"input_tokens": 0, "cache_creation_input_tokens": 1000, "output_tokens": 0}
    server.answer = lambda call: Http(200, {"content": "pass", "usage": usage})
    got = judge("anthropic:claude-haiku-4-5").ask(items(1))
    assert got.usage.cost == pytest.approx(1000 * 1.25 / 1e6)


def test_each_member_may_name_its_own_key(server, judge, monkeypatch):
    monkeypatch.setenv("KAPPALOOP_API_KEY", "the-default-key")
    monkeypatch.setenv("KAPPALOOP_SECOND", "the-second-key")
    with Loopback(lambda call: verdict("pass", call.headers["authorization"])) as other:
        members = [
            {"model": "openai:a", "base_url": server.url},
            {"model": "openai:b", "base_url": other.url, "key_variable": "KAPPALOOP_SECOND"},
        ]
        got = judge("panel", members=members, vote="majority").ask_one()
    keys = [own.calls[0].headers["authorization"] for own in (server, other)]
    assert keys == ["Bearer the-default-key", "Bearer the-second-key"]
    assert "Bearer [key]" in got.explanation


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "KAPPALOOP_DATABASE_URL"])
def test_a_config_cannot_name_another_secret(server, judge, name):
    with raises(BAD_INPUT, "must start with KAPPALOOP_"):
        judge(base_url=server.url, key_variable=name).ask_one()
    assert not server.calls
