"""The record travels through git, and two branches that both stepped are joined."""

import pytest
from records import Rewrite

pytestmark = pytest.mark.slow


def month(checkout, name, wrong=0, size=30):
    """Monitor a sample whose ids depend on its name, so that two branches' samples differ."""
    checkout.made = 1000 * int(name) + (30 if size > 100 else 0)
    checkout.add(size, wrong, sample=name)
    return checkout.run("monitor", name)


def good(name):
    return lambda checkout: month(checkout, name)


def unlucky(name):
    return lambda checkout: month(checkout, name, 7)


def drifted(name):
    return lambda checkout: month(checkout, name, 18)


def recertified(checkout):
    checkout.edit_prompt()
    checkout.rejudge()
    checkout.run("run", code=0)


def edited(checkout):
    checkout.edit_prompt()
    checkout.run("fix", "--why", "Try it.", code=0)


def merge(checkout, ours, theirs, *options):
    """Step on two branches, and leave their merge unfinished."""
    checkout.commit().git("switch", "-c", "other")
    theirs(checkout)
    checkout.commit().git("switch", "main")
    (checkout.root / "state/kappaloop.db").unlink()  # Each branch is another person's.
    ours(checkout)
    checkout.commit().git(*options, "merge", "other", code=None)


def test_a_clone_a_pull_and_a_switch_all_just_work(certified, sql, tmp_path):
    clone = certified.commit().clone(tmp_path / "clone")
    assert not list(clone.root.glob("state/kappaloop.db*"))
    clone.run("check", code=0)
    clone.run("run", code=0)
    assert sql.follows(clone) and clone.git("status", "--porcelain") == ""

    month(certified, "1")
    certified.commit()
    clone.git("pull")
    assert clone.state == "monitor"
    clone.git("switch", "-c", "trial")
    month(clone, "2", 7)
    clone.commit().run("check", code=1)
    assert sql.follows(clone)

    clone.git("switch", "main")
    clone.run("check", code=0)
    assert "sample 2 demoted this judge" in month(clone, "3").text
    assert sql.follows(clone) and len(clone.trail()) == 4
    clone.verify("--against", "origin/main")
    clone.verify("--against", "trial", code=1)


def test_a_checkout_with_crlf_verifies_and_steps(certified, tmp_path):
    clone = certified.commit().clone(tmp_path / "clone", "-c", "core.autocrlf=true")
    assert all(b"\r\n" in data for data in clone.committed().values())
    clone.run("check", code=0)
    assert month(clone, "1").code == 0
    clone.verify("--against", "HEAD")


def failed_look(checkout, errors=20):
    checkout.edit_prompt("Role", f"Take {errors}.")
    checkout.rejudge(checkout.side("holdout")[:errors])
    checkout.run("recalibrate", code=0)
    checkout.run("confirm", code=1)


def test_a_look_that_git_has_dropped_still_counts(calibrated, sql):
    calibrated.commit()
    for errors in (20, 21, 22):
        failed_look(calibrated, errors)
        calibrated.git("restore", ".")
    assert "3 looks at it failed" in calibrated.run("confirm", code=2).err


@pytest.mark.parametrize(
    ("ours", "theirs", "state", "provisional"),
    [
        (good("1"), good("2"), "monitor", False),
        (good("1"), unlucky("2"), "degraded", True),
        (unlucky("1"), unlucky("2"), "degraded", False),
        (drifted("1"), recertified, "degraded", False),
        (unlucky("1"), edited, "degraded", False),
        (good("1"), recertified, "recalibrate", False),
    ],
)
def test_join_keeps_both_histories_and_the_more_cautious_state(
    certified, ours, theirs, state, provisional
):
    merge(certified, ours, theirs)
    for command in (["check"], ["run"], ["audit", "verify"]):
        assert "audit join" in certified.run(*command, code=1).text
    found = certified.json("audit", "join", code=0)
    assert (found["state"], found["may_gate"]) == (state, state == "monitor")
    assert ("provisionally" in found["reason"]) == provisional
    for branch in ("main", "other"):
        certified.verify("--against", branch)
    assert "nothing to join" in certified.run("audit", "join", code=0).text


def test_join_counts_the_looks_of_both_and_tells_their_versions_apart(calibrated, sql):
    def two_looks(checkout):
        failed_look(checkout, 21)
        checkout.run("attribute", "--cause", "role", code=0)
        checkout.edit_prompt("Role", "Again.")
        checkout.rejudge(checkout.side("holdout")[:22])
        checkout.run("fix", "--why", "Again.", code=0)
        checkout.run("run", code=1)

    merge(calibrated, failed_look, two_looks)
    calibrated.git("checkout", "--ours", "configs", "gold")
    calibrated.run("audit", "join", code=0)
    assert sql.follows(calibrated)
    sql(calibrated, "DELETE FROM kappaloop_look")
    looks = calibrated.run("audit", "log", "--step", "confirm", "--json").json["entries"]
    assert sorted(look["version"] for look in looks) == ["v2", "v3", "v4"]
    assert "Take 21" in calibrated.run("audit", "show", "v3").out
    calibrated.run("run", code=1)
    calibrated.edit_prompt()
    calibrated.rejudge()
    calibrated.run("fix", "--why", "Once more.", code=0)
    calibrated.run("recalibrate", code=0)
    assert "3 looks at it failed" in calibrated.run("confirm", code=2).err
    calibrated.verify()


@pytest.mark.parametrize("style", ["diff3", "union"])
def test_join_takes_other_styles_of_merge(certified, style):
    if style == "union":
        (certified.root / ".gitattributes").write_text("*.trail.jsonl merge=union\n")
    merge(certified, good("1"), good("2"), "-c", "merge.conflictStyle=diff3")
    certified.run("audit", "join", code=0)
    assert certified.steps() == ["calibrate", "confirm", "monitor", "monitor", "join"]
    assert month(certified, "3").code == 0
    certified.verify("--against", "other")


def test_two_branches_that_each_began_the_trail_are_joined(fresh, monkeypatch):
    def as_another(checkout):
        monkeypatch.setenv("KAPPALOOP_ACTOR", "dev-2")
        checkout.run("run", code=0)

    merge(fresh, as_another, lambda checkout: checkout.run("calibrate", code=0))
    assert fresh.json("audit", "join", code=0)["state"] == "holdout-confirm"
    fresh.run("run", code=0)
    fresh.verify("--against", "other")


def test_a_certificate_that_one_branch_lacks_comes_back_at_no_new_look(calibrated):
    def drew(checkout):
        pool = checkout.root.with_name("pool.jsonl")
        pool.write_text("".join(f'{{"id": "p{n}", "text": "new {n}"}}\n' for n in range(40)))
        checkout.run("sample", pool, "--size", 30, code=0)

    merge(calibrated, drew, lambda checkout: checkout.run("confirm", code=0))
    assert calibrated.json("audit", "join", code=0)["state"] == "recalibrate"
    assert calibrated.json("run", code=0)["certificate"]["looks"] == 1
    calibrated.verify()


def test_join_will_not_lose_a_branch_or_bless_an_edit(certified):
    merge(certified, good("1"), drifted("2"))
    certified.git("checkout", "--ours", certified.trail_path)
    assert "git checkout --merge" in certified.run("audit", "join", code=1).err
    certified.git("checkout", "--merge", certified.trail_path)
    merged = certified.trail_path.read_text()
    for damaged, clue in [
        (merged.replace('"firm":true', '"firm":false'), "was edited"),
        ("<<<<<<< ours\n=======\n>>>>>>> theirs\n", "holds no entry"),
    ]:
        certified.trail_path.write_text(damaged)
        assert clue in certified.run("audit", "join", code=1).err
        assert certified.trail_path.read_text() == damaged


def test_a_join_that_takes_the_kinder_branch_does_not_verify(certified):
    merge(certified, good("1"), drifted("2"))
    certified.run("audit", "join", code=0)
    rewrite = Rewrite(certified)
    rewrite.entries[-1]["standing"] = rewrite.entries[2]["standing"]
    rewrite.save()
    assert "more cautious" in certified.verify(code=1)["dimensions"]["quality"]["problem"]


def test_two_clones_that_each_joined_the_other_are_joined_again(certified, tmp_path):
    clone = certified.commit().clone(tmp_path / "clone")
    for own, name in ((certified, "1"), (clone, "2")):
        month(own, name)
        own.commit().git("branch", "apart")
    for own, other, branch in [
        (certified, clone, "apart"),
        (clone, certified, "apart"),
        (certified, clone, "main"),
    ]:
        own.git("pull", "--no-rebase", other.root, branch, code=1)
        own.run("audit", "join", code=0)
        own.commit()
    assert certified.steps()[2:] == ["monitor", "monitor", "join", "join", "join"]
    assert month(certified, "3").code == 0
    certified.verify("--head", clone.trail()[-1]["hash"])
