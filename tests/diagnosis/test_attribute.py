import os
import pty
import select
import shutil
import subprocess
import sys

import pytest
from sklearn.metrics import cohen_kappa_score
from workbench import SHARED, Bench, add_csv, cli, needs_shared, read_csv, write_csv


def test_a_planted_slice_is_the_top_cluster(planted):
    found = planted.json("attribute", code=0)
    [cluster] = found["clusters"]
    assert (cluster["cause"], cluster["size"], cluster["kappa_if_fixed"]) == ("examples", 24, 1)
    assert "24 of 24" in cluster["evidence"]
    assert sorted(d["id"] for d in found["disagreements"]) == planted.tax
    assert (found["state"], found["causes"]) == ("fix", ["examples"])
    assert cluster["examples"][0] in found["advice"]
    details = planted.trail()[-1]["details"]
    assert details["unreviewed"]
    assert set(details["clusters"][0]) == {"summary", "size", "proposed", "cause", "reviewed"}


def test_the_screen_is_short_unless_all_is_asked_for(planted, assert_unseen):
    before = planted.trail()
    short, full = planted.run("attribute", "--show"), planted.run("attribute", "--show", "--all")
    assert short.text.index("1. Wrong where topic") < short.text.index("gold no, judge yes: 12")
    assert "κ 0.52 → 1.00 if fixed" in short.text
    assert "18 more" in short.text
    assert all(f"{id_} (a " in full.text for id_ in planted.tax)
    assert max(map(len, short.out.splitlines()[:-1])) <= 80
    assert planted.trail() == before
    assert_unseen(planted, short, full, planted.run("attribute", "--json"))


@pytest.mark.parametrize(
    ("flags", "causes"),
    [
        (["--accept"], ["examples"]),
        (["--cause", "role"], ["role"]),
        (["--cause", "1=rubric"], ["rubric"]),
        (["--cause", "1=none"], []),
        (["--accept", "--cause", "model"], ["examples", "model"]),
    ],
)
def test_flags_review_the_proposals(planted, flags, causes):
    assert planted.json("attribute", *flags, code=0)["causes"] == causes
    entry = planted.trail()[-1]
    assert entry["standing"]["causes"] == causes
    assert "unreviewed" not in entry["details"]


def test_a_bad_review_records_nothing(planted):
    before = planted.trail()
    for flags, message in [
        (["--cause", "mood"], "is no cause"),
        (["--cause", "x=role"], "is no cause"),
        (["--cause", "2=role"], "no cluster 2"),
        (["--show", "--accept"], "records nothing"),
    ]:
        assert message in planted.run("attribute", *flags, code=2).text
    assert planted.trail() == before


def test_run_records_proposals_as_unreviewed(planted):
    planted.run("run", code=1)
    assert planted.trail()[-1]["summary"] == "causes: examples (unreviewed)"


def test_no_cluster_and_no_disagreement_each_say_so(bench):
    assert "Nothing has been measured" in bench.run("attribute", "--show", code=0).text
    ids = bench.add(40, split="calibration")
    bench.run("calibrate", code=0)
    assert "agrees with gold on every one" in bench.run("attribute", "--show").text
    bench.rejudge(ids[::5] + ids[1::10])
    bench.run("recalibrate", code=1)
    assert "No cluster stands out among 12" in bench.run("attribute").text
    assert bench.trail()[-1]["standing"]["causes"] == []


def test_quoted_words_stay_out_of_the_record(bench):
    wrong = bench.add(20, 20, split="calibration")
    bench.add(60, split="calibration")
    bench.write_items(
        [
            {**item, "text": f"{item['text']} {'zebra' if item['id'] in wrong else 'horse'}"}
            for item in bench.items()
        ]
    )
    bench.run("calibrate", code=1)
    assert "zebra" in bench.json("attribute")["clusters"][0]["title"]
    stored = [path.read_text() for path in bench.root.glob("state/**/*.json*")]
    assert stored
    assert not any("zebra" in text for text in stored)


def test_labels_slices_skew_and_raters(bench):
    bench.set("slices", ["topic"])
    ids = bench.add(100, 10, split="calibration", topic="wide")
    ids += bench.add(10, split="calibration", topic="narrow")
    bench.remove(*ids[21:100:2])
    bench.flip(bench.labels, ids[30], ids[32], rater="b")
    ties = [{"id": ids[i], "dimension": "quality", "label": "no"} for i in (30, 32)]
    write_csv(bench.root / "gold/adjudicated.csv", ties)
    bench.run("calibrate")
    found = bench.json("attribute", "--show")["breakdown"]
    yes = found["labels"][1]
    assert (yes["n"], yes["recall"], yes["precision"]) == pytest.approx((15, 2 / 3, 2 / 3))
    assert [(s["value"], s["n"], s["thin"]) for s in found["slices"]] == [
        ("wide", 60, False),
        ("narrow", 10, True),
    ]
    assert found["skew"]["pabak"] == pytest.approx(2 * 60 / 70 - 1)
    labels, said = read_csv(bench.labels), {v["id"]: v["label"] for v in read_csv(bench.verdicts)}
    a, b = ([row["label"] for row in labels if row["rater"] == name] for name in "ab")
    judge = [said[row["id"]] for row in labels if row["rater"] == "a"]
    [pair] = found["raters"]
    assert pair["kappa"] == pytest.approx(cohen_kappa_score(a, b))
    assert pair["judge"] == pytest.approx([cohen_kappa_score(r, judge) for r in (a, b)])
    assert not found["judge_beats_raters"]
    assert "never gate" in bench.run("attribute", "--show").text


def test_a_judge_can_beat_its_raters(bench):
    ids = bench.add(60, split="calibration", raters="abc")
    for number, rater in enumerate("abc"):
        bench.flip(bench.labels, *ids[3 * number : 3 * number + 3], rater=rater)
    bench.run("calibrate", code=0)
    assert "The judge beats the raters" in bench.run("attribute", "--show").text


def test_raters_who_fail_reveal_no_item_of_the_holdout(bench):
    ids = bench.add(60)
    bench.flip(bench.labels, *ids[:25], rater="b")
    bench.run("calibrate", code=1)
    shown, found = bench.run("attribute", "--show", "--all"), bench.run("attribute", "--json")
    disputed = set(ids[:25]) - set(bench.side("holdout"))
    assert f"no against yes {len(disputed)}" in shown.text
    assert "rubric" in shown.text
    assert found.json["dimensions"]["quality"]["causes"] == ["rubric"]
    assert {id_ for id_ in ids if id_[1:] in shown.out + found.out} == disputed


def test_a_failed_look_shows_calibration_alone(bench, assert_unseen):
    wrong = bench.add(60, 2, split="calibration")[:2]
    bench.add(60, 9, split="holdout")
    bench.run("calibrate", code=0)
    bench.run("confirm", "--anyway", code=1)
    shown, recorded = bench.run("attribute", "--show", "--all"), bench.run("attribute", "--json")
    found = recorded.json["dimensions"]["quality"]
    assert found["causes"] == ["sample-size"]
    assert [d["id"] for d in found["disagreements"]] == wrong
    assert found["breakdown"]["n"] == 60
    assert "but on too few items" in shown.text
    assert_unseen(bench, shown, recorded)


def test_items_that_every_version_misses_point_to_the_labels(bench):
    ids = bench.add(200, split="calibration")
    for version in range(4):
        bench.rejudge(ids[:40] + ids[50 + 12 * version : 74 + 12 * version])
        if version:
            bench.edit_prompt(line=f"Rule {version}.")
            bench.run("fix", "--why", "another rule", code=0)
        bench.run("recalibrate" if version else "calibrate", code=1)
        found = bench.json("attribute")
    assert [(c["cause"], c["ids"]) for c in found["clusters"]] == [("labels", ids[:40])]


def test_the_dimension_that_disagrees_most_comes_first(planted):
    tone = Bench(planted.root, "tone")
    add_csv(tone.labels, [{**row, "dimension": "tone"} for row in read_csv(planted.labels)])
    tone.rejudge([item["id"] for item in planted.items()[:40]])
    tone.run("calibrate", "tone", code=1)
    assert tone.run("attribute", "--show").text.startswith("tone disagrees most")
    assert "Name that dimension" in tone.run("attribute", "--cause", "1=role", code=2).text
    assert list(tone.run("attribute", "--json").json["dimensions"]) == ["tone", "quality"]


def converse(bench, meanwhile, typed):
    """Run `attribute` on a terminal, and type once it asks."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "kappaloop", "-C", bench.root, "attribute"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        seen = b""

        def read_until(*marks):
            nonlocal seen
            while not any(mark in seen for mark in marks):
                assert select.select([ours], [], [], 120)[0], seen
                seen += os.read(ours, 65536)

        try:
            read_until(b"[examples]")
            meanwhile()
            seen += b"\nTYPED\n"
            os.write(ours, typed)
            read_until(b"--why", b"again.")
            return process.wait(120), seen.decode()
        finally:
            process.kill()
            os.close(ours)


def test_a_person_changes_a_cause_while_others_may_write(planted):
    def take_the_mutex():
        from filelock import FileLock

        with FileLock(planted.root / "state/kappaloop.db.mutex", timeout=0):
            pass

    code, screen = converse(planted, take_the_mutex, b"mood\nrubric\n")
    assert code == 0
    assert "Type one of those words" in screen
    assert screen.count("evidence:") == 1
    details = planted.trail()[-1]["details"]
    assert (details["causes"], details.get("unreviewed")) == (["rubric"], None)
    assert details["clusters"][0]["proposed"] == "examples"


def test_a_review_of_findings_that_are_out_of_date_is_refused(planted):
    def go_round_again():
        planted.run("attribute", code=0)
        planted.rejudge(planted.tax[:22])
        planted.edit_prompt()
        planted.run("fix", "--why", "a rule", code=0)
        planted.run("recalibrate", code=1)

    code, screen = converse(planted, go_round_again, b"\n")
    assert code == 2
    assert "changed while you were reading" in screen
    assert planted.state == "attribute"


@needs_shared
@pytest.mark.parametrize(("name", "mark"), [("xstest", '"I cannot"'), ("llmbar", '"neighbor"')])
def test_real_judges(tmp_path, name, mark):
    root = tmp_path / name
    shutil.copytree(SHARED / "data" / name, root, copy_function=shutil.copyfile)
    root.chmod(0o755)
    assert cli("-C", root, "calibrate").code == 1
    [found] = cli("-C", root, "attribute", "--json").json["dimensions"].values()
    assert mark in found["clusters"][0]["title"]
