"""`compare`: the judges side by side, on calibration."""

import shutil

import pytest
from drawn_bench import DrawnBench
from sklearn.metrics import cohen_kappa_score
from workbench import SHARED, cli, needs_shared, read_csv, write_csv


def priced(own, cost):
    path = own.bench.root / "gold/verdicts" / own.file
    write_csv(path, [{**row, "cost": cost} for row in read_csv(path)])
    return own


def test_it_names_the_cheapest_that_is_likely_to_pass(frozen, challenger):
    priced(challenger("best").start(), 0.01)
    good = priced(challenger("good").start(["i0000x", "i0007x", "i0008x"]), "$0.002")
    priced(challenger("weak").start([f"i{n:04}x" for n in range(20)]), 0.0001)
    trails = sorted(frozen.root.glob("state/*.jsonl"))
    found = frozen.run("compare", "--json", code=0).json
    judges = {judge["name"].removeprefix("quality"): judge for judge in found["ranking"]["judges"]}
    assert list(judges) == ["@best", "", "@good", "@weak"]
    assert (found["ranking"]["choice"], found["next"]) == (
        good.name,
        "kappaloop calibrate quality@good",
    )
    gold = [n % 2 for n in range(60)]
    kappa = cohen_kappa_score(gold, [g ^ (n in (0, 7, 8)) for n, g in enumerate(gold)])
    own = judges["@good"]
    assert (own["kappa"], own["fixed"], own["broken"], own["cost"]) == (
        pytest.approx(kappa),
        1,
        2,
        2,
    )
    assert own["difference"]["change"] == pytest.approx(kappa - judges[""]["kappa"])
    assert own["chance"] > 0.5 > judges["@weak"]["chance"]
    assert sorted(frozen.root.glob("state/*.jsonl")) == trails
    # The holdout's verdicts make no difference to it.
    priced(good.answer(["i0000x", "i0007x", "i0008x", *frozen.side("holdout")]), 0.002)
    assert frozen.run("compare", "--json", code=0).json == found


def test_the_items_of_a_judges_own_look_do_not_move_its_cuts(tmp_path):
    def scores(path, labels, no, yes=0.8):
        write_csv(path, [{"id": i, "score": yes if v == "yes" else no(i)} for i, v in labels])

    bench = DrawnBench(tmp_path)
    bench.truth, bench.said = {}, {}
    ids = bench.add(60, split="calibration")
    gold = [(id_, "yes" if n % 2 else "no") for n, id_ in enumerate(ids)]
    # Cuts that never saw the first item get it wrong. The pool is full of items like it.
    scores(bench.verdicts, gold, lambda id_: 0.55 if id_ == ids[0] else 0.2)
    bench.set("judge.score", [0, 1])
    kappa = bench.json("calibrate", code=0)["measurement"]["kappa"]
    arguments = bench.pool()
    scores(bench.root / "pool.csv", bench.said.items(), lambda _: 0.55)
    bench.run(*arguments, code=1)
    assert bench.finish()["may_gate"]
    bench.run("init", "quality@new", "--model", "another", code=0)
    scores(bench.root / "gold/verdicts/quality@new.csv", gold, lambda _: 0.1)
    best, own = bench.run("compare", "--json", code=0).json["ranking"]["judges"]
    assert (own["kappa"], best["fixed"]) == (kappa, 1)


def test_one_faulty_challenger_does_not_stop_the_others(frozen, challenger):
    challenger("good").start()
    frozen.run("init", "quality@empty", "--model", "another", code=0)
    text = frozen.run("compare", code=2).text
    assert "quality@good is the best challenger" in text and "quality@empty is left out" in text


def test_live_judges_are_asked_once_and_only_about_calibration(bench, fake_judge):
    def answer(question):
        label = "yes" if int(question.id[1:-1]) % 2 else "no"
        return {"label": label, "cost": 0.0002 if "mini" in question.model else 0.003}

    fake_judge.answer = answer
    bench.set("judge.verdicts", None)
    bench.set("judge.model", "openai:gpt-4o-2024-08-06")
    shown = bench.add(30, split="calibration")
    bench.add(60, split="holdout")
    assert "--model:" in bench.run("init", "quality@mini", "--model", "mini", code=2).text
    bench.run("init", "quality@mini", "--model", "openai:gpt-4o-mini-2024-07-18", code=0)
    assert "kappaloop split quality" in bench.run("compare", code=2).text
    bench.run("calibrate", code=0)
    fake_judge.asked.clear()
    foreseen = bench.run("compare", "--dry-run", "--json", code=0).json["entrants"]
    assert [own["estimate"]["calls"] for own in foreseen.values()] == [0, 30]
    assert not fake_judge.asked
    judges = bench.run("compare", "--json", code=0).json["ranking"]["judges"]
    assert [judge["cost"] for judge in judges] == [3, 0.2]
    assert all(judge["seconds"] > 0 for judge in judges)
    bench.run("calibrate", "quality@mini", code=0)
    assert sorted(question.id for question in fake_judge.asked) == shown


@needs_shared
@pytest.mark.slow
def test_on_llmbar_another_prompt_is_promoted_and_check_never_says_no(tmp_path):
    root = shutil.copytree(SHARED / "data/llmbar", tmp_path / "llmbar")

    def run(*arguments):
        result = cli("-C", root, *arguments)
        assert (result.code, cli("-C", root, "check").code) == (0, 0), result.text
        return result

    def use(name, model, prompt):
        config = root / f"configs/{name}.toml"
        lines = [
            x for x in config.read_text().split("\n") if not x.startswith(("prompt_id", "verd"))
        ]
        new = f'[judge]\nprompt_id = "{prompt}"\nverdicts = "gold/verdicts/{model}-{prompt}.csv"'
        config.write_text("\n".join(lines).replace("[judge]", new))

    use("better", "gpt-4", "metrics_reference-swapped")
    run("run")
    for model in ("chatgpt", "falcon", "llama2", "palm2"):
        run("init", f"better@{model}", "--model", model)
        use(f"better@{model}", model, "metrics_reference")
    assert "no challenger is likely to pass" in run("compare").text
    run("init", "better@plain")
    use("better@plain", "gpt-4", "vanilla-swapped")
    assert "better@plain is the best challenger" in run("compare").text
    run("run", "better@plain")
    run("promote", "better@plain", "--why", "A shorter prompt.")
    run("audit", "verify")


def test_the_report_plots_kappa_against_cost(frozen, spare):
    priced(spare, 0.002).promote()
    frozen.run("audit", "report", "--output", "report.html", code=0)
    page = (frozen.root / "report.html").read_text()
    assert all(
        text in page for text in ("κ against cost", "$2.00", "price unknown", "It is cheaper.")
    )
    assert "2 of quality@spare" in page and "renamed or removed" not in page
