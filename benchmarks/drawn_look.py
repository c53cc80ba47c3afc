"""The drawn look on simulated production: false passes, labels, the interval and the forecast.

    uv run python benchmarks/drawn_look.py [false] [retries] [labels]

Each run has a new pool, and goes through the product's plan, draw, test and interval. To save
time, runs come in sets that share a plan: their pools have the same verdicts and groups, and new
gold labels. A pool that the product would refuse is counted apart. Exits 1 if a bound is missed.
"""

import math
import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq, minimize

from kappaloop.loop.drawn.earlier import alpha_after
from kappaloop.stats.agreement import kappa as kappa_of
from kappaloop.stats.agreement import weight_matrix
from kappaloop.stats.drawing import Supply, draw
from kappaloop.stats.look_plan import LookPlan, Terms

FEWEST, MOST, CALIBRATION = 50, 1000, 100
FIVE = (0.1, 0.15, 0.2, 0.25, 0.3)


@dataclass(frozen=True)
class World:
    name: str
    mix: tuple = (0.5, 0.5)
    weights: str = "none"
    errors: str = "both"
    """both; misses, where the first label is never given wrongly; alarms, where only it is."""
    threshold: float = 0.6
    unanswered: float = 0.0
    pool: int = 5000
    groups: str = ""
    """even: 5 items each. heavy: one in 20 has 20, and only those err. rare: 10, in one verdict."""
    falloff: float = 2
    """On a longer scale, errors grow rarer as this power of their distance."""
    misled: str = ""
    """How the judge errs in calibration, if not as in production."""

    @property
    def w(self):
        return weight_matrix(self.weights, len(self.mix))

    def table(self, kappa):
        """Production's shares by gold and verdict. The last column is unanswered."""
        mix, k = np.array(self.mix), len(self.mix)
        steps = np.abs(np.subtract.outer(range(k), range(k)))
        ways = np.outer(mix, mix) * (steps > 0) / np.maximum(steps, 1) ** self.falloff
        ways *= {"both": 1, "misses": np.triu(steps > 0), "alarms": np.tril(steps > 0)}[self.errors]

        def at(scale):
            answered = ways * scale + np.diag(mix - scale * ways.sum(axis=1))
            return np.column_stack([answered * (1 - self.unanswered), mix * self.unanswered])

        top = 1 / (ways.sum(axis=1) / mix).max()
        return at(brentq(lambda scale: self.kappa(at(scale)) - kappa, 0, top * 0.999))

    def kappa(self, table):
        """As the gate defines it: an unanswered item counts as the farthest label."""
        folded = table[:, :-1].copy()
        folded[range(len(folded)), self.w.argmax(axis=1)] += table[:, -1]
        return kappa_of(folded, self.w)


def rare(share, **rest):
    text = "".join(f", {key} {value}" for key, value in rest.items())
    return World(f"rare {share:.0%}{text}", (share, 1 - share), **rest)


def five(weights, **rest):
    text = "".join(f", {key} {value}" for key, value in rest.items())
    return World(f"five labels, weights {weights}{text}", FIVE, weights, **rest)


class Pool:
    """Verdicts and groups. A group's items are alike in verdict and gold: the hardest case."""

    def __init__(self, rng, world, table):
        shares, n = table.sum(axis=0), world.pool
        self.given = (table / np.maximum(shares, 1e-300)).cumsum(axis=0)
        sizes = np.full(n, 5 if world.groups == "even" else 1)
        if world.groups == "heavy":
            sizes = np.where(rng.random_sample(n) < 0.05, 20, 1)
        if world.groups == "rare":
            shares = shares / np.where(np.arange(len(shares)) == 0, 10, 1)
        self.own = rng.choice(len(shares), n, p=shares / shares.sum())
        if world.groups == "rare":
            sizes = np.where(self.own == 0, 10, 1)
        self.errs = np.ones(n, bool)
        if world.groups == "heavy":
            right, heavy = np.eye(*table.shape).cumsum(axis=0), 1 / 1.95
            self.given, self.errs = (self.given - (1 - heavy) * right) / heavy, sizes > 1
        self.groups = np.repeat(np.arange(n), sizes)[:n]
        self.verdicts = self.own[self.groups]
        self.supply = Supply.of(self.verdicts, self.groups, len(table))

    def cells(self, rng, plan):
        """One look's items in the order drawn, with new gold labels."""
        order = draw(rng, self.verdicts, plan.strata.chances, self.supply, MOST)
        groups, verdicts = self.groups[order], self.verdicts[order]
        luck = rng.random_sample(len(self.own))[groups]
        gold = (luck > self.given[:-1, verdicts]).sum(axis=0)
        return np.where(self.errs[groups], gold, verdicts) * (len(self.given) + 1) + verdicts


def planned(rng, world, table, calibrated, earlier=0):
    """A pool, and the plan for it from a calibration at the κ `calibrated`."""
    seen = replace(world, errors=world.misled or world.errors, unanswered=0).table(calibrated)
    counts = rng.multinomial(CALIBRATION, seen.ravel()).reshape(seen.shape)[:, :-1].astype(float)
    alpha, pool = alpha_after(0.95, earlier), Pool(rng, world, table)
    terms = Terms(world.w, world.threshold, alpha, FEWEST, MOST, counts, calibrated)
    return pool, LookPlan.of(terms, pool.supply)


def looks(world, kappa, calibrated, sets, runs, earlier=0, intervals=0):
    """For each look that opened: passed, labels, forecast, and whether the interval covers."""
    rng, table, found = np.random.RandomState(earlier), world.table(kappa), []
    for _ in range(sets):
        pool, plan = planned(rng, world, table, calibrated, earlier)
        if not plan.suffices:
            continue
        test = plan.test()
        likely = test.forecast(calibrated, FEWEST).likely if intervals > 1 else math.nan
        for run in range(runs):
            cells = pool.cells(rng, plan)
            stop = replace(test, limit=len(cells)).stop(cells, FEWEST)
            covers = math.nan
            if run < intervals:
                low, high = test.interval(cells[: stop.labels])
                covers = low - 1e-9 <= kappa <= high + 1e-9
            found.append((stop.shown and stop.labels >= FEWEST, stop.labels, likely, covers))
    return np.array(found, float).reshape(-1, 4).T


def false_passes():
    worlds = [
        *(rare(share) for share in (0.5, 0.2, 0.05)),
        *(rare(share, pool=pool) for share, pool in ((0.5, 500), (0.2, 500), (0.05, 2000))),
        *(rare(share, errors=way) for share in (0.5, 0.05) for way in ("misses", "alarms")),
        *(five(weights) for weights in ("none", "linear", "quadratic")),
        five("quadratic", errors="misses", falloff=0),
        five("linear", falloff=3),
        *(rare(share, threshold=0.8) for share in (0.5, 0.05)),
        five("linear", threshold=0.8),
        rare(0.5, groups="even"),
        rare(0.2, groups="even"),
        rare(0.5, groups="heavy"),
        rare(0.5, groups="heavy", pool=1000),
        rare(0.05, groups="rare"),
        *(rare(0.5, unanswered=share) for share in (0.02, 0.1, 0.19)),
        rare(0.2, unanswered=0.05),
        rare(0.2, errors="misses", misled="alarms"),
        rare(0.05, errors="alarms", misled="misses"),
    ]
    print("A judge at the threshold, which calibration flatters (bound 3%)")
    held, sets, runs = True, 100, 40
    for world in worlds:
        flattered = world.threshold + 0.75 * (1 - world.threshold)
        passed = looks(world, world.threshold, flattered, sets, runs)[0]
        rate, refused = passed.sum() / max(len(passed), 1), 1 - len(passed) / (sets * runs)
        held &= rate <= 0.03 + 2 * math.sqrt(0.03 * 0.97 / max(len(passed), 1))
        print(f"  {world.name:52} {rate:5.1%} of {len(passed):,}; {refused:.0%} of pools refused")
    return held


def retries():
    """Whenever a look is abandoned, it has passed by then no more often than if it had run on."""
    print("Ten looks at a judge at the threshold, each run to its end (bound 5%)")
    rates = [looks(rare(0.5), 0.6, 0.9, 25, 400 >> min(n, 2), n)[0].mean() for n in range(10)]
    any_passes, fresh = 1 - np.prod(1 - np.array(rates)), 1 - (1 - rates[0]) ** 10
    print(f"  {any_passes:.1%}; with a fresh α for each it would be {fresh:.1%}")
    return any_passes <= 0.05


def floor(world, kappa):
    """Wald's bound on the mean labels: log(1 / α) over the most that a label can tell.

    That is the divergence from the nearest judge at the threshold with the same verdict shares,
    under the best chances of drawing each verdict. It is found here without the product's code.
    """
    table = world.table(kappa)[:, :-1]
    shares, k = table.sum(axis=0), len(table)
    given = table / shares
    margins = ((1 - world.threshold) * (world.w @ shares)[:, None] - world.w) * shares
    lead = margins - margins.min(axis=0)

    def loss(x):
        # By duality, the divergence is the fastest growth of a fair bet.
        chances, floors = np.exp(x[:k]) / np.exp(x[:k]).sum(), np.exp(x[k:])
        factors = (floors + lead / chances) / (chances @ floors - margins.min(axis=0).sum())
        return -100 * (given * chances * np.log(factors)).sum()

    return 100 * math.log(40) / -minimize(loss, np.zeros(2 * k)).fun


def labels():
    worlds = [
        *((rare(share), 1.25) for share in (0.5, 0.2, 0.05)),
        *((five(weights), 1.5) for weights in ("none", "linear", "quadratic")),
        (five("linear", falloff=20), 1.5),
        (five("quadratic", falloff=4), 1.5),
        (five("quadratic", errors="misses", falloff=0), 1.5),
        *((rare(s, errors=way), 1.5) for s in (0.5, 0.2, 0.05) for way in ("misses", "alarms")),
    ]
    print("A judge of κ 0.8: passes, median, mean, floor, mean / floor, forecast, interval covers")
    held = True
    for world, bound in worlds:
        passed, used, likely, covers = looks(world, 0.8, 0.8, 25, 80, intervals=24)
        least, median, covered = floor(world, 0.8), np.median(used), np.nanmean(covers)
        ratio, off = used.mean() / least, np.median(likely) / median - 1
        held &= ratio <= bound and covered >= 0.95 and abs(off) <= 0.2
        held &= bound > 1.25 or passed.mean() >= 0.95
        print(
            f"  {world.name:48} {passed.mean():6.1%} {median:4.0f} {used.mean():4.0f} {least:4.0f} "
            f"{ratio:5.2f} (bound {bound}) {off:+4.0%} {covered:6.1%}"
        )
    print("Other judges, on balanced labels: passes, median labels, interval covers")
    for kappa in (0.4, 0.6, 0.7, 0.9):
        passed, used, _, covers = looks(rare(0.5), kappa, 0.8, 10, 100, intervals=100)
        held &= covers.mean() >= 0.95 and (kappa > 0.4 or np.median(used) <= 100)
        print(f"  κ {kappa}: {passed.mean():6.1%} {np.median(used):4.0f} {covers.mean():6.1%}")
    return held


if __name__ == "__main__":
    parts = {"false": false_passes, "retries": retries, "labels": labels}
    held = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(not all(held))
