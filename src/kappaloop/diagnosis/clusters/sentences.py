"""Puts leads on kinds of item into words. Each function takes leads that share a key."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kappaloop.diagnosis.clusters.model import Data, Finding, Lead, either, fraction, quote
from kappaloop.diagnosis.clusters.phrases import in_context
from kappaloop.stats.enrichment import Mask

_IN_TITLE = 4


def raters_split(data: Data, rated: Mask, leads: Sequence[Lead]) -> Finding:
    split = leads[0].scope
    return Finding(
        "Wrong where the raters also disagree",
        "rubric",
        split & data.wrong,
        f"The judge is wrong on {_rates(data, split, rated, 'items that split the raters')} "
        "where they agree.",
        "Decide what these borderline items deserve, and write that rule into the rubric for "
        "judge and raters alike.",
    )


def weak_slice(data: Data, leads: Sequence[Lead]) -> Finding:
    field, mistake = leads[0].field, _mistake(data, leads)
    values = either([_name(lead) for lead in leads[:_IN_TITLE]])
    first = f", first where {field} is {_name(leads[0])}" if len(leads) > 1 else ""
    return Finding(
        f"{mistake} where {field} is {values}{_more(leads)}",
        "examples",
        _scope(leads) & data.wrong,
        _evidence(data, leads),
        f"Add two or three of these items to the prompt's examples{first}, each with its gold "
        "label and the reason for it.",
        # A slice that the judge also reads is item text.
        summary=f"{mistake} on some values of {field}" if field in data.fields else None,
    )


def wording(data: Data, leads: Sequence[Lead]) -> Finding:
    gold, mistake = leads[0].key[1], _mistake(data, leads)
    clauses: dict[tuple[str, bool], list[str]] = {}
    for lead in leads[:_IN_TITLE]:
        clauses.setdefault((lead.field, lead.opening), []).append(_name(lead))
    when = ", or ".join(
        f"{field} {'starts with' if opening else 'contains'} {either(names)}"
        for (field, opening), names in clauses.items()
    )
    which = "each of these phrases" if len(leads) > 1 else _name(leads[0])
    lesson = (
        "how to judge such an item" if gold is None else f"why such an item is {data.name(gold)}"
    )
    return Finding(
        f"{mistake} when {when}{_more(leads)}",
        "examples",
        _scope(leads) & data.wrong,
        _evidence(data, leads),
        f"Give the judge an example with {which}, and explain {lesson}.",
        tuple(lead.value for lead in leads),
        f"{mistake} on certain wording in {either(sorted({lead.field for lead in leads}))}",
    )


def reasoning(data: Data, leads: Sequence[Lead]) -> Finding:
    fix = (
        "Read the judge's reasoning on these items, then add one or two to the prompt's examples "
        "with the reasoning that it should have used."
    )
    return replace(wording(data, leads), fix=fix)


def _scope(leads: Sequence[Lead]) -> Mask:
    return np.asarray(np.logical_or.reduce([lead.scope for lead in leads]))


def _name(lead: Lead) -> str:
    return quote(lead.value) if lead.value else "empty"


def _more(leads: Sequence[Lead]) -> str:
    return f" (and {len(leads) - _IN_TITLE} more)" if len(leads) > _IN_TITLE else ""


def _mistake(data: Data, leads: Sequence[Lead]) -> str:
    gold = leads[0].key[1]
    if gold is None:
        return "Wrong"
    given = np.unique(data.verdict[_scope(leads) & data.wrong])
    if len(given) > 1:
        return f"Misses {data.name(gold)}"
    return f"Says {data.name(int(given[0]))} instead of {data.name(gold)}"


def _rates(data: Data, scope: Mask, pool: Mask, items: str) -> str:
    return (
        f"{fraction(data.wrong, scope)} {items} ({data.wrong[scope].mean():.0%}), "
        f"against {data.rate_elsewhere(scope, pool):.0%}"
    )


def _evidence(data: Data, leads: Sequence[Lead]) -> str:
    gold = leads[0].key[1]
    items = "such items" if gold is None else f"such items labelled {data.name(gold)}"
    rates = _rates(data, _scope(leads), data.having(gold), items)
    if len(leads) == 1:
        return f"The judge is wrong on {rates} of the rest{_context(data, leads[0])}."
    tally = ", ".join(
        f"{_name(lead)} {fraction(data.wrong, lead.scope)}{_context(data, lead)}" for lead in leads
    )
    return f"The judge is wrong on {rates} of the rest: {tally}."


def _context(data: Data, lead: Lead) -> str:
    if lead.key[0] not in ("phrase", "reason"):
        return ""
    cases = [data.cases[item] for item in np.flatnonzero(lead.scope & data.wrong)]
    texts = [c.inputs[lead.field] if lead.key[0] == "phrase" else c.explanation for c in cases]
    longer = in_context(lead.value, texts)
    return f" (mostly in {quote(longer)})" if longer else ""
