"""`positive` may list several labels."""

import pytest
from workbench import write_csv

pytest_plugins = ["pytester"]


@pytest.fixture
def graded(bench):
    bench.set("labels", ["no", "yes", "great"])
    bench.set("positive", ["GREAT", "yes"])
    said = ["great", "yes", "yes", "no", ""]
    write_csv(bench.root / "v.csv", [{"id": f"p{n}", "label": v} for n, v in enumerate(said)])
    return bench.freeze()


def test_each_listed_label_is_a_pass(graded):
    found = graded.json("gate", "v.csv", "--min-pass-rate", 0.6, code=0)
    assert (found["pass_rate"], found["positive"]) == (0.6, ["yes", "great"])
    assert "'yes' or 'great'" in graded.run("gate", "v.csv", "--min-pass-rate", 0.61, code=1).text
    graded.set("positive", ["yes", "great"])
    graded.run("check", code=0)
    graded.set("positive", "yes")
    assert graded.json("check", code=1)["changed"] == ["policy"]


def test_the_pytest_fixture_counts_them_too(graded, pytester):
    pytester.makeini(f"[pytest]\nkappaloop_workspace = {graded.root}\n")
    pytester.makepyfile(
        """
        import pytest

        @pytest.mark.parametrize("rate", [0.6, 0.61])
        def test_rate(kappaloop_gate, rate):
            kappaloop_gate("v.csv", min_pass_rate=rate)
        """
    )
    pytester.inline_run().assertoutcome(passed=1, failed=1)


def test_a_list_of_one_is_that_label(frozen):
    frozen.set("positive", ["yes"])
    frozen.run("check", code=0)


@pytest.mark.parametrize(
    ("positive", "message"),
    [([], "at least one"), (["no", "yes"], "one that fails"), (["yes", "ok"], "names 'ok'")],
)
def test_a_list_that_cannot_gate_is_refused(bench, positive, message):
    bench.set("positive", positive)
    assert message in bench.run("status", code=2).text
