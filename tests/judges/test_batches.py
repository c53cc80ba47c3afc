"""`--batch`: the same verdicts as ordinary calls, at half the price, each paid for once."""

import json
import subprocess
import sys

import pytest
from batch_server import Batches
from live_judge import BAD_INPUT, UNFINISHED, items, raises
from loopback import Http, verdict
from workbench import cli

from kappaloop.judges.batches import fill, queue

pytestmark = pytest.mark.slow

OPENAI, ANTHROPIC = "openai:gpt-4o-mini", "anthropic:claude-haiku-4-5"
both = pytest.mark.parametrize("model", [OPENAI, ANTHROPIC])


@pytest.fixture(autouse=True)
def batches(server, monkeypatch):
    monkeypatch.setattr(queue, "MOST_REQUESTS", 25)
    monkeypatch.setattr(fill, "FIRST_POLL", 0.001)
    return Batches(server)


def by_parity(count):
    return ["pass", "fail"] * (count // 2)


def number(call):
    return int(call.data.get("output", "-1").split()[-1])


def left_behind(batches):
    """OpenAI lets no one delete a batch, but it holds no item."""
    return [*batches.files, *(b.id for b in batches.batches.values() if "results" in b.extra)]


@both
def test_it_submits_then_collects_at_half_the_price(server, judge, batches, model):
    batches.polls = 1
    with raises(UNFINISHED, "Submitted 39 requests. Waiting for 39 verdicts, in 2 batches"):
        judge(model).ask(items(40), batch=True)
    with raises(UNFINISHED, "^Waiting for 39 verdicts"):
        judge(model).ask(items(40), batch=True)
    got = judge(model).ask(items(40), batch=True)
    assert (batches.sizes, len(server.calls), left_behind(batches)) == ([25, 14], 1, [])
    assert (got.usage.calls, got.usage.cached, judge(model).saved(items(40))) == (39, 1, 40)
    ordinary = judge(model).forget().ask(items(40))
    assert got == ordinary and got.usage.cost == pytest.approx(ordinary.usage.cost * 39 / 80)


@both
def test_expired_and_errored_requests_are_asked_again(server, judge, batches, model):
    def answer(call):
        blocked = {7: Http(400, {"error": {"code": "content_filter"}}), 8: Http(400, {})}
        return blocked.get(number(call)) or verdict("pass", f"A line\u2028break, {number(call)}")

    def outcome(call):
        first = number(call) not in seen
        seen.add(number(call))
        return {3: "expired", 4: Http(500, {})}.get(number(call) % 10) if first else None

    seen, server.answer, batches.outcome = set(), answer, outcome
    got = judge(model).ask(items(40), batch=True, wait=True)
    assert len(batches.sizes) == 3 and got.labels.count(None) == 2
    assert got == judge(model).forget().ask(items(40))


@both
def test_an_answer_that_is_lost_at_any_point_costs_nothing_twice(judge, batches, model):
    """Each kind of request takes effect once without the command learning of it."""

    def drop_once(method, path):
        if method != "GET" and (kind := (method, path.rstrip("0123456789"))) not in dropped:
            dropped.add(kind)
            return Http(400, {})
        return None

    dropped, batches.after = set(), drop_once
    for _ in range(2 if model == OPENAI else 1):
        with raises(UNFINISHED, "goes on from here"):
            judge(model).ask(items(40), batch=True)
    assert judge(model).ask(items(40), batch=True, wait=True).labels == by_parity(40)
    assert sum(batches.sizes) == len(batches.paid) == 40 - len(batches.server.calls)
    judge(model).ask(items(40), batch=True)
    assert left_behind(batches) == []


def test_another_judges_batch_is_never_taken_for_a_lost_one(server, judge, batches):
    with raises(UNFINISHED, "Submitted 9"):
        judge(ANTHROPIC, "Another prompt: {{ output }}").ask(items(10), batch=True)
    server.answer = lambda call: verdict("fail" if "Another" in call.text else "pass")
    server.routes["/v1/messages/batches"] = lambda body: Http(500)
    with raises(UNFINISHED, "HTTP 500"):
        judge(ANTHROPIC).ask(items(10), batch=True)
    server.routes.clear()
    assert judge(ANTHROPIC).ask(items(10), batch=True, wait=True).labels == ["pass"] * 10
    assert len(batches.batches) == 1


@both
def test_a_kill_as_the_provider_takes_the_batch(judge, batches, model):
    judged = judge(model)
    judged.estimate(items(20))
    command = [sys.executable, "-m", "kappaloop", "judge", "batch.jsonl", "--batch"]
    process = subprocess.Popen(command, cwd=judged.root)
    batches.after = lambda method, path: path.endswith("batches") and process.kill()
    assert process.wait() != UNFINISHED
    assert judged.ask(items(20), batch=True, wait=True).labels == by_parity(20)
    assert (batches.sizes, left_behind(batches)) == ([19], [])


def test_max_cost_is_checked_before_submitting(server, judge, batches):
    whole = judge().estimate(items(40)).cost
    halved = judge()._judge(items(40), dry_run=True, batch=True).dimensions["quality"].estimate.cost
    assert halved == pytest.approx(whole / 2)
    with raises(UNFINISHED, "over --max-cost"):
        judge().ask(items(40), batch=True, max_cost=0.99 * halved)
    assert not server.calls
    server.usage = (100, 2000)  # The first call shows that replies are far longer than was thought.
    with raises(UNFINISHED, "over --max-cost"):
        judge().ask(items(40), batch=True, max_cost=whole)
    assert (len(server.calls), batches.sizes) == (1, [])


def test_a_wrong_setting_is_met_before_anything_is_submitted(server, judge, batches):
    server.answer = lambda call: Http(400, {"error": {"param": "temperature"}})
    with raises(UNFINISHED, "setting `temperature`"):
        judge(settings={"temperature": 0}).ask(items(40), batch=True)
    assert not batches.sizes


def test_a_batch_of_empty_replies_is_an_outage(server, judge, batches):
    server.answer = lambda call: "" if batches.sizes else verdict("pass")
    with raises(UNFINISHED, "24 were empty"):
        judge().ask(items(25), batch=True, wait=True)
    assert (judge().saved(items(25)), left_behind(batches)) == (1, [])


def test_a_small_queue_gets_smaller_batches(judge, batches):
    batches.queue_limit = 13
    assert judge().ask(items(30), batch=True, wait=True).labels == by_parity(30)
    assert batches.sizes[:3] == [25, 4, 12]


def test_waiting_ends_when_batches_bring_nothing(judge, batches):
    batches.outcome = lambda call: "expired"
    with raises(UNFINISHED, "3 batches in a row"):
        judge().ask(items(10), batch=True, wait=True)
    batches.queue_limit = 0
    with raises(UNFINISHED, "refused the batch"):
        judge().ask(items(10), batch=True, wait=True)
    assert left_behind(batches) == []


def test_every_member_of_a_panel_is_submitted_at_once(server, judge, batches):
    members = [{"model": OPENAI}, {"model": ANTHROPIC}, {"model": "openrouter:qwen/qwen3-32b"}]
    panel = judge("panel", members=members, vote="majority")
    with raises(UNFINISHED, "Submitted 6 requests"):
        panel.ask(items(4), batch=True)
    assert panel.ask(items(4), batch=True).labels == by_parity(4)
    assert len(server.calls) == 2 + 4


def test_on_the_command_line(judge):
    judge().estimate(items(4))
    command = ["-C", judge().root, "judge", judge().root / "batch.jsonl", "--batch"]
    first = cli(*command)
    assert (first.code, first.out) == (3, "") and first.err.startswith("waiting: Submitted 3")
    rows = cli(*command, "--wait").out.splitlines()
    assert [json.loads(row)["label"] for row in rows] == by_parity(4)
    assert "needs --batch" in cli(*command[:-1], "--wait").err
    with raises(BAD_INPUT, "OpenAI or Anthropic"):
        judge("openrouter:qwen/qwen3-32b").ask(items(4), batch=True)
