import shlex

import pytest
from pools import files, label, make_pool
from workbench import cli


def alone(tmp_path, *flags):
    return cli("-C", tmp_path, "plan", *flags, "--json").json["plan"]


def by_design(plan):
    return {option["design"]: option for option in plan["options"]}


@pytest.mark.parametrize(("rare", "need"), [(0.5, 115), (0.2, 190), (0.1, 345), (0.05, 660)])
def test_flags_alone_give_the_simulated_need(tmp_path, rare, need):
    plan = alone(tmp_path, "--kappa", 0.8, "--prevalence", rare)
    option = by_design(plan)["random"]
    assert option["holdout"]["items"] == pytest.approx(need, rel=0.1)
    assert option["holdout"]["per_label"]["rare"] == pytest.approx(need * rare, rel=0.1)
    assert option["gold"] == option["missing"]["items"] == 2 * option["holdout"]["items"]
    assert ("by-verdict" in by_design(plan)) == (rare < 0.5)
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_each_flag_moves_the_plan(tmp_path):
    def gold(*flags):
        return alone(tmp_path, "--mix", "a=0.3,b=0.4,c=0.3", *flags)["options"][0]["gold"]

    usual = gold()
    assert gold("--threshold", 0.7) > usual < gold("--chance", 0.95)
    assert gold("--kappa", 0.9) < usual > gold("--rule", "point")
    assert gold("--holdout-share", 1) == usual / 2
    assert gold("--weights", "quadratic") > usual


def test_a_judge_at_the_threshold_gets_no_number(tmp_path):
    run = cli("-C", tmp_path, "plan", "--kappa", 0.6, "--prevalence", 0.3)
    assert run.out.startswith("no number of labels would certify")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--prevalence", 5), "--prevalence is 5"),
        (("--kappa", "nan"), "--kappa is nan"),
        (("--mix", "a=0.5,a=0.5"), "each label once"),
        (("--mix", "a=0.5,b=0.2"), "sum to 1"),
        (("--mix", "1"), "at least two labels"),
        (("--mix", "0.5,0.5", "--prevalence", 0.5), "not both"),
        (("--rule", "exact"), "Use one of"),
        (("quality", "--mix", "a=0.5,b=0.5"), "one share for each"),
    ],
)
def test_bad_flags_are_named(bench, flags, message):
    assert message in bench.run("plan", *flags, code=2).text


@pytest.mark.slow
def test_the_offered_command_takes_a_good_judge_to_frozen_on_half_the_labels(bench, tmp_path):
    cells = {("yes", "yes"): 9_405, ("no", "yes"): 95, ("no", "no"): 405, ("yes", "no"): 95}
    truth = make_pool(tmp_path / "pool.jsonl", cells)
    plan = bench.json("plan", "quality", "--mix", "no=0.05,yes=0.95", "--chance", 0.95, code=0)
    designs = by_design(plan)
    assert designs["by-verdict"]["gold"] <= 0.5 * designs["random"]["gold"]
    assert plan["next"] == designs["random"]["command"]  # There is no verdict yet to draw by.
    command = designs["by-verdict"]["command"].replace("--verdicts FILE", "--verdict-field said")
    bench.run(*shlex.split(command.replace("POOL", str(tmp_path / "pool.jsonl")))[1:], code=0)
    assert len(bench.items()) == designs["by-verdict"]["gold"]
    assert bench.json("plan")["next"] == "kappaloop label quality --rater NAME --rater NAME"
    label(bench, truth)
    frozen = bench.json("run", code=0)
    after = bench.json("plan", code=0)
    assert after["monthly"]["items"] == frozen["certificate"]["sample_size"]
    assert f"--size {after['monthly']['items']} --name 2" in after["next"]


@pytest.mark.slow
def test_the_workspaces_plan_counts_what_is_there_and_ignores_the_holdouts_verdicts(bench):
    bench.add(100, 10, split="calibration")
    held = bench.add(60, split="holdout")
    bench.run("calibrate", code=0)
    before = files(bench)
    plan = bench.json("plan", code=0)
    assert files(bench) == before
    assert (plan["measured"], plan["kappa"], plan["have"]["holdout"]) == (True, 0.8, 60)
    [option] = plan["options"]
    assert option["holdout"]["items"] == pytest.approx(115, rel=0.1)
    assert option["missing"]["items"] == 2 * (option["holdout"]["items"] - 60)
    assert "secret" not in bench.run("plan").text
    bench.flip(bench.verdicts, *held)
    assert bench.json("plan", code=0) == plan
    bench.add(option["missing"]["items"])
    chance = bench.json("plan", code=0)["have"]["chance"]
    assert f"enough labels for a chance of {chance:.0%} to pass" in bench.run("plan").text


def test_groups_count_once(bench):
    bench.set("group", "thread")
    for thread in range(20):
        bench.add(4, thread=thread)
    assert bench.json("plan")["options"][0]["holdout"]["items"] == pytest.approx(4 * 115, rel=0.1)


def test_a_declared_mix_is_planned_at_golds_own_balance_too(bench):
    bench.set("gate.mix", {"no": 0.1, "yes": 0.9})
    bench.add(40)
    designs = by_design(bench.json("plan"))
    assert designs["like-gold"]["holdout"]["items"] == pytest.approx(241, rel=0.15)
    assert designs["like-gold"]["command"] is None
