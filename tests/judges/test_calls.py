"""The cache, failures, and the cost limit."""

import _thread
import io
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing
from email.utils import formatdate

import pytest
from live_judge import BAD_INPUT, UNFINISHED, item, items, raises
from loopback import KEYS, Http, flaky, verdict

CALL = (100 * 0.15 + 20 * 0.6) / 1e6  # gpt-4o-mini's list price for the server's token counts


def fails(cause, judged, batch, **options):
    """The error of `judge`, which not even in a traceback may quote an item or a key."""
    with raises(UNFINISHED, cause) as caught:
        judged.ask(batch, **options)
    shown = "".join(traceback.format_exception(caught.value))
    assert not any(secret in shown for secret in ["private-", "private text", *KEYS.values()])
    return str(caught.value)


def used(usage):
    return usage.calls, usage.cached, usage.input_tokens, usage.output_tokens, usage.cost


def test_checking_a_live_judge_loads_nothing_heavy(certified):
    heavy = {"openai", "anthropic", "rich", "genai_prices", "PIL", "numpy", "sqlmodel"}
    code = "import sys, kappaloop; assert kappaloop.Workspace().check().exit_code == 0; "
    command = [sys.executable, "-c", f"{code}print({heavy} & set(sys.modules))"]
    assert subprocess.check_output(command, cwd=certified.root, text=True).strip() == "set()"


def test_nothing_is_asked_twice(server, judge, monkeypatch, capsys):
    server.answer = lambda call: "Hm." if "2" in call.data["output"] else verdict("pass")
    batch = [*items(3), item("copy", "private text 0", x=1)]
    first = judge().ask(batch)
    assert first.labels == ["pass", "pass", None, "pass"]
    assert used(first.usage) == (3, 0, 300, 60, pytest.approx(3 * CALL))
    monkeypatch.delenv("OPENAI_API_KEY")
    again = judge().ask(batch)
    assert (again, used(again.usage), len(server.calls)) == (first, (0, 3, 0, 0, 0), 3)
    assert capsys.readouterr() == ("", "")
    server.point(monkeypatch)
    assert judge().forget().ask(batch) == first and len(server.calls) == 6


def test_a_terminal_gets_a_progress_bar(judge, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    judge().ask(items(3))
    assert "Judging quality" in terminal.getvalue()


def test_concurrency_is_used_and_bounded(server, judge):
    together = threading.Barrier(4, timeout=20)
    server.answer = lambda call: verdict("pass", str(together.wait()))
    judge(concurrency=4).ask(items(16))
    assert (server.most_at_once, len(server.calls)) == (4, 16)


@pytest.mark.slow
def test_faults_on_three_calls_in_ten_change_nothing(server, judge):
    """With Anthropic's SDK. The llmbar walk does the same to OpenAI's."""
    judged = judge("anthropic:claude-haiku-4-5", timeout=0.7, concurrency=24)
    expected = judged.ask(items(100))
    assert expected.labels == ["pass", "fail"] * 50
    server.fault = flaky(0.3)
    spoilt = judged.forget().ask(items(100))
    assert (spoilt, spoilt.usage) == (expected, expected.usage)
    assert len({call.fault for call in server.calls} - {None}) == 7


@pytest.mark.parametrize(
    "fault",
    [
        "drip",
        Http(200, "<html>"),
        Http(200, []),
        Http(200, {"choices": []}),
        Http(200, {"choices": [{"message": {"content": "fail"}, "finish_reason": "error"}]}),
    ],
)
def test_what_is_not_a_reply_is_never_a_verdict(server, judge, fault):
    server.fault = lambda call: fault if len(server.calls) == 1 else None
    assert judge(timeout=0.4).ask(items(1))["private-0"].label == "pass"


def test_retry_after_is_honoured_and_is_not_silence(server, judge, silence):
    silence(1)
    times = []

    def busy(call):
        times.append(time.monotonic())
        return Http(429, {}, {"retry-after": "1.2"}) if len(times) == 1 else None

    server.fault = busy
    judge().ask(items(1))
    assert times[1] - times[0] >= 1.2


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        (401, "401.*OPENAI_API_KEY", 1),
        (402, "no credit", 1),
        (Http(200, {"error": {"code": 402}}), "no credit", 1),
        (Http(429, {"error": {"code": "insufficient_quota"}}), "no credit", 1),
        (404, "no model 'gpt-4o-mini'", 1),
        (400, "refused the request", 2),
        (Http(400, {"error": {"param": "temperature"}}), "setting `temperature`", 1),
        (Http(429, {}, {"retry-after": formatdate(time.time() + 9000)}), "asks for a wait", 1),
        (503, "HTTP 503", 16),
    ],
)
def test_a_failure_keeps_what_was_paid_for(server, judge, fault, cause, attempts):
    judged = judge(concurrency=1, settings={"temperature": 0})
    server.fault = lambda call: fault if len(server.calls) > 2 else None
    assert "2 of 5 verdicts are saved" in fails(cause, judged, items(5))
    assert (judged.saved(items(5)), len(server.calls)) == (2, 2 + attempts)
    server.fault = None
    assert len(judged.ask(items(5))) == 5 and len(server.calls) == 5 + attempts


def test_calls_in_flight_are_saved_when_another_fails(server, judge):
    together = threading.Barrier(4, timeout=20)

    def answer(call):
        if together.wait() == 0:
            return Http(402)
        time.sleep(0.2)
        return verdict("pass")

    server.answer = answer
    fails("no credit", judge(concurrency=4), items(4))
    assert judge().saved(items(4)) == 3


def test_a_dead_server(judge):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        judged = judge(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        fails("could not be reached", judged, items(20))


@pytest.mark.slow
@pytest.mark.parametrize("answered", [0, 10])
def test_a_hung_server(server, judge, silence, answered):
    silence(1.5)
    server.fault = lambda call: "hang" if len(server.calls) > answered else None
    fails("gave no verdict for", judge(), items(30))
    assert judge().saved(items(30)) == answered


def test_a_slow_model_gets_the_timeout_that_was_set(server, judge, silence):
    silence(0.05)
    server.latency = 0.3
    assert judge(timeout=30).ask(items(1))["private-0"].label == "pass"


def test_ctrl_c_loses_no_paid_verdict(server, judge):
    server.latency = 0.2
    server.fault = lambda call: _thread.interrupt_main() if len(server.calls) == 6 else None
    with pytest.raises(KeyboardInterrupt):
        judge(concurrency=4).ask(items(40))
    assert 6 <= judge().saved(items(40)) == len(server.calls) < 40
    server.latency = 0
    judge().ask(items(40))
    assert len(server.calls) == 40


def test_a_cache_that_fails_stops_the_calls(server, judge):
    judge().ask(items(1))
    with closing(sqlite3.connect(judge().root / "state/kappaloop.db")) as database:
        database.execute(
            "CREATE TRIGGER refuse BEFORE INSERT ON kappaloop_verdict "
            "BEGIN SELECT RAISE(FAIL, 'the disk is full'); END"
        )
    server.latency = 0.05
    assert "saved" not in fails("the disk is full", judge(), items(400))
    assert len(server.calls) < 400


def test_max_cost_holds_with_calls_in_flight(server, judge):
    server.usage = (10_000, 2000)  # far above the estimate
    limit = 10.5 * 100 * CALL
    said = fails("--max-cost", judge(concurrency=32), items(50), max_cost=limit)
    assert judge().saved(items(50)) == len(server.calls) == 10
    assert f"Stopped at ${10 * 100 * CALL:.4f}" in said
    fails("--max-cost", judge(), items(50), max_cost=0)
    assert len(server.calls) == 10


def test_an_unknown_price_is_not_zero(server, judge):
    unknown = judge("openai:no-such-model")
    with raises(BAD_INPUT, "unknown"):
        unknown.ask(items(2), max_cost=5)
    assert unknown.estimate(items(2)).cost is None and not server.calls
    config = unknown.root / "configs/quality.toml"
    config.rename(config.with_name("earlier.toml"))
    usage = judge().ask(items(2)).usage
    assert (usage.calls, usage.cost) == (4, None)
    config.with_name("earlier.toml").unlink()
    server.usage = None
    fails("no token counts", judge(), items(9), max_cost=5)


def test_an_estimate_makes_no_call(server, judge, monkeypatch):
    judge().ask(items(2))
    monkeypatch.delenv("OPENAI_API_KEY")
    got = judge().estimate(items(5))
    assert (got.calls, got.cached, len(server.calls)) == (3, 2, 2)
    assert got.input_tokens == pytest.approx(3 * len(server.calls[0].text) / 4, abs=4)
    assert got.cost == pytest.approx((got.input_tokens * 0.15 + got.output_tokens * 0.6) / 1e6)
