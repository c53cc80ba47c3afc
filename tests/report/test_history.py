"""What the report tells an auditor about the past."""

import re
from datetime import date, timedelta

import openpyxl
import pytest
from reports import markdown, source, words
from workbench import read_csv, write_csv


def top(page):
    return words(page).partition("Contents")[0]


def periods(page):
    return re.findall(r"<title>(\w+), from (\S+) ", page)


def test_a_row_says_since_when_which_version_on_what_evidence_and_with_which_waivers(monitored):
    row, status = top(source(monitored)), monitored.json("status")
    low, high = status["certificate"]["holdout"]["interval"]
    for expected in (
        "quality v2 simulated-1 May gate since 2026-03-12",
        f"Holdout, 2026-03-12: κ 0.96, 95% interval {low:.2f} to {high:.2f}, on 100 items.",
        "Sample 2026-06, 2026-06-04: κ 0.93",
        *status["waivers"],
    ):
        assert expected in row
    monitored.edit_prompt()
    page = source(monitored)
    assert "May not gate since an edit of unknown date" in top(page)
    assert "Today it may not gate: changed since its freeze: rubric." in words(page)


def test_a_history_with_an_overdue_month_an_edit_and_a_demotion(eventful):
    page, summary, drift = source(eventful), markdown(eventful), eventful.failure["drift"]
    text = words(page)
    for row in (top(page), summary.partition("###")[0]):
        assert "since 2026-04-19" in row
        assert "Demoted by sample 2026-04, 2026-04-19" in row
        assert "κ is 0.10 and needs 0.6" in row
        assert drift["summary"].removesuffix(".") in row
    for output in (text, summary):
        assert all(drift[name]["evidence"] in output for name in ("mix", "judge", "raters"))
        assert "no new look: worked out again from the look of 2026-02-01" in output
        assert "entry 4 found a change (rubric)" in output
    assert page.count("<title>Entry 2, holdout") == page.count(", holdout: ") == 1
    assert "v1 2026-03_northern_branches" in text

    assert periods(page) == [
        ("certified", "2026-02-01"),
        ("overdue", "2026-03-05"),
        ("certified", "2026-03-23"),
        ("uncertified", "2026-04-02"),
        ("certified", "2026-04-07"),
        ("demoted", "2026-04-19"),
    ]
    gated = False
    for kind, day in periods(page):
        eve = date.fromisoformat(day) - timedelta(days=1)
        assert eventful.json("check", "--at", eve)["may_gate"] == gated
        gated = kind == "certified"
        assert eventful.json("check", "--at", day)["may_gate"] == gated

    prompt = re.search('<pre class="prompt">(.*?)</pre>', page, re.DOTALL)[1]
    assert prompt == eventful.prompt.read_text().strip()
    assert "<del> always</del><ins> never</ins>" in page
    assert "v1 → v2: the rubric 2026-04-02, entry 4, noticed by tester" in text


def test_every_change_is_shown_with_who_made_it_and_a_restored_certificate_claims_no_look(
    monitored,
):
    certified = monitored.prompt.read_text()
    monitored.set("gate.min_items", 55)
    monitored.run("fix", "--why", "More items.", code=0)
    monitored.set("gate.min_items", None)
    monitored.run("run", code=0)
    page = source(monitored)
    assert certified.strip() in page
    for expected in (
        "v1 → v2: the rubric 2026-03-12, entry 3, by tester",
        "v2: the policy 2026-06-10, entry 9, by tester Why: More items.",
        "v2: the policy 2026-06-10, entry 10, noticed by tester",
        "v2 passed the holdout on 2026-03-12 12:00 UTC The certificate was restored on 2026-06-10",
        "(worked out again on those items",
    ):
        assert expected in words(page)
    assert "issued 2026-03-12, restored 2026-06-10 with no new look" in markdown(monitored)


def test_a_deleted_trail_gets_a_banner_with_the_notes_of_verify(monitored):
    monitored.trail_path.unlink()
    assert top(source(monitored)).startswith("kappaloop audit report The record does not verify")
    monitored.lock_path.unlink()
    (note,) = monitored.run("audit", "verify", "--json").json["notes"]
    for output in (top(source(monitored)), markdown(monitored)):
        assert "Part of the history may be missing" in output
        assert note in output
        assert "not been measured" not in output


@pytest.mark.slow
def test_a_promotion_leaves_no_gap_and_an_erasure_moves_nothing(bench, clock):
    bench.freeze()
    judge = bench.config.read_text().partition("[judge]")[2].replace("simulated-1", "simulated-2")
    judge = judge.replace("quality.csv", "rival.csv")
    (bench.root / "configs/quality@rival.toml").write_text(f"[judge]{judge}")
    write_csv(bench.verdicts.with_name("rival.csv"), read_csv(bench.verdicts))
    bench.flip(bench.verdicts.with_name("rival.csv"), "i0000x", "i0060x")
    clock.shift(timedelta(days=5))
    bench.run("run", "quality@rival", code=0)
    assert "The judge may not gate" in top(source(bench, "quality@rival"))
    assert "κ against cost" in source(bench)
    clock.shift(timedelta(days=5))
    bench.run("promote", "quality@rival", "--why", "It is cheaper.", code=0)
    clock.shift(timedelta(days=5))
    bench.run("erase", "i0001x", "--why", "Its author asked.", code=0)
    page = source(bench)
    assert "v2 simulated-2 May gate since 2026-06-20" in top(page)
    assert "Holdout, 2026-06-15: κ 0.98" in top(page)
    assert periods(page) == [("certified", "2026-06-10"), ("certified", "2026-06-20")]
    assert "v1 → v2: the model 2026-06-20, entry 3, promoted by" in words(page)
    assert "Its author asked." in words(page)
    assert "secret-0001x" not in page


@pytest.mark.slow
def test_a_demotion_under_another_name_is_told_with_its_own_date_and_figure(eventful):
    eventful.config.rename(eventful.config.with_name("renamed.toml"))
    for path in eventful.root.glob("gold/**/labels.csv"):
        write_csv(path, [row | {"dimension": "renamed"} for row in read_csv(path)])
    eventful.run("run", code=1)
    page = source(eventful)
    assert "Demoted by sample 2026-04, 2026-04-19, as quality: κ 0.10" in top(page)
    assert eventful.failure["drift"]["summary"] in top(page)
    assert periods(page) == [("demoted", "2026-06-10")]


@pytest.mark.slow
def test_labels_from_a_round_are_not_called_a_change_without_fix(bench):
    ids = bench.add(120)
    bench.flip(bench.labels, *ids[::3], rater="b")
    bench.run("run", code=1)
    bench.edit_prompt()
    bench.run("fix", "--why", "A clearer rubric.", code=0)
    started = bench.run("label", "--again", "--rater", "a", "--rater", "b", "--export", "--json")
    for person in started.json["people"]:
        book = openpyxl.load_workbook(person["file"])
        for _, text, label, _ in book["Items"].iter_rows(min_row=2):
            label.value = "yes" if int(text.value[-5:-1]) % 2 else "no"
        book.save(person["file"])
        bench.run("import", person["file"], code=0)
    ties = [{"id": i, "dimension": "quality", "label": "no"} for i in ids[::3]]
    write_csv(bench.root / "gold/adjudicated.csv", ties)
    bench.run("recalibrate")
    text = words(source(bench))
    assert "The labels changed after the round of entry 4 began." in text
    assert "Changed without" not in text
