"""What the record keeps of a drawn look. Reading it needs no numpy."""

from typing import Literal

from kappaloop.loop.model import Model, Stored
from kappaloop.loop.states import CERTIFIED, State


class PoolSummary(Model):
    path: str
    """Relative to the workspace, or the file's name alone where it lies outside."""
    fingerprint: str
    size: int
    judged: int
    """The unused items that the judge answered, from which the look draws."""
    shares: dict[str, float]
    """Of each verdict. Unanswered items are under the empty name."""
    slices: dict[str, dict[str, float]]
    """Each slice's share, by field and value."""
    figures: dict[str, list[float]]
    """Percentiles of the inputs' lengths, and of the judge's scores and confidences."""


class Draw(Stored):
    """All that is fixed when a look opens. Lists by verdict end with the unanswered items."""

    KIND = "draw"

    pool: PoolSummary
    seed: str
    earlier: int
    """The looks before it that did not pass."""
    alpha: float
    kappa: float
    """What calibration led one to expect."""
    chances: list[float]
    stakes: list[float]
    shifts: list[list[float]]
    patterns: list[list[list[float]]]
    """The guesses at the judge's errors, from which the interval's other bets follow."""
    order: list[str]
    """The ids that may be drawn, in their turn."""


class DrawnLook(Model):
    """A dimension's latest drawn look. Long things are named by the digests of stored objects."""

    status: Literal["open", "passed", "failed"] = "open"
    abandoned: bool = False
    folder: str
    basis: str
    """A fingerprint of the judge and the policy that it tests."""
    draw: str
    pool: str
    """The rows that the judge answered."""
    drawn: int
    """How many of the order have been handed out for labelling."""
    counted: str | None = None
    """The rows that have been counted, each with the label that stands."""
    labelled: int = 0
    likely_total: int

    @property
    def hidden(self) -> bool:
        """Whether its items are a holdout, and so may not be shown."""
        return self.status != "failed"

    def given_up(self) -> "DrawnLook":
        return self.model_copy(update={"status": "failed", "abandoned": True})

    def after_step(self, state: State, basis: str, *, provisional: bool) -> "DrawnLook | None":
        """What is left of it once a step has changed the state, the judge or the policy."""
        if self.status == "open":
            return self if basis == self.basis and state != State.DEGRADED else self.given_up()
        if self.status == "passed":
            return self if state in CERTIFIED or provisional else None
        return None if state in (State.RECALIBRATE, *CERTIFIED) else self


def furthest(lead: DrawnLook | None, *others: DrawnLook | None) -> DrawnLook | None:
    """Of the looks that two branches have, the one that goes on. One that failed stays failed."""
    lead = lead or next((look for look in others if look and look.status == "open"), None)
    if lead is None or lead.status != "open":
        return lead
    same = [look for look in others if look and look.draw == lead.draw]
    if any(look.status != "open" for look in same):
        return lead.given_up()
    return max([lead, *same], key=lambda look: (look.labelled, look.drawn))
