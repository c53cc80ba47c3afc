"""Does an entry's standing follow from the one before it?

Anyone can compute a hash, so a sound chain shows only that no line was changed in passing. These
rules hold each entry to what its step can do, and `earning` holds it to its evidence.
"""

from dataclasses import dataclass, field

from kappaloop.audit.recompute import StoredEvidence, difference
from kappaloop.loop.looks import Look
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rounds import Round
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, SAMPLE
from kappaloop.loop.standing import Standing
from kappaloop.loop.states import CERTIFIED, WATCHED, State
from kappaloop.record.entry import Entry
from kappaloop.record.events import Changed, Confirmed, Vouched
from kappaloop.session.dealt import recorded

SIDES = {
    "calibrate": CALIBRATION,
    "recalibrate": CALIBRATION,
    "confirm": HOLDOUT,
    "monitor": SAMPLE,
    "top-up": SAMPLE,
}
"""The steps that measure, and on what."""

_ANY_STEP = {"look", "state", "sides", "spent"}
_VERSION = {"versions", "judge", "snapshot"}
_MEASURED = {"measurement", "causes"}
_MAY_CHANGE = {
    "calibrate": {*_VERSION, *_MEASURED, "measured", "weights", "fitted"},
    "recalibrate": {*_VERSION, *_MEASURED, "measured", "weights", "fitted"},
    "confirm passed": {
        *_MEASURED,
        "snapshot",
        "measured",
        "certificate",
        "checked",
        "due",
        "demotion",
        "waivers",
    },
    "confirm failed": {*_MEASURED, "snapshot", "measured", "retired"},
    "monitor passed": {*_MEASURED, "checked", "due", "waivers"},
    "top-up passed": {*_MEASURED, "checked", "due", "demotion", "waivers"},
    "monitor failed": {*_MEASURED, "demotion"},
    "top-up failed": {*_MEASURED, "demotion"},
    "attribute": {"causes", "demotion", "joined", "snapshot"},
    "demote": {*_VERSION, "demotion", "waivers"},
    "fix": _VERSION,
    "change": {*_VERSION, "swaps"},
    "split": {"retired"},
}


class Unearned(Exception):
    """What is wrong with an entry, in words that follow "entry 7"."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Unearned(problem)


@dataclass
class BranchHistory:
    """What one branch of history has used up."""

    looks: list[Look] = field(default_factory=list)
    """Those that bear on the present holdout."""
    sampled: set[str] = field(default_factory=set)
    """The keys of the items that have served in a sample."""
    round: Round | None = None
    taken: list[Look] = field(default_factory=list)
    """Every look, split or drawn, without its rows."""
    telling: dict[object, Entry] = field(default_factory=dict)
    """The entries that a later look's waivers rest on, each once."""

    def remember(self, entry: Entry) -> None:
        if entry.mark:
            self.taken.append(Look(entry.mark, entry.hash, entry.dimension, entry.at, [], True))
        told = entry.event(Changed).toward_judge or entry.event(Vouched).same_verdicts
        self.telling.setdefault(entry.hash if told else recorded(entry), entry)

    def copy(self) -> "BranchHistory":
        return BranchHistory(
            list(self.looks),
            set(self.sampled),
            telling=dict(self.telling),
            taken=list(self.taken),
            round=self.round,
        )

    def absorb(self, other: "BranchHistory") -> None:
        self.looks = list({look.entry: look for look in (*self.looks, *other.looks)}.values())
        self.sampled |= other.sampled
        self.taken = list({look.entry: look for look in (*self.taken, *other.taken)}.values())
        rounds = filter(None, (self.round, other.round))
        self.round = max(rounds, key=lambda own: (own.number, own.measured), default=None)
        self.telling = other.telling | self.telling


def require_succession(stored: StoredEvidence, before: Standing, entry: Entry) -> None:
    after, step = entry.standing, entry.step
    require(entry.source == before.state, f"starts from {entry.source}, not from {before.state}")
    stored.machine.place(before.state, provisional=before.provisional)
    require(
        stored.machine.take(step, entry.result) and stored.machine.state == after.state,
        f"goes from {before.state} to {after.state} by `{step}` ({entry.result}), which the state "
        "table does not allow",
    )
    _require_own_fields(before, entry)
    _require_measured(stored, before, entry)
    _require_version(stored, before, entry)
    _require_holdout_kept(stored, before, entry)
    require(set(before.swaps) <= set(after.swaps), "forgets that the served model changed")
    if step != "confirm":
        kept = {own.key for own in before.waivers} <= {own.key for own in after.waivers}
        require(kept, "forgets a waiver")
    if step == "attribute":
        _require_demotion_accepted(before, after)


def _require_own_fields(before: Standing, entry: Entry) -> None:
    after = entry.standing
    own = _MAY_CHANGE.get(f"{entry.step} {entry.result}") or _MAY_CHANGE.get(entry.step, set())
    allowed = _ANY_STEP | own
    if entry.event(Confirmed).draw:
        allowed |= {"joined"}
    if before.state not in (*WATCHED, State.DEGRADED):
        allowed |= _VERSION  # Nothing rests on the version yet.
    if after.state in CERTIFIED or after.provisional:
        require(
            after.certificate and after.due, f"is {after.state} with no certificate or due date"
        )
    else:
        require(not (after.certificate or after.due), f"keeps a certificate in {after.state}")
        allowed |= {"certificate", "due"}
    for name in Standing.model_fields:
        require(
            name in allowed or getattr(before, name) == getattr(after, name),
            f"changes the dimension's `{name}`, which `{entry.step}` ({entry.result}) cannot do",
        )


def _require_measured(stored: StoredEvidence, before: Standing, entry: Entry) -> None:
    recorded, evidence, after = entry.measurement, entry.evidence, entry.standing
    if entry.step not in SIDES:
        require(recorded is None, f"holds a measurement, which `{entry.step}` does not make")
        return
    if recorded is None or evidence is None:
        raise Unearned("has no measurement, or no evidence for it")
    if entry.event(Confirmed).draw:
        return  # `drawn` replays it.
    side, demotion = SIDES[entry.step], before.demotion
    failing = demotion.sample.rows if demotion and demotion.sample.path else None
    found = stored.measure(
        evidence,
        side,
        failing if side == CALIBRATION else None,
        entry.event(Confirmed).dealt,
        entry.rules,
    )
    if problem := difference(recorded, found):
        raise Unearned(problem)
    require(
        found.passed == (entry.result == "passed"), f"says {entry.result}, but the gate differs"
    )
    require(
        stored.objects.get(Measurement, str(after.measurement)) == recorded,
        "names another measurement than its own",
    )
    if not found.raters_failed:
        require(
            stored.verdicts_hold(evidence, side, after),
            "has verdicts that its votes do not give"
            if not (after.fitted or before.fitted)
            else "has verdicts or fitted values that its stored answers do not give",
        )
    if side != SAMPLE:
        # `borrowing` compares the rows of a look that has more than gold's.
        kept = after.snapshot if entry.event(Confirmed).samples else evidence
        same = after.snapshot == after.measured == kept and kept and kept.setup == evidence.setup
        require(same, "keeps other files than it measured")


def _require_version(stored: StoredEvidence, before: Standing, entry: Entry) -> None:
    after = entry.standing
    new = (after.judge,) if after.judge and after.judge not in before.versions else ()
    require(after.versions == before.versions + new, "renumbers the judge's versions")
    if after.snapshot != before.snapshot:
        require(
            after.snapshot and stored.setup(after.snapshot.setup).judge_fingerprint == after.judge,
            "names another judge than the one that it stores",
        )


def _require_holdout_kept(stored: StoredEvidence, before: Standing, entry: Entry) -> None:
    """What was seen stays seen, and a spent holdout is only ever given up."""
    after, objects = entry.standing, stored.objects
    if before.sides and after.sides != before.sides:
        require(after.sides, "forgets the split")
        old, new = objects.sides(before.sides), objects.sides(str(after.sides))
        redrawn = before.state == State.CALIBRATE and new.epoch > old.epoch
        seen = (id_ for id_, side in old.side.items() if side == CALIBRATION)
        require(
            redrawn or all(new.side.get(id_) == CALIBRATION for id_ in seen),
            "holds out items that had been open to view",
        )
    if after.retired != before.retired:
        require(objects.keys(before.retired) <= objects.keys(after.retired), "revives a holdout")
    demoted = after.demotion != before.demotion and after.demotion and after.demotion.firm
    if demoted:
        require(after.spent, "demotes the judge firmly, and leaves its holdout unspent")
    elif before.spent and after.spent != before.spent:
        kept = objects.keys(after.retired) | objects.keys(after.spent.keys if after.spent else None)
        require(objects.keys(before.spent.keys) <= kept, "makes a spent holdout good again")


def _require_demotion_accepted(before: Standing, after: Standing) -> None:
    demotion, joined = before.demotion, before.joined
    if before.state == State.DEGRADED and demotion:
        demotion = demotion.model_copy(update={"firm": True})
        joined += (demotion.sample,) if demotion.sample.path else ()
    require(
        (after.demotion, after.joined) == (demotion, joined),
        "does not keep the sample that demoted the judge",
    )
