"""The labels that a measurement rests on, and what changing one would cost."""

from dataclasses import dataclass, field
from pathlib import Path

from kappaloop.labelling.label_file import Question, Stamp, stamp
from kappaloop.loop.rows import Row
from kappaloop.loop.states import CERTIFIED, WATCHED
from kappaloop.record.events import Monitored
from kappaloop.record.store import Record
from kappaloop.record.trail import SUFFIX


@dataclass(frozen=True)
class Measured:
    rows: dict[str, Row] = field(default_factory=dict)
    """Both sides alike, so that a warning says nothing of an item's side."""
    cost: str = ""
    """Empty where a change costs nothing."""


class Measurements:
    """For one folder. A trail is read again only when a step has added to it."""

    def __init__(self, root: Path, sample: str) -> None:
        self._root, self._sample = root, sample
        self._known: dict[str, tuple[Stamp, Measured]] = {}

    def of(self, name: str) -> Measured:
        now = stamp(self._root / "state" / f"{name}{SUFFIX}")
        if name not in self._known or self._known[name][0] != now:
            self._known[name] = now, self._read(name)
        return self._known[name][1]

    def warning(self, question: Question) -> str:
        measured = self.of(question.dimension)
        return measured.cost if question.id in measured.rows else ""

    def _read(self, name: str) -> Measured:
        record = Record(self._root)
        trail = record.trail(name)
        standing = trail.standing
        rows = record.objects.rows(standing.snapshot.rows) if standing.snapshot else []
        if own := {row.id: row for row in rows if row.sample == self._sample}:
            if standing.state in CERTIFIED:
                cost = "will void the judge's certificate"
            elif standing.state in WATCHED:
                cost = "will send the judge back to calibration"
            elif any(e.step == "confirm" and e.result == "failed" for e in trail.entries):
                cost = "may mean that a new test set has to be labelled"
            else:
                return Measured(own)
            return Measured(own, _warning(name, cost))
        for entry in reversed(trail.entries):
            if self._sample and entry.evidence and entry.event(Monitored).sample == self._sample:
                own = {row.id: row for row in record.objects.rows(entry.evidence.rows)}
                cost = "will not alter that result, and rules out a top-up of this sample"
                return Measured(own, _warning(name, cost))
        return Measured()


def _warning(name: str, cost: str) -> str:
    return f"The judge for {name} has been measured on these labels. Changing one {cost}."
