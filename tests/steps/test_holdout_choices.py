"""Small gold has ways on, and nothing costs a holdout without a warning first."""

import shlex
import shutil

import pytest
from workbench import Bench, add_csv, read_csv, write_csv

UNDONE = "cannot be undone"


def twin(bench):
    """A second dimension with the same items and labels."""
    second = Bench(bench.root, "tone")
    add_csv(bench.labels, [row | {"dimension": "tone"} for row in read_csv(bench.labels)])
    shutil.copy(bench.verdicts, second.verdicts)
    return second


@pytest.mark.slow
def test_small_gold_is_told_its_choices_before_and_after_the_split(bench):
    ids = bench.add(66)
    before = bench.run("status").text
    assert all(own in before for own in ("holdout_share = 0", "holdout_share = 1", UNDONE))
    after = bench.json("run", code=1)
    assert after["next"] == "kappaloop sample POOL quality --size 34"
    for text in (before, after["advice"], after["error"]):
        assert "holdout of 33 groups. Add 34 more labelled items" in text
    assert "split --open quality" in after["advice"]

    bench.set("gate.holdout_share", 1)
    assert "holdout_share = 1 has no effect on the 33 items" in bench.run("run", code=1).text
    bench.set("gate.holdout_share", 0)
    assert "no effect on the 33 items held out already" in bench.run("run", code=1).text

    assert UNDONE in bench.run("split", "--open", code=0).err
    assert bench.side("calibration") == ids and "opened the holdout" in bench.trail()[-2]["summary"]
    found = bench.json("recalibrate", code=0)
    assert found["measurement"]["n"] == 66 and "no effect" not in found["advice"]
    assert found["next"] == "kappaloop confirm quality --pool FILE --verdicts VERDICTS"
    bench.run("audit", "verify", code=0)


def test_a_share_of_0_overrides_the_split_fields(bench):
    ids = bench.add(30, split="holdout") + bench.add(30)
    bench.set("gate.holdout_share", 0)
    assert bench.json("calibrate", code=0)["measurement"]["n"] == 60
    ids += bench.add(10, split="holdout")
    bench.run("split", code=0)
    assert bench.side("calibration") == ids
    assert "--pool FILE" in bench.run("confirm", code=2).err
    assert (
        bench.json("plan", code=0)["next"]
        == "kappaloop confirm quality --pool FILE --verdicts VERDICTS"
    )
    bench.run("audit", "verify", code=0)


def test_opened_items_are_never_held_out_again(bench):
    bench.add(120)
    assert "holdout_share = 0" in bench.run("split", "--open", code=2).err
    bench.run("split", code=0)
    bench.run("split", "--open", code=0)
    bench.set("gate.holdout_share", 1)
    assert "there is no holdout" in bench.json("run", code=1)["error"]

    bench.config.rename(bench.config.with_stem("tone"))
    write_csv(bench.labels, [row | {"dimension": "tone"} for row in read_csv(bench.labels)])
    assert "there is no holdout" in bench.run("run", code=1).err
    for path in bench.root.glob("state/*.json*"):
        path.unlink()
    assert "there is no holdout" in bench.run("run", code=1).err


def test_the_database_remembers_a_holdout_that_was_opened(bench):
    bench.add(120)
    bench.run("split", code=0)
    bench.run("split", "--open", code=0)
    bench.set("gate.holdout_share", 1)
    for path in bench.root.glob("state/*.json*"):
        path.unlink()
    assert "it was opened" in bench.run("run", code=1).err


def test_a_holdout_is_not_opened_under_another_dimension(frozen):
    second, held = twin(frozen), frozen.side("holdout")
    second.run("calibrate", "tone", code=0)
    for named in (["tone"], []):
        refusal = second.run("split", "--open", *named, code=2).err
        assert "void the certificate of quality" in refusal and frozen.side("holdout") == held
    frozen.run("check", "quality", code=0)
    frozen.run(*refusal.split("`")[1].split()[1:], code=0)
    assert not frozen.side("holdout") and frozen.json("check", code=1)["state"] == "recalibrate"
    frozen.run("audit", "verify", code=0)


def failed_once(bench):
    bench.add(60, split="calibration")
    held = bench.add(60, 20, split="holdout")
    assert "an edit spends it" in bench.json("run", code=1)["advice"]
    bench.edit_prompt()
    bench.rejudge()
    bench.run("fix", "--why", "A clearer rule.", code=0)
    return held


def test_a_typo_does_not_spend_the_holdout_without_a_warning(bench):
    held = failed_once(bench)
    bench.run("run", code=0)
    items, steps = bench.items(), len(bench.trail())
    bench.edit_item(held[0], text="mended")
    found = bench.json("check", code=1)
    assert UNDONE in found["advice"] and found["next"].startswith("kappaloop fix quality")
    for step in ("run", "recalibrate", "confirm", "split"):
        assert UNDONE in bench.run(step).err and len(bench.trail()) == steps
    bench.write_items(items)
    bench.run("check", code=0)
    bench.edit_item(held[0], text="mended")
    assert "The holdout is spent" in bench.run("fix", "--why", "A typo.", code=0).text
    assert bench.json("recalibrate", code=0)["next"] == "kappaloop split --renew quality"


def test_the_loss_can_be_accepted_where_no_fix_is_due(bench):
    bench.remove(failed_once(bench)[0])
    assert UNDONE in bench.run("recalibrate", code=2).err
    bench.run(*shlex.split(bench.json("status")["next"])[1:-1], "A duplicate.", code=0)
    assert bench.json("recalibrate", code=0)["next"] == "kappaloop split --renew quality"
    bench.run("audit", "verify", code=0)


@pytest.mark.slow
def test_a_last_or_only_look_is_announced(bench):
    held = failed_once(bench)
    bench.rejudge(wrong=held[1:22])
    assert UNDONE not in bench.json("recalibrate", code=0)["advice"]
    bench.run("run", code=1)
    bench.edit_prompt(line="And the facts.")
    bench.rejudge()
    assert "is the last one" in bench.json("fix", "--why", "Another.", code=0)["advice"]
    assert "is the last one" in bench.json("recalibrate", code=0)["advice"]

    untuned = Bench(bench.root.with_name("untuned"))
    untuned.add(66)
    untuned.set("gate.holdout_share", 1)
    assert "is the only one" in untuned.json("status")["advice"]
