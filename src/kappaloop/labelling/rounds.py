"""`label --again`: start a round, in which the raters label afresh under a changed rubric."""

from collections.abc import Sequence
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.labelling.assignment import check_names, overlap_size
from kappaloop.labelling.folder import Folder
from kappaloop.labelling.label_lock import label_lock
from kappaloop.loop.rounds import Round, draw, least_size, marked, unstarted
from kappaloop.loop.rows import FIRST_ROUND
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import RoundStarted
from kappaloop.session.rounds import raters_failure, require_round_finished, rubric_changed
from kappaloop.session.step import Step, writing
from kappaloop.workspace.gold import GOLD


def start_rounds(
    root: Path,
    names: Sequence[str],
    raters: Sequence[str],
    sample: str | None,
    overlap: int | str | None,
) -> list[str]:
    """The dimensions that now have an open round. With none named, each that can have one."""
    if sample is not None:
        raise InputError("--again is for gold. Leave it out, or name no sample or queue.")
    with writing(root) as workspace:
        steps, refusals = [], []
        for name in workspace.dimensions_of(names):
            step = Step(workspace, name)
            try:
                _start(step, check_names(raters), overlap)
                steps.append(step)
            except Refused as refusal:
                refusals.append(f"{name}: {refusal}")
        if refusals and (names or not steps):
            raise Refused("\n".join(refusals))
        chosen = [step.name for step in steps]
        with label_lock(root):
            Folder(root, chosen, GOLD)  # Refuses items that raters could not be shown.
        for step in steps:
            step.commit()
    return chosen


def _start(step: Step, raters: Sequence[str], overlap: int | str | None) -> None:
    previous, rows = step.round, step.labelled(GOLD)
    if previous and not previous.measured:
        return  # A round that is going badly cannot be dropped for another.
    if (failure := raters_failure(step)) is None:
        raise Refused(
            "a new round is for raters who disagree, and no step has found that they do. "
            f"`kappaloop status {step.name}` says what is due."
        )
    if not rubric_changed(step, failure):
        raise Refused(
            "the rubric is the one under which the raters disagreed. Read "
            f"`kappaloop attribute {step.name} --show`, and change the prompt's rubric first."
        )
    if unstarted(rows, previous):
        require_round_finished(step, rows)
    if len(raters) < 2:
        raise InputError("a round needs two raters or more. Name each with --rater NAME.")
    number = (previous.number if previous else FIRST_ROUND) + 1
    size = max(least_size(previous), 0 if overlap is None else overlap_size(overlap, len(rows)))
    ids = draw(rows, number, size)
    stored = step.objects.put_rows(marked(rows, Round(number, ids, tuple(raters))))
    step.log(
        "round",
        "recorded",
        f"round {number} of labels: {len(ids):,} of {count(len(rows), 'item')}, taken at random, "
        f"for {listing(raters)}",
        RoundStarted(number=number, size=size, rows=stored, raters=list(raters)),
    )
