"""Plain tables, as `agree` and `import` read them."""

import contextlib
import json
import random

import pandas as pd
import pytest
from imported import agree, imported

from kappaloop import KappaloopError
from kappaloop.exchange.formats import coding

GOLD = "id,label a,yes b,no c,no"
JUDGED = "id,label c, b,yes a,yes"


@pytest.fixture
def save(tmp_path):
    """Spaces stand for line breaks."""

    def save(*texts):
        paths = [tmp_path / name for name in ("labels.csv", "verdicts.csv")[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text.replace(" ", "\n"))
        return paths

    return save


@pytest.fixture
def agreed(save):
    return lambda *texts, **options: agree(*save(*texts), **options)


def counts(found):
    """An unanswered item counts as the label farthest from gold."""
    return found.labels, found.confusion, found.unanswered


def by_id(found):
    verdicts = {mark[0]: mark[3] for mark in found.verdicts}
    return {mark[0]: (mark[3], verdicts[mark[0]]) for mark in found.ratings}


# Gold and verdict are yes and yes for a, no and yes for b, no and unanswered for c.
EXPECTED = (["no", "yes"], [[0, 2], [0, 1]], 1)


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        ([GOLD, JUDGED], {}),
        (["id,human,judge a,yes,Yes b,no,YES c,no,"], {}),
        (["Title Item-ID;Gold;Verdict a;yes;yes b;no;yes c;no;"], {}),
        (["k,x,y a,yes,yes b,no,yes c,no,"], {"id": "k", "gold": ["x"], "judge": ["y"]}),
        (["k,label a,yes b,no c,no", JUDGED], {"id": "k"}),
        (["id,human,judge a,yes,no b,no,no c,no,no", JUDGED], {}),
        (["id,rater1,rater2,rater3,judge a,yes,yes,no,yes b,no,,,yes c,,no,no,"], {}),
        (["id,rater_a,rater_b,gold,judge a,no,no,yes,yes b,no,yes,no,yes c,no,no,,"], {}),
        (["id,x,y,judge a,yes,yes,yes b,no,,yes c,,no,"], {"gold": ["x", "y"]}),
        (["id,x,y,judge a,yes,yes,yes b,no,,yes c,,no,"], {"rater": ["x", "y"]}),
        (["id,rater,label,judge a,x,yes,yes a,y,yes, b,x,no,yes b,y,no,yes c,x,no,"], {}),
        (["id,who,label a,x,yes b,x,no c,y,no", JUDGED], {"rater": ["who"]}),
        (["id,rater,label a,x,yes b,x,no c,x,no a,judge,yes b,judge,yes c,judge,"], {}),
        (["id,rater,label a,x,yes b,x,no c,x,no a,m,yes b,m,yes c,m,"], {"judge": ["m"]}),
        (["id,dimension,label a,t,yes b,T,no c,t,no a,u,5", JUDGED], {"dimension": "t"}),
        (
            ["id,rater,t,u a,x,yes,1 b,x,no,1 c,x,no,1", "id,u,t a,1,yes b,1,yes c,1,"],
            {"dimension": "t"},
        ),
        (
            ["id,human_t,judge_t,u_human,u_judge a,yes,yes,1,1 b,no,yes,1,1 c,no,,1,1"],
            {"dimension": "t"},
        ),
        ([GOLD + " a,YES d,", JUDGED + " a,Yes"], {}),
    ],
)
def test_layouts(save, texts, options):
    paths = save(*texts)
    assert counts(agree(*paths, **options)) == EXPECTED
    verdicts = imported(*paths, **options).verdicts
    assert {mark[0]: mark[3] for mark in verdicts} == {"a": "yes", "b": "yes", "c": ""}


@pytest.mark.parametrize("ending", ["tsv", "json", "jsonl", "xlsx"])
def test_formats_as_pandas_writes_them(tmp_path, ending):
    table = pd.DataFrame({"id": [7.0, 8.0, 9.0], "human": [1, 0, 0], "judge": [1, 1, None]})
    path = tmp_path / f"a.{ending}"
    if ending == "xlsx":
        table.to_excel(path)
    elif ending == "tsv":
        table.to_csv(path, sep="\t")
    else:
        table.to_json(path, orient="records", lines=ending == "jsonl")
    assert by_id(imported(path)) == {"7": ("1", "1"), "8": ("0", "1"), "9": ("0", "")}


def test_json_joins_csv_and_may_be_wrapped_or_nested(save, tmp_path):
    rows = [{"id": 7, "judge": {"label": True}}, {"id": "007", "judge": {"label": False}}]
    (tmp_path / "v.json").write_text(json.dumps({"data": rows}))
    found = imported(*save("id,label 7,TRUE 007,TRUE 007,true"), tmp_path / "v.json")
    assert by_id(found) == {"7": ("true", "true"), "007": ("true", "false")}


@pytest.mark.parametrize(
    ("gold", "judge", "labels", "expected"),
    [
        (
            "low low mid high high mid low high",
            "low mid mid high mid high low high",
            "low mid high",
            0.7273,
        ),
        ("0 0 1 1 3 3 3 0", "0 1 1 3 3 3 1 0", "0 1 2 3", 0.6538),
        ("0 0 1 1 3 3 3 0", "0 1 1 3 3 3 1 0", "", 0.6538),
    ],
)
def test_weighted_kappa_follows_the_scale(agreed, gold, judge, labels, expected):
    rows = map(",".join, zip(gold.split(), judge.split(), strict=True))
    found = agreed(
        "human,judge " + " ".join(rows), labels=labels.split() or None, weights="quadratic"
    )
    assert round(found.kappa, 4) == expected


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([GOLD, "id,label a,yes"], {}, "2 of the 3 .* no verdict row: 'b', 'c'"),
        ([GOLD, JUDGED + " b,no"], {}, "verdicts.csv, line 5: .* on line 3"),
        ([GOLD + " a,no", JUDGED], {}, "labels.csv, line 5: .* on line 2"),
        (["id,rater,label a,X,yes a,x,no", JUDGED], {}, "line 3: the same rater"),
        ([GOLD + " d,yess", JUDGED], {"labels": ["no", "yes"]}, "line 5: .*nearest is 'yes'"),
        ([GOLD, "id,label a,1 b,2 c,no"], {}, "wrong column"),
        (["human,judge 0,3 1,4 1,1"], {}, "wrong column"),
        ([GOLD, JUDGED], {"weights": "linear"}, "order"),
        (["human,judge 0,0 .5,0 2,0"], {"weights": "linear"}, "unevenly"),
        ([GOLD], {}, "--judge.*Its columns: 'id', 'label'"),
        (["x,y 1,2"], {}, "--gold.*Its columns: 'x', 'y'"),
        (["id,human,gold,judge a,1,1,1"], {}, "could each be the gold"),
        (["id,human,judge,verdict a,1,1,1"], {}, "could each be the judge"),
        (["id,human_ann,human_bo,judge a,1,1,1"], {}, "raters or dimensions"),
        (["id,human,rater1,judge a,1,1,1"], {}, "raters or their gold"),
        (["item_id,task_id,human,judge a,b,1,1"], {}, "could each be the id"),
        (["id,human,judge a,1,1"], {"judge": ["human"], "gold": ["human"]}, "twice"),
        (["id,human,judge a,1,1"], {"gold": ["humn"]}, "no column 'humn'"),
        ([GOLD, JUDGED], {"id": "key"}, "--id names 'key'"),
        (["human yes no", "judge yes no"], {}, "no column is the id"),
        ([GOLD + " ,no", JUDGED], {}, "line 5: the row has no id"),
        (["id,rater,label a,,no", JUDGED], {}, "line 2: the label has no rater"),
        (["id,dimension,label a,t,no a,u,no", JUDGED], {}, "'t', 'u'. Choose one"),
        (["id,dimension,label a,t,no b,,no", JUDGED], {}, "line 3: the row names no dim"),
        (["id,dimension,label a,t,no", JUDGED], {"dimension": "u"}, "no dimension 'u'"),
        (["id,dimension,label a,t,no", "id,dimension,label a,u,no"], {}, "none is for 't'"),
        (
            ["id,dimension,label a,t,no", "id,dimension,label a,u,no"],
            {"dimension": "t"},
            "another dimension than 't'",
        ),
        (["id,human,judge,weight a,1,1,0"], {}, "line 2: weight"),
        (["id,human,judge,weight a,1,1,1 a,1,1,2"], {}, "line 3: .*another 'weight'"),
        (["id,human,judge a,1,1 Total,1,1"], {}, "line 3: .*a total"),
        (["id,w,x,y,z a,1,1,1,1"], {"gold": ["w", "x"], "judge": ["y", "z"]}, "each pair"),
        (["id,human,judge"], {}, "no rows"),
        (["id,human,judge a,,1"], {}, "no rater's label"),
        ([""], {}, "no rows"),
        ([GOLD, JUDGED], {"source": "argilla"}, "not an export of Argilla"),
    ],
)
def test_refusals(agreed, texts, options, message):
    with pytest.raises(KappaloopError, match=message):
        agreed(*texts, **options)


def test_extra_and_stray_verdicts_are_counted(agreed):
    found = agreed(GOLD, "id,label a,yes b,yes c,error y,1 z,2 z,3")
    assert counts(found) == EXPECTED
    assert "3 extra verdicts" in str(found.notes) and "'error' (1)" in str(found.notes)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("human,judge NA,None None,None null,NA", ["NA", "None", "null"]),
        ("human,judge 2.0,1 10,10 3,3 3,3 3,99", ["1", "2", "3", "10"]),
        ("human,judge yes,yes yes,yes", ["no", "yes"]),
        ("human,judge good,bad good,bad", ["bad", "good"]),
    ],
)
def test_inferred_labels(agreed, text, labels):
    assert agreed(text).labels == labels


def test_an_undeclared_label_that_may_mean_empty_is_pointed_out(agreed):
    text = "human,judge yes,yes NA,yes"
    assert any("'NA'" in caution for caution in agreed(text).notes)
    assert not any("NA" in c for c in agreed(text, labels=["NA", "yes"]).notes)


def test_a_workspaces_own_files(agreed, tmp_path):
    gold = "id,dimension,rater,label a,t,Ann,yes a,t,bo,no b,t,ann,no b,t,bo,yes c,t,ann,no"
    assert "tied on 2 items" in str(agreed(gold, JUDGED).notes)
    (tmp_path / "adjudicated.csv").write_text("id,dimension,label\na,t,yes\nb,u,5\n")
    found = agreed(gold, JUDGED)
    assert "tied on 1 item" in str(found.notes)
    assert (found.humans.coefficient, found.humans.n, found.humans.value) == ("kappa", 2, -1)
    (tmp_path / "adjudicated.csv").write_text("id,dimension,label\na,t,yes\nb,t,no\n")
    assert counts(agreed(gold, JUDGED)) == EXPECTED


def test_a_plurality_is_not_a_majority(agreed):
    assert "tied on 1 item" in str(agreed("id,rater1,rater2,rater3,rater4,judge a,1,1,2,3,1").notes)


def test_held_out_items_reach_no_result_or_message(bench):
    first, second = bench.add(2, split="holdout")
    bench.add(40, split="calibration")
    bench.run("calibrate")
    gold, judged = bench.root / "mine.csv", bench.root / "judged.csv"
    gold.write_text(f"{GOLD} {first},no {second},odd".replace(" ", "\n"))
    judged.write_text(f"{JUDGED} {second},no".replace(" ", "\n"))
    found = agree(gold, judged)
    assert counts(found) == EXPECTED
    assert "2 items in this workspace's holdout" in str(found.notes)
    assert "extra" not in str(found.notes)


def test_weights_groups_and_copies(agreed):
    rows = "a,x,g,2.5,1,1 b,x,,,1,1 c,y,g,1,0,0 d,,,1,0,0"
    # The group joins a to c, and the copy joins a to b.
    assert agreed(f"id,text,group,weight,human,judge {rows}").groups == 2
    assert agreed(f"id,text,time,weight,human,judge {rows}").groups == 3
    assert agreed(f"id,time,group,weight,human,judge {rows}").groups == 3
    weighted = agreed("id,weight,human,judge a,2.5,1,1 b,,1,0 c,1,0,0 d,1,0,0")
    assert weighted.agreement == pytest.approx(4.5 / 5.5)


def test_ids_with_equal_hashes_stay_apart(agreed, monkeypatch):
    monkeypatch.setattr(coding, "hash", len, raising=False)
    assert counts(agreed(GOLD, JUDGED + " d,no")) == EXPECTED


def test_what_import_needs(save):
    (path,) = save(
        "id,text,time,rater,label,note,judge,reason,llm_old "
        "a,hi,1,x,yes,sure,no,because,1 a,hi,2,model:m,,,no,because,1"
    )
    found = imported(path)
    assert found.items == {"a": {"text": "hi"}}
    assert found.ratings == [("a", "quality", "x", "yes", "sure")]
    assert found.verdicts == [("a", "quality", "", "no", "because")]
    assert [word for word in ("empty", "llm_old", "time") if word not in str(found.notes)] == []


def test_every_dimension_of_a_wide_table_is_read(save):
    found = imported(*save("id,human_t,judge_t,human_u,judge_u a,1,2,3,4"))
    assert [mark[1::2] for mark in found.ratings] == [("t", "1"), ("u", "3")]
    assert [mark[1::2] for mark in found.verdicts] == [("t", "2"), ("u", "4")]


def test_a_models_column_taken_as_gold_is_marked(agreed):
    assert "by a model: 'model:llm'" in str(agreed("id,llm,judge a,1,1", gold=["llm"]).notes)


@pytest.mark.parametrize("rounds", [100, pytest.param(1500, marks=pytest.mark.slow)])
def test_fuzz_any_header_is_read_whole_or_refused(agreed, rounds):
    names = "id item human gold judge label score rater dimension rater1 rater2 human_t judge_t "
    names = (names + "weight group text note t").split()
    rng, read = random.Random(4), 0
    for _ in range(rounds):
        headers = [rng.sample(names, rng.randint(1, 4)) for _ in range(rng.randint(1, 2))]
        texts = [
            " ".join(
                [",".join(["id", *header])]
                + [",".join([id_, *rng.choices("1112", k=len(header))]) for id_ in "abc"]
            )
            for header in headers
        ]
        options = {
            option: rng.sample(headers[0] + names[-1:], rng.randint(1, 2))
            for option in ("gold", "rater", "judge", "dimension")
            if rng.random() < 0.1
        }
        options["dimension"] = options.get("dimension", [None])[0]
        with contextlib.suppress(KappaloopError):
            assert agreed(*texts, **options).n == 3, (texts, options)
            read += 1
    assert read > rounds / 30
