import pytest

from kappaloop import KappaloopError, Workspace


def second_version(bench, wrong, change):
    bench.run("attribute", code=0)
    change()
    bench.rejudge(wrong)
    bench.run("fix", "--why", "a change", "--several", code=0)
    return bench.json("recalibrate")


def test_fixed_and_broken_items_and_the_paired_change(planted, assert_unseen):
    wrong = [*planted.tax[:4], "i0030x", "i0031x", "i0150x"]
    diff = second_version(planted, wrong, planted.edit_prompt)["diff"]
    assert (diff["before"], diff["after"], diff["variables"]) == ("v1", "v2", ["rubric"])
    assert (diff["fixed"], diff["broken"]) == (planted.tax[4:], ["i0030x", "i0031x"])
    assert [line for line in diff["prompt"] if line[0] in "+-"] == ["+Mind the details."]
    change = diff["kappa"]
    assert (change["before"], change["after"], change["change"]) == pytest.approx(
        (0.52, 0.88, 0.36)
    )
    assert 0 < change["interval"][0] < 0.36 < change["interval"][1]

    printed, data = (planted.run("audit", "diff", "v1", "v2", *f, code=0) for f in ([], ["--json"]))
    assert data.json["dimensions"]["quality"] == diff
    assert "κ 0.52 → 0.88: +0.36" in printed.text
    assert "20 fixed, 2 broken" in printed.text
    assert_unseen(planted, printed, data)
    back = Workspace(planted.root).audit_diff("2", "V1").dimensions["quality"]
    assert (back.broken, back.kappa.change) == (diff["fixed"], pytest.approx(-0.36))


def test_quoted_items_are_left_out_and_counted(bench):
    ids = bench.add(40, 12, split="calibration")
    bench.edit_item(ids[0], text="A sentence long enough to be a quote")
    bench.run("calibrate", code=1)
    found = second_version(
        bench,
        ids[1:3],
        lambda: bench.edit_prompt("Examples", "A sentence long enough to be a quote"),
    )
    diff = found["diff"]
    assert (found["measurement"]["n"], diff["n"], diff["quoted"]) == (39, 39, 1)
    assert diff["fixed"] == ids[3:12]


@pytest.mark.parametrize(
    ("key", "value", "n", "note"),
    [
        ("weights", [[0, 1], [5, 0]], 100, "κ is not compared"),
        ("gate.mix", {"no": 0.2, "yes": 0.8}, 100, "κ is not compared"),
        ("labels", ["no", "yes", "maybe"], 0, "scales differ"),
    ],
)
def test_kappa_is_not_compared_across_weights_or_scales(planted, key, value, n, note):
    diff = second_version(planted, planted.tax[:4], lambda: planted.set(key, value))["diff"]
    assert (diff["kappa"], diff["n"]) == (None, n)
    assert note in diff["notes"][-1]
    assert any(name.startswith(key) for name in diff["config"])


def test_relabelling_gives_the_judge_no_credit(planted):
    diff = second_version(planted, planted.tax, lambda: planted.flip(planted.labels, *planted.tax))
    assert (diff["diff"]["fixed"], diff["diff"]["kappa"]["change"]) == ([], 0)
    assert "24 gold labels changed" in diff["diff"]["notes"][0]


def test_an_unknown_or_unmeasured_version(planted):
    with pytest.raises(KappaloopError, match=r"no version v2\. It has v1"):
        Workspace(planted.root).audit_diff("v1", "v2")
    planted.run("attribute")
    planted.set("judge.model", "simulated-2")
    planted.run("fix", "--why", "another model", code=0)
    diff = Workspace(planted.root).audit_diff("v1", "v2").dimensions["quality"]
    assert diff.config == {"judge.model": ('"simulated-1"', '"simulated-2"')}
    assert diff.kappa is None
    assert "v2 has not been measured" in diff.notes[0]


def test_a_quote_from_before_its_item_was_held_out_is_withheld(bench):
    quote = "A sentence that will be held out"
    bench.add(40, 20, split="calibration")
    bench.edit_prompt("Examples", quote)
    bench.run("run", code=1)
    bench.edit_item(bench.add(10, split="holdout")[-1], text=quote)
    bench.prompt.write_text(bench.prompt.read_text().replace(quote, ""))
    bench.rejudge()
    bench.run("fix", "--why", "a shorter prompt", code=0)
    printed = bench.run("recalibrate", code=0).text
    assert "withheld" in printed
    assert quote not in printed
