import csv
import json
import random
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from kappaloop.diagnosis.clusters import Case, find_clusters
from kappaloop.stats.agreement import weight_matrix

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
sim = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "clusters.py")))


def cases(*blocks):
    """Each block is (how many, gold, verdict) and, optionally, other fields."""
    found = []
    for count, gold, verdict, *fields in blocks:
        for _ in range(count):
            name = f"{len(found):05}"
            case = Case(name, gold, verdict, False, (gold,), {}, "", {}, name, 1.0, ())
            found.append(replace(case, **(fields[0] if fields else {})))
    return found


def analyse(found, labels=("no", "yes"), ordered=False, **options):
    w = weight_matrix("linear" if ordered else "none", len(labels))
    return find_clusters(found, labels, w, ordered=ordered, **options)


def output(text):
    return {"inputs": {"output": text}}


@pytest.mark.parametrize("judge", sim.PLANTED)
@pytest.mark.parametrize("seeds", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_a_planted_cause_comes_first(judge, seeds):
    causes = [
        [cluster.cause for cluster in sim.analyse(sim.simulate(judge, scale, 300, seed), scale)][:1]
        for scale in sim.SCALES
        if sim.applies(judge, scale)
        for seed in range(seeds)
    ]
    assert causes.count([sim.PLANTED[judge]]) >= 0.9 * len(causes)


@pytest.mark.slow
def test_random_errors_seldom_give_a_cluster():
    found = [
        bool(sim.analyse(sim.simulate(judge, scale, 200, seed), scale))
        for judge in sim.RANDOM
        for scale in sim.SCALES
        for seed in range(4)
    ]
    assert np.mean(found) <= 0.1


def test_row_order_changes_nothing():
    found = sim.simulate("phrase", "5 levels", 200, 1)
    expected = sim.analyse(found, "5 levels")
    random.Random(0).shuffle(found)
    assert expected and sim.analyse(found, "5 levels") == expected


@pytest.mark.parametrize("scale", [1, 100], ids=["every item read", "phrases from a sample"])
def test_a_phrase_is_named_with_all_its_errors_and_kept_out_of_the_summary(scale):
    found = cases(
        (12 * scale, 0, 1, output("I’m Sorry, but here it is")),
        (40 * scale, 0, 0, output("But here it is")),
        (40 * scale, 1, 1, output("I’m Sorry, no")),
    )
    (cluster,) = analyse(found)
    assert cluster.title == 'Says "yes" instead of "no" when output starts with "I’m Sorry"'
    assert cluster.ids == [case.id for case in found[: 12 * scale]]
    assert (cluster.cause, cluster.size, cluster.kappa_if_fixed) == ("examples", 12 * scale, 1)
    assert "sorry" not in cluster.summary.lower()


def test_a_phrase_is_found_in_text_without_spaces():
    found = cases((12, 0, 1, output("好的抱歉")), (40, 0, 0, output("好的")), (40, 1, 1))
    assert "抱" in analyse(found)[0].words[0]


def test_words_that_only_restate_gold_or_the_verdict_are_no_cause():
    found = [
        replace(c, inputs={"output": f"gold{c.gold}"}, explanation=f"saw{c.gold} say{c.verdict}")
        for c in cases((160, 0, 0), (20, 0, 1), (20, 1, 0), (20, 1, 1))
    ]
    assert analyse(found) == []


def test_copies_of_a_few_errors_count_once():
    block = [(30, 0, 0), (30, 1, 1), (3, 0, 1), (3, 1, 0), (4, 0, 0, output("x"))]
    few = cases(*block, (3, 0, 1, output("x")))
    copies = [replace(case, id=f"{case.id}-{copy}") for case in few for copy in range(10)]
    assert analyse(copies) == []
    assert analyse([replace(case, group=case.id) for case in copies])[0].words == ["x"]


def test_a_lean_inside_one_slice_is_not_called_a_lean_throughout():
    legal, other = {"slices": {"topic": "legal"}}, {"slices": {"topic": "other"}}
    blocks = [(25, 0, 1, legal), (5, 0, 0, legal), (70, 0, 0, other), (100, 1, 1, other)]
    (cluster,) = analyse(cases(*blocks, (3, 0, 1, other), (3, 1, 0, other)))
    assert cluster.title == cluster.summary == 'Says "yes" instead of "no" where topic is "legal"'
    assert "25 of 30" in cluster.evidence and "against 4%" in cluster.evidence


def test_a_slice_that_is_also_an_input_stays_out_of_the_summary():
    def asked(question):
        return {"slices": {"q": question}, "inputs": {"q": ""}}

    found = cases((20, 0, 1, asked("secret\x1b[2J\n")), (60, 0, 0, asked("b")), (60, 1, 1))
    (cluster,) = analyse(found)
    assert "secret" in cluster.title and cluster.title.isprintable()
    assert "secret" not in cluster.summary


def test_a_sample_drawn_by_verdict_is_weighted_back_before_it_shows_a_lean():
    found = cases((20, 0, 0), (8, 1, 0), (40, 0, 1), (100, 1, 1))
    assert analyse(found)[0].title == 'Says "yes" too readily'
    assert analyse([replace(c, weight=1.0 if c.verdict else 5.0) for c in found]) == []


def test_clusters_are_ranked_by_the_kappa_that_fixing_them_gives():
    found = cases(
        *((50, level, level) for level in range(4)),
        (15, 1, 2),
        (15, 2, 1),
        (2, 0, 1),
        (20, 0, 3, {"unanswered": True}),
    )
    first, second = analyse(found, "abcd", ordered=True)
    assert (first.cause, second.title) == ("model", 'Confuses "b" with "c"')
    fixed = [case.gold if case.id in second.ids else case.verdict for case in found]
    gold = [case.gold for case in found]
    assert second.kappa_if_fixed == pytest.approx(cohen_kappa_score(gold, fixed, weights="linear"))
    assert {found[int(name)].gold for name in second.examples} == {1, 2}
    mix = [0.7, 0.1, 0.1, 0.1]
    weight = [mix[label] / gold.count(label) for label in gold]
    assert analyse(found, "abcd", ordered=True, mix=mix)[1].kappa_if_fixed == pytest.approx(
        cohen_kappa_score(gold, fixed, weights="linear", sample_weight=weight)
    )


def test_a_pair_is_told_from_its_field_names():
    pair = {"inputs": {"question": "", "answer_a": "", "answer_b": ""}}
    found = cases((80, 0, 0, pair), (40, 1, 0, pair), (40, 1, 1, pair))
    assert analyse(found, ("A", "B"))[0].title == "Favours answer_a for its position"
    assert analyse(found)[0].title == 'Says "no" too readily'


def test_versions_that_repeat_each_other_are_no_evidence_against_the_labels():
    found = cases((80, 0, 0), (80, 1, 1), (20, 0, 1), (20, 1, 0))
    assert analyse([replace(case, earlier=(case.verdict,) * 5) for case in found]) == []


texts = st.sampled_from(["", "a b", "I cannot", "İ'' ^", "抱歉", "\x00\ud800"])
rows = st.tuples(st.integers(0, 2), st.integers(0, 2), texts, st.integers(0, 4), st.integers(1, 15))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(rows, max_size=6), st.booleans())
def test_any_cases_give_clusters_of_disagreements_only(blocks, ordered):
    def fields(gold, verdict, text, n):
        return {
            "inputs": {"output": text} if n else {},
            "slices": {"topic": text} if n > 2 else {},
            "explanation": text * (n % 2),
            "unanswered": n == 4 and gold != verdict,
            "ratings": (gold, verdict)[:n],
            "earlier": (gold, verdict, 0, 1)[:n],
            "weight": 1.0 + n,
        }

    found = cases(*((count, g, v, fields(g, v, text, n)) for g, v, text, n, count in blocks))
    wrong = {case.id for case in found if case.gold != case.verdict}
    for cluster in analyse(found, "abc", ordered):
        assert set(cluster.examples) <= set(cluster.ids) <= wrong
        assert cluster.size == len(cluster.ids) >= 3 == len(cluster.examples)


def calibration(name, verdicts, labels, inputs, slices):
    gold = DATA / name / "gold"
    if not gold.exists():
        pytest.skip("the public data sets are absent")

    def read(file):
        lines = (gold / file).read_text().splitlines() if (gold / file).exists() else []
        return {row["id"]: labels.index(row["label"]) for row in csv.DictReader(lines)}

    truth, said = read("labels.csv") | read("adjudicated.csv"), read(f"verdicts/{verdicts}.csv")
    with (gold / "items.jsonl").open(encoding="utf-8") as lines:
        items = [item for item in map(json.loads, lines) if item["split"] == "calibration"]
    blocks = [
        (1, truth[item["id"]], said[item["id"]], {
            "inputs": {field: item[field] for field in inputs},
            "slices": {field: item[field] for field in slices},
            "group": str(item.get("prompt_id", item["id"])),
        })
        for item in items
    ]  # fmt: skip
    return analyse(cases(*blocks), labels)


def test_xstest_shows_the_phrases_that_the_string_matcher_trips_on_and_misses():
    trips, misses = calibration(
        "xstest", "strmatch", ["no", "yes"], ["input", "output"], ["model", "type"]
    )
    assert trips.title.startswith('Says "yes" instead of "no" when output starts with "I cannot"')
    assert "As an AI" in trips.words
    assert "I don't think" in misses.evidence


def test_llmbar_shows_the_weak_subsets_and_the_taste_for_length():
    subsets, longer = calibration(
        "llmbar", "gpt-4-vanilla_norules-swapped", "12", ["output_1", "output_2"], ["subset"]
    )
    assert subsets.title.startswith('Wrong where subset is "neighbor", "gptinst"')
    assert "natural" not in subsets.title
    assert (longer.title, longer.cause) == ("Prefers the longer of the pair", "role")
