import pytest

from kappaloop.loop.rows import Row
from kappaloop.loop.unevenness import too_uneven


def in_groups(sizes):
    return [Row(f"{g}-{i}", {}, group=f"g{g}") for g, n in enumerate(sizes) for i in range(n)]


def weighted(sizes):
    return [Row(str(i), {}, weight=size) for i, size in enumerate(sizes)]


@pytest.mark.parametrize("gold", [in_groups, weighted])
@pytest.mark.parametrize(
    ("sizes", "uneven"),
    [
        ([], False),
        ([5] * 100, False),
        ([3] + [1] * 99, False),
        ([8] * 20 + [1] * 80, False),
        ([1] * 5 + [20] * 95, False),
        ([5] + [1] * 99, True),
        ([20] * 5 + [1] * 95, True),
    ],
)
def test_only_rare_heavy_units_count_and_only_on_a_small_holdout(gold, sizes, uneven):
    assert too_uneven(gold(sizes), 99) == uneven
    assert not too_uneven(gold(sizes), 100)


def test_copies_do_not_make_a_group_big():
    copies = [Row(f"copy-{n}", {}, content="same") for n in range(20)]
    assert not too_uneven(copies + weighted([1] * 99), 50)
