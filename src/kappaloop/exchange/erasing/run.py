"""Record an erasure, and carry it out.

The plan is saved first, and the trail entry commits it. Each change after that leaves the
workspace readable and can be made twice, so whoever finds the plan can finish it.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.exchange.erasing.pending import finish_pending, pending_file
from kappaloop.exchange.erasing.places import without_text
from kappaloop.exchange.erasing.plan import Erasure, Search
from kappaloop.files.cells import spell_id
from kappaloop.files.writing import append_rows, write_atomic
from kappaloop.improve.suggest.candidates import Memo
from kappaloop.labelling.label_lock import label_lock
from kappaloop.loop.model import Model
from kappaloop.loop.quotes import quotes
from kappaloop.loop.visibility import nameable
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Erased
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.step import Step, writing
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import ADJUDICATED, read_labels


class ErasedItem(Model):
    id: str
    files: list[str]
    """Those that were rewritten."""
    images: list[str]
    """Those that were deleted."""
    cached: int
    """How many of the cache's entries held text."""
    notes: list[str]
    next: str = "kappaloop status"


def erase(root: Path, id_: str, why: str) -> ErasedItem:
    if why.strip(' "…').upper() in ("", "TEXT"):
        raise InputError("--why needs your own words, which the trail keeps. Name the request.")
    finish_pending(root)
    with writing(root) as workspace, label_lock(root):
        search = Search(workspace, id_ := spell_id(id_))
        if _quoted(search, why):
            raise Refused("--why quotes the item, and the trail is kept for good. Reword it.")
        plan = search.plan(why, os.urandom(8).hex())
        # Working out every file's content first refuses one that cannot be rewritten.
        if not (without_text(workspace, id_, plan.tombstones) or search.live):
            if not (search.found or any(id_ in view.items() for view in search.views)):
                raise InputError(
                    f"no item in gold, a sample, a look or a queue has the id {id_[:80]!r}. "
                    "Check its spelling and letter case."
                )
            notes = ["The workspace holds no text of this item, so nothing was changed."]
            return ErasedItem(id=id_, files=[], images=[], cached=0, notes=notes)
        notes = list(_remarks(search, plan))
        write_atomic(pending_file(root), plan.model_dump_json())
        return _carry_out(workspace, plan).model_copy(update={"notes": notes})


def finish(root: Path) -> None:
    with writing(root) as workspace, label_lock(root):
        if not (path := pending_file(root)).exists():
            return
        plan = Erasure.model_validate_json(path.read_bytes())
        if any(_has_recorded(workspace, name, plan) for name in workspace.names):
            _carry_out(workspace, plan)
        else:
            path.unlink()


def _has_recorded(workspace: WorkspaceFiles, name: str, plan: Erasure) -> bool:
    entries = workspace.record.trail(name).entries
    return any(entry.event(Erased).token == plan.token for entry in entries)


def _carry_out(workspace: WorkspaceFiles, plan: Erasure) -> ErasedItem:
    root = workspace.root
    due = [name for name in workspace.names if not _has_recorded(workspace, name, plan)]
    for step in [Step(workspace, name) for name in due]:
        item = f"item {plan.id}" if nameable(step.sides, [plan.id]) else "a held-out item"
        summary = f"erased the text, notes and explanations of {item}"
        step.log(
            "erase", "recorded", summary, Erased(token=plan.token, seals=plan.seals), why=plan.why
        )
        step.commit()
    for own in plan.decisions:
        dimension, path = workspace.dimension(own.dimension), root / own.folder / ADJUDICATED
        if plan.id not in read_labels(path.parent, dimension).adjudicated:
            row = {"id": plan.id, "dimension": own.dimension, "label": own.label, "rater": "erase"}
            append_rows(path, [row], list(row), encoding=dimension.config.encoding)
    contents = without_text(workspace, plan.id, plan.tombstones)
    for file, data in contents.items():
        write_atomic(root / file, data)
    for image in plan.images:
        (root / image).unlink(missing_ok=True)
    for name in (*workspace.names, *workspace.challengers):
        Memo(DimensionView(workspace, name)).clear()
    cached = workspace.record.database.erase_text(plan.verdict_keys, plan.text_keys)
    pending_file(root).unlink()
    return ErasedItem(id=plan.id, files=list(contents), images=plan.images, cached=cached, notes=[])


def _quoted(search: Search, text: str) -> bool:
    fields = [own for item in search.live.values() for own in item.fields.values()]
    return bool(quotes(text, {search.id: [own for own in fields if isinstance(own, str)]}))


def _remarks(search: Search, plan: Erasure) -> Iterator[str]:
    """Where the item's text stays, and what its absence costs."""
    workspace = search.workspace
    for view in (*search.views, *(DimensionView(workspace, own) for own in workspace.challengers)):
        entries = view.trail.entries
        stored = {entry.standing.snapshot.setup for entry in entries if entry.standing.snapshot}
        setups = [view.dimension.setup, *(view.objects.get(Setup, own) for own in stored)]
        texts = [*(setup.prompt for setup in setups), *(entry.why for entry in entries)]
        if _quoted(search, "\n".join(filter(None, texts))):
            yield (
                f"{view.name}'s prompt or trail quotes the item. That is left as it is: editing a "
                "prompt makes a new judge, and state/ keeps every version."
            )
    if search.copies:
        shown = nameable(workspace.record.sides(), sorted(search.copies))
        hidden = [f"{len(search.copies) - len(shown)} held out"] * (len(shown) < len(search.copies))
        copies = count(len(search.copies), "other item")
        yield f"The same inputs are still in {copies}: {listing([*hidden, *shown])}."
    if search.shared_images:
        yield f"Kept, since other items show the same: {count(len(search.shared_images), 'image')}."
    for folder in sorted({own.folder for own in plan.decisions}):
        yield f"In {folder} it had no label yet, so it counts there as the judge's error."
    yield "Files outside gold/ keep what they hold: pools, raters' sheets, exports and reports."
