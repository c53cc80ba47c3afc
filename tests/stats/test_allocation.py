"""The arithmetic of how many items to draw, and from where."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kappaloop.labelling.allocation import Stratum, allocate, weigh
from kappaloop.labelling.designs import still_missing


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.builds(Stratum, st.booleans(), st.tuples(st.sampled_from("abcd"))),
        st.integers(1, 500),
        min_size=1,
    ),
    st.floats(0, 1),
    st.floats(0.05, 0.9),
)
def test_any_allocation_fills_the_draw_and_weighs_back_to_the_pool(sizes, part, share):
    total = sum(sizes.values())
    size = max(len(sizes), round(part * total))
    quota = allocate(sizes, sizes, size, share)
    assert sum(quota.values()) == size
    assert all(1 <= quota[stratum] <= sizes[stratum] for stratum in sizes)
    drawn = [(stratum, 1.0) for stratum in quota for _ in range(quota[stratum])]
    weights = dict(zip((stratum for stratum, _ in drawn), weigh(sizes, drawn, 1), strict=True))
    for stratum, n in sizes.items():
        assert weights[stratum] * quota[stratum] / size == pytest.approx(n / total, rel=1e-4)


def test_mixing_designs_needs_between_what_each_alone_would():
    assert still_missing(100, 600, 600) == 500
    assert still_missing(0, 600, 300) == 300
    assert still_missing(600, 600, 300) == 0
    assert 200 < still_missing(100, 600, 300) < 300
