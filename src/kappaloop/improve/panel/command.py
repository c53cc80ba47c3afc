"""The `panel` command: rank the disputes, list the blind spots, and take a ruling."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from shlex import quote

from kappaloop.errors import InputError, Refused
from kappaloop.files.chats import field_text
from kappaloop.improve.panel.rules import (
    PLACEHOLDER,
    Effect,
    Resolution,
    Ruling,
    obstacle,
    unseen_by,
)
from kappaloop.improve.panel.votes import Case, PanelVotes
from kappaloop.judges.budget import Budget
from kappaloop.loop.model import Model
from kappaloop.loop.panel import share_in_top
from kappaloop.loop.states import State
from kappaloop.loop.wording import count
from kappaloop.session.hints import hint
from kappaloop.session.history import pending_rules
from kappaloop.session.results import Usage
from kappaloop.session.step import Options, Step, writing
from kappaloop.session.workspace_files import WorkspaceFiles

TOP = 0.2


class Vote(Model):
    member: str
    label: str | None
    explanation: str


class Dispute(Model):
    id: str
    item: str
    claim: str | None
    entropy: float
    """Of the members' votes, in bits."""
    verdict: str | None
    gold: str | None
    """None for a claim: gold is about whole items."""
    votes: list[Vote]
    inputs: dict[str, str]


class Panel(Model):
    items: int
    claims: int | None = None
    disputes: list[Dispute] = []
    blind_spots: list[Dispute] = []
    """Items on which every member gives the same label, and gold another."""
    errors: int = 0
    """Items on which the panel differs from gold."""
    errors_in_most_disputed: float | None = None
    """The share of those that the most disputed fifth of the items holds."""
    resolved: Effect | None = None
    may_resolve: bool = False
    notes: list[str] = []
    next: str


class Panels(Model):
    dimensions: dict[str, Panel]
    usage: Usage | None = None
    estimate: Usage | None = None


def panel(root: Path, names: Sequence[str], ruling: Ruling | None, options: Options) -> Panels:
    foreseen, effect = Budget(), None
    if ruling:
        with writing(root) as workspace:
            names = _panels(workspace, names)
            if len(names) > 1:
                raise InputError(f"a rule is for one dimension. Name it: `panel {names[0]}`.")
            effect = _resolve(PanelVotes(Step(workspace, names[0], options)), ruling, foreseen)
    workspace, found = WorkspaceFiles(root), {}
    with closing(workspace.record):
        for name in _panels(workspace, names):
            panel_votes = PanelVotes(Step(workspace, name, options))
            if options.dry_run:
                if not ruling:
                    panel_votes.foresee(foreseen)
                found[name] = Panel(
                    items=len(panel_votes.items),
                    notes=["This was a dry run: nothing was asked or recorded."],
                    next=f"kappaloop panel {name}",
                )
            else:
                panel_votes.ask(options.budget)
                found[name] = _summary(panel_votes, effect)
    used, due = (Usage.of(b) for b in (options.budget, foreseen))
    return Panels(
        dimensions=found,
        usage=used if used.calls else None,
        estimate=due if options.dry_run else None,
    )


def _panels(workspace: WorkspaceFiles, names: Sequence[str]) -> list[str]:
    chosen = workspace.select(names)
    lone = [name for name in chosen if len(workspace.judge(name).sources) == 1]
    if lone and (names or lone == chosen):
        raise Refused(
            f"{lone[0]}'s judge is no panel. In configs/{lone[0]}.toml, set `vote` under [judge], "
            "and add a [[judge.members]] table, with a `model`, for each member."
        )
    return [name for name in chosen if name not in lone]


def _resolve(panel_votes: PanelVotes, ruling: Ruling, foreseen: Budget) -> Effect | None:
    options, name = panel_votes.step.options, panel_votes.step.name
    if options.dry_run:
        panel_votes.foresee(foreseen)
        Resolution(panel_votes, ruling).foresee(foreseen)
        return None
    if not panel_votes.complete():
        raise Refused(
            f"the panel has not voted on every case. Run `kappaloop panel {name}`, "
            "and pick a dispute from its list."
        )
    return Resolution(panel_votes, ruling).record(options.budget)


def describe(panel_votes: PanelVotes, case: Case, bits: float) -> Dispute:
    dimension, verdict = panel_votes.step.dimension, panel_votes.votes[case.id]
    members = zip(panel_votes.step.weights, verdict.members, strict=True)
    return Dispute(
        id=case.id,
        item=case.row.id,
        claim=case.claim,
        entropy=round(bits, 4),
        verdict=verdict.label,
        gold=None if case.claim else case.row.gold,
        votes=[
            Vote(member=n, label=v.label, explanation=v.explanation or v.raw) for n, v in members
        ],
        inputs={name: field_text(case.item.fields[name]) for name in dimension.shown(case.item)},
    )


def _summary(panel_votes: PanelVotes, effect: Effect | None) -> Panel:
    step, items = panel_votes.step, panel_votes.ranked(panel_votes.items)
    wrong = [not panel_votes.right(case.row) for case, _ in items]
    disputes = [describe(panel_votes, case, bits) for case, bits in panel_votes.disputes()]
    why_not = obstacle(step)
    notes = [f"No dispute can be resolved here: {why_not}"] if why_not and disputes else []
    notes += unseen_by(step) if effect else []
    return Panel(
        items=len(items),
        claims=len(panel_votes.cases) if panel_votes.claims else None,
        disputes=disputes,
        blind_spots=[
            describe(panel_votes, case, bits)
            for (case, bits), erred in zip(items, wrong, strict=True)
            if erred
            and panel_votes.votes[case.id].label
            and len({*panel_votes.votes[case.id].votes}) == 1
        ],
        errors=sum(wrong),
        errors_in_most_disputed=share_in_top([bits for _, bits in items], wrong, TOP),
        resolved=effect,
        may_resolve=not why_not,
        notes=notes,
        next=next_command(step, disputes[0].id if disputes and not why_not else None),
    )


def next_command(step: Step, top: str | None) -> str:
    name, state = step.name, step.standing.state
    if (rules := pending_rules(step)) and state == State.ATTRIBUTE:
        return f"kappaloop attribute {name} --cause rubric"
    if rules and state in (State.FIX, State.HOLDOUT_CONFIRM):
        return f'kappaloop fix {name} --why "{count(len(rules), "rule")} from resolved disputes"'
    if top and not rules:
        return f'kappaloop panel {name} --resolve {quote(top)} --label LABEL --rule "{PLACEHOLDER}"'
    return hint(step, thorough=False)[1]
