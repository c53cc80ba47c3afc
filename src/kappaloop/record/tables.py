"""The database's tables. Each change to them needs a migration."""

from sqlmodel import Field, SQLModel


class EntryRow(SQLModel, table=True):
    """A copy of the trails that a checkout has now, for queries."""

    __tablename__ = "kappaloop_entry"

    workspace: str = Field(primary_key=True)
    dimension: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    hash: str
    at: str
    actor: str
    step: str
    result: str
    state: str
    version: str | None
    kappa: float | None
    body: str


class LookRow(SQLModel, table=True):
    """Every look ever seen. These outlive a trail that is reset."""

    __tablename__ = "kappaloop_look"

    entry: str = Field(primary_key=True)
    dimension: str
    at: str
    mark: str
    rows: str


class VerdictRow(SQLModel, table=True):
    """The verdict cache."""

    __tablename__ = "kappaloop_verdict"

    scope: str = Field(primary_key=True)
    item: str = Field(primary_key=True)
    body: str
    """The verdict as JSON: its label, score, confidence, explanation, served model and cost."""
    reply: str | None = None
    """What the verdict was read from. Release 0.1.0 kept none."""


class BatchRow(SQLModel, table=True):
    """A batch of calls, from just before it is submitted until its verdicts are cached."""

    __tablename__ = "kappaloop_batch"

    scope: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    body: str
