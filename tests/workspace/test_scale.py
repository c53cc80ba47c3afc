"""The ways that a label or an id may be spelt."""

import numpy as np
import pytest
from imported import imported

from kappaloop import KappaloopError, calibration_report


def matched(labels, values):
    """The declared label that each value names as a verdict, or None."""
    # Beside as many sound verdicts, those off the scale are unanswered, and not refused.
    sound = [labels[0]] * len(values)
    found = calibration_report(sound * 2, [*values, *sound], labels=labels)
    differing = {each.id: each.verdict for each in found.disagreements}
    return [differing.get(place, found.labels[0]) for place in range(len(values))]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *[(7.0, "7"), (7, "7"), (0.5, "0.5"), (True, "true"), (" 007 ", "007")],
        *[(float("inf"), "inf"), ("a\ud83d", "a\ufffd")],
        *[(np.float32(7), "7"), (np.bool_(False), "false"), (np.int8(3), "3")],
    ],
)
def test_a_label_is_spelt_as_text(value, text):
    assert calibration_report(["x"], ["x"], labels=["x", value]).labels == ["x", text]


def test_a_list_is_spelt_as_json(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 1, "label": ["\\u00e9"]}')
    assert imported(tmp_path / "a.jsonl", labels=["x", '["é"]']).ratings[0][3] == '["é"]'


def test_none_and_nan_are_empty():
    assert matched(["None", "nan"], [None, float("nan")]) == [None, None]


def test_only_a_whole_number_with_one_zero_is_shortened_to_an_id(tmp_path):
    ids = ["7.0", "007", "007.0", "1.10", "v1.0", "7.00"]
    (tmp_path / "a.csv").write_text("id,label\n" + "".join(f"{id_},no\n" for id_ in ids))
    assert {mark[0] for mark in imported(tmp_path / "a.csv").ratings} == {"7", *ids[1:]}


@pytest.mark.parametrize(
    ("labels", "values", "label"),
    [
        (["0", "1"], [1, 1.0, " 1 ", "1.0", "1,0", "+1", "1.00E+00"], "1"),
        (["-1", "1"], [-1, "−1"], "-1"),
        (["0", "1"], [True, False, "true", "", None, "1,000", "1_0", "nan"], None),
        (["no", "Yes"], ["yes", "YES", "\xa0yes"], "Yes"),
        (["false", "true"], [True, "TRUE"], "true"),
        (["false", "true"], [1, 0], None),
        (["N/A", "None"], ["none", "None"], "None"),
        (["N/A", "None"], [None], None),
        (["é", "e"], ["e\u0301"], "é"),
    ],
)
def test_match(labels, values, label):
    assert set(matched(labels, values * 2)) == {label}


def test_true_and_one_stay_apart():
    assert matched(["1", "true"], [1, True, 1.0]) == ["1", "true", "1"]


@pytest.mark.parametrize(
    ("labels", "value", "nearest"), [(["no", "Yes"], "yess", "Yes"), (["1", "2", "3"], 11, "3")]
)
def test_nearest(labels, value, nearest):
    with pytest.raises(KappaloopError, match=f"nearest is '{nearest}'"):
        calibration_report([value], labels[:1], labels=labels)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["yes"], "at least two"),
        (["yes", " "], "empty"),
        (["yes", "Yes"], "same label"),
        (["1", "1.0"], "same label"),
        ([str(n) for n in range(201)], "limit"),
    ],
)
def test_unusable_scales(labels, cause):
    with pytest.raises(KappaloopError, match=cause):
        calibration_report(labels[:1], labels[:1], labels=labels)
