"""The samples that demoted a dimension's judges, each with the diagnosis that `monitor` gave."""

from contextlib import suppress
from dataclasses import dataclass

from kappaloop.audit.trails import find_entry
from kappaloop.diagnosis.drift import Drift
from kappaloop.diagnosis.failed_sample import explain
from kappaloop.errors import KappaloopError
from kappaloop.record.entry import Entry
from kappaloop.record.events import Heeded, Monitored
from kappaloop.session.dimension_view import DimensionView

MOST_SAMPLES = 6


@dataclass(frozen=True)
class FailedSample:
    entry: Entry
    """The step that demoted the judge in this trail."""
    measured: Entry | None
    """The step that measured the sample. None where only a database knows it."""
    drift: Drift | None

    @property
    def name(self) -> str:
        if self.measured:
            return self.measured.event(Monitored).sample
        return demotion.sample.name if (demotion := self.entry.standing.demotion) else ""


def failed_samples(view: DimensionView) -> tuple[list[FailedSample], int]:
    """The latest few, oldest first, and how many there were in all."""
    entries = [
        entry
        for entry in view.lineage
        if entry.result == "failed" and isinstance(entry.details, Monitored | Heeded)
    ]
    return [_diagnosed(view, entry) for entry in entries[-MOST_SAMPLES:]], len(entries)


def _diagnosed(view: DimensionView, entry: Entry) -> FailedSample:
    record, drift = view.workspace.record, None
    trail, measured = find_entry(record, entry.event(Heeded).entry or entry.hash) or ("", None)
    if measured and measured.evidence:
        lineage = record.lineage(trail)
        until = lineage[: [own.hash for own in lineage].index(measured.hash)]
        rows, folder = view.objects.rows(measured.evidence.rows), measured.event(Monitored).path
        with suppress(KappaloopError):  # Another dimension's record, which the banner names.
            drift = explain(view, rows, folder or None, until)
    return FailedSample(entry, measured, drift)
