import numpy as np
import pytest

from kappaloop.errors import InputError
from kappaloop.files.cells import spell, spell_id
from kappaloop.workspace.scale import MAX_LABELS, Scale


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *[(None, ""), (7.0, "7"), (7, "7"), (0.5, "0.5"), (True, "true"), (" 007 ", "007")],
        *[(float("nan"), ""), (float("inf"), "inf"), ("a\ud83d", "a\ufffd"), (["é"], '["é"]')],
        *[(np.float32(7), "7"), (np.bool_(False), "false"), (np.int8(3), "3")],
    ],
)
def test_spell(value, text):
    assert spell(value) == text


def test_only_a_whole_number_with_one_zero_is_shortened_to_an_id():
    ids = ["7.0", "007", "007.0", "1.10", "v1.0", "7.00"]
    assert [spell_id(id_) for id_ in ids] == ["7", *ids[1:]]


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
    scale = Scale(labels)
    assert {scale.match(value) for value in values * 2} == {label}


def test_the_memo_keeps_true_and_one_apart():
    scale = Scale(["1", "true"])
    assert [scale.match(value) for value in (1, True, 1.0)] == ["1", "true", "1"]


def test_nearest():
    assert Scale(["no", "Yes"]).nearest("yess") == "Yes"
    assert Scale(["1", "2", "3"]).nearest(11) == "3"


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["yes"], "at least two"),
        (["yes", " "], "empty"),
        (["yes", "Yes"], "same label"),
        (["1", "1.0"], "same label"),
        ([str(n) for n in range(MAX_LABELS + 1)], "limit"),
    ],
)
def test_unusable_scales(labels, cause):
    with pytest.raises(InputError, match=cause):
        Scale(labels)
