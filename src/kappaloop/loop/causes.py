"""The causes that `attribute` records, and what a person may decide about a proposed one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kappaloop.errors import InputError
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.wording import count, listing

CAUSES = ("rubric", "examples", "role", "labels", "model")
SAMPLE_SIZE = "sample-size"
DISMISSED = "none"

ADVICE = {
    "rubric": "Change the prompt's rubric: write down the rule that decides the disputed items.",
    "examples": "Add to the prompt's examples: calibration items like those that it gets wrong.",
    "role": "Change the prompt's role: say how strict to be, and what to ignore.",
    "labels": "Have the disputed items labelled again, by a rater who has not seen the verdicts.",
    "model": "Change the model, or its settings.",
    SAMPLE_SIZE: "κ reached the threshold, but on too few items.",
}
FOR_PROGRAM = {
    "rubric": "Decide the rule for the disputed items, and build it into the program.",
    "examples": "Make the program handle items like those that it gets wrong.",
    "role": "Change how strict the program is, or what it pays attention to.",
}
"""A judge that is a program is never given the prompt, so no edit to that can help it."""


def is_too_small(found: Measurement, threshold: float) -> bool:
    """Whether a measurement failed with its point κ at the threshold: the cause `sample-size`."""
    failed = {condition.key for condition in found.conditions if not condition.passed}
    reached = found.side != "sample" and found.kappa is not None and found.kappa >= threshold
    return reached and bool(failed & {"groups", "lower_bound"})


@dataclass(frozen=True)
class Review:
    """What a person said. The default says nothing, and leaves every proposal unreviewed."""

    named: tuple[str, ...] = ()
    """Causes of their own. These replace each proposal that they did not accept."""
    numbered: dict[int, str] = field(default_factory=dict)
    """The cause for a cluster, by its rank."""
    accept: bool = False

    @classmethod
    def parse(cls, causes: Sequence[str], accept: bool = False) -> "Review":
        """Each of `causes` is a cause, or `N=CAUSE` for cluster N."""
        named, numbered = [], {}
        for text in causes:
            number, equals, cause = (part.strip() for part in text.lower().rpartition("="))
            allowed = (*CAUSES, DISMISSED) if equals else CAUSES
            if cause not in allowed or (equals and not (number.isdecimal() and len(number) < 9)):
                raise InputError(
                    f"{text!r} is no cause. Choose from {listing(CAUSES)}; or write 2=role to "
                    f"change the second cluster's, or 2={DISMISSED} to dismiss it."
                )
            if equals:
                numbered[int(number)] = cause
            else:
                named.append(cause)
        return cls(tuple(named), numbered, accept)

    @property
    def given(self) -> bool:
        return bool(self.named or self.numbered or self.accept)

    def decide(self, proposed: Sequence[str]) -> list[tuple[str, bool]]:
        """For each proposal, the cause that stands and whether a person reviewed it."""
        if strays := [n for n in self.numbered if not 1 <= n <= len(proposed)]:
            raise InputError(
                f"there is no cluster {strays[0]}: `kappaloop attribute --show` lists "
                f"{count(len(proposed), 'cluster')}. Name a cause alone, as in --cause rubric."
            )
        return [self._decide(number, cause) for number, cause in enumerate(proposed, 1)]

    def _decide(self, number: int, proposed: str) -> tuple[str, bool]:
        if number in self.numbered:
            return self.numbered[number], True
        if self.accept or proposed in self.named:
            return proposed, True
        return (DISMISSED, True) if self.named else (proposed, False)
