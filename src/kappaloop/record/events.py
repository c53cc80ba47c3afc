"""What each step records besides its result. The field names are part of the stored format."""

from datetime import date
from typing import Any, Literal

from pydantic import SerializerFunctionWrapHandler, model_serializer

from kappaloop.loop.fitted import CoveragePoint
from kappaloop.loop.measurement import KappaChange
from kappaloop.loop.model import Model
from kappaloop.loop.standing import Snapshot
from kappaloop.loop.states import StepName


class Details(Model):
    """Every field has an empty default, and is stored only when it is not empty."""

    @model_serializer(mode="wrap")
    def _without_empty(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value}


class Vouched(Details):
    same_verdicts: bool = False


class Changed(Vouched):
    """How the files differ from the last version."""

    changed: list[str] = []
    new_items: int = 0
    relabelled: int = 0
    toward_judge: int = 0
    loosened: list[str] = []


class Calibrated(Changed):
    must_hold: list[str] = []
    """The ids of the sample that demoted the judge."""
    curve: list[CoveragePoint] = []


class Fixed(Changed):
    variables: list[str] = []
    several: bool = False
    rules: list[str] = []
    """The hashes of the resolved disputes that it takes up."""
    candidates_tried: int = 0
    suggested: bool = False


class ReviewedCluster(Model):
    summary: str
    size: int
    proposed: str
    cause: str
    reviewed: bool


class Attributed(Details):
    causes: list[str] = []
    unreviewed: bool = False
    clusters: list[ReviewedCluster] = []


class Confirmed(Vouched):
    chance: float | None = None
    anyway: bool = False
    samples: list[str] = []
    """The hashes of the entries that measured the monthly samples which the look borrows."""
    stands: str = ""
    """The hash of an earlier look at the very same things."""
    draw: str = ""
    """The stored draw, where the look was drawn from a pool."""
    dealt: str = ""
    """The stored rows of the holdout as it was dealt, where it has been edited since."""


class Looked(Vouched):
    """A drawn look was opened, counted or abandoned. The standing has the rest."""

    opened: bool = False
    abandoned: bool = False
    folder: str = ""
    pool: str = ""
    chance: float | None = None
    anyway: bool = False


class Monitored(Details):
    sample: str = ""
    path: str = ""
    """Empty for a fixed corpus that kappaloop judged again."""
    drawn: date | None = None
    raters: list[str] = []
    single_rater: bool = False
    extends: str = ""
    """The stored rows of this sample as a challenger took it, before it was topped up."""


class Heeded(Details):
    """A demotion from another trail, or from the database."""

    entry: str = ""
    dimension: str = ""
    judges: list[str] = []


class Filled(Details):
    items: dict[str, str] = {}
    """By folder, the stored rows of the items that were put there."""
    anew: list[str] = []
    """The folders in which these replace any earlier items."""


class Dealt(Details):
    gold: Snapshot | None = None
    renewed: bool = False


class Sampled(Filled):
    sample: str = ""
    """Empty for a draw into gold."""
    size: int = 0
    pool: str = ""
    pool_items: int = 0
    seed: str = ""
    oversample: str | None = None
    share: float | None = None
    slices: list[str] = []
    top_up: bool = False
    draw: str = ""


class FilesImported(Filled):
    added: dict[str, int] = {}
    files: list[str] = []
    folders: list[str] = []
    forced: bool = False


class Relabelled(Details):
    changes: str = ""
    """The stored object that lists them, since ids may be held out."""
    raters: list[str] = []


class RoundStarted(Details):
    number: int = 0
    size: int = 0
    rows: str = ""
    """Gold as it then was, with its old labels. The rows that the round took are marked."""
    raters: list[str] = []


class Erased(Details):
    token: str = ""
    """The same in each dimension's entry for one erasure."""
    seals: list[str] = []
    """The fingerprints of the tombstones that it left."""


class Ruled(Details):
    content: str = ""
    dispute: str = ""
    label: str = ""
    followed: bool = False
    similar: list[str] = []
    changed: int = 0
    settled: int = 0
    fixed: list[str] = []
    broken: list[str] = []
    withdraws: str = ""
    """The hash of the entry whose rule this one takes out of the rubric."""


class TriedCandidate(Model):
    """A candidate edit without its text, which may quote items."""

    variable: Literal["role", "rubric", "examples"]
    drafted_by: str | None
    """None for examples, which are picked."""
    judge: str
    """The fingerprint of the judge with this edit."""
    n: int
    fixed: int
    broken: int
    kappa: KappaChange | None
    helped: bool


class Suggested(Details):
    candidates: list[TriedCandidate] = []
    tried: int = 0
    shown: str = ""
    """The key under which the database keeps the edits themselves."""


class Promoted(Details):
    source: str = ""
    """The trail that the judge comes from."""
    entry: str = ""
    """The hash of the entry there whose standing is taken over."""
    former: str = ""
    """What the judge that makes way is called from now on."""


class Joined(Details):
    other: str = ""
    """The hash of the other branch's last entry."""


DETAILS: dict[StepName, type[Details]] = {
    "calibrate": Calibrated,
    "recalibrate": Calibrated,
    "attribute": Attributed,
    "fix": Fixed,
    "change": Fixed,
    "confirm": Confirmed,
    "look": Looked,
    "monitor": Monitored,
    "top-up": Monitored,
    "demote": Heeded,
    "split": Dealt,
    "sample": Sampled,
    "import": FilesImported,
    "label": Relabelled,
    "round": RoundStarted,
    "erase": Erased,
    "rule": Ruled,
    "suggest": Suggested,
    "join": Joined,
    "promote": Promoted,
}
