"""What `gate --baseline` answers at a known drop.

Exits 1 if, at a true drop of exactly --max-drop, it says worse, or no worse, over 3% of the time.
"""

import sys
from collections import Counter
from typing import NamedTuple

import numpy as np
from simulated import at_random, bar, binary, passes

from kappaloop.loop.release import compare_releases
from kappaloop.stats.drop import Releases, corrected_drop, raw_drop

RUNS, FEW_RUNS = 4_000, 100
MAX_DROP, BOUND = 0.05, 0.03


class Setting(NamedTuple):
    name: str
    failing: float = 0.2
    holdout: int = 200
    items: int = 2_000
    paired: float = 1.0
    """The share of ids that both releases have."""
    rewritten: float = 0.3
    """The share of outputs that the judge meets afresh, besides those whose gold changes."""
    group: int = 1
    certified: bool = False
    """Only holdouts that pass the gate count, and those flatter the judge."""


SETTINGS = [
    Setting("paired"),
    Setting("paired, 200 items", items=200),
    Setting("paired, 20,000 items", items=20_000),
    Setting("half paired", paired=0.5),
    Setting("unpaired", paired=0),
    Setting("5% failing", failing=0.05, holdout=400),
    Setting("groups of 5", group=5),
    Setting("certified on 100", holdout=100, certified=True),
]


def releases(rng, setting, table, drop):
    """Label 0 passes. A tenth of the old failures are mended, and enough passes break."""
    n, failing = setting.items // setting.group, setting.failing
    flagged = table[:, 1] / table.sum(axis=1)

    def release_pair():
        old = rng.random(n) < failing
        new = np.where(
            old, rng.random(n) > 0.1, rng.random(n) < (drop + failing / 10) / (1 - failing)
        )
        said_old, afresh = (rng.random(n) < flagged[gold * 1] for gold in (old, new))
        return said_old, np.where(
            (old != new) | (rng.random(n) < setting.rewritten), afresh, said_old
        )

    (old, new), strangers = release_pair(), release_pair()[1]
    ids = np.arange(n)
    shared = ids < setting.paired * n
    verdict = np.concatenate([old, np.where(shared, new, strangers)]) * 1
    group = np.concatenate([ids, np.where(shared, ids, ids + n)])
    columns = (np.repeat([0, 1], n), verdict, group, np.ones(2 * n))
    return Releases(*(np.repeat(column, setting.group) for column in columns))


def holdout(rng, setting, table):
    while True:
        found = at_random(rng, table, setting.holdout)
        if not setting.certified or passes(found, bar(), rng):
            return found


def answers(rng, setting, drop, runs, raw=False):
    table, found = binary(0.8, setting.failing), Counter()
    for _ in range(runs):
        both = releases(rng, setting, table, drop)
        result = (
            raw_drop(both, [0]) if raw else corrected_drop(holdout(rng, setting, table), both, [0])
        )
        found[compare_releases(result and result[1:], MAX_DROP)] += 1
    return {answer: found[answer] / runs for answer in ("worse", "no worse")}


def main():
    rng, held = np.random.default_rng(0), True
    print(
        f"--max-drop {MAX_DROP}, κ 0.8{'true drop 0.05':>27}{'0':>10}{'0.10':>7}{'0.05, raw':>11}"
    )
    print(f"{'':31}worse  no worse  no worse  worse   no worse")
    for setting in SETTINGS:
        at = answers(rng, setting, MAX_DROP, RUNS)
        none, double = (answers(rng, setting, d, FEW_RUNS) for d in (0, 2 * MAX_DROP))
        raw = answers(rng, setting, MAX_DROP, FEW_RUNS, raw=True)
        print(
            f"{setting.name:29}{at['worse']:7.1%}{at['no worse']:10.1%}{none['no worse']:10.0%}"
            f"{double['worse']:7.0%}{raw['no worse']:11.0%}",
            flush=True,
        )
        held &= max(at.values()) <= BOUND
    return held


if __name__ == "__main__":
    sys.exit(not main())
