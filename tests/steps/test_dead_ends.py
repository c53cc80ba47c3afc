"""States that seem to have no way on have one, and the figures that are asked for suffice."""

import json
import random
import re
import shutil

import pytest
from workbench import add_csv


def add_rare(bench, labels, folder="gold"):
    """New items with these labels. The judge is right on all of them."""
    gold = {f"r{bench.made + n:04}x": label for n, label in enumerate(labels)}
    bench.made += len(gold)
    (path := bench.root / folder).mkdir(parents=True, exist_ok=True)
    with (path / "items.jsonl").open("a") as file:
        file.writelines(json.dumps({"id": i, "text": f"secret {i}"}) + "\n" for i in gold)
    rated = [{"id": i, "dimension": bench.name, "label": v} for i, v in gold.items()]
    add_csv(path / "labels.csv", [row | {"rater": rater} for row in rated for rater in "ab"])
    said = [{"id": i, "label": v} for i, v in gold.items()]
    add_csv(bench.verdicts if folder == "gold" else path / "verdicts.csv", said)


def asked_for(text):
    return {int(n.replace(",", "")) for n in re.findall(r"([\d,]+) more labelled item", text)}


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_the_number_of_labels_is_one_figure_and_suffices(bench, seed):
    bench.set("gate.threshold", 0.8)
    add_rare(bench, ["no"] * 14 + ["yes"] * 186)
    told = [bench.run("calibrate", code=0), bench.run("status"), bench.run("confirm", code=2)]
    (more,) = asked_for(" ".join(run.text for run in told))
    cheaper = "kappaloop confirm quality --pool FILE --verdicts VERDICTS"
    assert bench.json("status")["next"] == cheaper
    plan = bench.json("plan")
    assert {o["design"]: o["missing"]["items"] for o in plan["options"]}["random"] == more
    assert "Each month" not in bench.run("plan").text
    add_rare(bench, random.Random(seed).choices(["no", "yes"], [7, 93], k=more))
    assert bench.json("status")["next"] == "kappaloop confirm quality"
    size = bench.json("confirm", code=0)["certificate"]["sample_size"]
    assert f"Each month: {size} items" in bench.run("plan").text


def test_words_never_outrun_the_interval(frozen):
    assert "It can stand in for the raters" in frozen.run("status").text
    add_rare(frozen, ["no"] + ["yes"] * 29, folder="gold/samples/june")
    text = frozen.run("monitor", code=0).text
    assert re.search(r"κ 1.00 .* 0.0\d to 1.00: slight to almost perfect\. It passes, but", text)
    assert "stand in" not in text


def test_a_fix_without_an_edit_is_told_that_nothing_has_changed(bench):
    bench.add(120)
    bench.run("calibrate", code=0)
    for _ in ("holdout-confirm", "frozen"):
        text = bench.run("fix", "--why", "Nothing.", code=2).text
        assert "nothing has changed" in text and "not due" not in text
        bench.run("run", code=0)


GERMAN = "# Rolle\nDu prüfst.\n\n# Kriterien\nJa, wenn es stimmt.\n\n# Aufgabe\n{{ text }}\n"


@pytest.mark.parametrize(
    "prompt",
    [GERMAN, GERMAN.replace("# ", "## "), re.sub(r"# (\w+)", r"\1\n=====", GERMAN)],
    ids=["hash", "second level", "underlined"],
)
def test_any_top_level_heading_is_a_variable(bench, prompt):
    bench.prompt.write_text(prompt, encoding="utf-8")
    bench.add(40, 12, split="calibration")
    bench.run("run", code=1)
    one = prompt.replace("stimmt.", "stimmt.\n\n### Zahlen\nGenau.").replace("Kriterien", "Regeln")
    three = one.replace("prüfst", "prüfst genau").replace("{{", "Stimmt das? {{")
    bench.prompt.write_text(three, encoding="utf-8")
    refusal = bench.run("fix", "--why", "Besser.", code=2).err
    assert "3 variables changed (section 'Rolle', section 'Regeln', section 'Aufgabe')" in refusal
    bench.prompt.write_text(one, encoding="utf-8")
    assert bench.json("fix", "--why", "Besser.", code=0)["variables"] == ["section 'Regeln'"]


def test_photos_may_stay_out_of_git(bench):
    ids = bench.add(60, split="calibration") + bench.add(60, split="holdout")
    (photos := bench.root / "photos").mkdir()
    for id_ in ids[1:]:
        (photos / f"{id_} a.png").write_bytes(id_.encode())
        (photos / f"{id_}.png").write_bytes(id_.encode())
    names = {id_: f"photos/{id_}{' a' * (n % 2)}.png" for n, id_ in enumerate(ids) if n}
    bench.write_items([i | {"text": names.get(i["id"], "no photo")} for i in bench.items()])
    bench.run("run", code=0)
    shutil.rmtree(photos)
    assert bench.json("check", code=1)["next"] == "kappaloop check quality --without-items"
    found = bench.json("check", "--without-items", code=0)
    assert not found["items_checked"] and "lacks the images of 119 items" in found["notes"][0]
    items = bench.items()
    for id_, edit in [(ids[0], {"text": "another"}), (ids[70], {"weight": 0.1})]:
        bench.edit_item(id_, **edit)
        assert bench.json("check", "--without-items", code=1)["changed"] == ["items"]
        bench.write_items(items)
    bench.flip(bench.labels, ids[70])
    assert bench.json("check", "--without-items", code=1)["changed"] == ["labels"]
