"""What `plan` is told to assume, checked, and laid over a policy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kappaloop.errors import InputError
from kappaloop.loop.policy import Policy
from kappaloop.workspace.scale import Scale

USUAL_KAPPA = 0.8
UNNAMED = ["rare", "common"]


@dataclass(frozen=True)
class Assumed:
    kappa: float | None = None
    prevalence: float | None = None
    mix: Mapping[str, float] | None = None
    threshold: float | None = None
    weights: str | None = None
    rule: str | None = None
    holdout_share: float | None = None
    chance: float = 0.8

    def __post_init__(self) -> None:
        for flag, value, low, high in [
            ("--kappa", self.kappa, 0, 1),
            ("--prevalence", self.prevalence, 0.0001, 0.9999),
            ("--threshold", self.threshold, 0, 1),
            ("--holdout-share", self.holdout_share, 0.01, 1),
            ("--chance", self.chance, 0.5, 0.99),
        ]:
            if value is not None and not low <= value <= high:
                raise InputError(f"{flag} is {value:g}. Give a number from {low} to {high}.")
        for flag, word, known in [
            ("--weights", self.weights, ("none", "linear", "quadratic")),
            ("--rule", self.rule, ("interval", "bootstrap", "point")),
        ]:
            if word is not None and word not in known:
                raise InputError(f"{flag} is {word!r}. Use one of {', '.join(known)}.")
        if self.mix is not None:
            if self.prevalence is not None:
                raise InputError("give --prevalence or --mix, not both.")
            shares = list(self.mix.values())
            if not all(share > 0 for share in shares) or abs(math.fsum(shares) - 1) > 0.011:
                raise InputError(
                    "--mix needs shares above 0 that sum to 1, such as no=0.1,yes=0.9."
                )

    @property
    def names_a_mix(self) -> bool:
        return self.prevalence is not None or self.mix is not None

    def over(self, policy: Policy | None) -> Policy:
        """The policy with these changes. Without one, the defaults."""
        policy = policy or Policy(labels=Scale(list(self.mix or UNNAMED)).labels)
        gate = {"threshold": self.threshold, "rule": self.rule, "holdout_share": self.holdout_share}
        changes: dict[str, object] = {
            key: value for key, value in gate.items() if value is not None
        }
        if policy.mix and self.names_a_mix:
            changes["mix"] = dict(zip(policy.labels, self.shares(policy, policy.mix), strict=True))
        return policy.model_copy(
            update={
                "gate": policy.gate.model_copy(update=changes),
                "weights": self.weights or policy.weights,
            }
        )

    def shares(self, policy: Policy, known: Sequence[float]) -> list[float]:
        """Each label's share of production: as it is assumed, or else as it is `known`."""
        if self.mix is not None:
            scale = Scale(policy.labels)
            given = {scale.match(label): share for label, share in self.mix.items()}
            if len(given) != len(self.mix) or set(given) != set(policy.labels):
                raise InputError(f"--mix needs one share for each of {policy.labels}, by name.")
            return [given[label] for label in policy.labels]
        if self.prevalence is None:
            return list(known)
        if len(policy.labels) != 2:
            raise InputError(f"--prevalence is for two labels. Give --mix for {policy.labels}.")
        rare = min(self.prevalence, 1 - self.prevalence)
        return [rare, 1 - rare] if known[0] <= known[1] else [1 - rare, rare]
