"""Hand deferred items to people, and take their labels in the judge's place."""

from collections.abc import Iterable, Mapping, Sequence

from kappaloop.errors import Refused
from kappaloop.files.writing import csv_text, write_atomic
from kappaloop.loop.rows import MODEL_RATER, rater_counts
from kappaloop.loop.wording import count, listing
from kappaloop.production.answers import Answer
from kappaloop.production.output import jsonl_text
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.gold import ITEMS, LABELS
from kappaloop.workspace.items import Item, read_items
from kappaloop.workspace.queues import ASKED, existing_queue, queue_folder, read_asked


def require_room(workspace: WorkspaceFiles, queue: str, items: Iterable[Item]) -> None:
    """A label is kept by id, so an id must mean one item throughout a queue."""
    there = _items(workspace, queue)
    if clashes := {i.id for i in items if i.id in there and there[i.id].fields != i.fields}:
        raise Refused(
            f"queue {queue} already holds other items under {len(clashes):,} of these ids, so "
            "their labels would be mixed up. Give --queue a new name."
        )


def add(workspace: WorkspaceFiles, queue: str, deferred: Mapping[str, Sequence[Item]]) -> None:
    """`deferred` has each dimension's items. What the queue holds stays, and so do its labels."""
    folder, items = (
        workspace.root / queue_folder(queue),
        [i for own in deferred.values() for i in own],
    )
    with workspace.record.writing():
        require_room(workspace, queue, items)
        every = _items(workspace, queue) | {item.id: item for item in items}
        asked = {(item.id, name) for name, own in deferred.items() for item in own}
        asked |= read_asked(folder) or set()
        write_atomic(folder / ASKED, csv_text(("id", "dimension"), sorted(asked)))
        write_atomic(folder / ITEMS, jsonl_text({"id": i.id, **i.fields} for i in every.values()))


def with_people(
    workspace: WorkspaceFiles, queue: str, name: str, answers: Sequence[Answer]
) -> tuple[list[Answer], list[str]]:
    """The answers with people's labels on the deferred ones, and notes on those labels."""
    gold = workspace.gold(name, existing_queue(workspace.root, queue))
    waiting = {answer.id: answer for answer in answers if answer.deferred}
    rows = [row for row in gold.rows if row.id in waiting]
    # The next release may use the same ids for other outputs.
    same = [row for row in rows if waiting[row.id].content in ("", row.content or row.item)]
    labels, notes = {row.id: row.gold for row in same}, []
    if others := len(rows) - len(same):
        notes.append(f"Not counted: {count(others, 'label')} on other items with the same ids.")
    if ties := sum(row.gold is None for row in same):
        notes.append(
            f"The raters are tied on {count(ties, 'item')}. Settle them with "
            f"`kappaloop label --queue {queue} --adjudicator NAME`."
        )
    if models := sorted(rater for rater in rater_counts(same) if rater.startswith(MODEL_RATER)):
        notes.append(f"Labels in the queue came from models, not people: {listing(models)}.")
    return [answer._replace(by_people=labels.get(answer.id)) for answer in answers], notes


def label_command(dimension: Dimension, queue: str) -> str | None:
    """None where the page has nothing to show, since the config names no inputs."""
    return f"kappaloop label --queue {queue} --rater NAME" if dimension.inputs else None


def by_file(queue: str) -> str:
    return f"Put people's labels in {queue_folder(queue)}/{LABELS} (id,dimension,rater,label)."


def _items(workspace: WorkspaceFiles, queue: str) -> dict[str, Item]:
    path = workspace.root / queue_folder(queue) / ITEMS
    return read_items(path) if path.exists() else {}
