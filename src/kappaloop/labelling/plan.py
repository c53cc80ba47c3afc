"""`plan`: how many labels it takes. It reads no unmeasured verdict, and records nothing."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from shlex import quote

import numpy as np
from pydantic import Field

from kappaloop.labelling.designs import (
    ByVerdict,
    Need,
    Option,
    Outlook,
    after_look,
    drawn_look,
    monthly,
    monthly_by_verdict,
    options,
)
from kappaloop.labelling.plan_assumptions import USUAL_KAPPA, Assumed
from kappaloop.loop import sides as sides_
from kappaloop.loop.gate import costs, to_pairs
from kappaloop.loop.model import Model, later_field
from kappaloop.loop.policy import SAMPLE_ITEMS, Policy
from kappaloop.loop.raters import tidy
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, RESERVED, count_groups, on
from kappaloop.loop.states import CERTIFIED
from kappaloop.loop.wording import count
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import may_draw, open_look, pool_command
from kappaloop.session.drawn_cost import drawn_cost
from kappaloop.session.hints import hint
from kappaloop.session.results import LookCost
from kappaloop.session.samples import before_labelling, rater_command
from kappaloop.session.shortfall import (
    Shortfall,
    is_drawn_first,
    last_calibration,
    last_measured,
    shortfall,
)
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.stats.agreement import Floats, kappa, rescale
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.plan import typical_table
from kappaloop.stats.power import MOST
from kappaloop.workspace.dimension import dimension_names
from kappaloop.workspace.gold import GOLD, SAMPLES


class Have(Model):
    """What gold holds. Items that are not yet split count toward `holdout` by its share."""

    gold: int
    holdout: int
    unlabelled: int
    chance: float | None
    """Of a look now, allowing for how little may have been measured."""


class Plan(Model):
    kappa: float | None
    measured: bool
    """Whether `kappa` was measured, and not assumed."""
    looked: bool = later_field(False)
    """Whether it is that of this judge's last look, and not calibration's."""
    drawn_only: bool = Field(False, exclude=True)
    """Nothing new is held out, or a drawn look is open."""
    mix: dict[str, float]
    threshold: float
    chance: float
    options: list[Option]
    monthly: Need | None
    drawn: LookCost | None = None
    """The labels of a drawn look, which come on top of calibration's."""
    monthly_by_verdict: ByVerdict | None = None
    have: Have | None = None
    certified: bool = False
    notes: list[str]
    next: str


class Plans(Model):
    plan: Plan | None = None
    """From the flags alone."""
    dimensions: dict[str, Plan] = {}


def plan(root: Path, names: Sequence[str], assumed: Assumed) -> Plans:
    configured = dimension_names(root)
    if not names and (assumed.names_a_mix or not configured):
        return Plans(plan=_from_flags(assumed, configured))
    workspace = WorkspaceFiles(root)
    views = (DimensionView(workspace, name) for name in workspace.select(names))
    return Plans(dimensions={view.name: _from_workspace(view, assumed) for view in views})


def _from_flags(assumed: Assumed, configured: Sequence[str]) -> Plan:
    policy = assumed.over(None)
    outlook = Outlook(_table(policy, assumed, None), share=policy.gate.holdout_share)
    found = _plan(policy, outlook, assumed, "")
    if not assumed.names_a_mix:
        found.notes.append("A rare label takes far more. Give its share with --prevalence.")
    if configured:
        found.notes.append(
            "These figures come from the flags alone. To plan for a dimension's own threshold and "
            f"gold, add its name: `kappaloop plan {quote(configured[0])}`, with the same flags."
        )
    return found


def _from_workspace(view: DimensionView, assumed: Assumed) -> Plan:
    policy, standing = assumed.over(view.dimension.config), view.standing
    # Each verdict is replaced before anything else sees the rows.
    rows = [row._replace(verdict=row.gold) for row in view.rows() if row.gold]
    spent = view.objects.keys(standing.spent.keys) if standing.spent else None
    placed = sides_.place(view.sides, rows, view.objects.keys(standing.retired), spent)
    holdout, unsplit = on(RESERVED if standing.spent else HOLDOUT, placed), on("", placed)
    if not policy.gate.holdout_share:
        unsplit = []
    share = 1 if standing.spent else policy.gate.holdout_share or 1
    as_it_is = assumed == Assumed() and not standing.spent
    supposed = assumed.kappa is not None or assumed.names_a_mix
    calibration, tuned = last_calibration(view, policy), last_measured(view, policy)
    # Until calibration shows what the judge keeps, the floor is all that can be counted on.
    floor = view.dimension.config.gate.min_coverage
    share_kept = (floor and calibration and len(calibration.gold) / len(tuned)) or floor or 1
    short = None if calibration is None else shortfall(view, None, policy, assumed.chance)
    looked = short.looked if short else None
    calibration = calibration if looked is None else looked
    if calibration is not None and not supposed:
        table = calibration.table()
    else:
        if calibration is not None and assumed.kappa is None:
            assumed = replace(assumed, kappa=max(_kappa(policy, calibration.table()) or 0, 0))
        table, calibration, short = _table(policy, assumed, to_pairs(policy, rows)), None, None
    outlook = Outlook(
        table,
        calibration,
        group_size=len(rows) / count_groups(rows) if rows else 1,
        held=len(holdout) + int(share * len(unsplit)),
        held_groups=count_groups(holdout) + int(share * count_groups(unsplit)),
        share=share,
        tuning=count_groups(on(CALIBRATION, placed)) + int((1 - share) * count_groups(unsplit)),
        missing=short.items if short and as_it_is else None,
        coverage=share_kept,
        has_verdicts=bool(tuned) or any(row.verdict is not None for row in view.rows()),
    )
    have = Have(
        gold=len(rows),
        holdout=outlook.held,
        unlabelled=view.workspace.gold(view.name).unlabelled,
        chance=_chance(short),
    )
    found = _plan(policy, outlook, assumed, view.name, short).model_copy(update={"have": have})
    if view.state in CERTIFIED and assumed == Assumed(chance=assumed.chance):
        return _certified(view, found, have, table)
    if short and not short.promising:
        found = found.model_copy(update={"drawn": None})
    elif short and assumed == Assumed(chance=assumed.chance):
        found = found.model_copy(update={"drawn": drawn_cost(view)})
    found.notes.extend(_caveats(view, found, have))
    if supposed and looked is not None:
        found.notes.append(
            "These figures leave out this judge's last look, whose verdicts the next look repeats."
        )
    if floor:
        found.notes.append(
            f"κ is measured on the items that the judge keeps, assumed to be {share_kept:.0%}. "
            "The numbers of labels include those that it defers."
        )
    if not policy.gate.holdout_share or open_look(standing):
        return found.model_copy(update={"next": hint(view, thorough=False)[1], "drawn_only": True})
    due = view.due == "confirm" or may_draw(view)
    if short and due and is_drawn_first(view, short):
        return found.model_copy(update={"next": pool_command(view)})
    if have.unlabelled and found.options and found.options[0].missing.items:
        found.notes.extend(before_labelling(view))
        return found.model_copy(update={"next": rater_command([view], GOLD, view.name)})
    if not (found.options and found.options[0].missing.items):
        return found.model_copy(update={"next": hint(view, thorough=False)[1]})
    return found


def _table(policy: Policy, assumed: Assumed, gold: Pairs | None) -> Floats:
    """An assumed judge's table. Its rows follow gold where the gate rescales them to `mix`."""
    seen = np.ones(len(policy.labels))
    if gold is not None and len(gold.gold):
        seen = gold.table().sum(axis=1)
        seen[seen == 0] = seen.sum() / len(gold.gold)  # A label not yet met is as rare as one item.
    shares = assumed.shares(policy, policy.mix or seen.tolist())
    table = typical_table(USUAL_KAPPA if assumed.kappa is None else assumed.kappa, shares)
    return rescale(table, seen) if policy.mix else table


def _kappa(policy: Policy, table: Floats) -> float | None:
    return tidy(kappa(rescale(table, policy.mix), costs(policy)))


def _chance(short: Shortfall | None) -> float | None:
    return (short.chance or 0.0) if short and short.groups else None


def _plan(
    policy: Policy, outlook: Outlook, assumed: Assumed, name: str, short: Shortfall | None = None
) -> Plan:
    named, looked = bool(name or assumed.mix), short is not None and short.looked is not None
    designs = (
        after_look(policy, outlook, short.needed)
        if short and looked
        else options(policy, outlook, assumed.chance)
    )
    found = [
        option.model_copy(update={"command": _command(option, name, named=named)})
        for option in designs
    ]
    mix, value = rescale(outlook.table, policy.mix).sum(axis=1), _kappa(policy, outlook.table)
    notes = []
    if not found:
        notes.append(
            f"It needs a κ clearly above {policy.gate.threshold:g} and an agreement of "
            f"{policy.gate.min_agreement:g}, or {MOST:,} labels are too few. Improve the judge."
        )
    return Plan(
        kappa=value,
        measured=outlook.calibration is not None,
        looked=looked,
        mix=dict(zip(policy.labels, np.round(mix / mix.sum(), 6).tolist(), strict=True)),
        threshold=policy.gate.threshold,
        chance=assumed.chance,
        options=found,
        monthly=monthly(policy, outlook.table, None, outlook.coverage) if found else None,
        drawn=drawn_look(policy, outlook.table, value),
        monthly_by_verdict=_by_verdict(policy, outlook.table, name, "NAME", named=named)
        if found and outlook.coverage == 1
        else None,
        notes=notes,
        next=next((o.command for o in found if o.command), "kappaloop plan --kappa 0.9"),
    )


def _by_verdict(
    policy: Policy, table: Floats, name: str, sample: str, *, named: bool = True
) -> ByVerdict | None:
    if (found := monthly_by_verdict(policy, table)) is None:
        return None
    words = [
        *("kappaloop sample POOL", name and quote(name), f"--size {found.items} --name {sample}"),
        f"--verdicts FILE --oversample {quote(found.oversample) if named else 'LABEL'}",
        f"--share {found.share:g}",
    ]
    return found.model_copy(update={"command": " ".join(filter(None, words))})


def _command(option: Option, name: str, *, named: bool) -> str | None:
    """Gold that was picked by its labels is not something that `sample` can draw."""
    if option.design == "like-gold" or not option.missing.items:
        return None
    words = ["kappaloop sample POOL", name and quote(name), f"--size {option.missing.items}"]
    if option.oversample is not None:
        label = quote(option.oversample) if named else "LABEL"
        words.append(f"--verdicts FILE --oversample {label} --share {option.share:g}")
    return " ".join(filter(None, words))


def _certified(view: DimensionView, found: Plan, have: Have, table: Floats) -> Plan:
    """The monthly size is the one that the certificate states."""
    size = (view.certificate and view.certificate.sample_size) or SAMPLE_ITEMS
    month = f"{view.workspace.now:%Y-%m}"
    name = "NAME" if (view.workspace.root / SAMPLES / month).exists() else month
    policy, measured = view.dimension.config, view.standing.measured
    holdout = on(HOLDOUT, view.objects.rows(measured.rows)) if measured else []
    tested = to_pairs(policy, holdout).table()
    by_verdict = _by_verdict(policy, tested, view.name, name)
    if view.certificate and view.certificate.pool:  # Production is like the pool, not like gold.
        table = tested
    return found.model_copy(
        update={
            "certified": True,
            "drawn": None,
            "monthly_by_verdict": None if policy.gate.min_coverage else by_verdict,
            "options": [],
            "notes": [],
            "have": have.model_copy(update={"chance": None}),
            "monthly": monthly(view.dimension.config, table, size),
            "next": f"kappaloop sample POOL {quote(view.name)} --size {size} --name {name}",
        }
    )


def _caveats(view: DimensionView, found: Plan, have: Have) -> list[str]:
    gate, spent = view.dimension.config.gate, view.standing.spent
    notes = {
        "The holdout is spent, so only new items count, and all of them are held out.": spent,
        "holdout_share = 0 holds nothing out. These figures are for a holdout of new items; a "
        "drawn look labels only until the answer is known.": not gate.holdout_share,
        f"Gold has {count(have.unlabelled, 'item')} with no label. Label those before you draw "
        "more.": have.unlabelled,
        "Calibration's κ is itself an estimate, and flatters a tuned judge. --kappa plans for "
        "a lower one.": found.measured and not found.looked and found.options,
        "Gold has no labels yet, so the label mix is a guess. A rare label takes far more: give "
        "its share with --prevalence or --mix, after the dimension's name.": (
            not (have.gold or gate.mix) and len(set(found.mix.values())) == 1
        ),
        "`min_recall` and `slice_threshold` are not forecast, and may take more.": (
            gate.min_recall or gate.slice_threshold is not None
        ),
    }
    return [note for note, applies in notes.items() if applies]
