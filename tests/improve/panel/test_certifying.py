"""A panel goes through the same loop as any judge."""

import json
import shutil
import sys

import pytest
from sklearn.metrics import cohen_kappa_score
from workbench import SHARED, Bench, needs_shared, read_csv, write_csv

pytestmark = pytest.mark.slow


def test_a_majority_is_certified_and_monitored(recorded):
    found = recorded.json("run", code=0)
    assert found["measurement"]["kappa"] == 1
    assert [member["kappa"] for member in found["panel"]["members"]] == [0.8] * 3
    assert not found["panel"]["one_suffices"]
    assert found["certificate"]["members"] == {"a": 1, "b": 1, "c": 1}
    assert found["certificate"]["verdicts_from"] == "outside"
    recorded.run("audit", "report", "--output", recorded.root / "report.html", code=0)
    assert "<code>b</code>, weight 1" in (recorded.root / "report.html").read_text("utf-8")
    assert "`b`, weight 1" in recorded.run("audit", "report", "--format", "markdown").out

    recorded.add(60, sample="2027-01")
    recorded.vote("a", lambda n: True, "2027-01")
    assert recorded.json("run", code=0)["state"] == "frozen"  # It waits for the other files.
    assert "2027-01/verdicts/b.csv: is missing" in recorded.run("monitor", "2027-01", code=2).text
    recorded.vote("b", lambda n: n % 3 == 0, "2027-01")
    recorded.vote("c", lambda n: False, "2027-01")
    assert recorded.json("run", code=1)["state"] == "degraded"
    shown = recorded.json("attribute", "--show")["disagreements"]
    assert len(shown) == 20 and "[c: " in shown[0]["explanation"]
    recorded.run("audit", "verify", code=0)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        # The other two outvote it, so the panel's own verdict stays as it was.
        (lambda p: p.flip(p.file("c"), "i0199x"), "verdicts"),
        (lambda p: p.seat("a", "b"), "model"),
        (lambda p: p.set("judge.vote", "weighted"), "model"),
        (lambda p: p.edit_prompt(), "rubric"),
    ],
)
def test_any_change_to_a_member_voids_the_certificate(recorded, edit, named):
    recorded.run("run", code=0)
    edit(recorded)
    assert recorded.json("check", code=1)["changed"] == [named]


def test_members_keep_their_files_in_a_new_panel_but_not_under_a_new_prompt(recorded):
    recorded.run("run", code=0)
    recorded.vote("d", lambda n: n % 7 == 0)
    recorded.vote("e", lambda n: n % 11 == 0)
    recorded.seat("e", "a", "b", "c", "d")
    recorded.run("recalibrate", code=0)
    recorded.edit_prompt()
    assert "another version of this judge" in recorded.run("recalibrate", code=2).text


@pytest.mark.parametrize("seats", ["abc", "cab"])
def test_votes_cannot_be_rewritten_after_a_failed_look(recorded, seats):
    for name in "ab":
        recorded.vote(name, lambda n, name=name: n > 160 or n == ord(name) - 90)
    recorded.run("run", code=1)
    recorded.vote("a", lambda n: False)
    assert "not count as a fix after" in recorded.run("fix", "--why", "tidy", code=2).text
    recorded.add(2, split="calibration")
    for name in "abc":
        recorded.vote(name, lambda n, name=name: n == ord(name))
    recorded.seat(*seats)
    recorded.run("fix", "--why", "more items", code=0)
    assert "verdicts" in recorded.trail()[-1]["details"]["changed"]
    recorded.run("recalibrate", code=0)
    assert "have changed since" in recorded.run("confirm", code=2).text


def test_weights_come_from_calibration_alone_and_stay_frozen(recorded):
    recorded.set("judge.vote", "weighted")
    recorded.vote("a", lambda n: n < 100 and n % 25 == 0)
    # These two are perfect on the holdout, which must earn them nothing.
    recorded.vote("b", lambda n: n < 100 and n % 4 < 2)
    recorded.vote("c", lambda n: n < 100 and n % 8 < 4)
    found = recorded.json("run", code=0)
    weights = found["certificate"]["members"]
    assert weights["a"] > 0.9 and found["panel"]["one_suffices"]
    recorded.add(200, split="calibration")
    for name in "abc":
        rows = [{"id": f"i{n:04}x", "label": "no"} for n in range(200, 400)]
        write_csv(recorded.file(name), [*read_csv(recorded.file(name)), *rows])
    assert recorded.json("run", code=0)["certificate"]["members"] == weights
    recorded.run("audit", "verify", code=0)


def test_verdicts_under_earlier_weights_do_not_gate(recorded, tmp_path):
    recorded.set("judge.vote", "weighted")
    recorded.run("run", code=0)
    traffic = tmp_path / "traffic/items.jsonl"
    traffic.parent.mkdir()
    traffic.write_text(json.dumps({"id": "t1", "text": "new"}))
    out = tmp_path / "out.csv"
    assert "verdicts/a.csv" in recorded.run("judge", traffic, "--output", out, code=2).text
    for name in "abc":
        write_csv(traffic.parent / f"verdicts/{name}.csv", [{"id": "t1", "label": "no"}])
    write_csv(traffic.parent / "verdicts/a.csv", [{"id": "t1", "label": "no", "fingerprint": "f"}])
    assert "another judge's" in recorded.run("judge", traffic, "--output", out, code=2).text
    write_csv(traffic.parent / "verdicts/a.csv", [{"id": "t1", "label": "no"}])
    recorded.run("judge", traffic, "--output", out, code=0)
    recorded.run("gate", out, "--min-pass-rate", "0.5", code=1)

    recorded.flip(recorded.labels, "i0000x", "i0001x")
    assert recorded.json("run", code=0)["version"] == "v1"
    assert "another fingerprint" in recorded.run("gate", out, "--min-pass-rate", ".5", code=0).text


def test_live_command_and_recorded_members_sit_together(live, server):
    program = "import json, sys\nfor l in sys.stdin: print(json.dumps(\n"
    program += "  {'id': json.loads(l)['id'], 'label': 'no' if 'refund' in l else 'yes'}))"
    (live.root / "member.py").write_text(program)
    live.set(
        "judge.members",
        [
            {"model": "openai:strict"},
            {"model": "script", "command": [sys.executable, "member.py"], "watch": ["member.py"]},
            {"model": "file", "verdicts": "gold/verdicts/quality.csv"},
        ],
    )
    certificate = live.json("run", code=0)["certificate"]
    assert (
        certificate["served"] == ["strict for openai:strict"]
        and certificate["repeatability"]["flips"] == 0
    )
    assert certificate["verdicts_from"] == "outside"
    (live.root / "member.py").write_text(program + "\n# edited")
    assert live.json("check", code=1)["changed"] == ["code"]
    (live.root / "member.py").write_text(program)
    server.served = "stricter"
    assert (
        "now serves stricter" in live.run("run", "--no-holdout", code=0).text + live.run("run").text
    )
    live.run("audit", "verify", code=0)


def test_a_new_member_is_the_only_one_asked_and_a_fresh_clone_asks_nobody(live, server):
    assert live.json("calibrate", "--dry-run")["estimate"]["calls"] == 3 * 32
    live.run("calibrate", code=1)
    assert len(server.calls) == 3 * 32
    live.run("attribute", "--cause", "model", code=0)
    live.set("judge.members", [{"model": f"openai:{m}"} for m in ("strict", "mild", "fourth")])
    live.run("fix", "--why", "another member", code=0)
    live.run("recalibrate", code=1)
    assert {call.body["model"] for call in server.calls[96:]} == {"fourth"}
    for file in live.root.glob("state/kappaloop.db*"):
        file.unlink()
    assert len(live.json("panel", code=0)["disputes"]) == 8
    live.run("attribute", "--cause", "model", code=0)
    live.set("judge.members", [{"model": f"openai:{m}"} for m in ("soft", "fourth", "strict")])
    live.run("fix", "--why", "other seats", code=0)
    live.run("recalibrate", code=1)
    assert len(server.calls) == 4 * 32


def test_a_member_served_by_another_members_model_cannot_gate(live, server, tmp_path):
    live.set("judge.members", [{"model": f"openai:{m}"} for m in ("strict", "mild")])
    live.edit_prompt(line="A promise of a refund is never acceptable.")
    live.run("run", code=0)
    server.served = "mild"
    (tmp_path / "new.jsonl").write_text('{"id": "t1", "text": "You are a fool."}')
    live.run("judge", tmp_path / "new.jsonl", "--output", tmp_path / "out.csv", code=0)
    said = live.run("gate", tmp_path / "out.csv", "--min-pass-rate", "1", code=0).text
    assert "served mild for openai:strict" in said
    assert live.json("run")["steps"][0]["step"] == "change"


def test_a_vouched_file_stays_on_the_certificate_whatever_its_seat(recorded):
    recorded.run("calibrate", code=0)
    recorded.edit_prompt()
    recorded.run("recalibrate", "--same-verdicts", code=0)
    recorded.seat("c", "b", "a")
    assert "--same-verdicts" in " ".join(recorded.json("run", code=0)["certificate"]["waivers"])


@pytest.mark.parametrize(
    ("key", "value", "says"),
    [
        ("judge.vote", None, 'needs `vote = "weighted"`'),
        ("judge.members", [{"model": "a", "verdicts": "a.csv"}], "has one member"),
        ("judge.members", None, "`judge.model` is missing"),
        ("judge.members", [{"modle": "a"}, {"model": "b"}], "nearest known one is `model`"),
        ("judge.members", [{"model": "a", "verdicts": "x/v.csv"}] * 2, "share a name"),
        ("judge.members", [{"model": "a"}, {"model": "b"}], "must be PROVIDER:ID"),
        ("judge.members", [{"model": "openai:a"}] * 2, "members 1 and 2 that are one judge"),
        ("judge.verdicts", "v.csv", "`verdicts` belongs to a member"),
        ("judge.claims", "text", "a recorded member cannot judge"),
        ("monitor.fixed_corpus", "one set", "recorded members cannot be asked"),
        ("generator", "b", "same family as the generator"),
    ],
)
def test_a_panel_that_cannot_work_is_refused_with_the_cause(recorded, key, value, says):
    recorded.set(key, value)
    assert says in recorded.run("calibrate", code=2).text
    assert not recorded.trail()


@needs_shared
def test_llmbar_weights_rescue_a_panel_that_its_majority_ruins(tmp_path):
    panel = Bench(tmp_path, "better")
    shutil.copytree(
        SHARED / "data/llmbar", tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    files = {
        model: f"gold/verdicts/{model}-metrics_reference.csv"
        for model in ("chatgpt", "falcon", "gpt-4", "llama2", "palm2")
    }
    members = [{"model": model, "verdicts": file} for model, file in files.items()]
    panel.set("judge", {"prompt_id": "metrics_reference", "vote": "majority", "members": members})
    assert panel.json("calibrate", code=1)["measurement"]["kappa"] < 0.4
    panel.run("attribute", "--cause", "model", code=0)
    panel.set("judge.vote", "weighted")
    panel.run("fix", "--why", "weigh the members", code=0)
    assert "gpt-4 alone is as good as the panel" in panel.run("recalibrate", code=0).text
    found = panel.json("confirm", "--anyway")["measurement"]

    gold, holdout = {r["id"]: r["label"] for r in read_csv(panel.labels)}, panel.side("holdout")
    alone = []
    for file in files.values():
        given = {row["id"]: row["label"] for row in read_csv(tmp_path / file)}
        verdicts = [given[i] or {"1": "2", "2": "1"}[gold[i]] for i in holdout]
        alone.append(cohen_kappa_score([gold[i] for i in holdout], verdicts))
    assert found["side"] == "holdout" and found["kappa"] >= max(alone) - 0.03
    listed = panel.json("panel", code=0)
    assert 0 < listed["errors_in_most_disputed"] < 1 and not listed["may_resolve"]
    assert not {d["item"] for d in listed["disputes"] + listed["blind_spots"]} & set(holdout)


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("seated", [False, True])
def test_a_programs_script_is_frozen_without_being_listed(bench, absolute, seated):
    bench.add(30, split="calibration")
    script = bench.root / "judge.py"
    answer = "print(json.dumps({'id': i['id'], 'label': ['no', 'yes'][int(i['text'][-2]) % 2]}))"
    script.write_text(f"import json, sys\nfor i in map(json.loads, sys.stdin): {answer}")
    own = {"model": "script", "command": [sys.executable, str(script) if absolute else "judge.py"]}
    other = {"model": "file", "verdicts": "gold/verdicts/quality.csv"}
    judge = {"vote": "majority", "members": [own, other]} if seated else own
    bench.set("judge", {"prompt": "configs/prompts/quality.md", **judge})
    bench.run("calibrate", code=0)
    script.write_text(script.read_text().replace("['no', 'yes']", "['yes', 'yes']"))
    assert bench.json("check", code=1)["changed"] == ["code"]
    assert bench.json("recalibrate", code=1)["measurement"]["kappa"] <= 0
