"""An entry's mark. The first release did not mark demotions, so theirs are worked out."""

from kappaloop.loop.looks import Demoting, Mark
from kappaloop.record.entry import Entry
from kappaloop.record.events import Monitored
from kappaloop.record.objects import Objects
from kappaloop.workspace.dimension import Setup


def mark_of(entry: Entry, objects: Objects) -> Mark | None:
    sample, snapshot = entry.details, entry.standing.snapshot
    if entry.rules > 1 or not (isinstance(sample, Monitored) and entry.evidence and snapshot):
        return entry.mark
    if entry.result == "passed":
        return (
            Mark(rows=entry.evidence.rows, lifts=sample.sample) if entry.step == "top-up" else None
        )
    setup = objects.get(Setup, entry.evidence.setup)
    rows = [*objects.rows(snapshot.rows), *objects.rows(entry.evidence.rows)]
    return Mark(
        rows=objects.put_rows(list({row.id: row for row in rows}.values())),
        spends=entry.mark and entry.mark.spends,
        judges=tuple(setup.scopes(entry.standing)),
        demotes=Demoting(sample=sample.sample, path=sample.path, model=setup.config.judge.model),
    )
