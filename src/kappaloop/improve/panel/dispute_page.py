"""A panel's disputes, for the adjudicator's page. Showing one never calls a judge."""

from contextlib import closing, suppress
from dataclasses import dataclass

from kappaloop.errors import InputError, Refused, Unfinished
from kappaloop.improve.panel.command import Vote, describe, panel
from kappaloop.improve.panel.rules import Ruling, obstacle
from kappaloop.improve.panel.votes import Case, PanelVotes
from kappaloop.labelling.cards import Card, card_of
from kappaloop.labelling.labelling_session import Declined, LabellingSession
from kappaloop.loop.model import Model
from kappaloop.session.history import pending_rules
from kappaloop.session.step import Options, Step
from kappaloop.session.workspace_files import WorkspaceFiles


class Shown(Model):
    card: Card
    dispute: str
    claim: bool
    position: int
    votes: list[Vote]


class Disputes(Model):
    top: Shown | None
    open: int
    rules: int
    """Those that wait for `fix`."""
    advice: str
    effect: str = ""
    """What the rule that was just made did."""


@dataclass(frozen=True)
class DisputeReview:
    session: LabellingSession
    name: str

    def show(self, position: int = 1) -> Disputes:
        workspace, rules, advice = WorkspaceFiles(self.session.root), 0, ""
        found: list[tuple[PanelVotes, Case, float]] = []
        with closing(workspace.record):
            for name in self.session.panels:
                advice = advice or f"Run `kappaloop panel {name}` to have the members vote."
                with suppress(Refused):
                    panel_votes = PanelVotes(Step(workspace, name))
                    rules += len(pending_rules(panel_votes.step))
                    if why := obstacle(panel_votes.step):
                        advice = why[0].upper() + why[1:]
                    elif panel_votes.complete():
                        advice = "`kappaloop fix` records the rules." if rules else "None is open."
                        found += [
                            (panel_votes, case, bits) for case, bits in panel_votes.disputes()
                        ]
        if not found:
            return Disputes(top=None, open=0, rules=rules, advice=advice)
        index = (position - 1) % len(found)
        panel_votes, case, bits = sorted(found, key=lambda each: -each[2])[index]
        top = Shown(
            card=card_of(panel_votes.step.dimension, case.item, self.session.handle(case.row.id)),
            dispute=case.id,
            claim=case.claim is not None,
            position=index + 1,
            votes=describe(panel_votes, case, bits).votes,
        )
        return Disputes(top=top, open=len(found), rules=rules, advice=advice)

    def resolve(self, dimension: str, dispute: str, label: str, rule: str) -> Disputes:
        if dimension not in self.session.panels:
            raise Declined("That dimension has no panel. Reload the page.")
        try:
            done = panel(
                self.session.root, [dimension], Ruling(dispute, label, rule, self.name), Options()
            )
        except (InputError, Refused, Unfinished) as error:
            raise Declined(f"Not recorded: {error}") from None
        effect = done.dimensions[dimension].resolved
        return self.show().model_copy(update={"effect": effect.summary if effect else ""})
