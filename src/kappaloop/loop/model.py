"""The base of every stored or printed model, and the one way that content is fingerprinted."""

import hashlib
import json
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str)


class Model(BaseModel):
    # Schemas are built on first use, so that `check` pays only for the models it reads.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Stored(Model):
    """A model that is kept in `state/objects/`."""

    KIND: ClassVar[str]
    """What the stored file calls it. It stays, whatever the class is called."""


def later_field(default: Any = None, **details: Any) -> Any:
    """A field that the first release lacked. It is stored only where it is not at its default."""
    return Field(default, exclude_if=lambda value: value == default, **details)


def canonical(value: object) -> str:
    """One ASCII spelling for each JSON value, whatever the order of its keys."""
    return _CANONICAL.encode(value)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint(value: object) -> str:
    """128 bits of the value's SHA-256: short enough to keep for every item."""
    return sha256(canonical(value))[:32]
