"""Record the files as a version, and name what changed since the last one."""

from collections.abc import Sequence

from kappaloop.loop.changes import Changes
from kappaloop.loop.policy import loosenings
from kappaloop.loop.rows import Row
from kappaloop.loop.standing import Snapshot
from kappaloop.loop.states import CERTIFIED
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Changed
from kappaloop.session.holdout import place
from kappaloop.session.judging import adopt_judge, recall
from kappaloop.session.step import Step
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.prompt import Prompt


def take_snapshot(step: Step, rows: Sequence[Row]) -> Snapshot:
    adopt_judge(step)
    snapshot = stored_gold(step, recall(step, rows))
    step.update(snapshot=snapshot)
    return snapshot


def stored_gold(step: Step, rows: Sequence[Row]) -> Snapshot:
    step.judge.validate()  # Before its config is stored: it may hold a key.
    return Snapshot(setup=step.objects.put(step.dimension.setup), rows=step.objects.put_rows(rows))


def change_details(step: Step, changes: Changes) -> Changed:
    """What the trail keeps about a change. Call it before the new snapshot is taken."""
    if step.standing.snapshot is None:
        return Changed()
    old = step.objects.get(Setup, step.standing.snapshot.setup)
    loosened = loosenings(old.config, step.dimension.config)
    if changes.relabelled:
        step.notes.append(
            f"{count(changes.relabelled, 'gold label')} changed, and {changes.toward_judge} of "
            "them moved toward the judge."
        )
    if loosened:
        step.notes.append(f"The policy was loosened: {listing(loosened)}.")
    return Changed(
        changed=changes.names,
        new_items=changes.new_items,
        relabelled=changes.relabelled,
        toward_judge=changes.toward_judge,
        loosened=loosened,
    )


def notice(step: Step) -> bool:
    """If something measured or frozen has changed, record that and go back to recalibrate."""
    if not step.unnoticed:
        return False
    details = change_details(step, step.changes())
    take_snapshot(step, place(step, step.rows(), assign=False).rows)
    log_change(step, f"changed without `fix`: {listing(step.unnoticed)}", details)
    return True


def log_change(step: Step, summary: str, details: Changed, why: str | None = None) -> None:
    voided = "; the certificate is void" if step.standing.state in CERTIFIED else ""
    step.log("change", "recorded", summary + voided, details, why=why)
    step.unnoticed = []


def edited_sections(step: Step) -> dict[str, list[str]]:
    assert step.standing.snapshot
    old, new = step.objects.get(Setup, step.standing.snapshot.setup), step.dimension.setup
    if old.prompt is None or new.prompt is None:
        return {}
    edited = Prompt(new.prompt).edited_since(Prompt(old.prompt))
    if old.seen != new.seen:
        edited["task"] = list(dict.fromkeys([*edited.get("task", ()), "task"]))
    return edited
