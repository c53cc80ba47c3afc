"""How `check` and `audit verify` grow with the trail, on a simulated judge.

Every tenth entry is a monitored sample of 30 fresh items, and the others record labelling. With
10,000 entries `check` must take at most twice as long as with 10, and `audit verify` at most 1.5
times as long an entry as with 1,000. Each figure is a whole process, and the best of several runs.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from certified import certify, simulate, write
from processes import KAPPALOOP, timed

from kappaloop.record.events import Relabelled
from kappaloop.session.step import Step, writing
from kappaloop.steps.monitor import monitor

SIZES = SHORT, MIDDLE, LONG = 10, 1_000, 10_000
CHECK_BOUND, VERIFY_BOUND = 2, 1.5
GOLD, SAMPLE = 200, 30


def grow(root: Path, entries: int) -> None:
    """Real steps, committed together: one by one, each would read the whole trail first."""
    certify(root, GOLD)
    with writing(root) as reading:
        step = Step(reading, "quality")
        for number in range(len(step.trail.entries) + 1, entries + 1):
            if number % 10:
                step.log("label", "recorded", "rater-1 changed 3 labels", Relabelled(raters=["a"]))
                continue
            folder, first = root / f"samples/{number}", GOLD + number * SAMPLE
            write(folder, folder / "verdicts.csv", simulate(range(first, first + SAMPLE)))
            monitor(step, f"samples/{number}")
        step.commit()


def best(roots: dict[int, Path], runs: int, *command: str) -> dict[int, float]:
    """The sizes take turns, so that a busy moment falls on them all."""
    rounds = [
        {size: timed(*KAPPALOOP, "-C", root, *command).seconds for size, root in roots.items()}
        for _ in range(runs)
    ]
    return {size: min(own[size] for own in rounds) for size in roots}


def main() -> int:
    os.environ["KAPPALOOP_ACTOR"] = "benchmark"
    os.environ.pop("KAPPALOOP_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as name:
        roots = {size: Path(name, str(size)) for size in SIZES}
        for size, root in roots.items():
            grow(root, size)
            assert json.loads((root / "state/quality.lock.json").read_text())["entries"] == size
        check, verify = best(roots, 11, "check"), best(roots, 2, "audit", "verify")
        for size, root in roots.items():
            megabytes = (root / "state/quality.trail.jsonl").stat().st_size / 1e6
            print(
                f"{size:>6,} entries ({megabytes:4.1f} MB): check {check[size]:.2f} s, "
                f"audit verify {verify[size]:.2f} s"
            )
    each = {size: (verify[size] - verify[SHORT]) / (size - SHORT) for size in (MIDDLE, LONG)}
    slowing, growth = check[LONG] / check[SHORT], each[LONG] / each[MIDDLE]
    print(f"check: {slowing:.2f} times as long at {LONG:,} as at {SHORT} (at most {CHECK_BOUND})")
    print(
        f"audit verify: {each[MIDDLE] * 1e3:.1f} ms an entry at {MIDDLE:,} and "
        f"{each[LONG] * 1e3:.1f} ms at {LONG:,}; ratio {growth:.2f} (at most {VERIFY_BOUND})"
    )
    return int(slowing > CHECK_BOUND or growth > VERIFY_BOUND)


if __name__ == "__main__":
    sys.exit(main())
