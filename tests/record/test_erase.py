"""`erase` takes an item's text away, and no certificate is lost or gained by it."""

import json
import os
import shutil
import signal
import sys

import pytest
from workbench import Bench, read_csv, write_csv

import kappaloop

WHY = ("--why", "privacy request 17")
JUDGE = """import json, sys
for line in sys.stdin:
    item = json.loads(line)
    text = item["text"]
    label = "yes" if int(text[7:-1]) % 2 else "no"
    print(json.dumps({"id": item["id"], "label": label, "explanation": text}), flush=True)
"""


def holders(bench, text):
    files = (path for path in bench.root.rglob("*") if path.is_file())
    return sorted(path.name for path in files if text.encode() in path.read_bytes())


def annotate(path, column):
    write_csv(path, [{**row, column: f"on secret-{row['id'][1:]}"} for row in read_csv(path)])


def erase(bench, id_):
    return bench.run("erase", id_, *WHY, code=0)


@pytest.mark.parametrize("id_", ["i0001x", "i0061x"], ids=["calibration", "holdout"])
def test_the_text_goes_and_the_certificate_stays(bench, id_):
    bench.set("slices", ["desk"])
    bench.set("group", "text")
    bench.add(60, 2, split="calibration", desk="north")
    bench.add(100, 2, split="holdout", desk="south")
    annotate(bench.labels, "note")
    annotate(bench.verdicts, "explanation")
    before = bench.json("run", code=0)["certificate"]
    secret = f"secret-{id_[1:]}"
    assert holders(bench, secret) == ["items.jsonl", "labels.csv", "quality.csv"]
    done = erase(bench, id_)
    assert "cannot be undone" in done.err and "Git history is not touched" in done.err
    assert holders(bench, secret) == [] and len(holders(bench, "secret-0003x")) == 3
    assert bench.json("check", code=0)["certificate"] == before
    entry = bench.trail()[-1]
    assert (entry["step"], entry["why"]) == ("erase", WHY[1])
    assert (id_ in json.dumps(entry)) == (id_ == "i0001x")
    bench.run("audit", "verify", code=0)
    assert id_ not in [item["id"] for item in bench.run("items", "--json").json["items"]]
    assert "nothing was changed" in erase(bench, id_).text and bench.trail()[-1] == entry


def test_a_demotion_stays_and_the_judge_can_be_mended(bench):
    bench.freeze()
    ids = bench.add(200, 80, sample="m1")
    bench.run("monitor", "m1", code=1)
    erase(bench, ids[0])
    assert holders(bench, f"secret-{ids[0][1:]}") == [] and bench.state == "degraded"
    bench.run("attribute", code=0)
    bench.edit_prompt()
    bench.rejudge(also=ids[1:])
    (bench.root / "gold/samples/m1/verdicts.csv").unlink()
    bench.run("fix", "--why", "a clearer rubric", code=0)
    found = bench.json("recalibrate", code=0)["measurement"]
    assert (found["n"], found["unanswered"]) == (260, 1)
    bench.run("audit", "verify", code=0)


@pytest.mark.slow
def test_erasing_a_samples_hard_items_before_they_are_labelled_gains_nothing(bench):
    bench.freeze()
    ids = bench.add(40, sample="m1")
    labels = bench.root / "gold/samples/m1/labels.csv"
    write_csv(labels, [row for row in read_csv(labels) if row["id"] not in ids[:2]])
    for id_ in ids[:2]:
        assert "counts there as the judge's error" in erase(bench, id_).text
    assert bench.json("monitor", "m1")["measurement"]["confusion"] == [[19, 1], [1, 19]]


def test_a_tombstone_that_erase_did_not_leave_is_refused(bench):
    bench.freeze()
    erase(bench, "i0061x")
    tombstone = next(item for item in bench.items() if item["id"] == "i0061x")
    bench.edit_item("i0063x", **{k: v for k, v in tombstone.items() if k != "id"})
    assert "line 64: the item looks erased, but no trail" in bench.run("check", code=1).text


def test_bad_requests_change_nothing(bench):
    bench.add(4, text="A long sentence about one particular customer.")
    before = bench.items()
    assert "no item" in bench.run("erase", "I0001X", *WHY, code=2).err
    assert "your own words" in bench.run("erase", "i0001x", "--why", " ", code=2).err
    assert "quotes the item" in bench.run("erase", "i0001x", "--why", before[1]["text"], code=2).err
    assert (bench.items(), bench.trail()) == (before, [])


def test_what_still_holds_the_text_is_named_and_an_import_does_not_bring_it_back(bench, tmp_path):
    text = "A long sentence about one particular customer."
    bench.add(2, text=text)
    bench.edit_prompt("Examples", text)
    notes = " ".join(kappaloop.Workspace(bench.root).erase("i0000x", why="asked").notes)
    assert "prompt or trail quotes the item" in notes and "1 other item: i0001x" in notes
    write_csv(tmp_path / "t.csv", [{"id": "i0000x", "text": text}])
    bench.run("import", "--items", tmp_path / "t.csv", code=0)
    assert [item["text"] for item in bench.items()] == ["[erased]", text]


def test_an_image_goes_unless_another_item_shows_it(bench):
    ids = bench.add(3)
    for id_, name in zip(ids, ("own", "shared", "shared"), strict=True):
        (bench.root / f"gold/{name}.png").write_bytes(name.encode())
        bench.edit_item(id_, text=f"gold/{name}.png")
    assert "deleted gold/own.png" in erase(bench, ids[0]).text
    assert "other items show the same" in erase(bench, ids[1]).text
    assert [path.name for path in bench.root.glob("gold/*.png")] == ["shared.png"]
    bench.run("status", code=0)


def test_files_as_people_save_them(bench):
    bench.add(4)
    annotate(bench.labels, "Comment")
    text = "Labels, second pass\n" + bench.labels.read_text().replace(",", ";")
    bench.labels.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    items = bench.root / "gold/items.jsonl"
    items.write_text(json.dumps(bench.items()))
    bench.verdicts.write_text("ID,Label\ni0000x,no\ni0001x,secret-0001x is fine\ni0002x,no\n")
    erase(bench, "i0001x")
    assert holders(bench, "secret-0001x") == []
    assert bench.labels.read_bytes().startswith(b"\xef\xbb\xbfLabels, second pass\r\nid;dimension")
    assert bench.json("status", code=0)["items"]["unsplit"] == 4


@pytest.mark.slow
def test_a_live_judge_is_never_sent_the_item_again(bench):
    (bench.root / "judge.py").write_text(JUDGE)
    bench.set("judge.verdicts", None)
    bench.set("judge.command", [sys.executable, "judge.py"])
    bench.add(24, split="calibration")
    held = bench.add(50, split="holdout")
    bench.run("run", code=0)
    assert "kappaloop.db" in holders(bench, "secret-0001x")
    for id_ in ("i0001x", *held[:8]):
        erase(bench, id_)
        assert holders(bench, f"secret-{id_[1:]}") == []
    bench.add(40, sample="m1")
    assert "0 of" in bench.run("monitor", "m1", code=0).text
    bench.set("judge.model", "simulated-2")
    assert bench.json("recalibrate", code=0)["measurement"]["unanswered"] == 1
    bench.run("audit", "verify", code=0)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_write_leaves_the_erasure_whole_or_absent(bench, tmp_path_factory):
    bench.freeze()
    annotate(bench.labels, "note")
    outcomes, status = set(), -signal.SIGKILL
    while status:
        copy = Bench(tmp_path_factory.mktemp("killed"))
        shutil.copytree(bench.root, copy.root, dirs_exist_ok=True)
        if (child := os.fork()) == 0:
            erase_until_sync(copy.root, 2 * len(outcomes))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        copy.run("check", code=0)
        copy.run("run", code=0)
        recorded = copy.trail()[-1]["step"] == "erase"
        assert holders(copy, "secret-0061x") == ([] if recorded else ["items.jsonl", "labels.csv"])
        outcomes.add((len(outcomes), recorded, bool(status)))
    assert {(False, True), (True, True)} <= {own[1:] for own in outcomes}


def erase_until_sync(root, allowed):
    """In a child process, which is killed when it syncs a file once more than it is allowed."""
    sync, left = os.fsync, iter(range(allowed))

    def counted(descriptor):
        if next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
        sync(descriptor)

    os.fsync, code = counted, 1
    try:
        kappaloop.Workspace(root).erase("i0061x", why="asked")
        code = 0
    finally:
        os._exit(code)
