import shutil

import pytest
from loopback import Loopback, verdict
from workbench import SHARED, cli, needs_shared, read_csv, write_csv


@needs_shared
def test_the_published_position_figures(tmp_path):
    root = tmp_path / "llmbar"
    shutil.copytree(SHARED / "data/llmbar", root, copy_function=shutil.copyfile)
    config = root / "configs/better.toml"
    text = config.read_text()
    for model, same in [("gpt-4", 389), ("chatgpt", 276), ("falcon", 174)]:
        config.write_text(text.replace("gpt-4-vanilla_norules-swapped", f"{model}-vanilla"))
        swapped = f"gold/verdicts/{model}-vanilla-swapped.csv"
        found = cli("-C", root, "probe", "--swapped", swapped, "--json").json["dimensions"]
        assert [found["better"]["position"][key] for key in ("same", "n")] == [same, 419]


def test_a_recorded_repeat_leaves_the_holdout_out(planted, assert_unseen):
    again, before = planted.root / "again.csv", planted.trail()
    write_csv(again, [{"id": "i0000x", "label": ""}, *read_csv(planted.verdicts)[1:-3]])
    planted.flip(again, "i0050x", "i0110x", "i0111x")
    printed, data = (planted.run("probe", "--repeat", again, *f, code=0) for f in ([], ["--json"]))
    found = data.json["dimensions"]["quality"]["repeatability"]
    assert [found[key] for key in ("n", "same", "unanswered", "missing")] == [100, 98, 1, 0]
    assert found["changed"] == ["i0000x", "i0050x"]
    assert found["kappa"] == pytest.approx([0.52, 0.5])
    assert planted.trail() == before
    assert_unseen(planted, printed, data)


@pytest.mark.parametrize("follows_length", [True, False])
def test_verbosity_given_gold(bench, follows_length):
    ids = bench.add(160, split="calibration")
    long = set(ids[:80])
    bench.write_items(
        [{**i, "text": i["text"] + " and" * 30 * (i["id"] in long)} for i in bench.items()]
    )
    # Long and short items have as many errors either way: only their direction differs.
    bench.rejudge(ids[:40:2] + ids[81:120:2] if follows_length else ids[:20] + ids[80:100])
    assert "kappaloop split" in bench.json("probe")["skipped"]["verbosity"]
    bench.run("split", code=0)
    up, down = bench.json("probe")["verbosity"]
    assert up["biased"] == down["biased"] == follows_length
    assert (up["long"], up["short"]) == (([20, 40], [0, 40]) if follows_length else ([10, 40],) * 2)


def test_files_that_cannot_be_used(planted):
    write_csv(planted.root / "other.csv", [{"id": "stranger", "label": "yes"}])
    for flags, message in [
        (["--repeat", "absent.csv"], "is missing"),
        (["--repeat", "other.csv"], "none of the judged items"),
        (["--reworded", planted.prompt], "does not send"),
    ]:
        assert message in planted.run("probe", *flags, code=2).text


@pytest.fixture
def pairs(bench, monkeypatch):
    """A live judge of pairs. It picks the first on items 0 to 9, and else the good one; without
    its headings, it always picks the second."""

    def answer(call):
        if "# Task" not in call.text:
            return verdict("2")
        first = call.data["output_1"]
        return verdict("1" if "good" in first or "secret-000" in first else "2")

    bench.add(40, split="calibration")
    bench.add(20, split="holdout")
    items = bench.items()
    for number, item in enumerate(items):
        good, poor = ("output_2", "output_1") if number % 2 else ("output_1", "output_2")
        item |= {good: f"good {item['text']}", poor: f"poor {item['text']}"}
    bench.write_items(items)
    labels = [{**r, "label": "2" if r["label"] == "yes" else "1"} for r in read_csv(bench.labels)]
    write_csv(bench.labels, labels)
    bench.prompt.write_text("# Task\nWhich is better? {{ output_1 }} {{ output_2 }}")
    for key, value in [
        ("labels", ["1", "2"]),
        ("positive", None),
        ("judge.verdicts", None),
        ("judge.model", "openai:gpt-4o-2024-08-06"),
    ]:
        bench.set(key, value)
    with Loopback(answer) as bench.server:
        bench.server.point(monkeypatch)
        yield bench


@pytest.mark.slow
def test_live_probes_leave_the_holdout_and_the_cache_alone(pairs):
    assert "kappaloop split" in pairs.run("probe", code=2).text
    pairs.run("split", code=0)
    before, calls = pairs.trail(), pairs.server.calls
    assert pairs.run("probe", "--dry-run", "--json").json["estimate"]["calls"] == 160
    assert not calls

    found = pairs.json("probe", code=0)
    assert [found["position"][key] for key in ("same", "first", "second")] == [30, 10, 0]
    assert (found["repeatability"]["same"], found["rewording"]["same"]) == (40, 15)
    assert (len(calls), pairs.trail()) == (160, before)
    assert not any(id_[1:] in call.text for call in calls for id_ in pairs.side("holdout"))

    assert pairs.json("calibrate")["measurement"]["confusion"] == [[20, 0], [5, 15]]
    assert len(calls) == 160
    assert pairs.run("probe", "--dry-run", "--json").json["estimate"]["calls"] == 40


def test_a_reworded_prompt_and_a_limit_on_cost(pairs):
    pairs.run("split", code=0)
    assert pairs.run("probe", "--max-cost", "0").code in (2, 3)
    assert not pairs.server.calls
    other = pairs.root / "other.md"
    other.write_text("# Task\nPick one: {{ output_1 }}")
    assert "placeholders" in pairs.run("probe", "--reworded", other, code=2).text
    other.write_text("# Task\nPick one: {{ output_1 }} or {{ output_2 }}")
    found = pairs.json("probe", "--reworded", other, code=0)
    assert (found["rewording"]["same"], found["position"]) == (40, None)
    assert sum("Pick one" in call.text for call in pairs.server.calls) == 40
