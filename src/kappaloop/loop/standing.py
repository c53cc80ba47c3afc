"""Where a dimension stands after a step. Long things are named by the digests of stored objects."""

from datetime import date, datetime, timedelta

from kappaloop.loop.drawn.model import DrawnLook, PoolSummary
from kappaloop.loop.fitted import Fitted
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import Model, Stored, fingerprint, later_field
from kappaloop.loop.states import State
from kappaloop.loop.waivers import Waiver


class Snapshot(Model):
    """The files as a step read them."""

    setup: str
    rows: str


class Spent(Model):
    reason: str
    keys: str


class SampleRef(Model):
    name: str
    path: str
    """The folder, relative to the workspace. Empty for a fixed corpus that was judged again."""
    rows: str


class Demotion(Model):
    sample: SampleRef
    firm: bool


class Repeatability(Model):
    """How often the judge changed its own answer at the freeze."""

    flips: int
    trials: int


class Certificate(Stored):
    KIND = "certificate"

    dimension: str
    version: str
    issued: datetime
    claim: str
    model: str
    verdicts_from: str
    served: list[str]
    """The model ids that the provider reported."""
    served_fingerprints: list[str]
    fingerprints: dict[str, str]
    calibration: Measurement
    holdout: Measurement
    looks: int
    failed_looks: int
    raters: dict[str, int]
    """How many labels each rater gave."""
    adjudicated: int
    earlier_labels: int = later_field(0)
    """How many of the labels date from before the raters' latest round."""
    waivers: list[str]
    waiver_keys: list[Waiver] | None = later_field()
    """The same waivers, as an audit compares them. The first release stored only sentences."""
    sample_size: int | None
    """The monthly sample on which a judge this good holds 95 times in 100."""
    repeatability: Repeatability | None = None
    members: dict[str, float] = {}
    """A panel's members, each with the weight of its vote."""
    pool: PoolSummary | None = later_field()
    """What a drawn look drew from."""
    fitted: Fitted | None = later_field()


class Standing(Model):
    state: State = State.CALIBRATE
    versions: tuple[str, ...] = ()
    """Each judge fingerprint, in the order first seen."""
    judge: str | None = None
    snapshot: Snapshot | None = None
    """What the files are compared with."""
    measured: Snapshot | None = None
    """What the latest calibration or look read."""
    measurement: str | None = None
    causes: tuple[str, ...] = ()
    sides: str | None = None
    retired: str | None = None
    spent: Spent | None = None
    certificate: str | None = None
    checked: date | None = None
    """The first freeze on this holdout, or the last sample that held."""
    due: date | None = None
    demotion: Demotion | None = None
    """Kept until the next freeze, since recalibration must hold on its sample."""
    joined: tuple[SampleRef, ...] = ()
    """The failed samples that are now calibration items."""
    swaps: tuple[str, ...] = ()
    """When the model behind the id was found to have changed. Earlier verdicts are void.

    Where it was one member of a panel, its fingerprint follows, and only its verdicts are.
    """
    weights: dict[str, float] = {}
    """What the latest calibration gave each member of a weighted panel."""
    look: DrawnLook | None = later_field()
    """The drawn look that is open, that the certificate rests on, or that has just failed."""
    waivers: tuple[Waiver, ...] = later_field(())
    """Those that come from samples, beside the certificate's own."""
    fitted: Fitted | None = later_field()
    """What it gave a judge that gives scores or may defer."""

    @property
    def version(self) -> str | None:
        return f"v{self.versions.index(self.judge) + 1}" if self.judge else None

    @property
    def scope(self) -> str:
        """Verdicts given within one scope are by one judge, and are never asked for twice."""
        return fingerprint([self.judge, self.swaps])

    def scope_of(self, judge: str | None) -> str:
        """A source's scope, which another member's swap leaves as it is."""
        own = [swap for swap in self.swaps if swap.partition(" ")[2] in ("", judge)]
        return fingerprint([judge, own])

    def stamp(self, judge: str) -> str:
        """The fingerprint on a judge's verdicts. Under other fitted values it is another judge."""
        if self.fitted:
            return fingerprint([judge, self.weights, self.fitted.model_dump()])
        return fingerprint([judge, self.weights]) if self.weights else judge

    @property
    def provisional(self) -> bool:
        """Whether a top-up could bring the certificate back."""
        firm = self.demotion is not None and self.demotion.firm
        return self.state == State.DEGRADED and self.certificate is not None and not firm

    def schedule(self, checked: date, every_days: int) -> dict[str, date]:
        """The dates after a check. They never move back."""
        checked = max(checked, self.checked or checked)
        return {"checked": checked, "due": checked + timedelta(days=every_days)}
