"""What the loop's steps find, besides their measurements."""

from kappaloop.diagnosis.breakdown import Breakdown
from kappaloop.diagnosis.clusters import Cluster
from kappaloop.diagnosis.deferral import Offer
from kappaloop.diagnosis.diff import Diff
from kappaloop.diagnosis.disagreements import Disagreement
from kappaloop.diagnosis.drift import Drift
from kappaloop.diagnosis.expert import ExpertNote
from kappaloop.loop.fitted import Fitting
from kappaloop.loop.model import later_field
from kappaloop.loop.panel import Weighing
from kappaloop.session.results import Findings, LookCost, Result, Status


class StepFindings(Findings):
    chance: float | None = None
    """Of passing the look, going by calibration or by this judge's last look."""
    drawn_look: LookCost | None = later_field()
    variables: list[str] = []
    diff: Diff | None = None
    panel: Weighing | None = None
    fitting: Fitting | None = None
    deferring: Offer | None = None
    drift: Drift | None = None
    basis: str | None = None
    """Which items the clusters, breakdown and disagreements rest on."""
    clusters: list[Cluster] = []
    breakdown: Breakdown | None = None
    disagreements: list[Disagreement] = []
    causes: list[str] = []
    review: list[ExpertNote] = []
    """An expert's answers on the review page."""


class StepStatus(StepFindings, Status):
    pass


StepResult = Result[StepStatus]
