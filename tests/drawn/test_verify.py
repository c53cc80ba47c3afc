"""`audit verify` replays a drawn look, so a record with every hash made good still fails."""

import pytest
from records import Rewrite

slow = pytest.mark.slow
OPENING, RESULT = 2, 3


def swap_first_two(draw):
    draw["order"][:2] = draw["order"][1::-1]


def raise_shifts(draw):
    draw["shifts"] = [[shift + 0.01 for shift in bet] for bet in draw["shifts"]]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (swap_first_two, "its seed does not give"),
        pytest.param(raise_shifts, "could expect to win", marks=slow),
        pytest.param(lambda draw: draw.update(alpha=0.2), "larger chance of error", marks=slow),
        pytest.param(lambda draw: draw["pool"].update(judged=5000), "another pool", marks=slow),
    ],
)
def test_a_draw_that_was_tampered_with(passed, change, problem):
    forged = Rewrite(passed)
    forged.edit_object(passed.trail()[-1]["standing"]["look"]["draw"], lambda s: change(s["data"]))
    forged.save()
    text = passed.run("audit", "verify", code=1).text
    assert f"entry {OPENING} " in text
    assert problem in text


@slow
def test_a_result_that_its_labels_do_not_give(passed):
    def spoil(stored):
        ratings, verdict = (stored["columns"].index(name) for name in ("ratings", "verdict"))
        for row in stored["data"][:8]:
            row[ratings] = {"a": "no" if row[verdict] == "yes" else "yes"}

    forged = Rewrite(passed)
    forged.edit_object(passed.trail()[-1]["standing"]["look"]["counted"], spoil)
    forged.save()
    assert f"entry {RESULT} does not stop where" in passed.run("audit", "verify", code=1).text


@slow
def test_an_abandoned_look_that_is_left_out_of_the_count(opened):
    opened.run("confirm", "--abandon", code=0)
    opened.open()
    forged, digest = Rewrite(opened), opened.trail()[-1]["standing"]["look"]["draw"]
    forged.edit_object(digest, lambda stored: stored["data"].update(earlier=0, alpha=0.025))
    forged.save()
    assert "larger chance of error" in opened.run("audit", "verify", code=1).text
