"""What the record says was dealt to a holdout."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from kappaloop.errors import BrokenRecord, InputError
from kappaloop.loop.dealt import Version, edits, first_dealt
from kappaloop.loop.looks import match, same_question, shared_with
from kappaloop.loop.rows import HOLDOUT, Row, is_intact
from kappaloop.loop.standing import Snapshot
from kappaloop.record.entry import Entry
from kappaloop.record.events import Dealt
from kappaloop.record.objects import Objects
from kappaloop.session.dimension_view import with_verdicts
from kappaloop.session.judging import consult, recall
from kappaloop.session.step import Step
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import Labels, row_of
from kappaloop.workspace.items import Item


def recorded(entry: Entry) -> Snapshot | None:
    """Gold as this entry has it."""
    return entry.event(Dealt).gold or entry.standing.snapshot


def versions(objects: Objects, entries: Iterable[Entry], epoch: int) -> Iterator[Version]:
    """Each reading of gold, oldest first. A split that was drawn again has dealt nothing."""
    seen = set()
    for entry in entries:
        if (snapshot := recorded(entry)) is None or snapshot in seen or not entry.standing.sides:
            continue
        if entry.event(Dealt).gold and objects.sides(entry.standing.sides).epoch < epoch:
            continue
        seen.add(snapshot)
        setup = objects.get(Setup, snapshot.setup)
        yield Version(
            entry.standing.scope_of(setup.judge_fingerprint),
            setup.config.labels,
            [row for row in objects.rows(snapshot.rows) if not row.sample],  # None was dealt.
        )


def dealt_if_edited(step: Step, rows: Sequence[Row]) -> list[Row]:
    """The items as they were dealt, with every verdict that can be known. Empty if they still are.

    `rows` are today's, with the holdout judged.
    """
    setup, own = step.dimension.setup, step.trail.entries
    today = Version(step.standing.scope_of(setup.judge_fingerprint), setup.config.labels, rows)

    def dealt_by(entries: Sequence[Entry], retired: set[str]) -> list[Row]:
        return first_dealt(versions(step.objects, entries, step.sides.epoch), today, retired)

    retired = step.objects.keys(step.standing.retired)
    twins = list(_twins(step, rows))
    theirs = retired.union(*(step.objects.keys(twin[-1].standing.retired) for twin in twins))
    every = sorted((entry for trail in (*twins, own) for entry in trail), key=lambda e: e.at)
    dealt = dealt_by(every, retired)
    # What a twin has given up is in nobody's holdout, unless it still is in this one.
    held = {row.id for row in rows if row.side == HOLDOUT}
    alone = dealt_by(own, retired) if twins else dealt
    ids = held | {row.id for row in alone}
    dealt = [row for row in dealt if row.id in ids or theirs.isdisjoint(row.keys)]
    if not (edits(dealt, rows) or edits(alone, rows)):
        return []
    return _with_verdicts(step, dealt, rows)


def _twins(step: Step, rows: Sequence[Row]) -> Iterator[list[Entry]]:
    """The trails of other dimensions that ask this one's question, under any name."""
    for trail in step.workspace.record.trails():
        with suppress(BrokenRecord):
            if trail.name == step.name:
                continue
            last = next(filter(None, map(recorded, reversed(trail.entries))), None)
            if last and same_question(shared_with(step.objects.rows(last.rows), rows)):
                yield trail.entries


def _with_verdicts(step: Step, dealt: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """An item that left the holdout may have answers on record or in a file, or can be asked."""
    judge, items = step.judge, step.items()
    gone = [old for old, new in match(dealt, rows, by_id=True) if not new or new.verdict is None]
    blank = [row._replace(verdict=None, votes=()) for row in gone if None in row.answers]
    found = recall(step, step.with_recorded(blank, step.folders))
    answered = [row for row in (*dealt, *found) if None not in row.answers]
    known = {row.id: row for row in judge.decide(answered, step.standing)}
    due = [
        row
        for row in found
        if row.id not in known
        and all(own.live or row.answers[own.index] is not None for own in judge.sources)
        and _is_there(step, row, items.get(row.id))
    ]
    if due:
        run = replace(step.judge_run(), answers={row.id: row.answers for row in due})
        asked = with_verdicts(due, consult(step, [items[row.id] for row in due], run))
        known |= {row.id: row for row in asked}
    return [known.get(row.id, row) for row in dealt]


def _is_there(step: Step, row: Row, item: Item | None) -> bool:
    with suppress(InputError):  # It has since lost an input.
        return item is not None and is_intact(row, row_of(step.dimension, item, Labels(), ""))
    return False
