"""How often `suggest` reports a gain for a simulated judge whose errors are random.

Each run is a new workspace whose calibration failed. The judge errs at a fixed rate whatever its
prompt says, so no edit can help. The lowest rate is the hardest case: that judge is good enough,
and failed by bad luck, which any second try tends to undo.

Exits 1 unless at least 90% of runs report no gain, in every row.
"""

import sys
import tempfile
from itertools import count, islice
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from fake_judge import fake_judge
from loopback import Loopback
from support_desk import desk, errs_at_random

from kappaloop import Workspace

RUNS = 100
SETTINGS = [(0.3, 60), (0.22, 200), (0.17, 200)]
"""The judge's error rate, and the calibration items."""


def runs(server, rate, size):
    """For each run, whether a gain was reported, and whether any candidate had a higher κ."""
    for seed in count():
        server.answer = errs_at_random(rate, seed)
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace(desk(folder, size, holdout=0).root)
            if workspace.calibrate().exit_code:
                workspace.attribute(accept=True)
                found = workspace.suggest().dimensions["quality"].suggestion
                yield found.best is not None, any(c.kappa.change > 0 for c in found.candidates)


def main():
    held = True
    print("errors  items  runs  no gain reported  some candidate had a higher κ")
    with Loopback() as server, pytest.MonkeyPatch.context() as patch:
        server.point(patch)
        patch.delenv("KAPPALOOP_DATABASE_URL", raising=False)
        patch.setenv("KAPPALOOP_ACTOR", "benchmark")
        server.answer_for(fake_judge.__wrapped__(patch), calls=[])  # The fixture, outside a test.
        for rate, size in SETTINGS:
            found = runs(server, rate, size)
            gains, higher = (sum(each) / RUNS for each in zip(*islice(found, RUNS), strict=True))
            print(f"{rate:6.0%}{size:7}{RUNS:6}{1 - gains:18.0%}{higher:31.0%}", flush=True)
            held &= gains <= 0.1
    return held


if __name__ == "__main__":
    sys.exit(not main())
