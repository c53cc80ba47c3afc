"""How uneven gold's groups may be before a small holdout passes over 3% of borderline judges.

Each simulated judge has a true κ of exactly the threshold, and is the worst for its gold: it errs
on the rare big groups first, and on others only as far as that κ needs. A group's items err
together, so a group is simulated as one item of that weight.

Exits 1 if a setting that is on the safe side of the line is above 3% by more than simulation error.
An argument sets the runs for each setting.
"""

import sys
from functools import partial

import numpy as np
from scipy.stats import binom, geom, lognorm
from simulated import THRESHOLD, bar, pass_rate

from kappaloop.loop.unevenness import ENOUGH_GROUPS, MOST_EXCESS, excess
from kappaloop.stats.pairs import Pairs

BOUND = 0.03
PLACES = (np.arange(1000) + 0.5) / 1000
"""Each of gold's groups by its rank, heaviest first."""


def settings():
    """(description, each group's size, the share of groups that the judge errs on first)."""
    for share, sizes in [
        (0.005, (3, 5, 12)),
        (0.01, (2, 3, 5, 8)),
        (0.02, (2, 3, 5, 13)),
        (0.04, (1.5, 2, 3, 7)),
        (0.08, (3, 5)),
        (0.1, (3, 10)),
        (0.2, (8,)),
    ]:
        for size in sizes:
            yield f"{share:.1%} of {size}, the rest of 1", np.where(share > PLACES, size, 1), share
    for mean in (1.2, 3):
        yield f"geometric, mean {mean}", geom.isf(PLACES, 1 / mean), 0.04
    for sigma in (0.25, 1):
        yield f"log-normal, σ {sigma}", lognorm.isf(PLACES, sigma), 0.03


def holdout(rng, sizes, first, n):
    errors, big = (1 - THRESHOLD) / 2, first > PLACES
    held = sizes[big].sum() / sizes.sum()
    wrong = np.where(big, min(errors / held, 1), max(errors - held, 0) / (1 - held))
    drawn, gold = rng.integers(len(sizes), size=n), rng.integers(2, size=n)
    return Pairs(gold, gold ^ (rng.random(n) < wrong[drawn]), 2, weight=sizes[drawn])


def main(runs):
    held = True
    print(f"{'groups':32}{'excess':>8}{'waiver':>8}{'n=50':>8}{f'n={ENOUGH_GROUPS}':>8}")
    for name, sizes, first in sorted(settings(), key=lambda each: excess(each[1].tolist())):
        over = excess(sizes.tolist())
        small, enough = (
            pass_rate(partial(holdout, sizes=sizes, first=first, n=n), bar(), runs, n)
            for n in (50, ENOUGH_GROUPS)
        )
        waiver = "yes" if over > MOST_EXCESS else "no"
        print(f"{name:32}{over:8.1%}{waiver:>8}{small:8.1%}{enough:8.1%}", flush=True)
        held &= (
            waiver == "yes" or binom.sf(round(max(small, enough) * runs) - 1, runs, BOUND) > 0.01
        )
    print(f"\n{runs} runs a setting; standard error {np.sqrt(BOUND * (1 - BOUND) / runs):.1%}")
    return held


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 2_000))
