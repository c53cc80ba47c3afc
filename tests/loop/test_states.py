from itertools import product

import pytest

from kappaloop.loop.states import DimensionMachine, State

MOVES = {
    ("calibrate", "calibrate", "passed"): "holdout-confirm",
    ("calibrate", "calibrate", "failed"): "attribute",
    ("attribute", "attribute", "recorded"): "fix",
    ("fix", "fix", "recorded"): "recalibrate",
    ("recalibrate", "recalibrate", "passed"): "holdout-confirm",
    ("recalibrate", "recalibrate", "failed"): "attribute",
    ("holdout-confirm", "confirm", "passed"): "frozen",
    ("holdout-confirm", "confirm", "failed"): "attribute",
    ("holdout-confirm", "change", "recorded"): "recalibrate",
    ("frozen", "monitor", "passed"): "monitor",
    ("frozen", "monitor", "failed"): "degraded",
    ("frozen", "change", "recorded"): "recalibrate",
    ("monitor", "monitor", "passed"): "monitor",
    ("monitor", "monitor", "failed"): "degraded",
    ("monitor", "change", "recorded"): "recalibrate",
    ("degraded", "attribute", "recorded"): "fix",
    ("degraded", "top-up", "passed"): "monitor",
    ("degraded", "top-up", "failed"): "degraded",
}


@pytest.mark.parametrize("state", list(State))
def test_every_step_and_result_moves_as_documented_or_not_at_all(state):
    steps = {step for _, step, _ in MOVES}
    for step, result in product(steps, ["passed", "failed", "recorded"]):
        machine = DimensionMachine(state, provisional=True)
        assert machine.take(step, result) == ((state, step, result) in MOVES)
        assert machine.state == MOVES.get((state, step, result), state)
    assert (machine := DimensionMachine(state)).take("split", "recorded")
    assert machine.state == state


@pytest.mark.parametrize(
    ("state", "due", "once_changed"),
    [
        ("calibrate", "calibrate", "calibrate"),
        ("attribute", "attribute", "attribute"),
        ("fix", "fix", "fix"),
        ("recalibrate", "recalibrate", "recalibrate"),
        ("holdout-confirm", "confirm", "recalibrate"),
        ("frozen", "monitor", "recalibrate"),
        ("monitor", "monitor", "recalibrate"),
        ("degraded", "attribute", "attribute"),
    ],
)
def test_the_machine_names_the_due_step(state, due, once_changed):
    machine = DimensionMachine(State(state))
    assert machine.outlook(changed=True)[1] == once_changed
    assert machine.outlook() == (state, due)


def test_only_a_provisional_demotion_is_topped_up():
    assert DimensionMachine(State.DEGRADED, provisional=True).outlook()[1] == "top-up"
    assert not DimensionMachine(State.DEGRADED).take("top-up", "passed")


@pytest.mark.parametrize(("step", "result"), [("calibrat", "passed"), ("calibrate", "pased")])
def test_a_misspelt_step_is_an_error(step, result):
    with pytest.raises(ValueError, match="is no step"):
        DimensionMachine().take(step, result)
