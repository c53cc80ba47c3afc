import pytest
from remembered import remembered_intervals  # noqa: F401


@pytest.fixture
def planted(bench):
    """Calibration failed: the judge is wrong on every item whose topic is tax, and on no other."""
    bench.set("slices", ["topic"])
    bench.tax = bench.add(24, 24, split="calibration", topic="tax")
    bench.add(76, split="calibration", topic="sport")
    bench.add(60, 20, split="holdout", topic="tax")
    bench.run("calibrate", code=1)
    return bench


@pytest.fixture
def assert_unseen():
    def check(bench, *runs):
        held_out = bench.side("holdout")
        assert held_out
        # An item's id and its text share this part.
        printed = " ".join(run.out + run.err for run in runs)
        assert [id_ for id_ in held_out if id_[1:] in printed] == []

    return check
