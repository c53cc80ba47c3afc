"""Nine unanswered calls in ten are an outage, and leave nothing behind."""

import sqlite3
import sys
from contextlib import closing

import pytest
from live_judge import UNFINISHED, items, raises
from loopback import Http, Says, verdict

THINKS = {"message": {"content": None, "reasoning_content": verdict("pass", "private text")}}
PROGRAM = """
import json, os, sys
for line in sys.stdin:
    item = json.loads(line)
    label = "yes" if int(item["text"][-5:-1]) % 2 else "no"
    print(json.dumps({"id": item["id"], "label": None if os.environ.get("DOWN") else label}))
"""


def number(text):
    return int(text.rpartition(" ")[2])


@pytest.mark.parametrize(
    ("reply", "looks"),
    [
        ("", "20 were empty"),
        (Http(200, {"choices": [THINKS]}), "20 had text only in the field for reasoning"),
        (Says("private text", "length"), "20 were cut off"),
        (verdict("private text"), "20 were JSON without one label"),
        ("[private text] is fine", "20 were text with no label"),
    ],
)
def test_the_replies_are_described_and_never_shown(server, judge, reply, looks):
    server.answer = lambda call: reply
    with raises(UNFINISHED, looks) as caught:
        judge().ask(items(20))
    assert "private" not in str(caught.value) and judge().saved(items(20)) == 0


@pytest.mark.parametrize(
    ("calls", "unanswered", "cached"), [(19, 19, 19), (20, 17, 20), (20, 18, 0), (500, 250, 500)]
)
def test_where_an_outage_starts(judge, fake_judge, calls, unanswered, cached):
    fake_judge.answer = lambda asked: (
        "pass" if number(asked.fields["output"]) >= unanswered else None
    )
    if cached:
        assert judge().ask(items(calls)).labels.count(None) == unanswered
    else:
        with raises(UNFINISHED, "18 of 20 calls"):
            judge().ask(items(calls))
    assert judge().saved(items(calls)) == cached


@pytest.mark.slow
def test_an_outage_late_in_a_long_run_keeps_what_came_before(judge, fake_judge):
    fake_judge.answer = lambda asked: "pass" if len(fake_judge.asked) <= 300 else None
    with raises(UNFINISHED, "180 of the last 200 calls"):
        judge().ask(items(1000))
    assert judge().saved(items(1000)) == 280
    fake_judge.answer = lambda asked: "pass"
    assert judge().ask(items(1000)).labels == ["pass"] * 1000


def test_empty_replies_before_a_failure_are_not_cached(server, judge):
    server.answer = lambda call: "" if len(server.calls) < 6 else Http(402)
    with raises(UNFINISHED, "no credit"):
        judge(concurrency=1).ask(items(30))
    assert judge().saved(items(30)) == 0


def test_a_programs_outage_costs_no_step_and_no_certificate(live, monkeypatch):
    (live.root / "judge.py").write_text(PROGRAM)
    live.set("judge.command", [sys.executable, "-S", "judge.py"])
    monkeypatch.setenv("DOWN", "1")
    assert "20 were empty, or had a null label" in live.run("calibrate", code=3).err
    assert not live.trail_path.exists()
    monkeypatch.delenv("DOWN")
    live.run("run", code=0)
    trail = live.trail_path.read_bytes()
    monkeypatch.setenv("DOWN", "1")
    assert "outage" in live.run("run", code=3).err
    assert live.trail_path.read_bytes() == trail
    live.run("check", code=0)


def test_the_cache_keeps_the_whole_reply(server, judge):
    server.answer = lambda call: "<think>A draft.</think>pass"
    assert judge().ask_one().label == "pass"
    with closing(sqlite3.connect(judge().root / "state/kappaloop.db")) as database:
        [(reply,)] = database.execute("SELECT reply FROM kappaloop_verdict")
    assert "<think>A draft.</think>pass" in reply and '"finish_reason": "stop"' in reply


def test_erase_takes_the_raw_reply_too(live, server):
    server.answer = lambda call: f"<think>It says {call.data['text']}.</think>yes"
    live.run("calibrate", code=1)
    live.run("erase", "i0003x", "--why", "A request", code=0)
    stored = b"".join(path.read_bytes() for path in live.root.glob("state/kappaloop.db*"))
    assert b"secret-0004x" in stored and b"secret-0003x" not in stored
