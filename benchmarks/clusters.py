"""Does `attribute` name a planted cause, and stay quiet on random errors? All data is simulated.

    python benchmarks/clusters.py [--runs 100] [--items 150 250 400]

Exits 1 if a cause is named first in under 90% of a setting's runs, if random errors give a cluster
in over 10%, or if time grows faster than the number of items.
"""

import argparse
import sys
import time
from dataclasses import dataclass

import numpy as np

from kappaloop.diagnosis.clusters import Case, find_clusters
from kappaloop.stats.agreement import weight_matrix

SCALES = {
    "binary": (0.5, 0.5),
    "binary 20/80": (0.2, 0.8),
    "5 levels": (0.2,) * 5,
    "5 skewed": (0.08, 0.12, 0.2, 0.35, 0.25),
    "3 nominal": (0.5, 0.3, 0.2),
}
PLANTED = {
    "raters split": "rubric",
    "one boundary": "rubric",
    "slice": "examples",
    "phrase": "examples",
    "explanation": "examples",
    "lenient": "role",
    "harsh": "role",
    "length": "role",
    "position": "role",
    "longer of pair": "role",
    "wrong labels": "labels",
    "unanswered": "model",
}
RANDOM = ("even flips", "same mix", "whole groups", "inherited", "hard items")
PAIRS = ("position", "longer of pair")
BACKGROUND = 0.04  # random errors beside a planted cause
VOCABULARY = np.array([f"w{number}" for number in range(2000)], object)
ZIPF = 1 / np.arange(1, 2001) / (1 / np.arange(1, 2001)).sum()


def applies(judge, scale):
    k = len(SCALES[scale])
    if judge in PAIRS:
        return k == 2
    return {"one boundary": k > 2, "length": k != 3, "harsh": k != 3}.get(judge, True)


@dataclass
class World:
    """Items and gold labels, with the means to get them wrong."""

    rng: np.random.RandomState
    mix: tuple
    gold: np.ndarray

    def some(self, chance):
        return self.rng.random_sample(len(self.gold)) < chance

    def other(self):
        """A wrong label for each item: a neighbour on the ordered scale, else any."""
        k, n = len(self.mix), len(self.gold)
        if k < 5:
            return (self.gold + self.rng.randint(1, k, n)) % k
        return k - 1 - abs(k - 1 - abs(self.gold + self.rng.choice([-1, 1], n)))

    def noisy(self, chance):
        return np.where(self.some(chance), self.other(), self.gold)

    def texts(self, sizes, tags):
        words = VOCABULARY[self.rng.choice(len(ZIPF), sizes.sum(), p=ZIPF)]
        parts = np.split(words, np.cumsum(sizes)[:-1])
        return [" ".join([*part, tag]) for part, tag in zip(parts, tags, strict=True)]


def random_verdicts(judge, world, group):
    """Verdicts of each version, oldest first, about 15% of them wrong."""
    rng, gold, n = world.rng, world.gold, len(world.gold)
    if judge == "same mix":
        chance = 0.15 / (1 - np.square(world.mix).sum())
        return [np.where(world.some(chance), rng.choice(len(world.mix), n, p=world.mix), gold)]
    if judge == "whole groups":
        return [np.where(world.some(0.15)[group] & world.some(0.9), world.other()[group], gold)]
    versions = [world.noisy(0.15)]
    if judge == "inherited":
        for _ in range(3):
            versions.append(np.where(world.some(0.8), versions[-1], world.noisy(0.15)))
    if judge == "hard items":
        hard, other = rng.normal(size=n) * 0.7**0.5, world.other()
        luck = rng.normal(size=(3, n)) * 0.3**0.5
        versions = list(np.where(hard + luck > 1.04, other, gold))
    return versions


def planted_verdicts(judge, world, marked, sizes):
    gold, k = world.gold, len(world.mix)
    if judge == "wrong labels":
        truth = World(world.rng, world.mix, world.noisy(0.15))
        return [truth.noisy(BACKGROUND) for _ in range(3)]
    higher, lower = np.minimum(gold + 1, k - 1), np.maximum(gold - 1, 0)
    if judge in ("lenient", "position"):
        wanted, hit = (higher if k == 5 else np.full_like(gold, k - 1)), world.some(0.5)
    elif judge == "harsh":
        wanted, hit = lower, world.some(0.5)
    elif judge == "one boundary":
        a = world.rng.randint(k - 1)
        wanted, hit = 2 * a + 1 - gold, np.isin(gold, [a, a + 1]) & world.some(0.5)
    elif judge == "length":
        wanted, hit = np.where(sizes[0] > np.median(sizes[0]), higher, lower), world.some(0.4)
    elif judge == "longer of pair":
        wanted, hit = (sizes[1] > sizes[0]).astype(int), world.some(0.4)
    elif judge == "unanswered":
        return [np.where(marked, np.where(gold < k / 2, k - 1, 0), world.noisy(BACKGROUND))]
    else:
        wanted, hit = world.other(), marked & world.some(0.65)
    return [np.where(hit, wanted, world.noisy(BACKGROUND))]


def simulate(judge, scale, n, seed, words=40):
    """Cases whose text gives gold away, and whose explanations give away verdict and gold."""
    rng, mix = np.random.RandomState(seed), SCALES[scale]
    group = np.arange(n) // 5 * 5 if judge == "whole groups" else np.arange(n)
    world = World(rng, mix, rng.choice(len(mix), n, p=mix)[group])
    gold, marked = world.gold, world.some(0.2)
    sizes = rng.randint(words // 4, words * 7 // 4, (2, n))
    if judge in RANDOM:
        versions = random_verdicts(judge, world, group)
    else:
        versions = planted_verdicts(judge, world, marked, sizes)
    verdict = versions[-1]
    topic = np.where(marked & (judge == "slice"), 5, rng.randint(0, 5, n)[group])
    second = np.where(marked if judge == "raters split" else world.some(0.1), world.other(), gold)
    tags = [f"gold{g} group{number}" for g, number in zip(gold, group, strict=True)]
    tags = np.where(marked & (judge == "phrase"), np.char.add(tags, " wire transfer"), tags)
    texts = {"output": world.texts(sizes[0], tags)}
    if judge in PAIRS:
        texts = {"output_1": texts["output"], "output_2": world.texts(sizes[1], tags)}
    tags = [f"saw{g} so verdict{v}" for g, v in zip(gold, verdict, strict=True)]
    tags = np.where(marked & (judge == "explanation"), np.char.add(tags, " polite tone"), tags)
    explanations = world.texts(np.full(n, 10), tags)
    return [
        Case(
            id=f"item-{i}",
            gold=int(gold[i]),
            verdict=int(verdict[i]),
            unanswered=bool(judge == "unanswered" and marked[i]),
            ratings=(int(gold[i]), int(gold[i]), int(second[i])),
            inputs={field: column[i] for field, column in texts.items()},
            explanation=explanations[i],
            slices={"topic": f"topic-{topic[i]}"},
            group=str(group[i]),
            weight=1.0,
            earlier=tuple(int(version[i]) for version in versions[:-1]),
        )
        for i in range(n)
    ]


def analyse(cases, scale):
    k = len(SCALES[scale])
    w = weight_matrix("quadratic" if k == 5 else "none", k)
    return find_clusters(cases, [str(label + 1) for label in range(k)], w, ordered=k == 5)


def rate(judge, scale, runs, items):
    """How often the planted cause comes first, or random errors give any cluster."""
    count = 0
    for run in range(runs):
        found = analyse(simulate(judge, scale, items[run % len(items)], run), scale)
        count += bool(found) and (judge in RANDOM or found[0].cause == PLANTED[judge])
    return count / runs


def seconds(n, repeats):
    cases = simulate("phrase", "binary", n, 0, words=100)
    start = time.process_time()
    for _ in range(repeats):
        analyse(cases, "binary")
    return (time.process_time() - start) / repeats


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100, help="for each judge and scale")
    parser.add_argument("--items", type=int, nargs="+", default=[150, 250, 400], help="in turn")
    args = parser.parse_args()
    missed = False
    print(f"| judge | cause | {' | '.join(SCALES)} |\n|{'---|' * (len(SCALES) + 2)}")
    for judge in (*PLANTED, *RANDOM):
        rates = {
            scale: rate(judge, scale, args.runs, args.items)
            for scale in SCALES
            if applies(judge, scale)
        }
        missed |= max(rates.values()) > 0.1 if judge in RANDOM else min(rates.values()) < 0.9
        cells = (f"{rates[scale]:.0%}" if scale in rates else "" for scale in SCALES)
        print(f"| {judge} | {PLANTED.get(judge, 'none')} | {' | '.join(cells)} |", flush=True)
    small, medium, large = seconds(200, 10), seconds(5000, 1), seconds(50_000, 1)
    print(f"\nCPU seconds: 200 items {small:.3f}, 5,000 {medium:.2f}, 50,000 {large:.2f}")
    return int(missed or large > 12 * medium)


if __name__ == "__main__":
    sys.exit(main())
