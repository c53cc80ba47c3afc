"""What the report says, through the command line."""

import base64
import io
import json
import random
import re
import shutil
from datetime import timedelta

import pytest
from PIL import Image
from records import Rewrite
from reports import markdown, source, words
from workbench import ROOT, Bench

import kappaloop


def test_a_fresh_clone_gets_the_answer_and_all_its_evidence(monitored):
    page, status = source(monitored), monitored.json("status")
    text, held = words(page), status["certificate"]["holdout"]
    assert text.startswith("kappaloop audit report The judge may gate")
    for expected in (
        "its next check is due on 2026-07-05",
        f"κ 0.96 [{held['interval'][0]:.2f}, {held['interval'][1]:.2f}] on 100 items",
        "Looks 1 at this holdout, of which 0 failed",
        "a: 180 labels b: 180 labels",
        "Verdicts came from outside",
        status["certificate"]["fingerprints"]["judge"],
        "gold ↓ judge → no yes all no 49 1 50 yes 1 49 50 all 50 50 100",
        "refunds 40 4 0.80",
        "Draw them with kappaloop sample POOL",
        "secret-0000x",
        "v1 → v2: the rubric",
        "10 fixed and 0 broken",
        "+ A refund needs a receipt.",
        "Why: The rubric left refunds out.",
        f"Head {monitored.trail()[-1]['hash']}, entry 8",
        "✓ verifies",
    ):
        assert expected in text
    assert re.findall(r'class="box[^"]* here.*?>(\w+)</text>', page) == ["monitor"]
    drawn = re.findall(r'<g class="arrow \w+"><title>(.*?)</title>', page)
    # The README's diagram is generated from the state table, and names a result only if it varies.
    moves = re.findall(r"(\w+) --> (\w+): (.+)", (ROOT / "README.md").read_text("utf-8"))
    assert [title.removesuffix(" recorded") for title in drawn] == [
        f"{source} → {dest}: {step}".replace("_", "-") for source, dest, step in moves
    ]


def test_the_chart_draws_each_figure_where_its_axis_says(monitored):
    page = source(monitored)
    axis = {
        float(v): float(y) - 4 for y, v in re.findall(r'"tick" x="-8" y="(\S+)">([\d.]+)<', page)
    }

    def value(y):
        return 1 - 0.4 * (float(y) - axis[1.0]) / (axis[0.6] - axis[1.0])

    found = [entry["measurement"] for entry in monitored.trail() if "measurement" in entry]
    dots = re.findall(r'<line y1="(\S+)" y2="(\S+)"/>.*?translate\(0 (\S+)\)', page, re.DOTALL)
    assert [value(y) for dot in dots for y in dot] == pytest.approx(
        [x for each in found for x in (*each["interval"], each["kappa"])], abs=0.002
    )
    (threshold,) = re.findall(r'<line class="threshold".*? y1="(\S+)"', page)
    assert value(threshold) == pytest.approx(0.7, abs=0.002)
    assert page.count('<line class="join"') == 3  # v1 to v2, and the three samples.


@pytest.mark.parametrize(
    ("key", "value", "joined"),
    [
        ("gate.min_items", 60, True),
        ("weights", [[0, 1], [5, 0]], False),
        ("gate.mix", {"no": 0.2, "yes": 0.8}, False),
    ],
)
def test_points_under_different_weightings_are_not_joined(bench, key, value, joined):
    bench.set("weights", [[0, 1], [2, 0]])
    bench.add(40, 16, split="calibration")
    bench.run("run", code=1)
    bench.set(key, value)
    bench.run("fix", "--why", "Another policy.", code=0)
    bench.run("recalibrate", code=1)
    page = source(bench)
    assert ('<line class="join"' in page, "the weighting changed" in page) == (joined, not joined)


def test_clusters_come_with_their_items(bench):
    bench.set("slices", ["topic"])
    wrong = bench.add(30, 28, split="calibration", topic="refunds")[:28]
    bench.add(90, split="calibration", topic="shipping")
    bench.run("calibrate", code=1)
    first = bench.json("attribute", "--show")["clusters"][0]
    text = words(source(bench))
    assert "The judge may not gate" in text
    assert f"Cluster 1: {first['title']}" in text
    assert f"secret-{first['examples'][0][1:]}" in text
    assert set(re.findall(r"i\d{4}x", text)) <= set(wrong)


def test_no_holdout_item_appears_even_where_a_note_or_an_old_prompt_had_it(bench):
    passage = "the parcel was left with a neighbour who has since moved to another town"
    bench.edit_prompt("Examples", passage)
    bench.add(40, 16, split="calibration")
    bench.run("calibrate", code=1)
    bench.prompt.write_text(bench.prompt.read_text().replace(passage, ""))
    held = bench.add(100, 3, split="holdout")
    bench.edit_item(held[0], text=passage)
    bench.run("attribute", "--cause", "examples", "--note", f"Unlike ({held[1]}), i0001x.", code=0)
    bench.rejudge(["i0001x", *held[:3]])
    bench.run("fix", "--why", f"Dropped: {passage.upper()}", code=0)
    bench.run("recalibrate", code=0)
    bench.run("confirm", "--anyway", code=0)
    page = source(bench)
    assert bench.side("holdout") == held
    for output in (page, markdown(bench), bench.run("audit", "report", "--json").out):
        assert [id_ for id_ in held if id_[1:] in output] == []
        assert "neighbour" not in output.lower()
    assert "Unlike ([held out]), i0001x." in page
    assert "secret-0001x" in page


def test_an_overdue_or_edited_judge_may_not_gate(monitored, clock):
    clock.shift(timedelta(days=40))
    assert "It does not let the judge gate now: its check was due" in words(source(monitored))
    monitored.edit_prompt()
    text = words(source(monitored))
    assert "The judge may not gate" in text
    assert "Changed since its freeze: rubric." in text
    assert "None is in force. The last one was issued on 2026-03-12 for v2" in text


def test_without_items_all_the_rest_is_shown(monitored):
    for path in monitored.root.glob("gold/**/items.jsonl"):
        path.unlink()
    text = words(source(monitored))
    assert "The judge may not gate" in text
    assert "Its items are absent, so they cannot be checked here; all the rest holds." in text
    for kept in ("v2 passed the holdout", "refunds 40 4 0.80", "+ A refund needs a receipt."):
        assert kept in text
    assert "The item’s text is not in this checkout" in text
    monitored.flip(monitored.labels, "i0030x")
    assert "changed since its freeze: labels" in markdown(monitored)


def test_a_forged_figure_overrules_a_lock_file_that_agrees(monitored):
    rewrite = Rewrite(monitored)
    rewrite.entries[0]["measurement"]["kappa"] = 0.69
    rewrite.save()
    text = words(source(monitored))
    assert "The judge may not gate" in text
    assert "line 1: entry 1" in text
    assert "passed the holdout" not in text
    assert "verifies" not in markdown(monitored)


def test_faults_in_other_dimensions_stop_nothing(monitored):
    for name in ("broken", "unreadable", "new"):
        Bench(monitored.root, name)
    (monitored.root / "state/broken.trail.jsonl").write_text("not a trail\n")
    (monitored.root / "configs/unreadable.toml").write_text("labels = [")
    (monitored.root / "state/objects/stray.txt").write_text("")
    text, summary = words(source(monitored)), markdown(monitored)
    for output in (text, summary):
        assert "1 of 4 judges may gate" in output
        assert "entry 1 is not JSON" in output
        assert "ts files cannot be read" in output
        assert "stray.txt is not one of kappaloop's" in output
    assert "v2 passed the holdout" in text
    # The broken trail may be the one that holds an item out.
    assert "secret-" not in text
    assert "Slices and disagreements are left out" in text
    alone = source(monitored, "quality")
    assert "leaves out 3 dimensions of the workspace" in words(alone)
    assert "ts files cannot be read" not in alone
    summary = monitored.run("audit", "report", "quality", "--format", "markdown").out
    assert "Left out of this report: `broken`, `new`, `unreadable`." in summary


def test_a_dimension_that_was_removed_leaves_a_mention(monitored):
    shutil.move(monitored.config, monitored.config.with_name("renamed.toml"))
    assert "quality was renamed or removed, and its trail remains" in words(source(monitored))


@pytest.mark.slow
def test_a_long_trail_makes_no_longer_report(monitored):
    (more := monitored.root / "more.csv").write_text("id,text,rater,label\nnew,A new item.,a,yes\n")
    monitored.run("import", more, "--dimension", "quality", code=0)
    sizes = []
    for copies in (249, 250):
        rewrite = Rewrite(monitored)
        rewrite.entries += [rewrite.entries[-1]] * copies
        rewrite.save()
        page = source(monitored)
        sizes.append(len(page))
    assert sizes[1] < sizes[0] * 1.01
    assert "Shown: 200 of 508 entries" in words(page)
    assert "v2 passed the holdout" in page


@pytest.fixture
def pictured(bench):
    bench.prompt.write_text("Is this right? {{ text }} {{ picture }}")
    ids = bench.add(40, 3, split="calibration") + bench.add(4, 4, split="holdout")
    for number, id_ in enumerate(ids):
        size = (2000, 1000) if number == 0 else (8, 8 + number)
        colour = "red" if id_ in ids[40:] else "blue"
        Image.new("RGB", size, colour).save(bench.root / f"gold/{id_}.jpg", comment="a place")
    (bench.root / f"gold/{ids[2]}.jpg").write_text("<svg onload=alert(1)>")
    bench.write_items([{**item, "picture": f"gold/{item['id']}.jpg"} for item in bench.items()])
    bench.run("calibrate", code=0)
    return bench


def test_images_are_scaled_down_and_lose_their_metadata(pictured):
    page = source(pictured)
    found = [base64.b64decode(data) for data in re.findall('src="data:.*?base64,(.*?)"', page)]
    opened = [Image.open(io.BytesIO(data)) for data in found]
    assert [image.size for image in opened] == [(480, 240), (8, 9)]
    assert all(image.getpixel((0, 0))[2] > 240 for image in opened)
    assert not any(b"a place" in data for data in found)
    assert "gold/i0002x.jpg is not shown: it cannot be read" in words(page)


@pytest.mark.slow
def test_images_stop_at_the_size_bound(bench):
    """Five items are shown, with ten pictures each. Noise does not compress."""
    names = [f"picture{n}" for n in range(10)]
    bench.prompt.write_text(" ".join(f"{{{{ {name} }}}}" for name in ["text", *names]))
    noise = Image.frombytes("RGB", (480, 480), random.Random(0).randbytes(480 * 480 * 3))
    noise.save(bench.root / "gold/noise.png")
    bench.add(60, 5, split="calibration", **dict.fromkeys(names, "gold/noise.png"))
    bench.run("calibrate", code=0)
    page = source(bench)
    found = re.findall('src="(data:.*?)"', page)
    assert len(found) == (6 << 20) // len(found[0]) < 50
    assert "6 MB of images already" in page


def test_where_the_raters_fail_the_judge_has_no_figures(bench):
    ids = bench.add(40)
    bench.flip(bench.labels, *ids[:16], rater="b")
    bench.run("calibrate", code=1)
    text = words(source(bench))
    assert "Raters only: Cohen’s κ 0.20 on 40 shared items" in text
    shown = bench.side("calibration")
    assert f"The raters split on {len({*shown} & {*ids[:16]})} of those {len(shown)} items." in text
    assert [id_ for id_ in bench.side("holdout") if id_[1:] in text] == []
    summary = markdown(bench)
    assert "| not measured |" in summary
    for top in (text.partition("Contents")[0], summary.partition("###")[0]):
        assert "agreement is 0.20 and needs 0.6, so the judge was never measured" in top
        assert "never certified" in top


def test_where_the_report_goes(monitored):
    before = {path: path.read_bytes() for path in monitored.root.rglob("*") if path.is_file()}
    summary = markdown(monitored)
    assert kappaloop.Workspace(monitored.root).audit_report(format="markdown").text == summary
    assert not list(monitored.root.glob("*.*"))
    result = monitored.run("audit", "report", "--output", "out/summary.md", "--json", code=0)
    assert (monitored.root / "out/summary.md").read_text("utf-8") == summary
    assert json.loads(result.out)["output"] == str(monitored.root / "out/summary.md")
    for output, cause in [
        ("out/../state/quality.trail.jsonl", "Write the report somewhere else"),
        ("out", "this is a folder"),
    ]:
        assert cause in monitored.run("audit", "report", "--output", output, code=2).err
    assert "The nearest is 'quality'" in monitored.run("audit", "report", "qualty", code=2).err
    assert {path: path.read_bytes() for path in before} == before
