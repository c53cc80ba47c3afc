"""`promote`: one step, with no moment between the two certificates."""

import json
import os
import shutil
import tomllib
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest
import time_machine
from records import Rewrite
from workbench import cli

from kappaloop import Workspace


def model(bench):
    return bench.json("check", code=0)["certificate"]["model"]


def test_promote_swaps_the_tables_and_going_back_is_another(frozen, spare, challenger):
    mine = frozen.config.read_text().replace('"simulated-1"', '"simulated-1"  # since May')
    frozen.config.write_text(f"# Our scale.\n{mine}\n# Our bar.\n[gate]\n")
    spare.config.write_text(spare.config.read_text() + "# Half the price.\n")
    before = tomllib.loads(frozen.config.read_text())
    assert "the former one is quality@v1" in spare.promote().text
    former, text = challenger("v1"), frozen.config.read_text()
    assert [f"# {words}" in text for words in ("Our scale", "Our bar", "Half", "since")] == [
        *[True] * 3,
        False,
    ]
    assert "# since May" in former.config.read_text() and not spare.config.exists()
    found = frozen.json("check", code=0)
    assert (found["version"], found["certificate"]["version"]) == ("v2", "v2")
    assert model(frozen) == "model-spare"
    assert "was promoted" in spare.run("init", code=2).text
    assert "i0005x" in frozen.run("attribute", "--show", code=0).text
    for name, judge in (("v1", "simulated-1"), ("v2", "model-spare"), ("v1", "simulated-1")):
        challenger(name).promote()
        assert model(frozen) == judge
    assert tomllib.loads(frozen.config.read_text()) == before
    frozen.run("audit", "verify", code=0)


def test_the_record_follows_the_succession(frozen, spare):
    today = datetime.now(UTC)
    with time_machine.travel(today + timedelta(2)):
        spare.promote()
    with time_machine.travel(today + timedelta(4)):
        for days, judge in ((1, "simulated-1"), (2, "model-spare")):
            then = frozen.json("check", "--at", (today + timedelta(days)).date(), code=0)
            assert then["certificate"]["model"] == judge
        entries = frozen.run("audit", "log", "quality", "--json").json["entries"]
        steps = [(entry["dimension"], entry["step"]) for entry in entries]
        assert (spare.name, "confirm") in steps and steps[-1] == ("quality", "promote")
        frozen.add(40, 1, sample="m1")
        assert frozen.json("run", code=0)["state"] == "monitor"
        frozen.run("audit", "verify", code=0)
        for file in frozen.root.glob(f"state/{spare.name}.*"):
            file.unlink()
        assert "that no trail has" in frozen.run("audit", "verify", "quality", code=1).text


def test_only_a_sound_certificate_is_promoted(frozen, spare, challenger):
    assert "has not been measured" in challenger("new").start().promote(2).text
    assert "your own words" in spare.run("promote", "--why", " ", code=2).text
    with time_machine.travel(datetime.now(UTC) + timedelta(33)):
        assert "overdue" in spare.promote(2).text
    spare.answer()
    assert "changed since its freeze" in spare.promote(2).text
    assert [entry["step"] for entry in frozen.trail()] == ["calibrate", "confirm"]


def test_verify_refuses_a_promotion_that_takes_more_than_was_earned(frozen, spare):
    spare.promote()
    forgery = Rewrite(frozen)
    forgery.entries[-1]["standing"]["due"] = "2099-01-01"
    forgery.save()
    assert "does not take over" in frozen.run("audit", "verify", code=1).text


def test_a_spare_takes_over_from_a_demoted_judge_once_it_has_held(frozen, spare, challenger):
    frozen.add(40, 20, sample="m1")
    frozen.run("monitor", code=1)
    assert "must first hold on sample m1, which demoted" in spare.promote(2).text
    spare.answer(sample="m1")
    frozen.run("run", code=1)
    spare.promote()
    assert frozen.json("run", code=0)["state"] == "monitor"
    assert "a sample demoted it" in challenger("v1").promote(2).text
    frozen.run("audit", "verify", code=0)


def test_a_copy_of_the_demoted_judge_is_no_escape(frozen, challenger):
    copy = challenger("copy")
    copy.config.write_text(frozen.config.read_text().partition("\n\n")[2])
    copy.run("run", code=0)
    assert "has already" in copy.promote(2).text
    frozen.add(40, 20, sample="m1")
    frozen.run("monitor", code=1)
    copy.file = "quality.csv"
    copy.answer(sample="m1")
    assert copy.json("promote", "--why", "It is the same.", code=1)["state"] == "degraded"
    frozen.run("check", code=1)


def test_correcting_the_failing_sample_is_no_escape(frozen, spare):
    wrong = frozen.add(40, 20, sample="m1")[:20]
    frozen.run("monitor", code=1)
    frozen.flip(frozen.root / "gold/samples/m1/labels.csv", *wrong)
    spare.answer(sample="m1").run("run", code=0)
    assert "with the labels that demoted the judge" in spare.promote(2).text


@pytest.mark.slow
def test_a_spare_takes_a_sample_again_once_it_is_topped_up(frozen, spare):
    frozen.add(40, 9, sample="m1")
    spare.answer(sample="m1")
    frozen.run("run", code=1)
    frozen.add(160, 60, sample="m1")
    frozen.run("monitor", code=1)
    assert "must first hold" in spare.promote(2).text
    assert spare.answer(sample="m1").json("run", code=0)["measurement"]["n"] == 200
    spare.promote()
    frozen.run("audit", "verify", code=0)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.slow
def test_check_says_yes_after_a_kill_at_any_moment(frozen, spare, tmp_path_factory):
    """What is on disk changes only when a file is replaced or deleted, so it dies before each."""
    Workspace(shutil.copytree(frozen.root, tmp_path_factory.mktemp("warm") / "w")).promote(
        spare.name, why="So that no child spends its time on imports."
    )
    seen = []
    for moment in count():
        root = shutil.copytree(frozen.root, tmp_path_factory.mktemp("killed") / "w")
        if not (child := os.fork()):
            try:
                die_before_change(moment)
                Workspace(root).promote(spare.name, why="It is cheaper.")
            finally:
                os._exit(0)
        killed = os.waitpid(child, 0)[1]
        judge = json.loads(cli("-C", root, "check", "--json").out)["dimensions"]["quality"]
        assert judge["may_gate"], moment
        seen.append(judge["certificate"]["model"])
        after = Workspace(root).run()
        other = "quality@v1" if seen[-1] == "model-spare" else spare.name
        assert (after.exit_code, list(after.challengers)) == (0, [other])
        assert after.challengers[other].may_gate
        assert seen[-1] in (root / "configs/quality.toml").read_text()
        assert Workspace(root).audit_verify().verified
        if not killed:
            break
    assert seen == sorted(seen, reverse=True)
    assert min(map(seen.count, ("simulated-1", "model-spare"))) > 3


def die_before_change(moment):
    changes = count()

    def fatal(change):
        def changing(path, *arguments, **options):
            if path.exists() and next(changes) == moment:
                os.kill(os.getpid(), 9)
            return change(path, *arguments, **options)

        return changing

    Path.replace, Path.unlink = fatal(Path.replace), fatal(Path.unlink)


def test_check_never_answers_from_half_a_promotion(frozen, spare, monkeypatch):
    """The promotion comes between its reading of the trail and of the config."""
    read = Path.read_bytes

    def read_and_promote(path):
        data = read(path)
        if path == frozen.lock_path:
            monkeypatch.undo()
            Workspace(frozen.root).promote(spare.name, why="It is cheaper.")
        return data

    monkeypatch.setattr(Path, "read_bytes", read_and_promote)
    assert model(frozen) == "model-spare"


@pytest.mark.parametrize(
    ("judge_errs", "spare_errs", "state"),
    [(0, 0, "frozen"), (20, 0, "degraded"), (0, 20, "degraded")],
)
@pytest.mark.slow
def test_a_promotion_is_joined_with_a_branch_that_took_a_sample(
    frozen, spare, judge_errs, spare_errs, state
):
    frozen.git("init", "-qb", "main")
    frozen.commit()
    frozen.git("checkout", "-qb", "monthly")
    spare.answer(frozen.add(40, judge_errs, sample="m1")[:spare_errs], "m1")
    frozen.run("run")
    frozen.commit()
    frozen.git("checkout", "-q", "main")
    (frozen.root / "state/kappaloop.db").unlink()
    spare.promote()
    frozen.commit()
    frozen.git("merge", "monthly", code=1)
    assert frozen.json("audit", "join", code=0)["state"] == state
    frozen.run("audit", "verify", code=0)
