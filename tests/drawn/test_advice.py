"""`plan` and advice offer a drawn look, and `judge` and the report speak of its pool."""

import re
import shlex

import pytest
from workbench import cli

slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("rare", "median", "monthly"),
    [(0.5, 100, None), pytest.param(0.2, 121, 40, marks=slow), (0.05, 263, 80)],
)
def test_plan_gives_the_cost_of_a_drawn_look_and_of_samples_by_verdict(rare, median, monthly):
    plan = cli("plan", "--kappa", 0.8, "--prevalence", rare, "--json").json["plan"]
    assert plan["drawn"]["likely"] == pytest.approx(median, rel=0.2)
    assert plan["drawn"]["likely"] < plan["drawn"]["at_most"] < plan["options"][0]["gold"]
    by_verdict = plan["monthly_by_verdict"]
    assert (by_verdict and by_verdict["items"]) == (monthly and pytest.approx(monthly, rel=0.2))


@pytest.mark.parametrize(("wrong", "drawn_first"), [(6, True), pytest.param(3, False, marks=slow)])
def test_advice_names_the_cheaper_way_first(fresh, wrong, drawn_first):
    fresh.calibrated(wrong).add(20, split="holdout")
    text = fresh.run("confirm", code=2).text
    assert (text.index("drawn look") < text.index("more labelled item")) == drawn_first
    assert "is likely to need" in text
    more = re.search(r"[Aa]dd (\d+) more", text)[1]
    way = "confirm quality --pool" if drawn_first else f"sample POOL quality --size {more}"
    assert way in fresh.json("status")["next"]


@slow
def test_a_monthly_sample_by_verdict_can_be_drawn_and_monitored(ready):
    ready.open(size=3000, rare=0.05, errs=lambda n: n % 10 == 0 and n < 150)
    assert ready.finish()["may_gate"]
    offer = ready.json("plan")["monthly_by_verdict"]
    ready.pool(3000, rare=0.05, name="month")
    command = offer["command"].replace("POOL", "month.jsonl").replace("FILE", "month.csv")
    words = shlex.split(command)[1:]
    folder = ready.run(*words, "--json", code=0).json["path"].removesuffix("/items.jsonl")
    rows = "".join(f"{i['id']},quality,a,{ready.truth[i['id']]}\n" for i in ready.items(folder))
    (ready.root / folder / "labels.csv").write_text(f"id,dimension,rater,label\n{rows}")
    found = ready.json("run", code=0)
    assert (found["state"], found["measurement"]["n"]) == ("monitor", offer["items"])
    assert not any("weights" in waiver for waiver in found["waivers"])


@slow
def test_judge_warns_of_items_that_are_unlike_the_pool(fresh, fake_judge):
    def answer(asked):
        number = int(asked.id[-5:-1])
        label = fresh.said.get(asked.id) or ["no", "yes"][number % 2]
        return {"label": label, "confidence": asked.fields.get("sure", 1)}

    fake_judge.answer = answer
    fresh.calibrated(0, judge__verdicts=None, judge__model="openai:gpt-4o-mini-2024-07-18")
    surer_half = {"fields": lambda n: {"sure": 0.75 + n % 25 / 100}}
    fresh.run(*fresh.pool(500, **surer_half)[:3], code=1)
    assert fresh.finish()["may_gate"]

    def notes(name, **traffic):
        fresh.pool(100, name=name, **traffic)
        return " ".join(fresh.json("judge", f"{name}.jsonl", code=0)["notes"])

    assert "unlike" not in notes("same", **surer_half)
    assert "their confidences" in notes("easy", fields=lambda n: {"sure": 0.5 + n % 50 / 100})
    assert "have the verdict" in notes("skew", rare=0.1, **surer_half)
    assert "their lengths" in notes("longer", **surer_half)


@slow
def test_the_report_draws_the_evidence_of_counted_labels_alone(opened):
    def report():
        opened.run("audit", "report", code=0)
        return (opened.root / "kappaloop-report.html").read_text()

    opened.label(opened.drawn()[:10])
    opened.run("confirm", code=1)
    opened.label(opened.drawn()[10:20], wrong=opened.drawn())
    page = report()
    assert "After 10 labels, the evidence stands at" in page
    assert "20 items labelled and 30 waiting" in page
    assert "secret-pool" not in page
    assert "Drawn look in" in opened.run("audit", "report", "--format", "markdown").out


def test_a_drawn_look_that_would_be_refused_is_not_advised(fresh):
    fresh.calibrated(11, gate__holdout_share=0)
    assert fresh.json("status")["next"] == "kappaloop attribute quality --show"
    assert fresh.json("attribute", "--show")["next"].startswith("kappaloop fix quality")
    assert "too close to the bar" in fresh.run(*fresh.pool(2000), code=2).text


def test_plan_says_how_to_start_with_a_drawn_look(fresh):
    command = ("plan", "quality", "--kappa", 0.8, "--prevalence", 0.5)
    assert "set `holdout_share = 0`" in fresh.run(*command, code=0).text
    fresh.set("gate.holdout_share", 0)
    text = fresh.run(*command, code=0).text
    assert text.startswith("quality: take a drawn look") and "To go that way" not in text
