"""Catch a provider that serves another model under the same id.

The freeze measures how often the judge changes its own answers on a few dozen items. Later checks
ask the same items again, past the cache, and compare.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kappaloop.loop.looks import Look
from kappaloop.loop.model import fingerprint
from kappaloop.loop.rows import HOLDOUT, Row, on
from kappaloop.loop.standing import Certificate, Repeatability
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Changed
from kappaloop.session.judging import ask_afresh
from kappaloop.session.misreadings import cut_prompts
from kappaloop.session.step import Step
from kappaloop.session.versions import log_change
from kappaloop.stats.repeatability import ITEMS, REPEATS, beyond_noise, passes
from kappaloop.workspace.verdicts import Verdict, served_as, served_ids


@dataclass(frozen=True)
class Swap:
    evidence: str
    sources: list[int]
    """The places of the members that changed. Empty where none can be singled out."""
    change: str = "the served model changed"

    def __str__(self) -> str:
        return self.evidence


@dataclass(frozen=True)
class Baseline:
    repeatability: Repeatability | None
    served: list[str]
    served_fingerprints: list[str]
    swapped: Swap | None = None
    """What shows that the model changed even between the look's verdicts and the freeze."""


def baseline(step: Step, holdout: Sequence[Row], earlier: Look | None) -> Baseline | None:
    if not step.dimension.config.judge.needs_items:
        return None
    for entry in step.lineage:
        if earlier and entry.hash == earlier.entry and entry.standing.certificate:
            old = step.objects.get(Certificate, entry.standing.certificate)
            return Baseline(old.repeatability, old.served, old.served_fingerprints)
    items = step.items()
    first = step.judge_run().known([items[row.id] for row in holdout]).values()
    flips, again, _ = _ask_again(step, holdout, REPEATS)
    fingerprints = sorted(served_ids(v.served_fingerprint for v in (*first, *again)))
    served = _served([*first, *again])
    noise = Repeatability(flips=flips, trials=len(again))
    return Baseline(noise, served, fingerprints, _served_swap(step, _served(first), again))


def find_swap(step: Step) -> Swap | None:
    """What shows that the certified model is no longer the one that answers, if anything."""
    certificate, snapshot = step.certificate, step.standing.snapshot
    if not (certificate and certificate.repeatability and snapshot):
        return None
    if cut := cut_prompts(step):
        evidence = f"the server read only part of the prompt for {count(cut.total(), 'verdict')}"
        return Swap(evidence, sorted(cut), "release 0.1.0 misread the judge")
    base = certificate.repeatability
    holdout = on(HOLDOUT, step.objects.rows(snapshot.rows))
    flips, again, changed = _ask_again(step, holdout, passes(base.flips, base.trials))
    compared = (
        f"{flips} of {len(again)} answers on frozen items changed, against {base.flips} of "
        f"{base.trials} at the freeze"
    )
    # The certificate has the panel's noise, and not each member's.
    beyond = [i for i, n in changed.items() if beyond_noise(n, len(again), base.flips, base.trials)]
    if other := _served_swap(step, certificate.served, again):
        return Swap(other.evidence, sorted({*other.sources, *beyond}))
    if beyond_noise(flips, len(again), base.flips, base.trials):
        return Swap(compared, beyond or list(changed))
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


def void(step: Step, swap: Swap) -> None:
    """Another model answers now, so neither the certificate nor its earlier verdicts are its."""
    sources, now = step.dimension.setup.sources, step.workspace.now.isoformat()
    names = step.dimension.config.judge.names
    members = swap.sources if names else []
    judges = [sources[index].judge_fingerprint for index in members or range(len(sources))]
    for judge in judges:
        step.workspace.record.database.cache(step.standing.scope_of(judge)).clear()
    found = [f"{now} {judge}" for judge in judges] if members else [now]
    step.update(swaps=(*step.standing.swaps, *found))
    if members and len(members) < len(names):
        whose = listing(names[index] for index in members)
        step.notes.append(f"The verdicts of {whose} are void. The other members' stand.")
    log_change(step, f"{swap.change}: {swap}", Changed(changed=["served model"]))


def _served_swap(step: Step, certified: Sequence[str], again: Sequence[Verdict]) -> Swap | None:
    if not (evidence := other_model(certified, again)):
        return None
    names = step.dimension.config.judge.names
    members = {
        index
        for verdict in again
        for index, own in enumerate(verdict.members)
        if own.served and served_as(names[index], own) not in certified
    }
    return Swap(evidence, sorted(members))


def _served(verdicts: Iterable[Verdict]) -> list[str]:
    return sorted(served_ids(verdict.served for verdict in verdicts))


def _ask_again(
    step: Step, holdout: Sequence[Row], times: int
) -> tuple[int, list[Verdict], Counter[int]]:
    """How many verdicts changed, the new ones, and how many votes of each member changed."""
    erased = step.erased
    distinct = {row.content or row.id: row for row in holdout if row.id not in erased}
    rows = [distinct[key] for key in sorted(distinct, key=fingerprint)[:ITEMS]]
    flips, verdicts, changed = 0, list[Verdict](), Counter[int]()
    for _ in range(times):
        again = ask_afresh(step, rows)
        flips += sum(again[row.id].outcome != row.verdict for row in rows)
        verdicts += again.values()
        for row in rows:
            own = again[row.id]
            votes = zip(row.votes, own.said or own.votes, strict=False)
            changed.update(index for index, (was, now) in enumerate(votes) if was != now)
    return flips, verdicts, changed
