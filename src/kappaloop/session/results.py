"""What commands return. Terminal, JSON and HTML all render these."""

from datetime import date
from typing import Self

from pydantic import ConfigDict

from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import Model
from kappaloop.loop.standing import Certificate
from kappaloop.loop.states import State


class Event(Model):
    """A step that this command recorded."""

    step: str
    result: str
    summary: str
    measurement: Measurement | None = None


class Status(Model):
    """One dimension after a command. A step adds its own findings as further keys."""

    model_config = ConfigDict(extra="allow")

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
    steps: list[Event] = []
    notes: list[str] = []
    error: str | None = None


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


class Result(Model):
    dimensions: dict[str, Status]
    usage: Usage | None = None
    exit_code: int = 0
