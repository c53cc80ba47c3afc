"""What commands return. Terminal, JSON and HTML all render these."""

from datetime import date
from itertools import takewhile
from typing import Any, Generic, Literal, Self

from pydantic import SerializeAsAny, SerializerFunctionWrapHandler, model_serializer
from typing_extensions import TypeVar

from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import Model, later_field
from kappaloop.loop.standing import Certificate
from kappaloop.loop.states import Outcome, State, StepName


class Event(Model):
    """A step that this command recorded."""

    step: StepName
    result: Outcome
    summary: str
    measurement: Measurement | None = None


class Usage(Model):
    """Calls to a judge, made or foreseen. An unknown price is None, not zero."""

    calls: int
    cached: int
    input_tokens: int
    output_tokens: int
    cost: float | None

    @classmethod
    def of(cls, budget: object) -> Self:
        return cls.model_validate(budget, from_attributes=True)


class LookStatus(Model):
    """A drawn look. Nothing here says how a label that is yet to be counted bears on it."""

    status: Literal["open", "passed", "failed"]
    abandoned: bool
    folder: str
    labelled: int
    """In the order drawn, up to the first item that waits."""
    waiting: int
    """The items that were drawn, and have no gold label."""
    ties: int
    drawn: int
    likely_total: int


class LookCost(Model):
    """What a drawn look is likely to take."""

    chance: float
    likely: int
    """The median number of labels."""
    at_most: int
    """Four looks in five have ended by then."""


class Status(Model):
    """One dimension after a command. A subclass adds a step's findings."""

    state: State | None
    """None where the record is broken."""
    may_gate: bool = False
    reason: str
    """Why it may or may not gate."""
    next: str
    advice: str = ""
    """What to do before the next command."""
    version: str | None = None
    changed: list[str] = []
    due: date | None = None
    measurement: Measurement | None = None
    certificate: Certificate | None = None
    waivers: list[str] = []
    """Whatever makes the certificate weaker than the defaults would, its samples' included."""
    steps: list[Event] = []
    notes: list[str] = []
    error: str | None = None

    at: str | None = None
    """The day that `check --at` answers for. From here on, JSON has a key only if it was set."""
    items_checked: bool | None = None
    items: dict[str, int] | None = None
    estimate: Usage | None = None
    look: LookStatus | None = None

    @model_serializer(mode="wrap")
    def _without_unset(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        kept = _ALWAYS | self.model_fields_set
        return {key: value for key, value in dump(self).items() if key in kept}


_ALWAYS = set(takewhile(lambda name: name != "at", Status.model_fields))
S = TypeVar("S", bound=Status, default=Status, covariant=True)


class Findings(Model):
    """What a step adds to its dimension's status."""


class Estimated(Findings):
    estimate: Usage


class Advised(Findings):
    """In place of the state's usual advice."""

    advice: str
    next: str = ""


def with_findings(kind: type[S], status: Status, *findings: Findings) -> S:
    """A later finding replaces an earlier one's keys."""
    models = (status, *findings)
    return kind(**{name: getattr(own, name) for own in models for name in own.model_fields_set})


class Result(Model, Generic[S]):
    dimensions: dict[str, SerializeAsAny[S]]
    challengers: dict[str, SerializeAsAny[S]] = later_field({})
    """Those that were not named. They have no part in the exit code."""
    usage: Usage | None = None
    exit_code: int = 0
