"""The pass rate on labels from the judged items themselves, beside `cje-eval`'s.

Exits 1 if its 95% interval covers the truth under 93% of the time, or is over 1.05 times as wide
as the peer's at 20% or 5% failing. The second table is of labels from an earlier period.
"""

import logging
import sys
import warnings

import numpy as np
from cje import calibrated_mean_ci
from simulated import at_random, binary, in_groups, items

from kappaloop.stats.rate import corrected_rate
from kappaloop.stats.within_verdict import rate_within_verdicts

RUNS, PEER_RUNS = 2_000, 100
ITEMS, LABELS = 5_000, 200
COVERAGE, WIDTH = 0.93, 1.05
BOUNDED = ("20% failing", "5% failing")
"""Where the judge only misses, the peer's interval is too narrow to be a yardstick."""


def random_sample(rng, table):
    """The labelled items, and the verdict counts of all items. Label 0 passes."""
    sample = at_random(rng, table, LABELS)
    return sample, sample.table().sum(axis=0) + rng.multinomial(ITEMS - LABELS, table.sum(axis=0))


def drawn_by_verdict(rng, table):
    """As `sample --oversample` draws: here, a third of the labels go to flagged items."""
    said, sizes = rng.multinomial(ITEMS, table.sum(axis=0)), np.array([134, 66])
    columns = [rng.multinomial(sizes[j], table[:, j] / table[:, j].sum()) for j in (0, 1)]
    return items(np.array(columns).T, said / sizes), said


def grouped_sample(rng, table):
    """The labelled items come in fives that are alike. Of the others, no groups are known."""
    sample = in_groups(rng, table, np.full(LABELS // 2, 5))
    return sample, sample.table().sum(axis=0) + rng.multinomial(ITEMS, table.sum(axis=0))


def peer(sample, unlabelled):
    scores = np.concatenate([1.0 - sample.judge, np.repeat([1.0, 0.0], unlabelled.astype(int))])
    labels = np.full(len(scores), np.nan)
    labels[: len(sample.gold)] = 1.0 - sample.gold
    return calibrated_mean_ci(scores, labels).ci


def summary(bounds, truth):
    low, high = np.array(bounds).T
    return np.mean((low <= truth) & (truth <= high)), 100 * np.mean(high - low)


def same_items(rng):
    held = True
    print(f"{'same items':32}covered  width  by gold  cje-eval: covered  width  ratio")
    for name, table, draw in (
        ("20% failing", binary(0.8, 0.2), random_sample),
        ("5% failing", binary(0.8, 0.05), random_sample),
        ("5% failing, only misses", binary(0.8, 0.05, 1), random_sample),
        ("5% failing, drawn by verdict", binary(0.8, 0.05), drawn_by_verdict),
        ("20% failing, 100 groups of 5", binary(0.8, 0.2), grouped_sample),
    ):
        runs, truth = [draw(rng, table) for _ in range(RUNS)], table[0].sum()
        ours = [rate_within_verdicts(sample, said, [0])[1:] for sample, said in runs]
        covered, width = summary(ours, truth)
        other = [corrected_rate(sample, said, 0)[1:] for sample, said in runs[:PEER_RUNS]]
        line = f"{name:32}{covered:7.1%}{width:7.1f}{summary(other, truth)[1]:9.1f}"
        held &= covered >= COVERAGE
        if draw is random_sample:
            theirs = [peer(s, said - s.table().sum(axis=0)) for s, said in runs[:PEER_RUNS]]
            covered, width = summary(theirs, truth)
            ratio = summary(ours[:PEER_RUNS], truth)[1] / width
            line += f"{covered:19.0%}{width:7.1f}{ratio:7.2f}"
            held &= ratio <= WIDTH or name not in BOUNDED
        print(line, flush=True)
    return held


def earlier_labels(rng):
    held = True
    print(f"\n{'earlier labels':32}covered  width  cje-eval: covered  width")
    for then, now in ((0.2, 0.2), (0.2, 0.4), (0.2, 0.05), (0.05, 0.2)):
        table = binary(0.8, then)
        said = np.array([1 - now, now]) @ (table / table.sum(axis=1, keepdims=True))
        runs = [(at_random(rng, table, LABELS), rng.multinomial(ITEMS, said)) for _ in range(500)]
        # No estimate counts as a miss.
        ours = [(corrected_rate(sample, said, 0) or (0, 0, 0))[1:] for sample, said in runs]
        covered, width = summary(ours, 1 - now)
        theirs = summary([peer(*run) for run in runs[: PEER_RUNS // 2]], 1 - now)
        name = f"{then:.0%} failing then, {now:.0%} now"
        print(f"{name:32}{covered:7.1%}{width:7.1f}{theirs[0]:19.0%}{theirs[1]:7.1f}", flush=True)
        held &= covered >= COVERAGE
    return held


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    generator = np.random.default_rng(0)
    sys.exit(not all([same_items(generator), earlier_labels(generator)]))
