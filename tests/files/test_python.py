"""The Python API."""

import math
import re
from html.parser import HTMLParser
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from workbench import cli

import kappaloop
from kappaloop import KappaloopError, Workspace, calibration_report, cohens_kappa

GOLD, JUDGE = [1, 2, 3, 3, 1, 2, 2, 3], [1, 2, 2, 3, 2, 2, 1, 3]


@pytest.mark.parametrize(
    "kind",
    [
        list,
        iter,
        np.array,
        pd.Series,
        pd.Index,
        pd.Categorical,
        lambda v: np.array(v, np.float32),
        lambda v: np.array(v).astype(str),
        lambda v: list(np.array(v, np.int8)),
        lambda v: pd.Series(v, dtype="Int64", index=list("abcdefgh")),
        lambda v: pd.Series(v, dtype="category"),
        lambda v: dict(enumerate(v)),
    ],
)
def test_any_sequence_gives_scikit_learns_kappa(kind):
    for weights in (None, "linear", "quadratic"):
        expected = pytest.approx(cohen_kappa_score(GOLD, JUDGE, weights=weights))
        assert cohens_kappa(kind(GOLD), kind(JUDGE), weights=weights) == expected
    assert type(cohens_kappa(kind(GOLD), JUDGE)) is float


def test_series_are_joined_by_their_index():
    gold, judge = pd.Series(GOLD), pd.Series(JUDGE)
    assert cohens_kappa(gold, judge[::-1]) == cohens_kappa(GOLD, JUDGE)
    with pytest.raises(KappaloopError, match="no verdict row: '0'"):
        cohens_kappa(gold, judge[1:])


@pytest.mark.parametrize("missing", [None, math.nan, pd.NA, ""])
def test_a_missing_verdict_counts_as_the_farthest_label(missing):
    gold, judge = ["no", "yes", "no", "yes"], [missing, "yes", "no", "yes"]
    assert cohens_kappa(gold, judge) == cohens_kappa(gold, ["yes", *judge[1:]]) == 0.5
    found = calibration_report(gold, pd.Series(judge))
    assert (found.unanswered, found.disagreements[0].verdict) == (1, None)


def test_undefined_kappa_is_nan():
    assert math.isnan(cohens_kappa([True] * 3, np.ones(3, bool)))
    assert calibration_report(["yes"] * 3, ["yes"] * 3).kappa is None


def test_ordered_text_labels():
    gold = ["low", "low", "mid", "high", "high", "mid", "low", "high"]
    judge = ["low", "mid", "mid", "high", "mid", "high", "low", "high"]
    found = cohens_kappa(gold, judge, labels=np.array(["low", "mid", "high"]), weights="quadratic")
    assert round(found, 4) == 0.7273


@pytest.mark.parametrize("function", [cohens_kappa, calibration_report])
@pytest.mark.parametrize(
    ("gold", "judge", "options", "cause"),
    [
        ([1, 2], [1], {}, "gold has 2, judge has 1"),
        ([], [], {}, "nothing to compare"),
        ("ab", "ab", {}, "is a str"),
        (None, [1], {}, "is a NoneType"),
        ([1, 2], np.eye(2), {}, "one dimension"),
        ([[1], [2]], [1, 2], {}, "holds lists"),
        (["a", "b"], ["a", "b"], {"weights": "linear"}, "`labels`, lowest first"),
        ([1, 2], [1, 2], {"weights": "cubic"}, "`weights` is 'cubic'"),
        ([1, 3], [1, 2], {"labels": [1, 2]}, "gold, row 2: '3' is not one of"),
        (range(300), range(300), {}, "the limit is 200"),
        (pd.Series([1, 2], [0, 0]), pd.Series([1, 2]), {}, "cannot be joined"),
    ],
)
def test_bad_labels_raise_one_kind_of_error(function, gold, judge, options, cause):
    with pytest.raises(KappaloopError, match=cause) as raised:
        function(gold, judge, **options)
    assert isinstance(raised.value, ValueError) and "--" not in str(raised.value)


def test_a_report_has_the_figures_of_the_command_line(results):
    table = pd.read_csv(results, index_col="id")
    found = calibration_report(table[["rater1", "rater2"]], table.judge)
    printed = cli("agree", results, "--json").json
    assert found.model_dump(mode="json", exclude={"disagreements"}) == printed
    assert Workspace().agree(results).model_dump(mode="json") == printed
    assert found.human_kappa == 1
    assert [each.id for each in found.disagreements] == ["q0", "q1", "q2", "q3"]
    assert found.disagreements[0].ratings == {"rater1": "no", "rater2": "no"}


def test_a_tie_waits_for_adjudication():
    first = [0, 1] * 20
    raters = {"rater-1": first, "rater-2": [1, *first[1:]]}
    with pytest.raises(KappaloopError, match=r"tied on 1 item.*`adjudicated`"):
        calibration_report(raters, first)
    found = calibration_report(raters, first, adjudicated=[1] + [None] * 39)
    assert [(each.id, each.gold, each.verdict) for each in found.disagreements] == [(0, "1", "0")]


class Shown(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_results_display_in_a_notebook_and_labels_stay_text(frozen):
    gold = pd.Series(["<script>", "<b>"] * 2, ["<img>", "b", "c", "d"])
    found = calibration_report(gold, ["<b>", "<b>", "<script>", "<b>"])
    shown = Shown(found)
    assert shown.tags == {"div", "p", "table", "tr", "th", "td"}
    assert all(part in shown.text for part in ("κ 0.50", "<script>", "Disagreements: 1", "<img>"))
    assert re.fullmatch(r"<CalibrationReport κ 0.50 \[.*\] on 4 items, not passed>", str(found))
    status = Workspace(frozen.root).status()
    assert repr(status) == "<Result quality: frozen, may gate with 1 waiver>"
    assert "frozen, may gate" in Shown(status).text
    assert "table" in Shown(status.dimensions["quality"].measurement).tags


def test_the_public_surface(monkeypatch):
    assert dir(kappaloop) == ["KappaloopError", "Workspace", "calibration_report", "cohens_kappa"]
    assert files("kappaloop").joinpath("py.typed").is_file()
    methods = {name.split("_")[0] for name in dir(Workspace) if not name.startswith("_")}
    monkeypatch.setenv("_KAPPALOOP_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "kappaloop ")
    monkeypatch.setenv("COMP_CWORD", "1")
    assert methods == set(cli().out.split())
