"""The eight states and every move between them, as one table."""

from enum import StrEnum
from typing import Final, Literal, NamedTuple, get_args

from transitions import Machine


class State(StrEnum):
    CALIBRATE = "calibrate"
    ATTRIBUTE = "attribute"
    FIX = "fix"
    RECALIBRATE = "recalibrate"
    HOLDOUT_CONFIRM = "holdout-confirm"
    FROZEN = "frozen"
    MONITOR = "monitor"
    DEGRADED = "degraded"


MovingStep = Literal[
    "calibrate",
    "attribute",
    "fix",
    "recalibrate",
    "confirm",
    "monitor",
    "top-up",
    "change",
    "demote",
]
StillStep = Literal[
    "split",
    "look",
    "sample",
    "import",
    "label",
    "round",
    "erase",
    "rule",
    "suggest",
    "join",
    "promote",
]
"""These are recorded in any state. Only the last two set another: that of a trail they take in."""
PROMOTE: Final = "promote"
StepName = Literal[MovingStep, StillStep]
Outcome = Literal["passed", "failed", "recorded"]


class Move(NamedTuple):
    source: State
    step: MovingStep
    result: Outcome
    dest: State


CERTIFIED = (State.FROZEN, State.MONITOR)
WATCHED = (State.HOLDOUT_CONFIRM, *CERTIFIED)
"""The states that rest on a measurement, and fall back when what it measured changes."""

TABLE = (
    Move(State.CALIBRATE, "calibrate", "passed", State.HOLDOUT_CONFIRM),
    Move(State.CALIBRATE, "calibrate", "failed", State.ATTRIBUTE),
    Move(State.ATTRIBUTE, "attribute", "recorded", State.FIX),
    Move(State.FIX, "fix", "recorded", State.RECALIBRATE),
    Move(State.RECALIBRATE, "recalibrate", "passed", State.HOLDOUT_CONFIRM),
    Move(State.RECALIBRATE, "recalibrate", "failed", State.ATTRIBUTE),
    Move(State.HOLDOUT_CONFIRM, "confirm", "passed", State.FROZEN),
    Move(State.HOLDOUT_CONFIRM, "confirm", "failed", State.ATTRIBUTE),
    *(Move(state, "monitor", "passed", State.MONITOR) for state in CERTIFIED),
    *(Move(state, "monitor", "failed", State.DEGRADED) for state in CERTIFIED),
    Move(State.DEGRADED, "top-up", "passed", State.MONITOR),
    Move(State.DEGRADED, "top-up", "failed", State.DEGRADED),
    Move(State.DEGRADED, "attribute", "recorded", State.FIX),
    *(Move(state, "change", "recorded", State.RECALIBRATE) for state in WATCHED),
)
"""In each state, the first step that is allowed is the one that is due."""

HEEDING = tuple(Move(state, "demote", "failed", State.DEGRADED) for state in State)
"""A demotion that is on record elsewhere holds in any state. It is never due, only found."""

STEPS: tuple[StepName, ...] = get_args(StepName)
MOVING_STEPS: tuple[MovingStep, ...] = get_args(MovingStep)


class DimensionMachine:
    """Runs the table for one dimension. A step or result that it does not know is an error."""

    def __init__(self, state: State = State.CALIBRATE, *, provisional: bool = False) -> None:
        self.provisional = provisional
        """Only a provisional demotion can be topped up."""
        self._machine = Machine(
            states=[own.value for own in State],
            transitions=[
                {
                    "trigger": f"{move.step}:{move.result}",
                    "source": move.source.value,
                    "dest": move.dest.value,
                    "conditions": [lambda: self.provisional] if move.step == "top-up" else [],
                }
                for move in (*TABLE, *HEEDING)
            ],
            initial=state.value,
            auto_transitions=False,
        )

    @property
    def state(self) -> State:
        return State(self._machine.state)

    def outlook(self, *, changed: bool = False) -> tuple[State, MovingStep]:
        """The state and the step that is due, once any change to the files has had its effect."""
        recorded = self.state
        if changed:
            self.take("change", "recorded")
        steps = (move.step for move in TABLE if move.source == self.state)
        found = self.state, next(filter(self.allows, steps))
        self._machine.set_state(recorded.value)
        return found

    def allows(self, step: StepName) -> bool:
        _require_known(step)
        triggers = [f"{step}:{result}" for result in get_args(Outcome)]
        return any(self._may(trigger) for trigger in triggers)

    def take(self, step: StepName, result: Outcome) -> bool:
        """Move as the table says. False, and no move, if it has no such row."""
        _require_known(step, result)
        if step not in MOVING_STEPS:
            return result == "recorded"
        return self._may(trigger := f"{step}:{result}") and self._machine.dispatch(trigger)

    def place(self, state: State, *, provisional: bool = False) -> None:
        """Start again from a recorded state."""
        self._machine.set_state(state.value)
        self.provisional = provisional

    def _may(self, trigger: str) -> bool:
        return trigger in self._machine.events and bool(self._machine.may_trigger(trigger))


def _require_known(step: str, result: str = "recorded") -> None:
    if step not in STEPS or result not in get_args(Outcome):
        raise ValueError(f"{step!r} with the result {result!r} is no step of kappaloop's")


def diagram() -> str:
    """The table as a Mermaid state diagram."""
    lines = [
        "stateDiagram-v2",
        f'    state "{State.HOLDOUT_CONFIRM}" as {State.HOLDOUT_CONFIRM.name.lower()}',
        f"    [*] --> {State.CALIBRATE}",
    ]
    for source, step, result, dest in TABLE:
        text = step if result == "recorded" else f"{step} {result}"
        lines.append(f"    {source.name.lower()} --> {dest.name.lower()}: {text}")
    return "\n".join(lines)
