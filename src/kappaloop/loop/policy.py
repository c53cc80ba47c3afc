"""What a dimension asks of its judge: the scale, the gate and the monitoring schedule."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from kappaloop.loop.model import Model, later_field

Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Count = Annotated[int, Field(ge=1, strict=True)]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Weights = Literal["none", "linear", "quadratic"] | list[list[float]]

CALIBRATION_GROUPS = 20
SHARED_ITEMS = 20
SAMPLE_ITEMS = 30
SAMPLE_REPEATS = 0.05
SLICE_GROUPS = 20
FAILED_LOOKS = 3
FAIR_CHANCE = 1 / 3


class Gate(Model):
    threshold: Share = Field(0.6, description="The κ that the judge must reach.")
    rule: Literal["interval", "bootstrap", "point"] = Field(
        "interval", description="Which figure must reach the threshold on the holdout."
    )
    confidence: float = Field(0.95, ge=0.5, lt=1, description="The interval's confidence.")
    min_items: Count = Field(50, description="The fewest groups that a holdout may have.")
    min_agreement: Share = Field(
        0.8, description="The agreement to reach: raw, or weighted where `weights` are set."
    )
    holdout_share: Share = Field(
        0.5,
        description="The share of gold held out. 1 declares the judge untuned, and 0 leaves the "
        "evidence to a drawn look.",
    )
    mix: dict[str, Annotated[Share, Field(gt=0)]] | None = Field(
        None, description="Production's share of each label. κ is gated at this mix."
    )
    min_recall: dict[str, Share] = Field(
        {}, description="For a label, the share of its items that the judge must find."
    )
    slice_threshold: Share | None = Field(None, description="The κ that each slice must reach.")
    max_labels: Annotated[Count, Field(le=5000)] = later_field(
        1000, description="The most labels that a drawn look may take."
    )
    min_coverage: Annotated[Share, Field(gt=0)] | None = later_field(
        description="Lets the judge defer items to people, if it keeps at least this share."
    )


class Humans(Model):
    threshold: Share | None = Field(
        None, description="The raters' own agreement. Default: the gate's threshold."
    )
    single_rater: Reason | None = Field(None, description="Why one rater is enough.")


class Monitor(Model):
    every_days: Count = Field(31, le=3660, description="Days until the next check is due.")
    firm_items: Count = Field(200, description="The sample size that makes a demotion firm.")
    fixed_corpus: Reason | None = Field(
        None, description="Why this judge only ever sees the gold items."
    )


class Policy(Model):
    labels: list[str] = Field(description="The scale. Its order matters when weights are set.")
    positive: str | list[str] | None = Field(
        None, description="The label that `gate` counts as a pass, or a list of them."
    )
    weights: Weights = Field(
        "none",
        description="What each kind of error costs: none, linear, quadratic, or a matrix with "
        "one row for each gold label.",
    )
    slices: list[str] = Field([], description="Item fields to break results down by.")
    group: str | None = Field(None, description="The item field that marks related items.")
    gate: Gate = Field(default_factory=Gate)
    humans: Humans = Field(default_factory=Humans)
    monitor: Monitor = Field(default_factory=Monitor)

    @property
    def weighting(self) -> str:
        return self.weights if isinstance(self.weights, str) else "custom"

    @property
    def mix(self) -> list[float] | None:
        return [self.gate.mix[label] for label in self.labels] if self.gate.mix else None

    @property
    def humans_threshold(self) -> float:
        return self.gate.threshold if self.humans.threshold is None else self.humans.threshold

    @property
    def ordered(self) -> bool:
        return self.weighting in ("linear", "quadratic")

    @property
    def untuned(self) -> bool:
        return self.gate.holdout_share == 1


def loosenings(old: Policy, new: Policy) -> list[str]:
    """Each way in which `new` asks less than `old`, or asks something that cannot be compared."""
    rules = ["point", "bootstrap", "interval"]
    found = [
        f"{name} {before} → {after}"
        for name, before, after in [
            ("threshold", old.gate.threshold, new.gate.threshold),
            ("confidence", old.gate.confidence, new.gate.confidence),
            ("min_items", old.gate.min_items, new.gate.min_items),
            ("min_agreement", old.gate.min_agreement, new.gate.min_agreement),
            ("slice_threshold", old.gate.slice_threshold, new.gate.slice_threshold),
            ("min_coverage", old.gate.min_coverage or 1, new.gate.min_coverage or 1),
            ("raters' threshold", old.humans_threshold, new.humans_threshold),
            *(
                (f"min_recall of {label}", share, new.gate.min_recall.get(label))
                for label, share in old.gate.min_recall.items()
            ),
        ]
        if before is not None and (after is None or after < before)
    ]
    gated_slices = old.gate.slice_threshold is not None
    others = {
        f"rule {old.gate.rule} → {new.gate.rule}": (
            rules.index(new.gate.rule) < rules.index(old.gate.rule)
        ),
        f"every_days {old.monitor.every_days} → {new.monitor.every_days}": (
            new.monitor.every_days > old.monitor.every_days
        ),
        f"firm_items {old.monitor.firm_items} → {new.monitor.firm_items}": (
            new.monitor.firm_items > old.monitor.firm_items
        ),
        f"weights {old.weighting} → {new.weighting}": old.weights != new.weights,
        "mix changed": old.gate.mix != new.gate.mix,
        "group changed": old.group is not None and old.group != new.group,
        "gated slices dropped": gated_slices and not set(old.slices) <= set(new.slices),
        "single_rater waived": bool(new.humans.single_rater and not old.humans.single_rater),
        "fixed_corpus declared": bool(new.monitor.fixed_corpus and not old.monitor.fixed_corpus),
    }
    return found + [text for text, happened in others.items() if happened]
