"""Stale tabs, retries, restarts and editors: no answer is lost, doubled or overwritten."""

from itertools import count

import pytest
from workbench import Bench, other, read_csv

NAMES = count()


def named(visitor, **body):
    """A request as the page sends it, about the item on the visitor's screen."""
    here = {key: visitor.card[key] for key in ("item", "dimension")}
    return {**here, "seen": visitor.screen["state"], "request": f"r{next(NAMES)}", **body}


def stored(path):
    return [(row["id"], row["label"], row["note"]) for row in read_csv(path)]


def test_an_answer_eight_back_is_changed_and_the_later_ones_stay(bench, unlabelled, visit):
    unlabelled(12)
    ann, bob = visit("ann", "bob")
    bob.work(3)
    for n in range(9):
        ann.post("answer", **named(ann, label="no", note=f"note {n}"))
    before, following = stored(bench.labels), ann.id
    listed = ann.post("answers").json["answers"]
    assert [own["note"] for own in listed] == [f"note {n}" for n in reversed(range(9))]
    screen = ann.post("show", item=listed[7]["item"], dimension="quality").json
    assert (screen["label"], screen["note"], listed[7]["gist"][-5:]) == ("no", "note 1", ann.id[1:])
    changed = ann.id
    ann.post("answer", **named(ann, label="yes", note="on reflection"))
    assert {*before} ^ {*stored(bench.labels)} == {
        (changed, "no", "note 1"),
        (changed, "yes", "on reflection"),
    }
    assert ann.id == following
    undone = ann.post("undo", undo=ann.screen["undo"]).json["undone"]
    assert undone == {"label": "yes", "note": "on reflection", "restored": "no"}
    assert {*stored(bench.labels)} == {*before}


def test_a_retry_or_a_stale_tab_changes_nothing_even_after_a_restart(bench, unlabelled, visit):
    unlabelled(5)
    (ann,) = visit("ann")
    ann.post("answer", **named(ann, label="no"))
    first = ann.screen["undo"]
    second, stale = named(ann, label="no", note="why"), named(ann, label="yes")
    ann.post("answer", **second)
    both = stored(bench.labels)
    (ann,) = visit("ann")
    ann.post("answer", **second)
    assert ann.post("answer", 409, **stale).json["stale"]
    assert ann.post("undo", 409, undo=first).json["stale"]
    assert stored(bench.labels) == both
    for _ in range(2):
        assert ann.post("undo", undo=second["request"]).json["undone"]["note"] == "why"
    ann.post("answer", **second)
    assert stored(bench.labels) == both[:1]


def test_two_adjudicators_neither_overwrite_nor_undo_each_other(bench, visit):
    bench.flip(bench.labels, (id_ := bench.add(4)[0]), rater="a")
    (cy,), (di,) = visit(adjudicator="cy"), visit(adjudicator="di")
    decisions, stale = bench.root / "gold/adjudicated.csv", named(di, label="yes", note="di's")
    cy.post("decide", **named(cy, label="no", note="cy's"))
    di.post("decide", 409, **stale), di.post("undo", 409)
    assert stored(decisions) == [(id_, "no", "cy's")]
    di.post("show", move=1)
    di.post("decide", **named(di, label="yes", note="di's"))
    cy.post("undo", 409, undo=cy.screen["undo"]), cy.post("undo", 409)
    assert stored(decisions) == [(id_, "yes", "di's")]
    assert [visitor.post("answers").json["total"] for visitor in (cy, di)] == [0, 1]


@pytest.mark.slow
def test_a_decision_against_raters_who_now_agree_is_flagged(bench, visit):
    bench.flip(bench.labels, (id_ := bench.add(4)[0]), rater="a")
    (cy,) = visit(adjudicator="cy")
    cy.post("decide", **named(cy, label="yes", note="why"))
    bench.flip(bench.labels, id_, rater="a")
    assert cy.post("show").json["overriding"] == 1
    (listed,) = cy.post("answers").json["answers"]
    assert listed["flag"] == "Overrides the raters, who all say “no”"
    cy.post("show", item=listed["item"], dimension="quality")
    assert cy.post("withdraw", **named(cy)).json["overriding"] == 0
    assert stored(bench.root / "gold/adjudicated.csv") == []


@pytest.mark.slow
def test_an_old_copy_never_reverts_a_correction_in_silence(bench, unlabelled, visit, serve):
    unlabelled(5)
    (ann,) = visit("ann")
    first, truth = {key: ann.card[key] for key in ("item", "dimension")}, ann.truth
    ann.work(2)
    old = bench.labels.read_bytes()
    ann.post("undo"), ann.post("answer", **first, label=other(truth))
    corrected = stored(bench.labels)[0]
    bench.labels.write_bytes(old)
    ann.post("show")
    assert corrected in stored(bench.labels)
    assert "without 1 correction" in serve.warnings[0]
    assert "1 label that had been undone" in serve.warnings[1]

    serve[0].stop()
    bench.labels.write_bytes(old)
    told = [serve("--rater", "ann").stderr for _ in range(2)]
    assert "1 label that ann had corrected" in told[0] and not told[1]


@pytest.mark.slow
def test_a_correction_on_another_server_is_no_old_copy(bench, unlabelled, visit):
    unlabelled(2)
    (one,), (two,) = visit("ann"), visit("ann")
    here = {key: one.card[key] for key in ("item", "dimension")}
    for visitor, label in ((one, "no"), (one, "yes"), (two, "no")):
        visitor.post("answer", **here, label=label)
    one.post("show")
    assert [row[1] for row in stored(bench.labels)] == ["no"]


@pytest.mark.slow
def test_the_question_is_in_the_prompts_words_with_its_place(bench, unlabelled, visit):
    unlabelled(1)
    tasks = {
        "tone": "{{ text }}\n\nRate how polite the reply is. Answer no or yes.",
        "vague": "Text: {{ text }}\nGive the label that the rubric calls for.",
    }
    for name, task in tasks.items():
        Bench(bench.root, name).prompt.write_text(f"# Rubric\nIt is **kind**.\n# Task\n{task}")
    (ann,) = visit("ann")
    asked = []
    while ann.card:
        asked.append((ann.card["question"], ann.screen["step"], ann.screen["steps"]))
        ann.act("answer", "yes")
    questions = ["Is this right?", "Rate how polite the reply is.", "It is kind."]
    assert asked == [(question, step, 3) for step, question in enumerate(questions, 1)]


@pytest.mark.slow
def test_a_link_opens_as_people_paste_it(unlabelled, visit):
    unlabelled(1)
    (ann,) = visit("ann")
    for ending in ("/", ".", ")"):
        assert ann.client.get(f"/{ann.token}{ending}").headers["Location"] == ann.base


@pytest.mark.parametrize("export", [[], pytest.param(["--export"], marks=pytest.mark.slow)])
def test_the_template_is_no_rubric(bench, tmp_path, export):
    bench.run("init", "tone", code=0)
    (tmp_path / "pool.csv").write_text("id,input,output\n1,a,b\n2,c,d\n")
    drawn = bench.run("sample", tmp_path / "pool.csv", "tone", "--size", 2, code=0)
    assert "write the rubric in configs/prompts/tone.md" in drawn.text
    refusal = bench.run("label", "tone", "--rater", "ann", *export, code=2).text
    assert "tone.md" in refusal and "still the template" in refusal
