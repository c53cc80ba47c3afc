"""`audit report`: all that an auditor is shown, gathered once for every format.

A fault in one dimension's record or files is a finding about that dimension, and stops nothing.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime

from kappaloop.audit.report_items import Findings, findings_of
from kappaloop.audit.report_look import LookReport, look_report
from kappaloop.audit.report_prompts import Revision, ShownPrompt, prompt_of, revisions_of
from kappaloop.audit.report_rivals import Rivals, rivals_of
from kappaloop.audit.report_samples import FailedSample, failed_samples
from kappaloop.audit.report_timeline import Period, timeline
from kappaloop.audit.trails import find_entry
from kappaloop.audit.verify import TrailCheck, unnamed_objects, verify
from kappaloop.diagnosis.analysis import measures_judge
from kappaloop.errors import BrokenRecord, KappaloopError
from kappaloop.loop.drawn.model import Draw
from kappaloop.loop.fitted import CoveragePoint
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import fingerprint
from kappaloop.loop.names import are_rivals, dimension_of, is_challenger
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, SAMPLE
from kappaloop.record.entry import Entry
from kappaloop.record.events import Calibrated, Confirmed, Looked, Monitored
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.itemless import absent
from kappaloop.session.redaction import redactions
from kappaloop.session.results import Status
from kappaloop.session.status import faulty, gating, inspect
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Setup

MOST_ENTRIES = 200
MOST_POINTS = 36


@dataclass(frozen=True)
class Point:
    """One measurement in a dimension's history."""

    seq: str
    at: datetime
    version: str | None
    sample: str
    raters: list[str]
    measurement: Measurement
    threshold: float
    mixed: bool
    scale: str
    """Equal for two points only if their κ is on the same labels, weights and mix."""
    looked: datetime
    """When the items were measured: earlier than `at` where an earlier look stands."""
    stands: bool
    drawn: bool
    stricter_for: int
    """How many earlier looks did not pass, and so made this drawn one stricter."""
    top_up: bool
    borrowed: int
    """How many monthly samples a look took in."""
    joined: int
    """How many failed samples had joined calibration."""
    curve: list[CoveragePoint] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    """One dimension's part of the report. Each list holds the latest few, oldest first."""

    name: str
    status: Status
    broken: bool = False
    missing: bool = False
    """It has no trail, though the record holds objects that no trail names."""
    model: str | None = None
    head: str | None = None
    trail: list[Entry] = field(default_factory=list)
    entries: int = 0
    points: list[Point] = field(default_factory=list)
    measured: int = 0
    judged: bool = False
    """Whether any step has measured a judge, and not only the raters."""
    timeline: list[Period] = field(default_factory=list)
    failed: list[FailedSample] = field(default_factory=list)
    failures: int = 0
    demotion: FailedSample | None = None
    """The failed sample that no certificate has followed."""
    looks: list[Entry] = field(default_factory=list)
    looked: int = 0
    latest: list[Point] = field(default_factory=list)
    """The last measurement on each side."""
    certified: Point | None = None
    """The last look that earned a certificate, whether or not that still holds."""
    drawn: LookReport | None = None
    findings: Findings | None = None
    revisions: list[Revision] = field(default_factory=list)
    prompt: ShownPrompt | None = None
    rivals: Rivals = field(default_factory=Rivals)
    gaps: list[str] = field(default_factory=list)
    """What is left out, and why."""


@dataclass(frozen=True)
class ReportData:
    workspace: str
    at: datetime
    sections: list[Section]
    faults: list[str]
    """Those in the record that belong to no section."""
    former: dict[str, TrailCheck]
    """The trails of dimensions that were renamed or removed."""
    notes: list[str]
    """Those of `audit verify`."""
    left_out: list[str]
    """The workspace's dimensions that were not asked for."""

    @property
    def problems(self) -> list[str]:
        """All that keeps the record from verifying."""
        own = (f"{s.name}: {s.status.error}" for s in self.sections if s.broken)
        return [*own, *self.faults]

    @property
    def missing(self) -> list[str]:
        return [section.name for section in self.sections if section.missing]

    @property
    def warning(self) -> str:
        """The banner's heading. Empty where `audit verify` finds nothing to remark on."""
        if self.problems:
            return "The record does not verify"
        if self.missing:
            return "Part of the history may be missing"
        return "The record verifies, with a note" if self.notes else ""

    @property
    def headline(self) -> str:
        gating, total = sum(s.status.may_gate for s in self.sections), len(self.sections)
        if total == 1:
            return "The judge may gate" if gating else "The judge may not gate"
        if gating == total:
            return f"{'Both' if total == 2 else f'All {total}'} judges may gate"
        return f"{gating or 'None'} of {total} judges may gate"


def gather(workspace: WorkspaceFiles, names: Sequence[str], *, full: bool) -> ReportData:
    """Only `full` data has the trail's entries, the items and the prompts."""
    chosen = workspace.select(names)
    with closing(workspace.record):
        found = verify(workspace, chosen if names else (), (), None)
        sections = [_section(workspace, name, found.dimensions[name], full) for name in chosen]
    others = {name: check for name, check in found.dimensions.items() if name not in chosen}
    faults = [*found.problems, *(check.problem for check in others.values() if check.problem)]
    former = {
        name: own for name, own in others.items() if dimension_of(name) not in workspace.names
    }
    left_out = [name for name in workspace.names if name not in chosen]
    root = workspace.root.resolve().name
    return ReportData(root, workspace.now, sections, faults, former, found.notes, left_out)


def _section(workspace: WorkspaceFiles, name: str, check: TrailCheck, full: bool) -> Section:
    status = gating(name, inspect(workspace, name)[0])
    try:
        # Verifying reads more of the record than `check` does, so it may overrule it.
        if check.problem or status.state is None:
            raise BrokenRecord(check.problem or status.error)
        view = DimensionView(workspace, name)
        if not view.trail.entries:
            return _without_trail(view, status, full)
        section = _from_record(view, _despite_absent_items(view, status))
        section = replace(section, rivals=rivals_of(view, ranked=full))
        return _with_items(view, section) if full else section
    except BrokenRecord as error:
        status = status if status.state is None else faulty(name, error)
        return Section(name, status.model_copy(update={"error": str(error)}), broken=True)


def _without_trail(view: DimensionView, status: Status, full: bool) -> Section:
    """A new dimension and one whose trail was deleted look alike, but for what that left behind."""
    missing = unnamed_objects(view.workspace.record) > 0
    if missing and not status.error:
        reason, command = "it has no trail, which may have been deleted", "git log --stat -- state"
        status = status.model_copy(update={"reason": reason, "next": command, "advice": ""})
    elif not status.error:
        status = status.model_copy(update={"reason": "no step is on record for it"})
    return Section(view.name, status, missing=missing, rivals=rivals_of(view, ranked=full))


def _despite_absent_items(view: DimensionView, status: Status) -> Status:
    """Absent items are no change. The answer stays no, but all the rest can still be told."""
    if not (status.changed or status.error) or not (lacking := absent(view)):
        return status
    rest = inspect(view.workspace, view.name, thorough=False, without_items=True)[0]
    if not rest.may_gate:
        return rest
    update = {
        "may_gate": False,
        "reason": "its items are absent, so they cannot be checked here; all the rest holds",
        "advice": f"Restore {lacking}, or ask about the rest alone.",
        "next": f"kappaloop check {view.name} --without-items",
    }
    return rest.model_copy(update=update)


def _from_record(view: DimensionView, status: Status) -> Section:
    entries, snapshot = view.trail.entries, view.standing.snapshot
    measured = [entry for entry in view.lineage if entry.measurement and entry.evidence]
    last = {entry.measurement.side: entry for entry in measured if entry.measurement}
    looks = [e for e in view.lineage if (e.mark and e.mark.result) or e.event(Looked).opened]
    passed = [entry for entry in measured if (entry.step, entry.result) == ("confirm", "passed")]
    workspace, (failed, failures) = view.workspace, failed_samples(view)
    periods = (
        [] if is_challenger(view.name) else timeline(workspace.record, view.trail, workspace.now)
    )
    return Section(
        view.name,
        status,
        model=view.objects.get(Setup, snapshot.setup).config.judge.model if snapshot else None,
        head=entries[-1].hash if entries else None,
        entries=len(entries),
        points=[_point(view, entry) for entry in measured[-MOST_POINTS:]],
        measured=len(measured),
        judged=any(map(measures_judge, measured)),
        timeline=periods,
        failed=failed,
        failures=failures,
        demotion=failed[-1] if failed and view.standing.demotion else None,
        looks=looks[-MOST_POINTS:],
        looked=len(looks),
        latest=[_point(view, last[s]) for s in (CALIBRATION, HOLDOUT, SAMPLE) if s in last],
        certified=_point(view, passed[-1]) if passed else None,
    )


def entry_name(trail: str, entry: Entry) -> str:
    """Its number, with the name of the trail that has it if that is another judge's."""
    other = are_rivals(trail, entry.dimension)
    return f"{entry.seq} of {entry.dimension}" if other else str(entry.seq)


def _point(view: DimensionView, entry: Entry) -> Point:
    assert entry.measurement and entry.evidence
    config = view.objects.get(Setup, entry.evidence.setup).config
    confirmed, side = entry.event(Confirmed), entry.measurement.side
    earlier = find_entry(view.workspace.record, confirmed.stands) if confirmed.stands else None
    return Point(
        seq=entry_name(view.name, entry),
        at=entry.at,
        version=entry.standing.version,
        sample=entry.event(Monitored).sample,
        raters=entry.event(Monitored).raters,
        measurement=entry.measurement,
        threshold=config.gate.threshold,
        mixed=bool(config.mix),
        scale=fingerprint([config.labels, config.weights, config.mix, config.form.deferral]),
        looked=earlier[1].at if earlier else entry.at,
        stands=bool(confirmed.stands),
        drawn=bool(confirmed.draw),
        stricter_for=view.objects.get(Draw, confirmed.draw).earlier if confirmed.draw else 0,
        top_up=entry.step == "top-up",
        borrowed=len(confirmed.samples),
        joined=len(entry.standing.joined) if side == CALIBRATION else 0,
        curve=entry.event(Calibrated).curve,
    )


def _with_items(view: DimensionView, section: Section) -> Section:
    """This dimension's record has verified, so a fault here is in its files or another's record."""
    findings, prompt, revisions, gaps = None, None, list[Revision](), []
    try:
        findings = findings_of(view)
    except KappaloopError as error:
        gaps.append(f"Slices and disagreements are left out: {error}")
    try:
        prompt, revisions = prompt_of(view), revisions_of(view)
    except KappaloopError as error:
        gaps.append(f"The prompt and its changes are left out: {error}")
    return replace(
        section,
        trail=_screened(view),
        drawn=look_report(view),
        findings=findings,
        revisions=revisions,
        prompt=prompt,
        gaps=gaps,
    )


def _screened(view: DimensionView) -> list[Entry]:
    entries = view.trail.entries[-MOST_ENTRIES:]
    instead = redactions(view, (text for e in entries for text in (e.why, e.summary) if text))

    def screened(entry: Entry) -> Entry:
        texts = {"why": entry.why, "summary": entry.summary}
        return entry.model_copy(update={k: instead[v] for k, v in texts.items() if v in instead})

    return list(map(screened, entries))
