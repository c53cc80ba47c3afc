"""The cases that a panel has voted on: calibration items, or their claims. Never the holdout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kappaloop.errors import Refused
from kappaloop.improve.panel.claims import Claims
from kappaloop.improve.prompt_edit import append_to_section
from kappaloop.judges.budget import Budget
from kappaloop.loop.panel import entropies
from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.loop.visibility import visible
from kappaloop.record.entry import Entry
from kappaloop.record.events import Ruled
from kappaloop.session.history import pending_rules, rules_in_force
from kappaloop.session.holdout import place_as_recorded
from kappaloop.session.judging import recall
from kappaloop.session.step import Step
from kappaloop.workspace.dimension import Dimension, Setup
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


@dataclass(frozen=True)
class Case:
    item: Item
    """What the members are shown. A claim stands in its answer's place, and has its own id."""
    row: Row
    claim: str | None = None

    @property
    def id(self) -> str:
        return self.item.id


def prompts_under(step: Step, rules: Sequence[Entry]) -> list[str]:
    """The recorded prompt, and then that with one more of these rules each time."""
    snapshot = step.standing.snapshot
    prompts = [(snapshot and step.objects.get(Setup, snapshot.setup).prompt) or ""]
    for entry in rules:
        prompts.append(append_to_section(prompts[-1], "rubric", str(entry.why)))
    return prompts


class PanelVotes:
    def __init__(self, step: Step) -> None:
        self.step = step
        # Placing also refuses a prompt that quotes the holdout, before it is sent to anyone.
        placed = on(CALIBRATION, place_as_recorded(step))
        erased = step.erased
        rows = [r for r in visible(step.sides, placed) if r.gold is not None and r.id not in erased]
        if not rows:
            raise Refused(
                f"`panel` reads calibration items only, and {step.name} has none. "
                f"Run `kappaloop calibrate {step.name}` first."
            )
        known = step.items()
        self.items = [Case(known[row.id], row) for row in sorted(rows, key=lambda row: row.id)]
        wanted = step.dimension.config.judge.claims
        self.claims = Claims(step, [case.item for case in self.items]) if wanted else None
        self.votes: dict[str, Verdict] = {}

    @property
    def cases(self) -> list[Case]:
        """What is ranked: claims, where the config asks for them."""
        if self.claims is None:
            return self.items
        field = str(self.step.dimension.config.judge.claims)
        return [
            Case(
                replace(case.item, id=f"{case.id}#{n}", fields=case.item.fields | {field: claim}),
                case.row,
                claim,
            )
            for case in self.items
            for n, claim in enumerate(self.claims.of(case.item), 1)
        ]

    def read(self) -> list[Item]:
        """Take up the votes that need no call, and return what still has none.

        A rule sends only similar cases back to the panel, so each case keeps its votes under the
        latest prompt that it was judged by.
        """
        step, items = self.step, {case.id: case.item for case in (*self.items, *self.cases)}
        first = Step(step.workspace, step.name, dimension=self._versions[0])
        recalled = recall(first, [case.row for case in self.items])
        for row in first.judge.decide(recalled, first.standing):
            if row.verdict is not None:
                members = [Verdict.of(vote or "") for vote in row.votes]
                self.votes[row.id] = Verdict(row.verdict or None, members=members)
        self.votes |= first.judge.settle(self.votes, first.standing)
        for version in self._versions:
            self.votes |= step.judge_run(version).known(list(items.values()))
        return [item for id_, item in items.items() if id_ not in self.votes]

    def complete(self) -> bool:
        """Read the votes, and say whether every answer is split and every case voted on."""
        return not (self.read() or (self.claims and self.claims.due))

    def ask(self, budget: Budget) -> None:
        if self.claims:
            self.claims.split(budget)
        if due := self.read():
            self.votes |= self.step.judge_run(self._versions[0]).verdicts(due, budget)

    def foresee(self, total: Budget) -> None:
        if self.claims:
            self.claims.foresee(total)
        self.step.judge_run(self._versions[0]).foresee(self.read(), total)

    def ranked(self, cases: Sequence[Case]) -> list[tuple[Case, float]]:
        """The cases that have votes, each with its entropy, the most disputed first."""
        voted = [case for case in cases if case.id in self.votes]
        votes, weights = [self.votes[c.id].votes for c in voted], list(self.step.weights.values())
        bits = entropies(self.step.dimension.config, votes, weights)
        # Among equals, a rule is worth most where the panel gets the item wrong.
        return sorted(zip(voted, bits, strict=True), key=lambda c: (-c[1], self.right(c[0].row)))

    def disputes(self) -> list[tuple[Case, float]]:
        """The open ones."""
        entries = rules_in_force(self.step, self.step.trail.entries)
        resolved = {entry.event(Ruled).content for entry in entries}
        ranked = [(case, bits) for case, bits in self.ranked(self.cases) if bits]
        return [(case, bits) for case, bits in ranked if self.key(case) not in resolved]

    def key(self, case: Case) -> str:
        return self.step.dimension.cache_key(case.item)

    def right(self, row: Row) -> bool:
        return row.id in self.votes and self.votes[row.id].label == row.gold

    @cached_property
    def _versions(self) -> list[Dimension]:
        """The recorded prompt, then each pending rule's. After any other edit, today's alone."""
        step = self.step
        prompts = prompts_under(step, pending_rules(step))
        if prompts[-1] != step.dimension.setup.prompt:
            return [step.dimension]
        return [step.dimension.with_prompt(prompt) for prompt in prompts]
