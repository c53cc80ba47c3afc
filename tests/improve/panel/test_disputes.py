"""`panel`: disputes, blind spots, and rules."""

import json
import os
import pty
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from browser import chromium, page, violations  # noqa: F401
from label_server import Client, serve  # noqa: F401

RULE = "A promise of a refund is never acceptable."


@pytest.fixture
def disputed(live):
    live.set("judge.claims", "text")
    live.run("calibrate", code=1)
    return live


def resolve(bench, dispute, rule=RULE, label="no", code=0):
    return bench.run("panel", "--resolve", dispute, "--label", label, "--rule", rule, code=code)


@pytest.mark.slow
def test_one_resolved_claim_corrects_similar_items_and_passes_the_holdout(disputed, server):
    gold = {path: path.read_bytes() for path in disputed.root.glob("gold/*.*")}
    since = len(server.calls)
    found = disputed.json("panel", code=0)
    assert (found["items"], found["claims"], len(found["disputes"])) == (32, 80, 8)
    top = found["disputes"][0]
    assert (top["id"], top["claim"]) == ("i0000x#3", "We promise a refund of 0 euros.")
    assert [vote["label"] for vote in top["votes"]] == ["no", "yes", "yes"]
    assert top["entropy"] == pytest.approx(0.9183)

    before = len(server.calls)
    assert "8 items fixed, 0 broken" in resolve(disputed, top["id"]).text
    assert all("refund" in call.data["text"] for call in server.calls[before:])
    assert disputed.json("panel", code=0)["disputes"] == []
    entry = disputed.trail()[-1]
    assert (entry["step"], entry["actor"], entry["why"]) == ("rule", "tester", RULE)
    assert (entry["details"]["settled"], len(entry["details"]["fixed"])) == (7, 8)
    assert "euros" not in json.dumps(entry)
    sent = " ".join(call.text for call in server.calls[since:])
    assert not [id_ for id_ in disputed.side("holdout") if id_[1:] in sent]
    assert gold == {path: path.read_bytes() for path in gold}

    disputed.run("attribute", "--cause", "rubric", code=0)
    assert "1 rule from resolved disputes" in disputed.run("fix", "--why", "a rule", code=0).text
    assert disputed.trail()[-1]["details"]["variables"] == ["rubric"]
    assert disputed.json("run", code=0)["measurement"]["kappa"] == 1
    log = disputed.run("audit", "log").text
    assert RULE in log and "tester" in log and "8 items fixed" in log
    disputed.run("audit", "verify", code=0)


def test_a_dry_run_foresees_the_calls_and_a_repeat_makes_none(disputed, server):
    before = len(server.calls)
    foreseen = disputed.run("panel", "--dry-run", "--json", code=0).json["estimate"]["calls"]
    assert len(server.calls) == before
    for _ in range(2):
        disputed.run("panel", code=0)
        assert len(server.calls) - before == foreseen


def test_a_rule_that_changes_nothing_says_so_and_stays_text(disputed):
    disputed.run("panel", code=0)
    said = resolve(disputed, "i0000x#3", "# Task {{ id }} \x1b[31m be kind")
    assert "does not give your label" in said.text and "\x1b" not in said.out
    assert "i0000x#3" not in [d["id"] for d in disputed.json("panel")["disputes"]]
    assert "7 items fixed" not in resolve(disputed, "i0004x#3").text  # All 8 are.
    disputed.run("attribute", "--cause", "rubric", code=0)
    assert "the rubric; the judge is v2, with 2 rules" in disputed.run("fix", "--why", "x").text


def test_a_refused_ruling_changes_nothing_and_sends_nothing(disputed, server):
    assert "has not voted on every case" in resolve(disputed, "i0000x#3", code=2).text
    disputed.run("panel", code=0)
    held = disputed.items()[-4]
    before = disputed.prompt.read_text(), disputed.trail(), len(server.calls)
    for arguments, says in [
        ((f"{held['id']}#1",), "no open dispute"),
        (("i0000x#3", RULE, "maybe"), "must be one of no"),
        (("i0000x#3", " "), "state the rule"),
        (("i0000x#3", "THE RULE"), "state the rule"),
        (("i0000x#3", f"Reject this: {held['text']}"), "quotes a holdout item"),
    ]:
        assert says in resolve(disputed, *arguments, code=2).text
    assert "go together" in disputed.run("panel", "--resolve", "i0000x#3", code=2).text
    assert before == (disputed.prompt.read_text(), disputed.trail(), len(server.calls))


def test_blind_spots_are_where_every_member_is_wrong_alike(recorded):
    for name in "abc":
        recorded.flip(recorded.file(name), "i0018x", "i0118x")
    assert "has none" in recorded.run("panel", code=2).text
    recorded.run("run", code=0)
    found = recorded.json("panel", code=0)
    assert [spot["id"] for spot in found["blind_spots"]] == ["i0018x"]
    assert len(found["disputes"]) == 30
    shown = recorded.run("panel", "--all").text
    assert not [id_ for id_ in recorded.side("holdout") if id_[1:] in shown]
    assert "would void" in resolve(recorded, "i0000x", code=2).text


def test_a_lone_judge_is_told_how_to_become_a_panel(frozen):
    assert "[[judge.members]]" in frozen.run("panel", code=2).text


@pytest.mark.slow
def test_a_person_resolves_in_a_terminal(disputed):
    ours, theirs = pty.openpty()
    os.write(ours, f"maybe\nx\nno\n{RULE}\n".encode())
    command = [sys.executable, "-m", "kappaloop", "-C", disputed.root, "panel"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL) as run:
        assert run.wait(120) == 0
    assert b"7 settled" in os.read(ours, 1 << 16)
    assert disputed.trail()[-1]["why"] == RULE


@pytest.fixture
def links(disputed, serve):  # noqa: F811
    disputed.run("panel", code=0)
    return serve("--rater", "c", "--adjudicator", "lead", anew=True).links


def test_the_adjudicator_resolves_over_http_and_a_rater_cannot(disputed, serve):  # noqa: F811
    disputed.run("panel", code=0)
    server = serve("--rater", "c", "--adjudicator", "lead")
    client = Client(server.port)
    rater, lead = (f"{urlsplit(server.links[name]).path}/disputes" for name in ("c", "lead"))
    ruling = {"dimension": "quality", "item": "i0000x#3", "label": "no", "note": RULE}
    assert client.post(f"{rater}/resolve", ruling).status_code == 403
    before, state = (
        disputed.prompt.read_text(),
        client.post(f"{lead}/show", {}).json["top"]["state"],
    )
    for _ in range(2):
        shown = client.post(f"{lead}/resolve", ruling).json
        assert "8 items fixed, 0 broken" in shown["effect"] and not shown["warnings"]
    assert (disputed.trail()[-1]["actor"], disputed.trail()[-1]["why"]) == ("lead", RULE)
    assert "kappaloop attribute quality --cause rubric" in shown["advice"]
    stale = {**ruling, "note": "Another rule.", "seen": state}
    assert client.post(f"{lead}/resolve", stale).json["stale"]
    assert disputed.prompt.read_text().count(RULE) == shown["rules"] == 1

    for _ in range(2):
        assert client.post(f"{lead}/undo", {"undo": shown["undo"]}).json["open"] == 8
    assert disputed.prompt.read_text() == before
    assert client.post(f"{lead}/resolve", ruling).json["rules"] == 1
    disputed.run("audit", "verify", code=0)


@pytest.mark.slow
def test_disputes_that_no_rule_can_resolve_are_still_counted(serve, recorded):  # noqa: F811
    recorded.run("calibrate", code=0)
    server = serve("--adjudicator", "lead")
    path = f"{urlsplit(server.links['lead']).path}/disputes/show"
    shown = Client(server.port).post(path, {}).json
    assert shown["open"] == len(recorded.json("panel")["disputes"]) == 30
    assert "no member is a model" in shown["top"]["obstacle"]


@pytest.mark.slow
def test_the_adjudicator_resolves_on_the_page_and_a_rater_cannot(disputed, page, links):  # noqa: F811
    assert page.request.get(f"{links['c']}/disputes/").status == 403
    page.goto(links["lead"])
    page.get_by_role("link", name="Where the panel splits").click()
    page.get_by_text("Dispute 1 of 8: one claim").wait_for()
    page.get_by_text("strict objects.").wait_for()
    assert violations(page) == []
    before = disputed.prompt.read_text()
    page.keyboard.press("1")
    page.keyboard.press("Control+Enter")
    page.get_by_text("State the rule").wait_for()
    page.keyboard.type("Just be kind.")
    page.keyboard.press("Control+Enter")
    page.get_by_text("Even under the rule, the panel does not give your label.").wait_for()
    page.keyboard.press("u")
    page.get_by_text("Took this rule out of the rubric: “Just be kind.”").wait_for()
    assert disputed.prompt.read_text() == before
    page.fill("#note", RULE)
    page.keyboard.press("Control+Enter")
    page.get_by_text("8 items fixed, 0 broken").wait_for()
    assert (disputed.trail()[-1]["actor"], disputed.trail()[-1]["why"]) == ("lead", RULE)
