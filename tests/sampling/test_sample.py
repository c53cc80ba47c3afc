import errno
import json
import random
import shutil
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest
from pools import files, label, make_pool
from workbench import Bench, read_csv, write_csv

from kappaloop import Workspace

CELLS = {("yes", "yes"): 940, ("no", "yes"): 10, ("no", "no"): 40, ("yes", "no"): 10}
BY_FIELD = ("--verdict-field", "said")
FLAGGED = (*BY_FIELD, "--oversample", "no")


@pytest.fixture
def pool(tmp_path):
    make_pool(tmp_path / "pool.jsonl", CELLS)
    return tmp_path / "pool.jsonl"


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def save(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    return path


def test_the_draw_follows_the_seed_and_not_the_pools_order_or_format(tmp_path, pool):
    items = records(pool)
    items += [{**item, "id": f"copy-{item['id']}"} for item in items[::2]]
    plain = save(tmp_path / "plain.jsonl", items)
    random.Random(0).shuffle(items)
    write_csv(tmp_path / "shuffled.csv", items)

    def drawn(number, source, *flags):
        bench = Bench(tmp_path / str(number))
        bench.run("sample", source, "--size", 60, *FLAGGED, *flags, code=0)
        return bench.items()

    first = drawn(1, plain)
    assert len({item["text"] for item in first}) == 60
    assert drawn(2, tmp_path / "shuffled.csv") == first
    assert len({i["id"] for i in first} & {i["id"] for i in drawn(3, plain, "--seed", 1)}) < 20


def test_no_item_is_drawn_again_by_id_or_by_what_the_judge_sees(bench, pool):
    bench.add(4)
    bench.add(4, sample="earlier")
    used = [*bench.items(), *bench.items("gold/samples/earlier")]
    fresh = records(pool)[:5]
    renamed = [{**item, "id": f"new-{item['id']}", "extra": 1} for item in used]
    edited = [{**item, "text": f"edited-{item['id']}"} for item in used]
    save(pool, [*renamed, *edited, *fresh])
    assert "has 5 unused items" in bench.run("sample", pool, "--size", 6, code=2).text
    bench.run("sample", pool, "--size", 5, code=0)
    assert sorted(bench.items()[4:], key=lambda i: i["id"]) == [{**i, "weight": 1} for i in fresh]


def test_a_deleted_holdout_item_is_still_used(frozen, pool):
    gone = frozen.items()[-1]
    frozen.remove(gone["id"])
    save(pool, [{**gone, "id": "again"}])
    assert "has 0 unused items" in frozen.run("sample", pool, "--size", 1, code=2).text


def test_a_named_sample_is_recorded_has_anchors_and_is_drawn_once(frozen, pool):
    run = frozen.run("sample", pool, "--size", 40, "--name", "2031-01", *BY_FIELD, code=0)
    entry = frozen.trail()[-1]
    assert (entry["step"], entry["details"]["sample"]) == ("sample", "2031-01")
    drawn = frozen.items("gold/samples/2031-01")
    assert not any(f'"{item["id"]}"' in json.dumps(entry) for item in drawn)
    assert "secret" not in run.text and "pooled" not in run.text + json.dumps(entry)
    anchors = read_csv(frozen.root / "gold/samples/2031-01/anchors.csv")
    assert {(a["dimension"], a["rater"], a["label"]) for a in anchors} == {("quality", "", "")}
    assert {a["id"] for a in anchors} <= set(frozen.side("calibration"))
    assert Counter(int(a["id"][1:-1]) % 2 for a in anchors) == {0: 5, 1: 5}
    before = files(frozen)
    again = frozen.run("sample", pool, "--size", 40, "--name", "2031-01", *BY_FIELD, code=2)
    assert "has 40 items already" in again.text
    assert files(frozen) == before


def test_drawing_into_gold_leaves_a_frozen_judge_frozen(frozen, pool):
    old = (frozen.root / "gold/items.jsonl").read_text().rstrip("\n")
    (frozen.root / "gold/items.jsonl").write_text(old)
    frozen.run("sample", pool, "--size", 100, *FLAGGED, code=0)
    assert (frozen.root / "gold/items.jsonl").read_text().startswith(old + "\n")
    label(frozen, make_pool(pool, CELLS))
    frozen.run("check", code=0)


def test_the_verdict_reaches_the_judges_file_and_no_item(bench, pool):
    said = {item["id"]: item["said"] for item in records(pool)}
    bench.run("sample", pool, "--size", 100, *FLAGGED, "--share", 0.3, code=0)
    items = bench.items()
    assert {tuple(item) for item in items} == {("id", "text", "weight")}
    assert read_csv(bench.verdicts) == [{"id": i["id"], "label": said[i["id"]]} for i in items]
    found = Counter((said[item["id"]], round(item["weight"], 3)) for item in items)
    assert found == {("no", 0.167): 30, ("yes", 1.357): 70}
    assert 5 < sum(said[item["id"]] == "no" for item in items[:50]) < 25


def test_a_verdicts_file_is_joined_by_id_and_dimension(bench, pool, tmp_path):
    Bench(bench.root, "tone")
    items = records(pool)
    rows = [
        {"id": i["id"], "dimension": name, "label": said, "explanation": f"=why {i['id']}"}
        for i in reversed(items)
        for name, said in [("tone", "yes"), ("quality", i["said"].upper())]
    ]
    write_csv(tmp_path / "said.csv", rows)
    flags = ("--size", 50, "--verdicts", tmp_path / "said.csv", "--oversample", "NO")
    assert "which dimension" in bench.run("sample", pool, *flags, code=2).text
    bench.run("sample", pool, "quality", "tone", *flags, "--share", 0.2, code=0)
    assert Counter(row["label"] for row in read_csv(bench.verdicts)) == {"NO": 10, "YES": 40}
    tone = read_csv(bench.root / "gold/verdicts/tone.csv")
    assert [(r["label"], r["explanation"]) for r in tone] == [
        ("yes", f"'=why {item['id']}") for item in bench.items()
    ]
    assert len(records(bench.root / "state/tone.trail.jsonl")) == len(bench.trail()) == 1
    write_csv(tmp_path / "said.csv", [*rows, {**rows[1], "label": "yes"}])
    assert "labels differ" in bench.run("sample", pool, "quality", *flags, code=2).text
    write_csv(tmp_path / "said.csv", rows[:200])
    assert "has no verdict" in bench.run("sample", pool, "quality", *flags, code=2).text


def test_every_slice_is_covered_and_weighted_back(bench, pool):
    make_pool(
        pool, CELLS, model=lambda n: "tiny" if n % 200 == 0 else "mid" if n % 20 == 1 else "big"
    )
    bench.set("slices", ["model"])
    bench.run("sample", pool, "--size", 240, "--cover", code=0)
    items = bench.items()
    assert Counter(item["model"] for item in items) == {"tiny": 5, "mid": 40, "big": 195}
    for name, share in [("tiny", 0.005), ("mid", 0.05)]:
        mass = sum(item["weight"] for item in items if item["model"] == name)
        assert mass / 240 == pytest.approx(share, rel=1e-4)
    assert "no unused item left" in bench.run("sample", pool, "--size", 20, "--cover").text


def test_gold_that_is_unlike_the_pool_gets_a_warning_unless_something_accounts_for_it(bench, pool):
    assert "Warning" not in bench.run("sample", pool, "--size", 100, *FLAGGED, code=0).text
    bench.add(100)
    warned = bench.run("sample", pool, "--size", 2, *BY_FIELD, code=0).text
    assert "says no on 27% of gold" in warned and "on 5% of this pool" in warned
    bench.set("gate.mix", {"no": 0.05, "yes": 0.95})
    assert "says no" not in bench.run("sample", pool, "--size", 2, *BY_FIELD, code=0).text


def test_a_pool_that_has_run_out_of_a_verdict_is_not_taken_for_whole(bench, pool):
    bench.run("sample", pool, "--size", 100, *FLAGGED, "--share", 0.5, code=0)
    assert "is in use" in bench.run("sample", pool, "--size", 50, *FLAGGED, code=2).text
    assert "earlier draws oversampled" in bench.run("sample", pool, "--size", 50, code=0).text


def test_a_top_up_settles_a_provisional_demotion(frozen, pool):
    frozen.add(40, 10, sample="m")
    frozen.run("monitor", "m", code=1)
    truth = make_pool(pool, {("yes", "yes"): 700, ("no", "no"): 300})
    flags = ("--name", "m", "--top-up", *BY_FIELD)
    assert "must reach 200" in frozen.run("sample", pool, *flags, "--size", 99, code=2).text
    before = frozen.items("gold/samples/m")
    assert frozen.run("sample", pool, *flags, "--json", code=0).json["drawn"] == 160
    assert frozen.items("gold/samples/m")[:40] == before
    assert "nothing to top up" in frozen.run("sample", pool, *flags, code=2).text
    label(frozen, truth, "gold/samples/m")
    assert frozen.json("monitor", "m", code=0)["measurement"]["n"] == 200
    assert "measured already" in frozen.run("sample", pool, *flags, "--size", 250, code=2).text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "--size N"),
        (("--size", 0), "from 1 to 100,000"),
        (("--size", 5, "--name", "../up"), "--name takes"),
        (("--size", 5, "--oversample", "no"), "needs the judge's verdicts"),
        (("--size", 5, *BY_FIELD, "--oversample", "nay"), "not one of"),
        (("--size", 5, *FLAGGED, "--share", "nan"), "--share must"),
        (("--size", 1, *FLAGGED), "Raise --size to 2"),
        (("--size", 5, "--verdict-field", "text"), "as an input"),
        (("--size", 5, "--verdict-field", "sad"), "line 1: the item has no field 'sad'"),
        (("--size", 5, "--cover"), "needs `slices"),
        (("--top-up", "--name", "m"), "no sample m"),
    ],
)
def test_a_request_that_makes_no_sense_changes_nothing(bench, pool, flags, message):
    before = files(bench)
    assert message in bench.run("sample", pool, *flags, code=2).text
    assert files(bench) == before


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('{"id": "x", "te', "line 1001: not valid JSON"),
        ('{"text": "t"}', "line 1001: the item has no id"),
        ('{"id": "x"}', "line 1001: the item has no field 'text'"),
        ('{"id": "p3", "text": "other"}', "the same id and other content"),
    ],
)
def test_a_bad_pool_changes_nothing(bench, pool, last, message):
    pool.write_text(pool.read_text() + last)
    before = files(bench)
    assert message in bench.run("sample", pool, "--size", 1000, code=2).text
    assert files(bench) == before


def test_a_draw_that_cannot_be_recorded_leaves_no_item(frozen, pool, monkeypatch):
    def full_at_the_trail(source, target, replace=Path.replace):
        if Path(target).name == "quality.trail.jsonl":
            raise OSError(errno.ENOSPC, "the disk is full")
        return replace(source, target)

    before = files(frozen)
    monkeypatch.setattr(Path, "replace", full_at_the_trail)
    frozen.run("sample", pool, "--size", 40, "--name", "m", *BY_FIELD, code=3)
    assert files(frozen) == before


def test_a_draw_that_stopped_after_its_record_is_finished_by_the_same_command(
    bench, pool, monkeypatch
):
    move = shutil.move

    def stop_at_items(source, target):
        if target.name == "items.jsonl":
            raise OSError(5, "stopped")
        move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", stop_at_items)
        bench.run("sample", pool, "--size", 40, *FLAGGED, code=3)
    bench.run("sample", pool, "--size", 40, *FLAGGED, code=0)
    assert len(bench.trail()) == 1
    assert [row["id"] for row in read_csv(bench.verdicts)] == [i["id"] for i in bench.items()]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_pool(bench, pool):
    def peak(size):
        make_pool(pool, {("yes", "yes"): size}, start=size * 10, padding=lambda n: "x" * 300)
        tracemalloc.start()
        Workspace(bench.root).sample(pool, size=20, verdict_field="said")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    Workspace(bench.root).sample(pool, size=1)
    assert peak(15_000) < 1.3 * peak(3_000)
