"""A challenger walks the same states as the judge that gates, and never disturbs it."""

import copy
import json
import shutil
import tomllib
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from drawn_bench import DrawnBench
from workbench import read_csv, write_csv


def ids(numbers):
    return [f"i{n:04}x" for n in numbers]


def test_init_copies_the_judge_and_leaves_it_alone(frozen, challenger):
    before, own = frozen.run("check", "--json", code=0).out, challenger("mini")
    frozen.run("init", "QUALITY@mini", "--model", "small-1", code=0)
    judge = {
        "model": "small-1",
        "prompt": "configs/prompts/quality@mini.md",
        "verdicts": "gold/verdicts/quality@mini.csv",
    }
    assert tomllib.loads(own.config.read_text()) == {"judge": judge}
    assert (frozen.root / judge["prompt"]).read_text() == frozen.prompt.read_text()
    own.config.write_text("not TOML")
    assert frozen.run("check", "--json", code=0).out == before
    frozen.run("run", code=0)
    found = frozen.run("status", "--json", code=0).json
    assert (list(found["dimensions"]), list(found["challengers"])) == (["quality"], [own.name])
    assert "not valid TOML" in own.run("status", code=2).text


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("init qualty@x", "The nearest is 'quality'"),
        ("init quality@", "cannot name a challenger"),
        ("init quality@a@b", "cannot name a challenger"),
        ("init quality@v2", "kept for former judges"),
        ("init quality@x --labels a,b", "its dimension's scale"),
        ("init tone --model m", "--model is for a challenger"),
        ("calibrate quality@x", "there is no challenger"),
        ("compare", "has no challenger"),
        ("promote quality --why because", "takes a challenger"),
    ],
)
def test_a_wrong_command_is_refused(bench, command, cause):
    assert cause in bench.run(*command.split(), code=2).text
    assert [path.name for path in bench.root.glob("configs/*.toml")] == ["quality.toml"]


def test_all_but_the_judge_is_the_dimensions(frozen, challenger):
    own = challenger("x").start()
    table = own.config.read_text()
    own.config.write_text(f"{table}[gate]\nthreshold = 0.1\n")
    assert "[judge] table alone" in own.run("calibrate", code=2).text
    own.config.write_text(table)
    prompt = frozen.root / "configs/prompts/quality@x.md"
    prompt.write_text("Is this right? {{ text }} {{ answer }}")
    assert "the same placeholders: {{ text }}" in own.run("calibrate", code=2).text


def test_it_cannot_borrow_the_judges_verdicts(frozen, challenger):
    own = challenger("x").start()
    own.config.write_text(own.config.read_text().replace("quality@x.csv", "quality.csv"))
    assert "another version of this judge" in own.run("calibrate", code=2).text
    own.config.write_text(own.config.read_text().replace("gold/verdicts/", "elsewhere/"))
    assert "Rename the file" in own.run("calibrate", code=2).text


def test_a_certified_challenger_gates_nothing(frozen, spare):
    assert spare.json("check", code=0)["next"].startswith("kappaloop promote quality@spare")
    gate = ("gate", f"gold/verdicts/{spare.file}", spare.name, "--min-pass-rate", 1)
    assert "only a challenger" in frozen.run(*gate, code=0).text
    frozen.run(*gate, "--require-certified", code=1)


@pytest.mark.slow
def test_ten_challengers_get_three_failed_looks_between_them(frozen, challenger):
    certificate = frozen.json("check")["certificate"]
    rivals = [challenger(f"c{n}").start(ids(range(60 + n, 90 + n))) for n in range(10)]
    codes = []
    for own in rivals:
        own.run("calibrate", "--same-verdicts", code=0)
        codes.append(own.run("confirm").code)
    assert codes == [1, 1, 1] + [2] * 7
    assert "3 looks at it failed" in rivals[-1].run("confirm").text
    # One renews the holdout for them all, and the judge's own stays unseen.
    held = frozen.side("holdout")
    frozen.add(70)
    rivals[0].answer(ids(range(60, 90))).run("split", "--renew", code=0)
    last = rivals[-1].answer(ids(range(69, 99)))
    assert last.json("run", code=0)["certificate"]["holdout"]["n"] == 70
    assert set(held) < set(frozen.side("holdout"))
    assert frozen.json("check", code=0)["certificate"] == certificate
    last.promote()
    frozen.run("check", code=0)
    frozen.run("audit", "verify", code=0)


def test_run_keeps_a_spare_ready_and_its_demotion_is_its_own(frozen, spare):
    frozen.add(40, sample="m1")
    assert "no verdict in gold/samples/m1/verdicts/" in frozen.run("run", code=0).text
    assert "no verdicts on sample m1" in spare.promote(2).text
    spare.answer(sample="m1")
    assert "must first hold on sample m1" in spare.promote(2).text
    assert frozen.run("run", "--json", code=0).json["challengers"][spare.name]["state"] == "monitor"
    spare.answer(frozen.add(40, sample="m2")[:9], "m2")
    assert "demoted provisionally" in frozen.run("run", code=0).text
    assert "a sample demoted it" in spare.promote(2).text
    frozen.add(160, sample="m2")
    spare.answer(ids(range(200, 209)), "m2")
    assert frozen.run("run", "--json", code=0).json["challengers"][spare.name]["may_gate"]
    frozen.run("audit", "verify", code=0)


@pytest.mark.slow
def test_a_late_challenger_owes_the_latest_sample_and_gains_no_time(frozen, challenger):
    now = datetime.now(UTC)
    for name, days in (("m1", 25), ("m2", 50)):
        with time_machine.travel(now + timedelta(days)):
            frozen.add(40, sample=name)
            due = frozen.json("run", code=0)["due"]
    with time_machine.travel(now + timedelta(60)):
        own = challenger("late").start()
        assert "overdue" in own.json("run", code=1)["reason"]
        assert own.answer(sample="m2").json("run", code=0)["due"] == due
        own.promote()
        frozen.run("audit", "verify", code=0)


def test_a_look_borrows_every_unshown_sample_or_none(frozen, challenger):
    frozen.add(40, 1, sample="m1")
    frozen.add(40, 9, sample="m2")
    frozen.run("run", code=1)
    frozen.add(160, sample="m2")  # It holds in the end, but has been shown.
    last = frozen.add(40, sample="m3")
    frozen.run("run", code=0)
    own = challenger("x").start(ids(range(60, 63))).answer(last[:5], "m3")
    own.run("calibrate", code=0)
    assert "m1/verdicts/quality@x.csv" in own.run("confirm", "--samples", code=2).text
    items = frozen.items("gold/samples/m3")
    frozen.write_items([{**items[0], "text": "edited"}, *items[1:]], "gold/samples/m3")
    assert "adds every sample" in own.answer(sample="m1").run("confirm", "--samples", code=2).text
    frozen.write_items(items, "gold/samples/m3")
    found = own.json("confirm", "--samples", code=0)["certificate"]["holdout"]
    assert (found["n"], found["confusion"][0][1] + found["confusion"][1][0]) == (180, 8)
    own.run("run", code=0)
    own.promote()
    assert frozen.json("check", code=0)["certificate"]["holdout"]["n"] == 180
    frozen.run("audit", "verify", code=0)


@pytest.mark.slow
def test_a_failed_look_with_samples_counts_like_any_other(frozen, challenger):
    wrong = frozen.add(60, sample="m1")[:40]
    frozen.run("run", code=0)
    own = challenger("x").start().answer(wrong, "m1")
    own.run("calibrate", code=0)
    assert "After 2 more failed looks" in own.run("confirm", "--samples", code=1).text
    shown = own.run("attribute", "--show", "--all", code=0).text
    assert "60 calibration items" in shown and not any(id_ in shown for id_ in wrong)
    certificate = challenger("y").start(wrong=ids([1])).json("run", code=0)["certificate"]
    assert (certificate["looks"], certificate["failed_looks"]) == (3, 1)
    frozen.run("audit", "verify", code=0)


@pytest.mark.slow
def test_each_challengers_drawn_look_halves_the_next_ones_chance_of_error(tmp_path):
    bench = DrawnBench(tmp_path).calibrated()
    chances = []
    for number in range(3):
        name = f"quality@c{number}"
        bench.run("init", name, "--model", f"model-{number}", code=0)
        shutil.copy(bench.verdicts, tmp_path / f"gold/verdicts/{name}.csv")
        bench.run("calibrate", name, "--same-verdicts", code=0)
        if number:
            assert "c0 has an open look" in bench.run(*bench.pool(1_500, name="pool0"), name).text
        bench.run(*bench.pool(1_500, name=f"pool{number}"), name, "--anyway", code=1)
        own = copy.copy(bench)
        own.name = name
        chances.append(own.draw["alpha"])
    assert chances == [0.025, 0.0125, 0.00625]
    # The last one's look passes on the dimension's labels, and it takes over.
    sheets = bench.run("label", name, "--rater", "a", "--export", "--json", code=0).json
    assert (sheets["folder"], sheets["people"][0]["to_label"]) == (own.folder, len(own.drawn()))
    for _ in range(8):
        labels = [{"id": i, "dimension": "quality", "label": bench.truth[i]} for i in own.drawn()]
        write_csv(own.look_labels, [{**row, "rater": "a"} for row in labels])
        if bench.run("confirm", name).code == 0:
            break
    bench.run("promote", name, "--why", "It is the first to pass.", code=0)
    assert bench.json("check", code=0)["certificate"]["pool"]
    rate = bench.json("gate", "pool2.csv", "--min-pass-rate", 0, code=0)["corrected"]
    assert (rate["method"], rate["sources"]) == ("within-verdict", ["the drawn look"])
    bench.run("audit", "verify", code=0)


def test_erase_reaches_a_challengers_file_and_keeps_its_certificate(frozen, spare):
    rows = read_csv(frozen.root / "gold/verdicts" / spare.file)
    write_csv(frozen.root / "spare.csv", [{**r, "explanation": f"on {r['id']}"} for r in rows])
    spare.config.write_text(
        spare.config.read_text().replace(f"gold/verdicts/{spare.file}", "spare.csv")
    )
    frozen.run("erase", "i0070x", "--why", "A request.", code=0)
    assert "on i0070x" not in (frozen.root / "spare.csv").read_text()
    spare.run("check", code=0)


@pytest.mark.slow
def test_a_round_of_labels_is_the_challengers_too(bench):
    disputed = bench.add(160)[::3]
    bench.flip(bench.labels, *disputed, rater="b")
    bench.run("run", code=1)
    bench.edit_prompt()
    bench.run("fix", "--why", "A clearer rubric.", code=0)
    bench.run("init", "quality@x", code=0)
    bench.run("label", "quality@x", "--again", "--rater", "a", "b", "--export", code=0)
    assert "whole round" in bench.run("calibrate", "quality@x", code=2).text
    stored = bench.root / f"state/objects/{bench.trail()[-1]['details']['rows']}.json"
    found = json.loads(stored.read_text())
    taken = [row[0] for row in found["data"] if row[found["columns"].index("taken_by")]]
    rows = [{**row, "label_round": ""} for row in read_csv(bench.labels)]
    right = {row["id"]: row["label"] for row in rows if row["rater"] == "a"}
    again = [{**r, "label": right[r["id"]], "label_round": 2} for r in rows if r["id"] in taken]
    write_csv(bench.labels, rows + again)
    decided = [{"id": id_, "dimension": "quality", "label": right[id_]} for id_ in disputed]
    write_csv(bench.root / "gold/adjudicated.csv", [r for r in decided if r["id"] not in taken])
    shutil.copy(bench.verdicts, bench.root / "gold/verdicts/quality@x.csv")
    bench.run("run", "quality@x", "--same-verdicts", code=0)
    bench.run("audit", "verify", code=0)
