"""Resolve a dispute: its rule joins the rubric, and similar cases are judged again under it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kappaloop.errors import InputError, Refused
from kappaloop.files.writing import write_atomic
from kappaloop.improve.panel.similar import most_similar
from kappaloop.improve.panel.votes import Case, PanelVotes, prompts_under
from kappaloop.improve.prompt_edit import append_to_section, inert, write_prompt
from kappaloop.judges.budget import Budget
from kappaloop.loop.model import Model
from kappaloop.loop.states import CERTIFIED, State
from kappaloop.loop.wording import count, listing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Ruled
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.history import RULE, pending_rules
from kappaloop.session.holdout import place_as_recorded
from kappaloop.session.step import Step
from kappaloop.workspace.items import Item
from kappaloop.workspace.prompt import Prompt
from kappaloop.workspace.verdicts import Verdict

SIMILAR = 20
MAX_RULE_CHARS = 1000
PLACEHOLDER = "THE RULE"


@dataclass(frozen=True)
class Ruling:
    dispute: str
    label: str
    rule: str
    by: str | None = None
    """Who made it, if not the user who runs the command."""

    def made(self, view: DimensionView, entry: Entry) -> bool:
        """Whether the entry records this very ruling."""
        ruled = entry.event(Ruled)
        return (ruled.dispute, ruled.label) == (
            self.dispute,
            view.dimension.scale.match(self.label),
        ) and entry.why == inert(" ".join(self.rule.split()))


class Effect(Model):
    dispute: str
    label: str
    rule: str
    followed: bool
    """Whether the panel, under the rule, gives this label on the dispute itself."""
    similar: list[str]
    """The other cases that were judged again."""
    changed: int
    """Those on which the panel's verdict changed."""
    settled: int
    """Those on which the members disagreed, and now agree."""
    fixed: list[str]
    """Calibration items among them on which the panel now agrees with gold."""
    broken: list[str]

    @classmethod
    def of(cls, entry: Entry) -> "Effect":
        ruled = entry.event(Ruled)
        kept = {name: getattr(ruled, name) for name in cls.model_fields if name != "rule"}
        return cls(rule=str(entry.why), **kept)

    @property
    def warnings(self) -> list[str]:
        broken = count(len(self.broken), "item")
        applying = {
            "Even under the rule, the panel does not give your label.": not self.followed,
            f"Under the rule, the panel is wrong on {broken} that it had right.": self.broken,
        }
        return [warning for warning, applies in applying.items() if applies]

    @property
    def summary(self) -> str:
        return (
            f"{self.dispute} is {self.label!r}; of {count(len(self.similar), 'similar case')}, "
            f"{self.changed} changed and {self.settled} settled; "
            f"{count(len(self.fixed), 'item')} fixed, {len(self.broken)} broken"
        )


def obstacle(view: DimensionView) -> str | None:
    """Why no rule can join this dimension's rubric now, if none can."""
    name = view.name
    if view.state in (*CERTIFIED, State.DEGRADED):
        return (
            f"{name} is degraded: run `kappaloop attribute {name}` first."
            if view.state == State.DEGRADED
            else f"{name} is certified, and a new rule would void that. To do so all the same, "
            "edit its rubric and run `kappaloop fix`."
        )
    if not view.judge.models:
        return (
            "no member is a model that kappaloop sends the prompt to, so a rule cannot be tried. "
            "Add it to the members' own prompts or code, and record that with `kappaloop fix`."
        )
    if other := view.sharing_prompt():
        return f"{other} has the same prompt file. Give {name} a copy of its own."
    return None


def unseen_by(view: DimensionView) -> list[str]:
    """A warning, if some members are not sent the prompt."""
    if not (blind := len(view.judge.sources) - len(view.judge.models)):
        return []
    return [
        f"{count(blind, 'member')} did not see the rule, which goes only to models. Put it in "
        "a program's own prompt, and record a file's verdicts again, before `recalibrate`."
    ]


def withdraw(step: Step, entry: Entry) -> None:
    """Take a pending rule out of the rubric, which opens its dispute again."""
    others = [own for own in pending_rules(step) if own != entry]
    prompt, rule = step.dimension.setup.prompt or "", str(entry.why)
    if prompts_under(step, pending_rules(step))[-1] == prompt:
        prompt = prompts_under(step, others)[-1]
    else:  # The prompt has other edits, which stay.
        before, _, after = f"{prompt}\n".rpartition(f"\n{rule}\n")
        prompt = (before.removesuffix("\n") + "\n" + after).strip()
    details = Ruled(dispute=entry.event(Ruled).dispute, withdraws=entry.hash)
    summary = f"the rule for {details.dispute} is withdrawn"
    step.log(RULE, "recorded", summary, details, by=entry.actor)
    _commit_with(step, prompt)


def _commit_with(step: Step, prompt: str) -> None:
    path = step.workspace.root / str(step.dimension.config.judge.prompt)
    before = path.read_bytes()
    write_prompt(path, prompt)
    try:
        step.commit()
    except BaseException:
        write_atomic(path, before)
        raise


class Resolution:
    def __init__(self, panel_votes: PanelVotes, ruling: Ruling) -> None:
        step = panel_votes.step
        if why := obstacle(step):
            raise Refused(why)
        self._panel_votes, self._by, cases = (
            panel_votes,
            ruling.by,
            {c.id: c for c in panel_votes.cases},
        )
        if ruling.dispute not in cases:
            raise InputError(
                f"there is no open dispute by that id. `kappaloop panel {step.name}` lists them."
            )
        if (label := step.dimension.scale.match(ruling.label)) is None:
            raise InputError(f"the label must be one of {listing(step.dimension.config.labels)}.")
        rule = " ".join(ruling.rule.split())
        if rule in ("", PLACEHOLDER) or len(rule) > MAX_RULE_CHARS:
            raise InputError(
                f"state the rule behind the decision, in up to {MAX_RULE_CHARS:,} characters."
            )
        self._case, self._label = cases.pop(ruling.dispute), label
        self._prompt = append_to_section(step.dimension.setup.prompt or "", "rubric", rule)
        self._rule = Prompt(self._prompt).sections["rubric"].rpartition("\n")[2]
        ruled = Step(step.workspace, step.name, dimension=step.dimension.with_prompt(self._prompt))
        place_as_recorded(ruled)  # Refuses a rule that quotes the holdout.
        self._run = ruled.judge_run()
        texts = {id_: self._text(case) for id_, case in cases.items()}
        nearest = most_similar(f"{self._text(self._case)} {rule}", texts, SIMILAR)
        self._similar = [cases[id_] for id_ in nearest]
        touched = {case.row.id for case in (self._case, *self._similar)}
        self._items = [case for case in panel_votes.items if case.id in touched]

    def foresee(self, total: Budget) -> None:
        self._run.foresee(self._due(), total)

    def record(self, budget: Budget) -> Effect:
        step = self._panel_votes.step
        after = self._run.verdicts(self._due(), budget)
        effect = self._effect(self._panel_votes.votes, after)
        content = self._panel_votes.key(self._case)
        details = Ruled(content=content, **effect.model_dump(exclude={"rule"}))
        step.log(RULE, "recorded", effect.summary, details, why=self._rule, by=self._by)
        _commit_with(step, self._prompt)
        return effect

    def _due(self) -> list[Item]:
        return list({c.id: c.item for c in (self._case, *self._similar, *self._items)}.values())

    def _text(self, case: Case) -> str:
        shown = self._panel_votes.step.dimension.shown(case.item).values()
        return case.claim or " ".join(value for value in shown if isinstance(value, str))

    def _effect(self, before: Mapping[str, Verdict], after: Mapping[str, Verdict]) -> Effect:
        def right(verdicts: Mapping[str, Verdict], cases: Sequence[Case]) -> set[str]:
            return {case.id for case in cases if verdicts[case.id].label == case.row.gold}

        was, now = right(before, self._items), right(after, self._items)
        ids = [case.id for case in self._similar]
        return Effect(
            dispute=self._case.id,
            label=self._label,
            rule=self._rule,
            followed=after[self._case.id].label == self._label,
            similar=ids,
            changed=sum(before[id_].label != after[id_].label for id_ in ids),
            settled=sum(len({*after[id_].votes}) == 1 < len({*before[id_].votes}) for id_ in ids),
            fixed=sorted(now - was),
            broken=sorted(was - now),
        )
