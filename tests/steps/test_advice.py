"""What kappaloop says to do next can be done, and its figures are called what they are."""

import shlex
import sys

import pytest
from workbench import cli, write_csv


@pytest.mark.parametrize(("weights", "name"), [("none", "raw"), ("linear", "weighted")])
def test_agreement_is_called_weighted_where_it_is(bench, tmp_path, weights, name):
    bench.set("weights", weights)
    bench.add(40, 12, split="calibration")
    terminal = bench.run("calibrate", code=1).text
    markdown = bench.run("audit", "report", "--format", "markdown").text
    bench.run("audit", "report", "--output", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    condition = "weighted agreement" if name == "weighted" else "agreement"
    assert f"{name} agreement 0.70" in terminal and f"FAIL {condition} 0.70" in terminal
    assert f"Not met: {condition} 0.70" in markdown
    assert f"{name.capitalize()} agreement 0.70" in html and f"<td>{condition}</td>" in html
    assert "agreement" in [c["name"] for c in bench.json("status")["measurement"]["conditions"]]


def test_a_marginal_pass_has_a_way_back(bench):
    bench.add(190, 37, split="calibration")
    bench.add(60, split="holdout")
    bench.run("calibrate", code=0)
    assert "more labelled items" not in bench.run("confirm", code=2).err
    for step in (["confirm"], ["attribute"], ["fix", "--why", "Nothing yet."]):
        assert "attribute quality --show`, change one thing" in bench.run(*step, code=2).err
    bench.run("attribute", "--show", code=0)
    bench.edit_prompt()
    assert bench.json("fix", "--why", "A clearer rule.", code=0)["state"] == "recalibrate"


def test_ties_come_first_unless_the_raters_fail(bench):
    ids = bench.add(120)
    bench.flip(bench.labels, ids[0], rater="b")
    assert bench.json("status")["next"] == "kappaloop label quality --adjudicator NAME"
    assert "in gold/adjudicated.csv" in bench.json("status")["advice"]
    assert "`kappaloop label --adjudicator NAME`" in bench.run("calibrate", code=2).err
    assert "Put theirs" in bench.run("label", "--rater", "NAME", "--export", code=2).err
    bench.flip(bench.labels, *ids[1:60], rater="b")
    assert bench.json("status")["next"] == "kappaloop calibrate quality"


def test_each_stage_of_a_sample_has_its_next_command(frozen, tmp_path):
    for arguments in ([], ["june"]):
        message = frozen.run("monitor", *arguments, code=2).err
        assert "--name NAME" in message and "import FILE --sample NAME" in message
    ids = [f"p{n}" for n in range(40)]
    write_csv(tmp_path / "pool.csv", [{"id": id_, "text": f"fresh {id_}"} for id_ in ids])
    drawn = frozen.run("sample", tmp_path / "pool.csv", "--size", 40, "--name", "june", "--json")
    assert drawn.json["next"] == "kappaloop label --sample june --rater NAME"
    command = frozen.json("status")["next"]
    assert command == "kappaloop label quality --sample june --rater NAME"
    assert command in frozen.run("monitor", code=2).err
    frozen.run(*command.replace("NAME", "a").split()[1:], "--export", tmp_path / "sheets", code=0)

    folder = frozen.root / "gold/samples/june"
    gold = [{"id": id_, "label": ("no", "yes")[n % 2]} for n, id_ in enumerate(ids)]
    rated = [row | {"dimension": "quality", "rater": rater} for row in gold for rater in "ab"]
    write_csv(folder / "labels.csv", rated)
    assert frozen.json("status")["next"] == "kappaloop items quality --sample june"
    write_csv(folder / "verdicts.csv", gold)
    frozen.flip(folder / "labels.csv", "p0", rater="b")
    assert frozen.json("status")["next"].endswith("--sample june --adjudicator NAME")
    assert "label --sample june --adjudicator NAME" in frozen.run("monitor", code=2).err


def test_the_advice_on_a_spent_holdout_counts_what_is_reserved(frozen):
    ids = frozen.add(40, 30, sample="june")
    frozen.run("monitor", code=1)
    frozen.run("attribute", code=0)
    frozen.edit_prompt()
    frozen.rejudge(also=ids)
    frozen.run("fix", "--why", "A clearer rule.", code=0)
    frozen.run("recalibrate", code=0)
    frozen.add(20)
    text = frozen.run("run", code=1).text
    assert "Add 30 or more" in text and "30 are missing" in text
    frozen.add(40)
    text = frozen.run("run", code=1).text
    assert "60 new groups can take its place" in text and "Add " not in text


def test_gold_needs_two_raters_until_it_has_them(bench, tmp_path):
    write_csv(tmp_path / "pool.csv", [{"id": n, "text": f"fresh {n}"} for n in range(40)])

    def command():
        return bench.run("sample", tmp_path / "pool.csv", "--size", 5, "--json").json["next"]

    assert command() == "kappaloop label --rater NAME --rater NAME"
    bench.set("humans.single_rater", "One expert.")
    assert command() == "kappaloop label --rater NAME"


def test_items_are_called_groups_only_where_some_share_one(bench):
    bench.set("group", "thread")
    bench.set("humans.single_rater", "One expert.")
    for thread in range(10):
        bench.add(1, raters="a", split="calibration", thread=thread)
    assert "FAIL items 10 needs 20" in bench.run("calibrate", code=1).text
    bench.run("attribute", code=0)
    assert "Add labelled items" in bench.json("status")["advice"]
    bench.add(4, raters="a", split="calibration", thread="t")
    assert bench.json("status")["advice"].endswith("Gold has 4 new items since then. Record that.")
    bench.run("fix", "--why", "More items.", code=0)
    assert "FAIL groups 11 needs 20" in bench.run("recalibrate", code=1).text


def test_the_placeholder_is_no_reason(bench):
    bench.add(40, 12, split="calibration")
    command = shlex.split(bench.json("run", code=1)["next"])[1:]
    bench.edit_prompt()
    assert "your own words" in bench.run(*command, code=2).err
    assert "your own words" in bench.run("fix", "--why", "…", code=2).err


def test_a_program_is_not_sent_to_the_prompt(bench):
    (bench.root / "judge.py").write_text(
        "import json, sys\nfor item in map(json.loads, sys.stdin):\n"
        "    print(json.dumps({'id': item['id'], 'label': 'yes'}), flush=True)\n"
    )
    bench.set("judge.verdicts", None)
    bench.set("judge.command", [sys.executable, "judge.py"])
    bench.add(60, split="calibration")
    bench.run("calibrate", code=1)
    found = bench.json("attribute", code=0)
    advice = [found["advice"], bench.json("status")["advice"], found["clusters"][0]["fix"]]
    assert all("program" in text and "prompt" not in text for text in advice)


def test_numeric_labels_are_told_from_their_counts(tmp_path):
    assert cli("-C", tmp_path, "init", "--labels", "2,4,5").code == 0
    config = tmp_path / "configs/quality.toml"
    assert "# command = [" in config.read_text() and "# watch = [" in config.read_text()
    config.write_text(config.read_text().replace("# positive", "positive"))
    write_csv(tmp_path / "v.csv", [{"id": n, "label": v} for n, v in enumerate("24455")])
    text = cli("-C", tmp_path, "gate", tmp_path / "v.csv", "--min-pass-rate", 0.3).text
    assert "5 verdicts: 1 × '2', 2 × '4', 2 × '5'" in text and "40.0% are '5'" in text
