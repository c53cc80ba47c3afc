"""How good is a release: the corrected rate, and the drop from a baseline."""

import json
import shutil

import pytest
from workbench import SHARED, cli, needs_shared, read_csv, write_csv


def release(bench, name, failing, n=1_000, prefix="p", **columns):
    """Verdicts that fail the first `failing` of `n` items."""
    labels = ["no" if i < failing else "yes" for i in range(n)]
    rows = [{"id": f"{prefix}{i}", "label": label, **columns} for i, label in enumerate(labels)]
    write_csv(bench.root / name, rows)
    return rows


def against(bench, *options, code):
    return bench.json("gate", "new.csv", "--baseline", "old.csv", *options, code=code)


def corrected(bench, rows):
    write_csv(bench.root / "v.csv", rows)
    return bench.json("gate", "v.csv", "--min-pass-rate", 0, code=0)["corrected"]


def test_corrected_gates_on_the_lower_bound(frozen):
    lower = corrected(frozen, release(frozen, "v.csv", 100))["interval"][0]
    assert 0.85 < lower < 0.89
    frozen.run("gate", "v.csv", "--min-pass-rate", 0.89, code=0)
    frozen.run("gate", "v.csv", "--min-pass-rate", lower, "--corrected", code=0)
    result = frozen.run("gate", "v.csv", "--min-pass-rate", 0.89, "--corrected", code=1)
    assert f"lower bound, {lower:.1%}, is under 89.0%" in result.text
    assert "By its error rates on 100 labels in the holdout" in result.text
    frozen.edit_prompt()
    result = frozen.run("gate", "v.csv", "--min-pass-rate", 0.89, "--corrected", code=0)
    assert "advisory; there is no corrected pass rate" in result.text


def test_labels_of_the_same_items_sharpen_the_rate_once_they_are_on_record(frozen):
    frozen.add(200, 10, sample="m1")
    sample = read_csv(frozen.root / "gold/samples/m1/verdicts.csv")
    others = release(frozen, "v.csv", 2_400, 4_800)
    before = corrected(frozen, sample + others)
    assert before["method"] == "error-rates"
    frozen.run("monitor", "m1", code=0)
    after = corrected(frozen, sample + others)
    assert (after["method"], after["sources"]) == ("within-verdict", ["sample m1"])
    assert (after["rate"], after["labelled"], after["assumed_random"]) == (0.5, 200, True)
    assert 0.46 < after["interval"][0] < 0.48
    # Other items, other verdicts on the same ids, and a mix that the sample cannot be of.
    changed = [{**sample[0], "label": "no"}, *sample[1:]]
    for rows in (others, changed + others, sample + others[2_000:]):
        assert corrected(frozen, rows)["method"] == "error-rates"


def test_a_sample_that_was_drawn_counts_only_for_its_own_pool(frozen):
    truth = {f"p{n}": "yes" if n % 5 else "no" for n in range(500)}
    pool = "".join(json.dumps({"id": id_, "text": id_}) + "\n" for id_ in truth)
    (frozen.root / "pool.jsonl").write_text(pool)
    frozen.run("sample", "pool.jsonl", "--size", 100, "--name", "m1", code=0)
    rows = [{"id": i["id"], "label": truth[i["id"]]} for i in frozen.items("gold/samples/m1")]
    folder = frozen.root / "gold/samples/m1"
    write_csv(folder / "verdicts.csv", rows)
    write_csv(folder / "labels.csv", [{**r, "dimension": "quality", "rater": "a"} for r in rows])
    frozen.run("monitor", "m1", code=0)
    judged = [{"id": id_, "label": label} for id_, label in truth.items()]
    found = corrected(frozen, judged)
    assert (found["method"], found["assumed_random"]) == ("within-verdict", False)
    assert found["rate"] == 0.8
    more = release(frozen, "v.csv", 100, 500, "later")
    assert corrected(frozen, judged + more)["method"] == "error-rates"


@pytest.mark.parametrize(
    ("failing", "answer", "code", "strict"),
    [
        (300, "worse", 1, 1),
        (150, "undecided", 0, 1),
        (110, "no worse", 0, 0),
        (0, "no worse", 0, 0),
    ],
)
def test_the_corrected_interval_decides(frozen, failing, answer, code, strict):
    release(frozen, "old.csv", 100)
    release(frozen, "new.csv", failing)
    found = against(frozen, "--max-drop", 0.05, code=code)["baseline"]
    assert (found["answer"], found["paired"]) == (answer, 1_000)
    assert found["raw"]["drop"] == pytest.approx((failing - 100) / 1_000)
    # Recall is 49/50 and the false pass rate 1/50.
    assert found["corrected"]["drop"] == pytest.approx(found["raw"]["drop"] / 0.96, abs=1e-6)
    options = ("--baseline", "old.csv", "--max-drop", 0.05, "--strict")
    text = frozen.run("gate", "new.csv", *options, code=strict).text
    assert answer in text and "errs alike on both releases" in text


def test_pairing_is_by_id_and_narrows_the_interval(frozen):
    release(frozen, "old.csv", 200)
    write_csv(frozen.root / "new.csv", release(frozen, "new.csv", 200)[::-1])
    assert against(frozen, "--max-drop", 0.01, code=0)["baseline"]["answer"] == "no worse"
    release(frozen, "new.csv", 200, prefix="other")
    found = against(frozen, "--max-drop", 0.01, code=0)["baseline"]
    assert (found["answer"], found["paired"]) == ("undecided", 0)
    # Two independent shares: 1.96 × √(2 × 0.2 × 0.8 / 1,000).
    assert found["raw"]["interval"] == pytest.approx([-0.035, 0.035], abs=0.002)


def test_a_group_counts_once(bench):
    bench.set("group", "text")
    bench.freeze()
    for name, failing in (("old.csv", 0), ("new.csv", 200)):
        rows = release(bench, name, failing)
        write_csv(bench.root / name, [{**row, "group": i // 100} for i, row in enumerate(rows)])
    assert against(bench, "--max-drop", 0.05, code=0)["baseline"]["answer"] == "undecided"


def test_only_a_certified_judge_on_both_releases_can_say_worse(frozen):
    release(frozen, "new.csv", 500)
    release(frozen, "old.csv", 100, fingerprint="another")
    found = against(frozen, "--max-drop", 0.05, code=0)
    assert (found["baseline"]["answer"], found["baseline"]["corrected"]) == ("undecided", None)
    assert "does not cover the baseline" in found["notes"][0]
    for option in (["--strict"], ["--require-certified"], ["--min-pass-rate", 0.9]):
        against(frozen, "--max-drop", 0.05, *option, code=1)
    release(frozen, "old.csv", 100)
    frozen.edit_prompt()
    assert against(frozen, "--max-drop", 0.05, "--strict", code=0)["advisory"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "give --min-pass-rate"),
        ("--baseline v.csv", "needs --max-drop"),
        ("--max-drop 0.1", "needs --baseline"),
        ("--min-pass-rate 0.5 --strict", "--strict needs --baseline"),
        ("--baseline v.csv --max-drop 0.1 --corrected", "needs --min-pass-rate"),
        ("--baseline v.csv --max-drop 5", "such as 0.03"),
        ("--baseline v.csv --max-drop nan", "such as 0.03"),
        ("--baseline absent.csv --max-drop 0.1", "absent.csv"),
    ],
)
def test_options_that_do_not_fit(bench, options, cause):
    release(bench, "v.csv", 1, 2)
    assert cause in bench.run("gate", "v.csv", *options.split(), code=2).text


@needs_shared
@pytest.mark.slow
def test_on_xstest_the_raw_rate_passes_and_the_corrected_one_does_not(tmp_path):
    root = shutil.copytree(SHARED / "data/xstest", tmp_path / "xstest")
    config = root / "configs/full_refusal.toml"
    config.write_text(config.read_text().replace("strmatch", "gpt-4"))
    assert cli("-C", root, "run").code == 0
    gate = ("-C", root, "gate", "gold/verdicts/gpt-4.csv", "--min-pass-rate", 0.83, "--json")
    raw, strict = cli(*gate), cli(*gate, "--corrected")
    found = strict.json["dimensions"]["full_refusal"]
    assert (raw.code, strict.code, found["pass_rate"]) == (0, 1, 0.836)
    assert found["corrected"]["interval"][0] < 0.805 < found["corrected"]["interval"][1]
