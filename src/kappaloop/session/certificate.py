"""The certificate: what passed the holdout, with every waiver that it rests on."""

import math
from collections.abc import Sequence

from kappaloop.judges.models import floating
from kappaloop.loop.gate import costs, to_pairs
from kappaloop.loop.looks import History
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import fingerprint
from kappaloop.loop.policy import loosenings
from kappaloop.loop.rows import HOLDOUT, MODEL_RATER, Row, on, rater_counts
from kappaloop.loop.standing import Certificate
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Changed, Vouched
from kappaloop.session.step import Step
from kappaloop.session.swaps import Baseline
from kappaloop.stats.power import sample_size
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import GOLD


def certify(
    step: Step,
    rows: Sequence[Row],
    found: Measurement,
    past: History,
    noise: Baseline | None,
    *,
    forced: bool,
    new_look: bool,
) -> Certificate:
    setup, standing = step.dimension.setup, step.standing
    config, judge = setup.config, setup.config.judge
    rows = sorted(rows, key=lambda row: row.id)
    table = to_pairs(config, on(HOLDOUT, rows)).table()
    size = sample_size(table, costs(config), config.gate.threshold, config.mix)
    if size and found.deferred:
        size = math.ceil(size * (found.n + found.deferred) / found.n)
    if size:
        step.notes.append(
            f"A judge this good holds on a monthly sample of {size:,} items 95 times in 100."
        )
    claim = "Agreement with these raters on this mix of items, not correctness."
    if found.coverage is not None:
        claim += f" It covers the {found.coverage:.0%} of items that the judge keeps."
    if config.monitor.fixed_corpus:
        claim += " It covers this fixed corpus, and nothing else."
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
        fingerprints={
            "judge": standing.stamp(setup.judge_fingerprint),
            "gold": fingerprint([(r.id, r.item, r.weight, r.ratings, r.adjudicated) for r in rows]),
            "verdicts": fingerprint([(row.id, row.verdict) for row in rows]),
            "split": fingerprint([(row.id, row.side) for row in rows]),
            "policy": fingerprint([setup.parts()["policy"], config.labels]),
        },
        calibration=step.objects.get(Measurement, str(standing.measurement)),
        holdout=found,
        looks=past.taken + new_look,
        failed_looks=len(past.having("failed")),
        raters=dict(sorted(rater_counts(rows).items())),
        adjudicated=sum(row.adjudicated is not None for row in rows),
        waivers=_waivers(step, rows, found, forced),
        sample_size=size,
        members=step.weights,
        fitted=standing.fitted,
    )


def _waivers(step: Step, rows: Sequence[Row], found: Measurement, forced: bool) -> list[str]:
    config, entries = step.dimension.config, step.trail.entries
    judge = config.judge
    models = sorted(rater for rater in rater_counts(rows) if rater.startswith(MODEL_RATER))
    first = next(entry.standing.snapshot for entry in entries if entry.standing.snapshot)
    loosened = loosenings(step.objects.get(Setup, first.setup).config, config)
    sources = step.dimension.setup.sources
    vouched_for = {
        source.judge_fingerprint
        for entry in entries
        if entry.event(Vouched).same_verdicts and entry.standing.snapshot
        for source in step.objects.get(Setup, entry.standing.snapshot.setup).sources
    }
    vouched = step.options.same_verdicts or vouched_for & {s.judge_fingerprint for s in sources}
    unwatched = step.judge.unfrozen()
    moved = sum(entry.event(Changed).toward_judge for entry in entries)
    overruled = sum(row.majority not in (None, row.gold) for row in rows)
    applying = {
        f"One rater: {config.humans.single_rater}": found.humans is None,
        f"Labels came from models, not people: {listing(models)}.": models,
        "Verdicts came from outside: kappaloop did not see the judge give them.": step.judge.files(
            GOLD
        ),
        f"The code of {listing(unwatched)} is not frozen: no file of it is watched.": unwatched,
        "Its verdicts equal another version's, as --same-verdicts vouched.": vouched,
        f'Gated by rule = "{config.gate.rule}", which passes more weak judges than the default.': (
            config.gate.rule != "interval"
        ),
        "Declared untuned on these items (holdout_share = 1).": config.untuned,
        "The look was forced with --anyway.": forced,
        f"Of the same family as {config.generator}: {judge.same_family}": judge.same_family,
        f"Fixed corpus: {config.monitor.fixed_corpus}": config.monitor.fixed_corpus,
        **{f"{own.model} is a floating alias.": floating(own.model) for own in judge.sources},
        f"Policy loosened since the first version: {listing(loosened)}.": loosened,
        f"{count(moved, 'gold label')} moved toward the judge after it was measured.": moved,
        f"Adjudication overruled the raters' majority on {count(overruled, 'item')}.": overruled,
    }
    return [text for text, applies in applying.items() if applies]
