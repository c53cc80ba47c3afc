"""The certificate: what passed the holdout, with every waiver that it rests on."""

import math
from collections.abc import Sequence

from kappaloop.judges.models import floating
from kappaloop.loop.gate import costs, to_pairs
from kappaloop.loop.looks import History
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import fingerprint
from kappaloop.loop.rounds import earlier_labels
from kappaloop.loop.rows import HOLDOUT, Row, on, rater_counts
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.loop.waivers import Waiver, waiver
from kappaloop.loop.wording import listing
from kappaloop.record.events import Confirmed
from kappaloop.session.as_drawn import every_drawn
from kappaloop.session.step import Step
from kappaloop.session.swaps import Baseline
from kappaloop.session.waivers import LookEvidence
from kappaloop.stats.power import sample_size
from kappaloop.workspace.dimension import Setup


def certify(
    step: Step,
    rows: Sequence[Row],
    found: Measurement,
    past: History,
    noise: Baseline | None,
    details: Confirmed,
) -> Certificate:
    setup, standing = step.dimension.setup, step.standing
    config, judge = setup.config, setup.config.judge
    rows = sorted(rows, key=lambda row: row.id)
    table = to_pairs(config, on(HOLDOUT, rows)).table()
    size = sample_size(table, costs(config), config.gate.threshold, config.mix)
    if size and found.coverage:
        size = math.ceil(size / found.coverage)
    if size:
        step.notes.append(
            f"Label {size:,} items for each monthly check. If the judge stays this good, it will "
            "pass 95 checks in 100."
        )
    claim = "Agreement with these raters on this mix of items, not correctness."
    if found.coverage is not None:
        claim += f" It covers the {found.coverage:.0%} of items that the judge keeps."
    if config.monitor.fixed_corpus:
        claim += " It covers this fixed corpus, and nothing else."
    waivers = _waivers(step, rows, details)
    return Certificate(
        dimension=step.name,
        version=str(standing.version),
        issued=step.workspace.now,
        claim=claim,
        model=judge.model,
        verdicts_from=step.judge.origin,
        served=noise.served if noise else [],
        served_fingerprints=noise.served_fingerprints if noise else [],
        repeatability=noise.repeatability if noise else None,
        fingerprints=fingerprints(setup, standing, rows),
        calibration=step.objects.get(Measurement, str(standing.measurement)),
        holdout=found,
        looks=past.taken + (not details.stands),
        failed_looks=len(past.having("failed")),
        raters=dict(sorted(rater_counts(rows).items())),
        adjudicated=sum(row.adjudicated is not None for row in rows),
        earlier_labels=earlier_labels(rows),
        waivers=[own.text for own in waivers],
        waiver_keys=waivers,
        sample_size=size,
        members=step.weights,
        fitted=standing.fitted,
    )


def fingerprints(setup: Setup, standing: Standing, rows: Sequence[Row]) -> dict[str, str]:
    rows = sorted(rows, key=lambda row: row.id)
    return {
        "judge": standing.stamp(setup.judge_fingerprint),
        "gold": fingerprint([(r.id, r.item, r.weight, r.ratings, r.adjudicated) for r in rows]),
        "verdicts": fingerprint([(row.id, row.verdict) for row in rows]),
        "split": fingerprint([(row.id, row.side) for row in rows]),
        "policy": fingerprint([setup.parts()["policy"], setup.config.labels]),
    }


def _waivers(step: Step, rows: Sequence[Row], details: Confirmed) -> list[Waiver]:
    """Those that the record gives, and two that only today's files and model names do."""
    drawn = every_drawn(step.workspace.record)
    look = LookEvidence(step.objects, step.judge, rows, details, step.trail.entries, drawn)
    unwatched, models = step.judge.unfrozen(), step.dimension.config.judge.sources
    return [
        *look.of_evidence(),
        *look.of_history(),
        *waiver("unwatched", unwatched, listing(unwatched)),
        *(found for own in models for found in waiver("floating", floating(own.model), own.model)),
    ]
