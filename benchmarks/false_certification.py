"""How often a simulated judge whose true κ is the threshold gets certified in one look.

Exits 1 if any setting is above its bound by more than simulation error. An argument sets the runs
for each setting, and further ones choose families.

The bound is 3%, except for the one setting listed as the stated limit, where it is 8%. With 5% of
groups big, 50 groups have none of them 7.7% of the time, and that holdout is the very one that a
perfect judge would give. Such gold earns a waiver: `uneven_gold.py` shows where that begins.
"after split" shows how far the split guards against it.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import binom
from simulated import (
    THRESHOLD,
    at_random,
    balanced,
    bar,
    binary,
    by_verdict,
    in_groups,
    ordered,
    pass_rate,
    passes,
)

from kappaloop.loop.rows import HOLDOUT, Row
from kappaloop.loop.sides import Sides, assign
from kappaloop.stats.agreement import weight_matrix
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.plan import typical_table

BOUND = 0.03
STATED_LIMIT = ("heavy units", "only the 5% of groups of 20 err", 50)
LIMIT_BOUND = 0.08
GROUP_SIZES = {
    "of 5": lambda rng, n: np.full(n, 5),
    "of about 3": lambda rng, n: rng.geometric(1 / 3, n),
    "of 1, a tenth of 10": lambda rng, n: np.where(rng.random(n) < 0.1, 10, 1),
}


def grouped(rng, table, n, sizes, alike):
    return in_groups(rng, table, GROUP_SIZES[sizes](rng, n), alike)


def weighted(rng, table, n):
    return replace(at_random(rng, table, n), weight=rng.choice([1.0, 3.0, 10.0], n))


def heavy_units_err(rng, n, share, size, as_weights=False):
    """A `share` of the groups have `size` items, or of the items that weight. Only they err."""
    big, gold = rng.random(n) < share, rng.integers(2, size=n)
    wrong = (1 - THRESHOLD) / 2 * (share * size + 1 - share) / (share * size)
    judge, sizes = gold ^ (big & (rng.random(n) < wrong)), np.where(big, size, 1)
    if as_weights:
        return Pairs(gold, judge, 2, weight=sizes)
    group = np.repeat(np.arange(n), sizes)
    return Pairs(gold[group], judge[group], 2, group)


def split_first(rng, n, share, size):
    """The same judge, on the holdout that the product's own split makes of twice the groups."""
    pairs, sides, salt = heavy_units_err(rng, 2 * n, share, size), Sides(), rng.integers(1 << 60)
    cells = enumerate(zip(pairs.gold, pairs.group, strict=True))
    rows = [Row(f"{salt}-{i}", {"r": str(gold)}, group=f"g{group}") for i, (gold, group) in cells]
    assign(sides, rows, [], 0.5)
    held = np.array([sides.side[row.id] == HOLDOUT for row in rows])
    return Pairs(pairs.gold[held], pairs.judge[held], 2, pairs.group[held])


def settings():
    """(family, description, draw, gate, sizes)."""
    for rare, misses in [(0.5, 0.5), (0.2, 0.5), (0.05, 0.5), (0.2, 1), (0.05, 0)]:
        table, name = binary(THRESHOLD, rare, misses), f"rare {rare:.0%}, misses {misses:.0%}"
        yield "binary", name, partial(at_random, table=table), bar(), (50, 200, 1000)
    for mix in ([0.7, 0.2, 0.1], [0.2] * 5):
        draw = partial(at_random, table=typical_table(THRESHOLD, mix))
        yield "nominal", str(mix), draw, bar(weight_matrix("none", len(mix))), (50, 500)
    for k, weights, jumps, sizes in [
        (4, "linear", 0, (50, 500)),
        (4, "quadratic", 1, (50, 200)),
        (5, "quadratic", 1, (50, 200)),
        (10, "quadratic", 1, (100,)),
    ]:
        w = weight_matrix(weights, k)
        draw = partial(at_random, table=ordered(THRESHOLD, w, jumps))
        yield "ordered", f"{k} levels, {weights}, jumps {jumps:.0%}", draw, bar(w), sizes
    for sizes, rare, alike in [("of 5", 0.2, 1), ("of about 3", 0.5, 0.7)] + [
        ("of 1, a tenth of 10", rare, 1) for rare in (0.5, 0.1)
    ]:
        draw = partial(grouped, table=binary(THRESHOLD, rare), sizes=sizes, alike=alike)
        yield "groups", f"{sizes}, rare {rare:.0%}, alike {alike:.0%}", draw, bar(), (50, 200)
    for misses in (0.5, 1):
        draw = partial(by_verdict, table=binary(THRESHOLD, 0.05, misses), share=0.2)
        yield "weights", f"by verdict, rare 5%, misses {misses:.0%}", draw, bar(), (120, 330)
    draw = partial(weighted, table=binary(THRESHOLD, 0.3))
    yield "weights", "1, 3 or 10, rare 30%", draw, bar(), (50, 300)
    for rare, misses in [(0.05, 0), (0.05, 0.5), (0.2, 0.5)]:
        draw, mix = partial(balanced, table=binary(THRESHOLD, rare, misses)), [1 - rare, rare]
        yield "mix", f"rare {rare:.0%}, misses {misses:.0%}", draw, bar(mix=mix), (100, 400)
    w = weight_matrix("quadratic", 5)
    for name, gold in [("", None), (", rare ends", [0.12, 0.2, 0.36, 0.2, 0.12])]:
        draw = partial(at_random, table=ordered(THRESHOLD, w, 0.7, gold))
        yield "near and far", f"5 levels, quadratic, jumps 70%{name}", draw, bar(w), (50, 100)
    for share, size in [(0.2, 8), (0.2, 4), (0.1, 10), (0.05, 20)]:
        draw = partial(heavy_units_err, share=share, size=size)
        yield "heavy units", f"only the {share:.0%} of groups of {size} err", draw, bar(), (50, 100)
    draw = partial(heavy_units_err, share=0.2, size=8, as_weights=True)
    yield "heavy units", "only the 20% of items of weight 8 err", draw, bar(), (50, 100)
    for share, size in [(0.1, 10), (0.05, 20)]:
        draw = partial(split_first, share=share, size=size)
        yield "after split", f"only the {share:.0%} of groups of {size} err", draw, bar(), (50,)


def other_rules(runs):
    """The point and bootstrap rules on the same kind of judge, for comparison."""
    for rule in ("point", "bootstrap"):
        rng, rates = np.random.default_rng(0), []
        for rare in (0.5, 0.2, 0.1):
            table, gate = binary(THRESHOLD, rare), bar(rule=rule)
            rates.append(
                np.mean([passes(at_random(rng, table, 50), gate, rng) for _ in range(runs)])
            )
        print(f"rule {rule}, 50 items, rare 50%, 20%, 10%:", ", ".join(f"{r:.1%}" for r in rates))


def main(runs, chosen):
    held, families = True, {}
    for seed, (family, name, draw, gate, sizes) in enumerate(settings()):
        if chosen and family not in chosen:
            continue
        rates = [pass_rate(partial(draw, n=n), gate, runs, (seed, n)) for n in sizes]
        cells = "  ".join(f"n={n}: {rate:.1%}" for n, rate in zip(sizes, rates, strict=True))
        print(f"{family:14}{name:48}{cells}", flush=True)
        for n, rate in zip(sizes, rates, strict=True):
            stated = (family, name, n) == STATED_LIMIT
            bound = LIMIT_BOUND if stated else BOUND
            if stated:
                print(f"{'stated limit':14}{name:48}n={n}: {rate:.1%}, bound {bound:.0%}")
            families.setdefault("stated limit" if stated else family, []).append(rate)
            held &= binom.sf(round(rate * runs) - 1, runs, bound) > 0.01
    print(f"\n{runs} runs a setting; standard error {np.sqrt(BOUND * (1 - BOUND) / runs):.1%}")
    for family, rates in families.items():
        print(
            f"{family:14}{len(rates):3} settings, mean {np.mean(rates):.1%}, worst {max(rates):.1%}"
        )
    if not chosen:
        other_rules(runs)
    return held


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 2_000, sys.argv[2:]))
