"""What calibration fits for a judge that gives scores or may defer. Reading it needs no numpy."""

from typing import Literal

from kappaloop.loop.model import Model

Sureness = Literal["confidence", "margin", "distance"]

_SURENESS: dict[Sureness, str] = {
    "confidence": "its confidence",
    "margin": "the margin of its vote",
    "distance": "its score's relative distance from the cut",
}


class Fitted(Model):
    cuts: list[float] = []
    """One between each label and the next. A score at a cut takes the later label."""
    sureness: Sureness | None = None
    """What tells how sure the judge is. None where nothing does, or it may not defer."""
    min_sureness: float | None = None
    """It defers an item that it is less sure of. None where it defers only outright."""

    def describe(self, labels: list[str]) -> list[str]:
        """One sentence for each value."""
        found = []
        if self.cuts:
            steps = zip(labels[1:], self.cuts, strict=False)
            rising = ", ".join(f"{label!r} from {cut:.12g}" for label, cut in steps)
            found.append(f"A score counts as {rising}, and as {labels[0]!r} below that.")
        if self.sureness and self.min_sureness is not None:
            found.append(
                f"The judge defers when {_SURENESS[self.sureness]} is under "
                f"{self.min_sureness:.12g}."
            )
        return found


class CoveragePoint(Model):
    coverage: float
    kappa: float | None
    n: int
    """The items kept."""


class Fitting(Model):
    """The fitted values, and what other levels of sureness would have given on calibration."""

    fitted: Fitted
    curve: list[CoveragePoint] = []
