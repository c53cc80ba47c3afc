"""A label that is changed or undone is kept in the record.

A step can hold the record for minutes, so a change first goes to a file of its own that git
ignores, and from there to the trail. Ids go in an object, which `audit log` does not print.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from kappaloop.files.writing import write_atomic
from kappaloop.labelling.label_file import Answer, LabelFile, Question
from kappaloop.labelling.label_lock import label_lock, private_file
from kappaloop.loop.model import Model, Stored
from kappaloop.loop.rows import FIRST_ROUND
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Relabelled
from kappaloop.record.store import Record
from kappaloop.session.step import Step, writing

_EDITOR = "an edit of the file"


class Change(Model):
    """Notes are left out, since they can quote the item."""

    at: datetime
    file: str
    id: str
    dimension: str
    rater: str
    old: str
    by: str
    new: str | None
    """None for a label that was undone."""


class Relabelling(Stored):
    KIND = "relabelling"

    changes: list[Change]


@contextmanager
def changing(
    root: Path, file: Path, question: Question, old: Answer, by: str, new: str | None
) -> Iterator[None]:
    """Keep the old label before the file loses it. The caller holds `label_lock`."""
    change = Change(
        at=datetime.now(UTC),
        file=file.relative_to(root).as_posix(),
        id=question.id,
        dimension=question.dimension,
        rater=old.rater,
        old=old.label,
        by=by,
        new=new,
    )
    path = private_file(root, "changes") / f"{time.time_ns()}-{os.urandom(4).hex()}.json"
    write_atomic(path, change.model_dump_json())
    try:
        yield
    except Exception:
        path.unlink()
        raise


def report_reverted(root: Path, files: Sequence[LabelFile], names: Sequence[str]) -> Iterator[str]:
    """Find corrections that an editor undid while no server ran. The caller holds `label_lock`.

    Each is recorded as a change, and so is reported once.
    """
    record = Record(root)
    changes = [
        change
        for name in names
        for entry in record.trail(name).entries
        if entry.step == "label" and (stored := entry.event(Relabelled).changes)
        for change in record.objects.get(Relabelling, stored).changes
    ]
    changes += [Change.model_validate_json(path.read_bytes()) for path in waiting(root)]
    started = {
        name: entry.at
        for name in names
        for entry in record.trail(name).entries
        if entry.step == "round"
    }
    for file in files:
        own = (
            c
            for c in changes
            if root / c.file == file.path
            # A label that was given afresh owes nothing to a correction in an earlier round.
            if file.round_of(Question(c.id, c.dimension)) == FIRST_ROUND
            or c.at >= started.get(c.dimension, c.at)
        )
        latest = {(Question(c.id, c.dimension), file.slot(c.rater)): c for c in own}
        reverted = {
            key: Answer(change.rater, change.new)
            for key, change in latest.items()
            if change.new and (now := file.get(*key)) and now.label == change.old
        }
        for key, corrected in reverted.items():
            with changing(root, file.path, key[0], corrected, _EDITOR, latest[key].old):
                pass
        if reverted:
            yield (
                f"{file.path} has the old value of {count(len(reverted), 'label')} that "
                f"{listing(sorted({latest[key].by for key in reverted}))} had corrected on the "
                "page. If an old copy of the file was saved, correct them again from the list."
            )


def waiting(root: Path) -> list[Path]:
    return sorted(private_file(root, "changes").glob("*.json"))


def record_changes(root: Path) -> None:
    """Move the changes that wait into the trails: one entry for each dimension."""
    if not waiting(root):
        return
    with writing(root) as workspace:
        with label_lock(root):
            found = {path: Change.model_validate_json(path.read_bytes()) for path in waiting(root)}
        for name in sorted({change.dimension for change in found.values()}):
            own = {path: change for path, change in found.items() if change.dimension == name}
            step = Step(workspace, name)
            # A kill between the commit and the clearing up leaves changes that are recorded.
            entries = [entry for entry in step.trail.entries if entry.step == "label"]
            last = entries[-1].event(Relabelled).changes if entries else None
            known = step.objects.get(Relabelling, last).changes if last else []
            if changes := [change for change in own.values() if change not in known]:
                _log(step, changes)
                step.commit()
            for path in own:
                path.unlink()


def _log(step: Step, changes: list[Change]) -> None:
    undone = sum(change.new is None for change in changes)
    counts = {"changed": len(changes) - undone, "undone": undone}
    what = " and ".join(f"{count(n, 'label')} {verb}" for verb, n in counts.items() if n)
    people = sorted({change.by for change in changes})
    step.log(
        "label",
        "recorded",
        f"{what} by {listing(people)}",
        Relabelled(changes=step.objects.put(Relabelling(changes=changes)), raters=people),
    )
