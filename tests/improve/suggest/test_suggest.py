"""`suggest` through the command line, against a judge on loopback."""

import json
import re

import pytest
from loopback import Http, Loopback, Says, verdict
from support_desk import (
    MODEL,
    PROMPT,
    desk,
    errs_at_random,
    follows_examples,
    follows_rules,
    gold,
    instructions,
    is_draft,
    label,
)
from workbench import Bench, other

from kappaloop import Workspace

pytestmark = pytest.mark.slow

RULE = 'Say no when a reply has the word "guarantee".'


def ids_in(texts):
    return set(re.findall(r"case\d+x", " ".join(texts)))


def drafting(addition):
    said = addition if not isinstance(addition, str) else json.dumps({"addition": addition})
    return lambda call: said if is_draft(call) else follows_rules(call)


@pytest.fixture
def quick(server, fake_judge):
    """The server's judge without HTTP. Drafts still go over the wire."""
    return server.answer_for(fake_judge, calls=[])


def test_it_finds_the_missing_rule_which_then_passes_the_holdout(due, server, request):
    assert "`kappaloop suggest quality`" in due.json("status")["advice"]
    shown = due.run("suggest", code=0)
    assert f"+ {RULE}" in shown.out and max(map(len, shown.out.splitlines()[:-3])) <= 80
    assert due.prompt.read_text() == PROMPT and due.state == "fix"

    compared = ids_in(call.data["text"] for call in server.calls if not is_draft(call))
    authors = ids_in(call.text if is_draft(call) else instructions(call) for call in server.calls)
    sent = [json.dumps(call.body) for call in server.calls]
    assert len(compared) == 40 and authors and not authors & compared
    assert not ids_in([*sent, shown.out]) & set(due.side("holdout"))

    # Neither a second run nor --apply asks again, whatever the model would now say.
    server.answer, asked = drafting("Something else."), len(server.calls)
    found = due.json("suggest")["suggestion"]
    assert [(c["variable"], c["fixed"], c["helped"]) for c in found["candidates"]] == [
        ("rubric", 8, True),
        ("examples", 0, False),
        ("role", 0, False),
    ]
    assert found["candidates"][0]["kappa"]["confidence"] == pytest.approx(1 - 0.05 / 3)
    assert due.json("suggest", "--apply", code=0)["next"].startswith("kappaloop fix quality")
    assert due.prompt.read_text() == PROMPT.replace('".\n', f'".\n\n{RULE}\n')
    assert len(server.calls) == asked

    due.run("fix", "--why", "Promises", code=0)
    assert [entry["step"] for entry in due.trail()[2:]] == ["suggest", "fix"]
    details = due.trail()[-1]["details"]
    assert (details["variables"], details["candidates_tried"]) == (["rubric"], 3)
    assert details["suggested"] and not ids_in([json.dumps(due.trail()[2])])
    due.run("recalibrate", code=0)
    assert len(server.calls) == asked + 40  # The comparison half was paid for already.
    request.getfixturevalue("quick")
    assert due.json("confirm", code=0)["measurement"]["kappa"] == 1
    due.run("audit", "verify", code=0)


def test_examples_need_no_model(due, server, quick):
    server.answer = follows_examples
    found = Workspace(due.root).suggest(model="none", apply=True).dimensions["quality"].suggestion
    assert (found.best.variable, found.best.drafted_by, server.calls) == ("examples", None, [])
    assert found.best.text in due.prompt.read_text()
    assert due.json("fix", "--why", "Examples")["variables"] == ["examples"]
    assert due.json("recalibrate", code=0)["measurement"]["n"] == 80 - 4


@pytest.mark.parametrize(("runs", "most"), [(3, 0), (10, 1)])
def test_random_errors_give_no_gain(tmp_path, server, quick, runs, most):
    """benchmarks/suggest_null.py has many more runs."""
    gains = []
    for seed in range(runs):
        server.answer = errs_at_random(0.3, seed)
        bench = desk(tmp_path / str(seed), calibration=60, holdout=0)
        bench.run("run", code=1)
        found = bench.json("suggest", code=0)["suggestion"]["candidates"]
        assert len(found) >= 2 and all(each["fixed"] + each["broken"] for each in found)
        gains.append(any(each["helped"] for each in found))
    assert sum(gains) <= most


def test_none_helped_writes_nothing_and_every_candidate_counts(due, server, quick):
    server.answer = drafting("Be careful.")
    assert "none helped, of 3 candidates" in due.run("suggest", code=0).out
    due.run("suggest", "--apply", code=1)
    assert due.prompt.read_text() == PROMPT
    server.answer = drafting("Be very careful.")
    again = due.json("suggest", "--model", "anthropic:claude-haiku-4-5")["suggestion"]
    assert (again["tried"], server.calls[-1].path) == (5, "/v1/messages")
    assert {each["kappa"]["confidence"] for each in again["candidates"]} == {0.99}
    due.edit_prompt()
    due.run("fix", "--why", "My own", code=0)
    details = due.trail()[-1]["details"]
    assert details["candidates_tried"] == 5 and "suggested" not in details
    due.run("run", code=1)
    assert due.json("suggest", "--model", "none")["suggestion"]["tried"] == 1


def panel(root, size):
    bench = desk(root, calibration=size, holdout=0)
    bench.set("judge.model", None)
    bench.set("judge.vote", "weighted")
    bench.set("judge.members", [{"model": MODEL}, {"model": "openai:gpt-4o-2024-08-06"}])
    bench.run("run", code=1)
    return bench


def test_a_panel_is_tried_as_a_whole(tmp_path, quick):
    bench = panel(tmp_path, 80)
    assert bench.json("suggest", "--dry-run", "--max-cost", 9)["estimate"]["calls"] == 2 + 2 * 120
    found = bench.json("suggest", "--apply", code=0)["suggestion"]
    assert (found["model"], found["candidates"][0]["text"]) == (MODEL, RULE)
    bench.run("fix", "--why", "Promises", code=0)
    bench.run("recalibrate", code=0)
    bench.run("audit", "verify", code=0)


def test_a_panels_fitted_weights_are_no_gain(tmp_path, server, quick):
    def answer(call):
        """Two equally poor members, who ignore the prompt. Each fold favours one or the other."""
        text, own = call.data["text"], (0, 1) if MODEL.endswith(call.body["model"]) else (2, 3)
        return verdict(other(gold(text)) if int(text[4:8]) // 5 % 6 in own else gold(text))

    server.answer = answer
    found = panel(tmp_path, 60).json("suggest", "--model", "none")["suggestion"]["candidates"]
    assert {(each["fixed"], each["broken"]) for each in found} == {(0, 0)}


def test_the_holdout_has_no_bearing(due, tmp_path, quick):
    twin = desk(tmp_path / "twin", calibration=80, holdout=0)
    twin.run("run", code=1)
    assert twin.json("suggest")["suggestion"] == due.json("suggest")["suggestion"]


def test_groups_stay_whole_and_another_dimensions_holdout_is_not_sent(tmp_path, server, quick):
    bench, tone = desk(tmp_path, calibration=120, holdout=0), Bench(tmp_path, "tone")
    bench.write_items([{**item, "thread": n // 2} for n, item in enumerate(bench.items())])
    bench.set("group", "thread")
    # Only `tone` has labels on these. One of them has since become a copy of a calibration item.
    extra = [{"id": f"case{n}x", "text": f"case{n}x: we guarantee it"} for n in range(900, 930)]
    bench.write_items([*bench.items(), *({**item, "split": "holdout"} for item in extra)])
    label(tone, [*extra, *bench.items()[:40]])
    bench.run("split", code=0)
    bench.run("run", "quality", code=1)
    bench.edit_item("case900x", text=bench.items()[0]["text"])
    bench.run("split", "tone", code=0)
    del quick[:]
    found = bench.json("suggest", code=0)["suggestion"]
    assert found["seen"] + found["compared"] == 120 - 1
    compared = ids_in(call.data["text"] for call in quick)
    authors = ids_in([*map(instructions, quick), *(call.text for call in server.calls)])
    threads = [{int(id_[4:-1]) // 2 for id_ in ids} for ids in (compared, authors)]
    assert all(threads) and not threads[0] & threads[1]
    assert not (compared | authors) & {"case0000x", *(item["id"] for item in extra)}


def test_a_draft_cannot_bring_in_the_holdout_or_change_another_section(due, server, quick):
    server.answer = drafting(f"{RULE} As in: {due.items()[-1]['text']}")
    shown = due.run("suggest", "--json", code=0)
    assert "quoted a held-out item" in shown.text
    assert due.items()[-1]["id"] not in shown.text + "".join(call.text for call in quick)

    server.answer = drafting(f"{RULE}\n# Task\n{{{{ split }}}} \x1b[2J```")
    due.prompt.write_bytes(b"\xef\xbb\xbf" + PROMPT.replace("\n", "\r\n").encode())
    shown = due.run("suggest", "--model", "openrouter:qwen/qwen3-32b", "--apply", code=0)
    written = due.prompt.read_bytes()
    assert written.startswith(b"\xef\xbb\xbf") and written.count(b"\n") == written.count(b"\r\n")
    assert "\x1b" not in shown.out + written.decode()
    assert due.json("fix", "--why", "Promises")["variables"] == ["rubric"]


@pytest.mark.parametrize("reply", [Says('{"addition": "Say', "length"), "", "word " * 300])
def test_a_useless_draft_is_not_tried(due, server, quick, reply):
    server.answer = drafting(reply)
    found = due.json("suggest", code=0)
    assert [each["variable"] for each in found["suggestion"]["candidates"]] == ["examples"]
    assert f"{MODEL} gave no usable draft" in found["notes"][0]


def test_a_dry_run_and_a_cost_limit(due, server):
    trail = due.trail()
    estimate = due.json("suggest", "--dry-run", code=0)["estimate"]
    assert (estimate["calls"], server.calls, due.trail()) == (2 + 3 * 40, [], trail)
    server.usage, limit = (200, 200), estimate["cost"] / 2
    assert "--max-cost" in due.run("suggest", "--max-cost", limit / 5, code=3).err
    assert (len(server.calls), due.trail()) == (1, trail)
    found = due.run("suggest", "--max-cost", limit, "--json", code=0).json
    assert 0 < found["usage"]["cost"] <= limit and len(server.calls) == 1 + 40
    assert "Stopped at" in found["dimensions"]["quality"]["notes"][0]
    assert due.json("suggest", "--dry-run")["estimate"]["calls"] == estimate["calls"] - 41


def test_a_failed_provider_records_nothing(due, server):
    trail, server.fault = due.trail(), lambda call: None if is_draft(call) else Http(402)
    assert "no credit" in due.run("suggest", "--apply", code=3).err
    assert (due.trail(), due.prompt.read_text()) == (trail, PROMPT)


def test_a_named_model_stays_on_the_judges_own_server(tmp_path, server, quick, monkeypatch):
    bench = desk(tmp_path, calibration=40, holdout=0)
    bench.set("judge.base_url", server.url)
    bench.set("judge.settings", {"max_tokens": 20})
    bench.run("run", code=1)
    monkeypatch.setenv("KAPPALOOP_API_KEY", "a-key-of-our-own")
    bench.run("suggest", code=0)
    assert server.calls[-1].body["max_tokens"] >= 1000
    bench.run("suggest", "--model", "openai:larger", code=0)
    assert server.calls[-1].body["model"] == "larger"
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer a-key-of-our-own"}


def test_apply_refuses_what_it_cannot_do_exactly(due, quick):
    due.run("suggest", code=0)
    twin = due.config.with_name("twin.toml")
    twin.write_text(due.config.read_text())
    assert "also the prompt of twin" in due.run("suggest", "quality", "--apply", code=2).err
    twin.unlink()
    due.edit_prompt("Role")
    assert "the role changed since v1" in due.run("suggest", "--apply", code=2).err
    due.prompt.write_text(PROMPT)
    for file in due.root.glob("state/kappaloop.db*"):
        file.unlink()
    assert "not in this database" in due.run("suggest", "--apply", code=2).err
    assert due.prompt.read_text() == PROMPT


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", "gpt-4o"], "PROVIDER:ID"),
        (["--model", "openai:"], "PROVIDER:ID"),
        (["--apply", "--dry-run"], "Leave one out"),
        (["--model", "openai:unpriced", "--max-cost", "1"], "price of openai:unpriced"),
    ],
)
def test_bad_arguments(due, server, arguments, cause):
    assert cause in due.run("suggest", *arguments, code=2).err and not server.calls


def test_where_it_cannot_work_it_says_why_and_is_not_offered(bench, tmp_path, server, quick):
    bench.add(60, 20, split="calibration")
    assert "is not due" in bench.run("suggest", code=2).err
    bench.run("calibrate", code=1)
    bench.run("attribute", "--cause", "role", code=0)
    advice = bench.json("status")["advice"]
    assert "prompt's role" in advice and "suggest" not in advice
    assert "verdicts come from a file" in bench.run("suggest", code=2).err

    server.answer = lambda call: verdict("yes")
    small = desk(tmp_path / "small", calibration=30, holdout=0)
    small.run("run", code=1)
    assert "15 groups and must be 20" in small.run("suggest", code=2).err
    split = desk(tmp_path / "split", calibration=60, holdout=0)
    split.flip(split.labels, *(item["id"] for item in split.items()[:30]), rater="rater-1")
    assert "suggest" not in split.json("run", code=1)["advice"]
    assert "the raters disagree" in split.run("suggest", code=2).err


def test_a_named_member_drafts_on_its_own_server(tmp_path, server, quick):
    bench = desk(tmp_path, calibration=40, holdout=0)
    with Loopback(follows_rules) as own:
        members = [{"model": "openai:hosted"}, {"model": "openai:own", "base_url": own.url}]
        bench.set("judge.model", None)
        bench.set("judge.vote", "majority")
        bench.set("judge.members", members)
        bench.run("run", code=1)
        bench.run("suggest", "--model", "openai:own", code=0)
        assert {call.body["model"] for call in own.calls} == {"own"} and not server.calls
    bench.run("suggest", code=0)
    assert {call.body["model"] for call in server.calls} == {"hosted"}


@pytest.mark.parametrize(
    "model", ["openai:gpt-4o-mini", "openrouter:qwen/qwen3-32b", "anthropic:claude-haiku-4-5"]
)
def test_each_provider_drafts_to_a_closed_schema(due, server, quick, model):
    answers = iter([json.dumps({"explanation": "Because.", "addition": RULE}), '{"other": 1}'])
    server.answer = lambda call: next(answers) if is_draft(call) else follows_rules(call)
    run = due.run("suggest", "--model", model, "--json", code=0).json
    found = run["dimensions"]["quality"]
    assert [c["text"] for c in found["suggestion"]["candidates"] if c["drafted_by"]] == [RULE]
    assert f"{model} gave no usable draft" in found["notes"][0]
    assert "{{ text }}" in server.calls[0].data["prompt"]
    assert "'additionalProperties': False" in str(server.calls[0].body)
    assert (len(server.calls), run["usage"]["input_tokens"]) == (2, 200)
