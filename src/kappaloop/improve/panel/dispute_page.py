"""A panel's disputes, for the adjudicator's page. Showing one never calls a judge."""

import threading
from contextlib import closing

from kappaloop.errors import InputError, Refused, Unfinished
from kappaloop.improve.panel.command import Vote, describe, next_command, panel
from kappaloop.improve.panel.rules import Effect, Ruling, obstacle, unseen_by, withdraw
from kappaloop.improve.panel.votes import Case, PanelVotes
from kappaloop.labelling.actions import Sent, Undone
from kappaloop.labelling.cards import Card, card_of
from kappaloop.labelling.labelling_session import Declined, LabellingSession, Stale
from kappaloop.loop.model import Model, fingerprint
from kappaloop.record.entry import Entry
from kappaloop.record.events import Ruled
from kappaloop.session.hints import hint
from kappaloop.session.history import pending_rules
from kappaloop.session.step import Options, Step, writing
from kappaloop.session.workspace_files import WorkspaceFiles


class Shown(Model):
    card: Card
    dispute: str
    claim: bool
    position: int
    votes: list[Vote]
    state: str
    obstacle: str
    """Why it cannot be resolved here, if it cannot."""


class Disputes(Model):
    top: Shown | None
    open: int
    rules: int
    """Those that wait for `fix`."""
    advice: str
    rule: str = ""
    """The adjudicator's latest, among those."""
    effect: str = ""
    warnings: list[str] = []
    undo: str | None = None
    undone: Undone | None = None


class DisputeReview:
    def __init__(self, session: LabellingSession, name: str) -> None:
        self._session, self._name = session, name
        self._lock = threading.Lock()
        """Makes a retry wait for the request that it repeats."""

    def show(self, position: int = 1, dispute: tuple[str, str] | None = None) -> Disputes:
        """`dispute` is a dimension and an id, to show whatever its position."""
        workspace, advice = WorkspaceFiles(self._session.root), []
        found: list[tuple[PanelVotes, Case, float]] = []
        with closing(workspace.record):
            steps = [Step(workspace, name) for name in self._session.panels]
            for step in steps:
                panel_votes, said = _voted(step)
                advice.append(said)
                if panel_votes:
                    found += [(panel_votes, case, bits) for case, bits in panel_votes.disputes()]
            found.sort(key=lambda each: -each[2])
            names = [(votes.step.name, case.id) for votes, case, _ in found]
            index = names.index(dispute) if dispute in names else (position - 1) % (len(names) or 1)
            rules = [(step, entry) for step in steps for entry in pending_rules(step)]
            shown = Disputes(
                top=self._shown(*found[index], index + 1) if found else None,
                open=len(found),
                rules=len(rules),
                advice=" ".join(advice),
            )
        if not (own := [(step, entry) for step, entry in rules if entry.actor == self._name]):
            return shown
        step, entry = max(reversed(own), key=lambda pair: pair[1].at)
        effect = Effect.of(entry)
        latest = {
            "rule": effect.rule,
            "effect": effect.summary,
            "warnings": [*effect.warnings, *unseen_by(step)],
            "undo": entry.hash,
        }
        return shown.model_copy(update=latest)

    def resolve(self, sent: Sent) -> Disputes:
        if sent.dimension not in self._session.panels:
            raise Declined("That dimension has no panel. Reload the page.")
        root, ruling = self._session.root, Ruling(sent.item, sent.label, sent.note, self._name)
        with self._lock:
            step = Step(WorkspaceFiles(root), sent.dimension)
            if not any(ruling.made(step, entry) for entry in pending_rules(step)):
                if sent.seen not in (None, _state(step)):
                    raise Stale("Not recorded: the rubric has changed since the page showed it.")
                try:
                    panel(root, [step.name], ruling, Options())
                except (InputError, Refused, Unfinished) as error:
                    raise Declined(f"Not recorded: {error}") from None
        return self.show()

    def undo(self, sent: Sent) -> Disputes:
        """Take a rule that no version holds as yet out of the rubric."""
        with self._lock, writing(self._session.root) as workspace:
            steps = (Step(workspace, name) for name in self._session.panels)
            entries = ((step, entry) for step in steps for entry in step.trail.entries)
            named = (pair for pair in entries if self._is_own_rule(pair[1], sent.undo))
            if (found := next(named, None)) is None:
                raise Stale("Nothing was undone: that is no rule of yours.")
            step, entry = found
            if entry in (own := [e for e in pending_rules(step) if e.actor == self._name]):
                if entry != own[-1]:
                    raise Stale("Nothing was undone: you have added a later rule.")
                withdraw(step, entry)
            elif str(entry.why) in (step.dimension.setup.prompt or "").split("\n"):
                raise Stale("Nothing was undone: a version holds the rule. Edit the rubric.")
        effect = Effect.of(entry)
        undone = Undone(label=effect.label, note=effect.rule, restored=None)
        return self.show(1, (step.name, effect.dispute)).model_copy(update={"undone": undone})

    def _is_own_rule(self, entry: Entry, digest: str | None) -> bool:
        return (entry.hash, entry.actor) == (digest, self._name) and bool(entry.event(Ruled).label)

    def _shown(self, panel_votes: PanelVotes, case: Case, bits: float, position: int) -> Shown:
        step = panel_votes.step
        return Shown(
            card=card_of(step.dimension, case.item, self._session.handle(case.row.id)),
            dispute=case.id,
            claim=case.claim is not None,
            position=position,
            votes=describe(panel_votes, case, bits).votes,
            state=_state(step),
            obstacle=_obstacle(step),
        )


def _voted(step: Step) -> tuple[PanelVotes | None, str]:
    """The votes, if they are all in, and what to do when no dispute is on show."""
    try:
        panel_votes = PanelVotes(step)
    except Refused:
        command = hint(step, thorough=False)[1]
        return None, f"The panel for {step.name} has no calibration items yet. Next: `{command}`."
    if not panel_votes.complete():
        return None, f"Run `kappaloop panel {step.name}` to have the members vote."
    return panel_votes, f"None is open for {step.name}. Next: `{next_command(step, None)}`."


def _obstacle(step: Step) -> str:
    if not (why := obstacle(step)):
        return ""
    return f"No dispute can be resolved here: {why} Next: `{next_command(step, None)}`."


def _state(step: Step) -> str:
    return fingerprint(step.dimension.setup.prompt)
