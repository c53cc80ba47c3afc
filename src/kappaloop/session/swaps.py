"""Catch a provider that serves another model under the same id.

The freeze measures how often the judge changes its own answers on a few dozen items. Later checks
ask the same items again, past the cache, and compare.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kappaloop.loop.looks import Look
from kappaloop.loop.model import fingerprint
from kappaloop.loop.rows import HOLDOUT, Row, on
from kappaloop.loop.standing import Certificate, Repeatability
from kappaloop.loop.wording import listing
from kappaloop.record.events import Changed
from kappaloop.session.judging import ask_afresh
from kappaloop.session.step import Step
from kappaloop.session.versions import log_change
from kappaloop.stats.repeatability import ITEMS, REPEATS, beyond_noise, passes
from kappaloop.workspace.verdicts import Verdict, served_ids


@dataclass(frozen=True)
class Baseline:
    repeatability: Repeatability | None
    served: list[str]
    served_fingerprints: list[str]
    swapped: str | None = None
    """What shows that the model changed even between the look's verdicts and the freeze."""


def baseline(step: Step, holdout: Sequence[Row], earlier: Look | None) -> Baseline | None:
    if not step.dimension.config.judge.needs_items:
        return None
    for entry in step.trail.entries:
        if earlier and entry.hash == earlier.entry and entry.standing.certificate:
            old = step.objects.get(Certificate, entry.standing.certificate)
            return Baseline(old.repeatability, old.served, old.served_fingerprints)
    items = step.items()
    first = step.judge_run().known([items[row.id] for row in holdout]).values()
    flips, again = _ask_again(step, holdout, REPEATS)
    fingerprints = sorted(served_ids(v.served_fingerprint for v in (*first, *again)))
    served = _served([*first, *again])
    noise = Repeatability(flips=flips, trials=len(again))
    return Baseline(noise, served, fingerprints, other_model(_served(first), again))


def find_swap(step: Step) -> str | None:
    """What shows that the certified model is no longer the one that answers, if anything."""
    certificate, snapshot = step.certificate, step.standing.snapshot
    if not (certificate and certificate.repeatability and snapshot):
        return None
    base = certificate.repeatability
    holdout = on(HOLDOUT, step.objects.rows(snapshot.rows))
    flips, again = _ask_again(step, holdout, passes(base.flips, base.trials))
    compared = (
        f"{flips} of {len(again)} answers on frozen items changed, against {base.flips} of "
        f"{base.trials} at the freeze"
    )
    if other := other_model(certificate.served, again):
        return other
    if beyond_noise(flips, len(again), base.flips, base.trials):
        return compared
    step.notes.append(f"No sign of a swapped model: {compared}.")
    # Providers change this with their own infrastructure, so it is told but does not void.
    reported = served_ids(verdict.served_fingerprint for verdict in again)
    if new := reported - set(certificate.served_fingerprints):
        step.notes.append(f"The provider reports a new fingerprint: {listing(sorted(new))}.")
    return None


def other_model(certified: Sequence[str], verdicts: Iterable[Verdict]) -> str | None:
    new = [model for model in _served(verdicts) if model not in certified]
    if certified and new:
        return f"the provider now serves {listing(new)}, and not {listing(certified)}"
    return None


def void(step: Step, evidence: str) -> None:
    """Another model answers now, so neither the certificate nor any earlier verdict is its."""
    for source in step.dimension.setup.sources:
        step.workspace.record.database.cache(
            step.standing.scope_of(source.judge_fingerprint)
        ).clear()
    step.update(swaps=(*step.standing.swaps, step.workspace.now.isoformat()))
    log_change(step, f"the served model changed: {evidence}", Changed(changed=["served model"]))


def _served(verdicts: Iterable[Verdict]) -> list[str]:
    return sorted(served_ids(verdict.served for verdict in verdicts))


def _ask_again(step: Step, holdout: Sequence[Row], times: int) -> tuple[int, list[Verdict]]:
    distinct = {row.content or row.id: row for row in holdout}
    rows = [distinct[key] for key in sorted(distinct, key=fingerprint)[:ITEMS]]
    flips, verdicts = 0, list[Verdict]()
    for _ in range(times):
        again = ask_afresh(step, rows)
        flips += sum(again[row.id].outcome != row.verdict for row in rows)
        verdicts += again.values()
    return flips, verdicts
