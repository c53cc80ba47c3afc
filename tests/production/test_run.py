import shutil
import socket
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from loopback import Http, Loopback
from workbench import Bench, add_csv, read_csv, write_csv

SECRET = "T000/B000/s3cr3t"


def steps(found):
    return [(event["step"], event["result"]) for event in found["steps"]]


@pytest.fixture
def hook(monkeypatch):
    with Loopback() as hook:
        hook.posts, hook.reply = [], Http(200, "ok")
        hook.routes[f"/{SECRET}"] = lambda body: hook.posts.append(body) or hook.reply
        monkeypatch.setenv("KAPPALOOP_WEBHOOK_URL", f"{hook.origin}/{SECRET}")
        yield hook


def test_a_teams_workflow_gets_a_card(frozen, hook, monkeypatch):
    path = "/workflows/1/triggers/manual/paths/invoke?sig=1"
    hook.routes[path] = hook.routes[f"/{SECRET}"]
    monkeypatch.setenv("KAPPALOOP_WEBHOOK_URL", hook.origin + path)
    frozen.add(40, 20, sample="may")
    frozen.run("run", "--notify", code=1)
    [attachment] = hook.posts[0]["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert "degraded" in str(attachment["content"]["body"])


def test_takes_samples_in_order_stops_at_a_demotion_and_is_safe_to_repeat(frozen):
    for name, wrong in [("2026-03", 0), ("2026-02", 20), ("2026-01", 1)]:
        frozen.add(40, wrong, sample=name)
    found = frozen.json("run", code=1)
    assert steps(found) == [("monitor", "passed"), ("monitor", "failed")]
    assert found["notes"] == ["Sample 2026-03 waits, since the judge is degraded."]
    trail = frozen.trail()
    assert steps(frozen.json("run", code=1)) == [] and frozen.trail() == trail


@pytest.mark.parametrize("command", [["run"], ["monitor", "may"]])
def test_a_failed_sample_says_what_moved(frozen, command):
    frozen.add(60, 24, sample="may")
    anchors = [row for row in read_csv(frozen.labels) if row["rater"] == "a"][:20]
    write_csv(frozen.root / "gold/samples/may/anchors.csv", anchors)
    text = frozen.run(*command, code=1).text
    assert "why the sample failed: The judge moved" in text
    assert "mix: no sign" in text and "raters: no sign" in text


def test_reports_an_overdue_check(frozen):
    with time_machine.travel(datetime.now(UTC) + timedelta(days=33)):
        assert "overdue" in frozen.run("run", code=1).out


def test_reports_incomplete_and_refused_samples(frozen):
    frozen.add(40, sample="a")
    frozen.add(40, sample="b")
    (frozen.root / "gold/samples/c").mkdir()
    labels = frozen.root / "gold/samples/a/labels.csv"
    write_csv(labels, read_csv(labels)[6:])
    (frozen.root / "gold/samples/b/verdicts.csv").unlink()
    frozen.add(10, sample="d")
    result = frozen.run("run", code=0)
    assert "Sample a is incomplete, and was not measured: no label on 3 of its 40" in result.text
    assert "no verdict in gold/samples/b/verdicts.csv" in result.text
    assert "Sample c is incomplete" in result.text
    assert "Sample d waits, since sample a comes first" in result.text
    for name in "ab":
        shutil.rmtree(frozen.root / "gold/samples" / name)
    assert frozen.run("run", code=0).err.startswith(
        "error: quality: sample d has 10 labelled items"
    )


def test_a_top_up_is_reported_until_it_is_complete(frozen):
    frozen.add(40, 10, sample="a")
    assert frozen.json("run", code=1)["notes"] == []
    frozen.add(100, sample="a")
    assert "140 of the 200" in frozen.json("run", code=1)["notes"][0]
    frozen.add(60, sample="a")
    assert steps(frozen.json("run", code=0)) == [("top-up", "passed")]


@pytest.mark.parametrize("fault", ["config", "provider", "trail"])
def test_one_dimensions_failure_stops_no_other(frozen, fault):
    first = Bench(frozen.root, "accuracy")
    add_csv(frozen.labels, [{**row, "dimension": "accuracy"} for row in read_csv(frozen.labels)])
    if fault == "config":
        first.config.write_text("labels = [")
    elif fault == "provider":
        first.set("judge.verdicts", None)
        first.set("judge.command", ["./absent-program"])
    else:
        (frozen.root / "state/accuracy.trail.jsonl").write_text("<<<<<<< HEAD\n{}\n")
    frozen.add(40, 20, sample="2026-01")
    write_csv(frozen.root / "gold/samples/2026-01/anchors.csv", read_csv(frozen.labels)[:20])
    result = frozen.run("run", "--json", code={"config": 2, "provider": 3, "trail": 1}[fault])
    assert result.json["dimensions"]["accuracy"]["error"]
    assert result.json["dimensions"]["quality"]["state"] == "degraded"


def test_a_swapped_model_is_caught_with_no_new_sample(live, server, quick):
    live.add(30, split="calibration"), live.add(50, split="holdout")
    live.run("run", code=0)
    server.served, server.answer = "another-model", lambda call: '{"label": "yes"}'
    found = live.json("run", code=1)
    assert steps(found)[:2] == [("change", "recorded"), ("recalibrate", "failed")]
    assert "another-model" in found["steps"][0]["summary"]


def test_notify_posts_escaped_text_and_no_item(frozen, hook):
    frozen.add(40, 20, sample="<!channel> & @all")
    result = frozen.run("run", "--notify", code=1)
    (post,) = hook.posts
    assert "quality: degraded, may not gate" in post["text"] and post["mrkdwn"] is False
    assert "&lt;!channel&gt; &amp; @\u200ball" in post["text"]
    assert "why the sample failed: The judge does worse" in post["text"]
    assert not any(text in post["text"] for text in ("<", "@all", "secret-", "i00"))
    assert SECRET not in result.text
    frozen.run("run", "--notify", "--dry-run", code=1)
    assert len(hook.posts) == 1


@pytest.mark.parametrize("url", [None, "", f"file:///{SECRET}", f"hooks/{SECRET}"])
def test_notify_without_a_webhook_takes_no_step(bench, monkeypatch, url):
    bench.add(120)
    if url is not None:
        monkeypatch.setenv("KAPPALOOP_WEBHOOK_URL", url)
    error = bench.run("run", "--notify", code=2).err
    assert "KAPPALOOP_WEBHOOK_URL" in error and SECRET not in error and bench.trail() == []


def test_a_failed_post_hides_no_demotion_and_no_url_is_shown(frozen, hook, monkeypatch):
    hook.reply = Http(302, SECRET, {"location": f"{hook.origin}/elsewhere"})
    redirected = frozen.run("run", "--notify", "--json", code=3)
    assert "status 302" in redirected.json["undelivered"]
    frozen.add(40, 20, sample="2026-01")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/{SECRET}"
        monkeypatch.setenv("KAPPALOOP_WEBHOOK_URL", url)
        refused = frozen.run("run", "--notify", code=1)
    assert "degraded" in refused.out and "not posted" in refused.err
    assert frozen.state == "degraded"
    assert not any(t in r.text for r in (redirected, refused) for t in (SECRET, "127.0.0.1"))
