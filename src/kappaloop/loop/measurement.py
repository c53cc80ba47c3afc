"""What a measurement found. Reading one needs no numpy."""

from kappaloop.loop.conditions import Condition
from kappaloop.loop.model import Model, Stored, later_field
from kappaloop.loop.wording import figure


class RaterAgreement(Model):
    coefficient: str
    value: float | None = None
    n: int
    passed: bool


class Measurement(Stored):
    KIND = "measurement"

    side: str
    """What was measured: calibration, holdout, sample, or the files given to `agree`."""
    n: int
    labels: list[str]
    weights: str
    passed: bool
    conditions: list[Condition]
    humans: RaterAgreement | None = None
    groups: int | None = None
    confusion: list[list[int]] | None = None
    """Rows are gold, columns the judge. None where only the raters were checked."""
    agreement: float | None = None
    chance: float | None = None
    kappa: float | None = None
    interval: tuple[float, float] | None = None
    confidence: float | None = None
    band: str | None = None
    unanswered: int = 0
    notes: list[str] = []
    coverage: float | None = later_field()
    """The share of items that the judge kept, if it may defer. `n` and κ are of those."""
    label_coverage: dict[str, float] = later_field({})
    deferred: int = later_field(0)

    @property
    def raters_failed(self) -> bool:
        return self.humans is not None and not self.humans.passed

    @property
    def headline(self) -> str:
        if self.confusion is None:
            if self.humans is None:
                return "one rater, and the judge not yet measured"
            symbol = "κ" if self.humans.coefficient == "kappa" else "α"
            return f"raters' {symbol} {figure(self.humans.value)} on {self.humans.n:,} shared items"
        low, high = self.interval or (-1, 1)
        kept = "" if self.coverage is None else f" kept, coverage {self.coverage:.0%}"
        return f"κ {figure(self.kappa)} [{low:.2f}, {high:.2f}] on {self.n:,} items{kept}"


def band(kappa: float | None) -> str | None:
    """The name that Landis and Koch (1977) give this κ."""
    if kappa is None:
        return None
    if kappa < 0:
        return "poor"
    bands = [(0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial")]
    return next((name for top, name in bands if kappa <= top), "almost perfect")


class KappaChange(Model):
    before: float
    after: float
    change: float
    interval: tuple[float, float]
    confidence: float
