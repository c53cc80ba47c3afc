"""The conditions that a measurement must meet. Rules go by a condition's key, never its name."""

from typing import Any, Literal, Self

from pydantic import model_validator

from kappaloop.loop.model import Model
from kappaloop.loop.policy import SLICE_GROUPS

Key = Literal[
    "shared_items",
    "raters",
    "groups",
    "agreement",
    "recall",
    "kappa",
    "lower_bound",
    "failing_sample",
    "slice_kappa",
    "slice_agreement",
    "gated_slices",
    "groups_with",
    "coverage",
    "label_coverage",
    "as_dealt",
]

NAMES: dict[Key, str] = {
    "shared_items": "items that raters share",
    "raters": "raters' agreement",
    "groups": "groups",
    "agreement": "agreement",
    "recall": "recall of {}",
    "kappa": "κ",
    "lower_bound": "κ's lower bound",
    "failing_sample": "κ on the failing sample",
    "slice_kappa": "κ in {}",
    "slice_agreement": "agreement in {}",
    "gated_slices": f"slices of {SLICE_GROUPS} groups or more",
    "groups_with": "groups with {}",
    "coverage": "coverage",
    "label_coverage": "coverage of {}",
    "as_dealt": "{} on the items as dealt",
}

# The first release stored a name and no key. This table reads its records, and never changes.
_FIRST_NAMES: dict[str, Key] = {
    "items that raters share": "shared_items",
    "raters' agreement": "raters",
    "groups": "groups",
    "agreement": "agreement",
    "recall of ": "recall",
    "κ": "kappa",
    "κ's lower bound": "lower_bound",
    "κ on the failing sample": "failing_sample",
    "κ in ": "slice_kappa",
    "agreement in ": "slice_agreement",
    "slices of 20 groups or more": "gated_slices",
}


class Condition(Model):
    key: Key
    subject: str = ""
    """The label or slice that it is about."""
    name: str = ""
    """In today's words, whatever was stored."""
    value: float | None = None
    needs: float
    passed: bool

    @classmethod
    def at_least(cls, key: Key, value: float | None, needs: float, subject: str = "") -> Self:
        """An undefined figure never passes."""
        passed = value is not None and value >= needs
        return cls(key=key, subject=subject, value=value, needs=needs, passed=passed)

    def as_dealt(self) -> "Condition":
        """This condition, measured on the holdout as it was dealt."""
        subject = f"{self.key}:{self.subject}"
        return Condition(**self.model_dump() | {"key": "as_dealt", "subject": subject})

    @model_validator(mode="before")
    @classmethod
    def _named(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        own = raw if "key" in raw else raw | _from_first_name(str(raw.get("name")))
        return own | {"name": _name(str(own.get("key")), str(own.get("subject", "")))}


def _name(key: str, subject: str) -> str:
    if key == "as_dealt":
        subject = _name(*subject.partition(":")[::2])
    return str(NAMES.get(key, "")).format(subject)  # type: ignore[call-overload]


def _from_first_name(name: str) -> dict[str, str]:
    for first, key in _FIRST_NAMES.items():
        if name == first or (first.endswith(" ") and name.startswith(first)):
            return {"key": key, "subject": name.removeprefix(first)}
    return {}
