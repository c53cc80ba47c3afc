import json
from collections import Counter

import pytest
from workbench import Bench, read_csv, write_csv

pytestmark = pytest.mark.slow


def waiting(bench):
    """The changes of label that a server has yet to move to the trail."""
    return list(bench.root.glob("state/kappaloop.db.changes/*.json"))


def changes(bench, server):
    """Every change of label that the trail keeps, once the server has been stopped."""
    assert server.stop() == 0
    digests = [entry["details"]["changes"] for entry in bench.trail() if entry["step"] == "label"]
    stored = (json.loads((bench.root / f"state/objects/{d}.json").read_text()) for d in digests)
    return [(c["id"], c["rater"], c["old"], c["new"]) for s in stored for c in s["data"]["changes"]]


def test_every_item_is_labelled_and_the_shared_ones_come_early(bench, unlabelled, visit):
    ids = unlabelled(200)
    first, second = (rater.work() for rater in visit("ann", "bob"))
    shared = {*first} & {*second}
    assert {*first, *second} == {*ids}
    assert (len(shared), len(first), len(second)) == (40, 120, 120)
    assert [i for i in first if i in shared] != [i for i in second if i in shared]
    assert len({*first[:60]} & {*second[:60]}) >= 20
    assert bench.json("run", code=0)["measurement"]["humans"]["value"] == 1


def test_full_overlap_still_measures_the_raters_early(unlabelled, visit):
    unlabelled(1000)
    first, second = (rater.work(70) for rater in visit("ann", "bob", overlap="all"))
    assert len({*first} & {*second}) >= 20


def test_copies_do_not_use_up_the_overlap(bench, unlabelled, visit):
    unlabelled(60)
    bench.write_items([{**i, "id": i["id"] + copy} for i in bench.items() for copy in "abcde"])
    for rater in visit("ann", "bob", overlap=20):
        rater.work()
    texts = Counter(row["id"] for row in read_csv(bench.labels))
    assert len({id_[:-1] for id_, labels in texts.items() if labels == 2}) == 20


def test_a_second_rater_who_comes_later_shares_items_with_the_first(bench, unlabelled, visit):
    old, new = bench.add(40, raters=["ann"]), unlabelled(100)
    done = visit("bob")[0].work()
    assert len({*done} & {*old}) == 30
    assert {*new} <= {*done}


def test_an_absent_raters_items_go_to_those_who_carry_on(bench, unlabelled, visit):
    ids = unlabelled(90)
    ann, bob, _ = visit("ann", "bob", "cy")
    for rater in (ann, bob):
        assert len(rater.work()) == 50
    assert bob.screen["spare"] == 20
    ann.post("more"), bob.post("more")
    assert ann.id != bob.id
    ann.work()
    assert {row["id"] for row in read_csv(bench.labels)} == {*ids}
    assert (ann.screen["left"], ann.screen["spare"]) == (0, 0)


def test_a_restart_keeps_links_progress_order_and_undo(unlabelled, visit):
    unlabelled(50)
    before, _ = visit("Ann", "bob")
    done = before.work(7)
    _, after = visit("bob", "ann")
    assert (after.token, after.screen) == (before.token, before.screen)
    after.post("undo")
    assert (after.id, after.screen["done"]) == (done[-1], 6)


def test_a_skipped_item_comes_back(unlabelled, visit):
    unlabelled(5)
    (ann,) = visit("ann")
    skipped = ann.id
    ann.act("skip"), ann.post("undo")
    assert ann.id == skipped
    ann.act("skip")
    assert skipped not in ann.work()
    assert (ann.screen["skipped"], ann.screen["left"]) == (1, 1)
    ann.post("more")
    assert ann.work() == [skipped]


def test_undone_and_changed_labels_are_replaced_and_kept_in_the_record(
    bench, unlabelled, visit, serve
):
    unlabelled(5)
    (ann,) = visit("ann")
    id_, screen = ann.id, ann.screen
    ann.act("answer", "yes", note='=1+1, "so"\nsecret-note')
    ann.post("undo")
    assert (ann.id, ann.screen["note"]) == (id_, '=1+1, "so" secret-note')
    assert read_csv(bench.labels) == []
    for label in ("no", "no", "yes"):  # As from a second tab, or a retry.
        ann.screen = screen
        ann.act("answer", label)
    assert [(r["id"], r["label"]) for r in read_csv(bench.labels)] == [(id_, "yes")]
    assert ann.screen["done"] == 1
    assert changes(bench, serve[-1]) == [(id_, "ann", "yes", None), (id_, "ann", "no", "yes")]
    log = bench.run("audit", "log", code=0).text + bench.run("audit", "log", "--json").text
    assert "1 label changed and 1 label undone by ann" in log
    assert id_ not in log
    assert not any("secret-" in p.read_text() for p in bench.root.glob("state/**/*.json*"))
    bench.run("audit", "verify", code=0)


def test_a_kill_while_recording_a_change_does_not_record_it_twice(bench, unlabelled, visit, serve):
    unlabelled(5)
    (ann,) = visit("ann")
    ann.work(1), ann.post("undo")
    (path,) = waiting(bench)
    data = path.read_bytes()
    assert len(changes(bench, serve[-1])) == 1
    path.write_bytes(data)
    visit("ann")
    assert len(changes(bench, serve[-1])) == 1
    assert not waiting(bench)


def test_dimensions_are_asked_in_turn_each_with_its_own_inputs(bench, unlabelled, visit):
    unlabelled(3, tone="calm", verdict="hidden-verdict", weight=7.25, split="holdout")
    Bench(bench.root, "tone").set("inputs", ["text", "tone"])
    (ann,) = visit("ann")
    asked = []
    while ann.card:
        asked.append((ann.id, ann.card["dimension"], [f["name"] for f in ann.card["fields"]]))
        ann.act("answer", "yes")
    assert [each[1:] for each in asked] == [("quality", ["text"]), ("tone", ["text", "tone"])] * 3
    assert [each[0] for each in asked[::2]] == [each[0] for each in asked[1::2]]
    for word in ("verdict", "7.25", "holdout", "i000"):
        assert word not in "".join(ann.seen)


def test_what_a_rater_gets_does_not_depend_on_verdicts_sides_or_others(bench, unlabelled, visit):
    def transcript(label, side):
        bench.write_items([{**item, "split": side, "weight": len(side)} for item in bench.items()])
        rows = [{"id": i, "dimension": "quality", "rater": "bob", "label": label} for i in ids]
        write_csv(bench.labels, rows)
        write_csv(bench.verdicts, rows)
        ann, _ = visit("ann", "bob")
        assert len(ann.work()) == 25
        return ann.seen

    ids = unlabelled(25)
    assert transcript("yes", "holdout") == transcript("no", "calibration")


def test_anchors_are_mixed_in_and_written_apart(bench, unlabelled, visit):
    anchors, ids = bench.add(5), unlabelled(40, sample="may")
    folder, gold = bench.root / "gold/samples/may", bench.labels.read_bytes()
    blank = [{"id": id_, "dimension": "quality", "rater": "", "label": ""} for id_ in anchors]
    write_csv(folder / "anchors.csv", blank)
    first, second = (rater.work() for rater in visit("a", "b", sample="may"))
    assert len({*first} & {*second} & {*ids}) >= 20
    assert {*first[:5]} != {*anchors} != {*first[-5:]}
    assert {row["id"] for row in read_csv(folder / "labels.csv")} == {*ids}
    rows = read_csv(folder / "anchors.csv")
    assert rows[:5] == blank
    assert sorted((r["id"], r["rater"]) for r in rows[5:]) == [
        (i, r) for i in anchors for r in "ab"
    ]
    assert bench.labels.read_bytes() == gold
    assert visit("a", "b", sample="may")[0].card is None


def test_labelling_new_items_leaves_a_certificate_standing(frozen, unlabelled, visit):
    ids = unlabelled(50)
    assert {id_ for rater in visit("cy", "di") for id_ in rater.work()} == {*ids}
    frozen.run("check", code=0)


def test_a_change_that_voids_a_certificate_warns_alike_on_both_sides(frozen, visit):
    (cy,) = visit("cy", overlap="all")
    warnings = {}
    for _ in range(20):
        side = "holdout" if cy.id in frozen.side("holdout") else "calibration"
        warnings[side] = cy.act("answer", "yes", code=409).json
        cy.act("skip")
    assert warnings["holdout"] == warnings["calibration"]
    assert "void the judge's certificate" in warnings["holdout"]["error"]
    (a,) = visit("a")
    assert a.post("undo", code=409).json["confirm"]
    frozen.run("check", code=0)
    a.post("undo", confirmed=True)
    frozen.run("check", code=1)


def test_a_measured_sample_warns_too(frozen, visit):
    frozen.add(40, sample="may")
    frozen.run("monitor", "may", code=0)
    assert "top-up" in visit("a", sample="may")[0].post("undo", code=409).json["error"]


def test_new_items_and_a_new_rubric_reach_a_running_page(bench, unlabelled, visit):
    unlabelled(2)
    (ann,) = visit("ann")
    ann.work()
    new = unlabelled(1)
    bench.edit_prompt()
    bench.edit_prompt("Examples", "A labelled example.")
    ann.post("show")
    assert ann.card["rubric"] == "Mind the details.\nSay yes when the answer is right."
    assert ann.work() == new


def test_the_adjudicator_sees_splits_and_decides_them(bench, unlabelled, visit, serve):
    unlabelled(30)
    ann, bob, cy = visit("ann", "bob", adjudicator="cy")
    assert cy.screen["agreement"][0]["humans"] is None
    ann.work()
    split = bob.id
    bob.act("answer", "no" if bob.truth == "yes" else "yes", note="unsure")
    bob.work()
    docket = cy.post("show").json
    assert (cy.id, docket["splits"], docket["ties"]) == (split, 1, 1)
    assert [(o["rater"], o["note"]) for o in docket["split"]["opinions"]] == [
        ("ann", ""),
        ("bob", "unsure"),
    ]
    assert docket["agreement"][0]["humans"]["value"] == pytest.approx(14 / 15)
    assert "Say why" in cy.act("decide", "yes", code=409).text
    cy.act("decide", "yes", note="first thought")
    assert (cy.card, cy.screen["ties"]) == (None, 0)
    cy.post("show", move=1)
    cy.act("decide", "no", note="second thought")
    decided = bench.root / "gold/adjudicated.csv"
    header = "id,dimension,label,rater,note\n"
    assert decided.read_text() == f"{header}{split},quality,no,cy,second thought\n"
    cy.post("undo")
    assert decided.read_text() == f"{header}{split},quality,yes,cy,first thought\n"
    cy.post("undo")
    assert (decided.read_text(), cy.screen["ties"]) == (header, 1)
    assert [change[2:] for change in changes(bench, serve[-1])] == [
        ("yes", "no"),
        ("no", "yes"),
        ("yes", None),
    ]


def test_an_adjudicator_who_also_rates_labels_first(bench, visit):
    bench.flip(bench.labels, bench.add(20)[0], rater="a")
    rater, adjudicator = visit("cy", adjudicator="cy")
    assert adjudicator.screen["splits"] == 0
    rater.work()
    docket = adjudicator.post("show").json
    assert (docket["splits"], docket["ties"]) == (1, 0)
    assert docket["agreement"][0]["humans"]["coefficient"] == "alpha"


def test_a_decision_on_frozen_gold_warns(bench, visit):
    bench.flip(bench.labels, bench.add(1, raters="abc")[0], rater="c")
    bench.freeze()
    (cy,) = visit(adjudicator="cy")
    assert "certificate" in cy.act("decide", "no", code=409, note="why").text
    assert not (bench.root / "gold/adjudicated.csv").exists()


@pytest.mark.parametrize(
    ("labels", "keys"),
    [(["no", "yes"], "1 2"), (["0", "1", "2"], "0 1 2"), (["-1", "1", "10", "?"], "-1 1 10 a")],
)
def test_a_digit_never_stands_for_another_number(bench, unlabelled, visit, labels, keys):
    unlabelled(1)
    bench.set("labels", labels), bench.set("positive", None)
    assert " ".join(choice["key"] for choice in visit("ann")[0].card["choices"]) == keys
