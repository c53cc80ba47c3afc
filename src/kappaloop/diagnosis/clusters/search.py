"""Run every test, keep the findings that add something, and rank them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from kappaloop.diagnosis.clusters import cells, history, kinds, length
from kappaloop.diagnosis.clusters.model import Case, Cluster, Data, Finding, Lead, Search, fraction
from kappaloop.stats.agreement import confusion, kappa, rescale
from kappaloop.stats.enrichment import Contrast, Floats, Mask

_MOST_CLUSTERS = 5
_MOST_LEADS = 8
_UNANSWERED_SHARE = 0.15  # of the disagreements


def find_clusters(
    cases: Sequence[Case],
    labels: Sequence[str],
    w: Floats,
    *,
    ordered: bool,
    mix: Sequence[float] | None = None,
) -> list[Cluster]:
    """Group the disagreements by likely cause, the largest gain in κ first.

    `w` holds the cost of each confusion, and `mix` the label shares at which κ is taken.
    """
    data = Data(cases, labels, ordered)
    findings, across = _unanswered(data), list[Finding]()
    if data.enough(data.wrong):
        # Narrow causes go first: a lean is "throughout" only if it shows outside them too.
        narrow, across, live = _narrow(data)
        broad = cells.findings(data, live)
        for finding in broad:
            live = live & ~finding.members
        findings += narrow + broad + history.findings(data, live)
    clusters, claimed = [], np.zeros(len(data.cases), bool)
    for finding in findings:
        fresh = finding.members & ~claimed
        if data.enough(fresh) and 2 * fresh.sum() > finding.members.sum():
            clusters.append(_cluster(data, finding, w, mix))
            claimed |= finding.members
    for finding in across:
        if shared := int((finding.members & claimed).sum()):
            note = f"; {shared:,} of these errors are also in another cluster."
            finding = replace(finding, evidence=finding.evidence.removesuffix(".") + note)
        clusters.append(_cluster(data, finding, w, mix))
    clusters.sort(key=lambda c: (c.kappa_if_fixed is None, -(c.kappa_if_fixed or 0), -c.size))
    return clusters[:_MOST_CLUSTERS]


def _unanswered(data: Data) -> list[Finding]:
    silent = ~data.answered
    if silent.sum() < _UNANSWERED_SHARE * (silent | data.wrong).sum() or not silent.any():
        return []
    return [
        Finding(
            "Gives no valid label",
            "model",
            silent,
            f"{fraction(silent, silent | data.wrong)} disagreements are replies with no valid "
            "label, each counted as the label farthest from gold.",
            "Read these replies: raise the token limit if they are cut off, and otherwise use a "
            "model that keeps to the answer format.",
        )
    ]


def _narrow(data: Data) -> tuple[list[Finding], list[Finding], Mask]:
    """Findings on kinds of item, weak slices that cut across them, and the items left over."""
    slices = kinds.slices(data)
    chosen = _pursue(data, [*slices, *kinds.others(data), *length.searches(data)])
    covered = _covered(data, chosen)
    # People asked for these slices, so a weak one is shown even if it overlaps a stronger finding,
    # provided that the overlap does not account for it.
    across = []
    if chosen and not any(leads[0].key[0].startswith("slice") for leads in chosen):
        for leads in _pursue(data, slices):
            pool = data.having(leads[0].key[1])
            contrast = Contrast(data.wrong, pool, data.gold + data.k * covered, data.groups)
            if contrast.log_p(_covered(data, [leads])) < math.log(0.01):
                across.append(leads)
    return (
        [leads[0].describe(leads) for leads in chosen],
        [leads[0].describe(leads) for leads in across],
        data.answered & ~_covered(data, chosen + across),
    )


def _pursue(data: Data, searches: Sequence[Search]) -> list[list[Lead]]:
    """Take the strongest lead, set its items aside, and look again at the rest.

    A feature that merely travels with a stronger one has nothing left to explain.
    """
    live = data.answered
    chosen: dict[tuple[str, int | None], list[Lead]] = {}
    for _ in range(_MOST_LEADS):
        leads = [lead for search in searches for lead in search(live)]
        leads = [lead for lead in leads if data.enough(lead.scope & live & data.wrong)]
        leads.sort(key=lambda lead: -lead.margin)
        best = next((lead for lead in leads if lead.margin > 0 or lead.key in chosen), None)
        if best is None:
            break
        taken = [best]
        if best.key not in chosen:
            # A question and its answer may mark the same errors, and either may be the cause.
            taken += [x for x in leads if x.key == best.key and x.field != best.field][:1]
        chosen.setdefault(best.key, []).extend(taken)
        live = live & ~_covered(data, [taken])
    return list(chosen.values())


def _covered(data: Data, chosen: Sequence[Sequence[Lead]]) -> Mask:
    covered = np.zeros(len(data.cases), bool)
    for lead in chain.from_iterable(chosen):
        covered |= lead.scope
    return covered


def _cluster(data: Data, finding: Finding, w: Floats, mix: Sequence[float] | None) -> Cluster:
    members = np.flatnonzero(finding.members).tolist()
    fixed = np.where(finding.members, data.gold, data.verdict)
    table = confusion(data.gold, fixed, data.k, data.weight)
    return Cluster(
        title=finding.title,
        cause=finding.cause,
        size=len(members),
        ids=[data.cases[item].id for item in members],
        examples=_examples([data.cases[item] for item in members], w),
        kappa_if_fixed=kappa(table if mix is None else rescale(table, mix), w),
        evidence=finding.evidence,
        fix=finding.fix,
        words=list(finding.words),
        summary=finding.summary or finding.title,
    )


def _examples(members: Sequence[Case], w: Floats) -> list[str]:
    """Three that suit a prompt: undisputed, costly and short, of different groups and labels."""

    def merit(case: Case) -> tuple[bool, float, int]:
        size = sum(map(len, case.inputs.values()))
        return len(set(case.ratings)) > 1, -w[case.gold, case.verdict], size

    left, picked = sorted(members, key=merit), list[Case]()
    while left and len(picked) < 3:
        shown = {case.gold for case in picked}
        picked.append(next((case for case in left if case.gold not in shown), left[0]))
        left = [case for case in left if case.group != picked[-1].group]
    return [case.id for case in picked]
