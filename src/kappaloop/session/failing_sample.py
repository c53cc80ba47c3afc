"""After a firm demotion, the judge must hold on the sample that it failed, as that was measured."""

from collections.abc import Sequence

from kappaloop.errors import Refused
from kappaloop.loop.rows import Row
from kappaloop.loop.samples import answered_otherwise, lost_from
from kappaloop.loop.wording import count
from kappaloop.record.events import Heeded
from kappaloop.record.marks import mark_of
from kappaloop.session.step import Step


def failing_sample(step: Step, rows: Sequence[Row]) -> dict[str, float]:
    """The sample that demoted the judge, on which it must now hold: its ids and weights then."""
    demotion = step.standing.demotion
    if demotion is None or not demotion.sample.path:
        return {}
    sample = step.objects.rows(demotion.sample.rows)
    if gone := lost_from(sample, rows):
        raise Refused(
            f"the judge must hold on sample {demotion.sample.name}, which demoted it, but "
            f"{count(gone, 'item')} of it went missing, or changed. Restore "
            f"{demotion.sample.path}, with labels for {step.name}. To take an item's text away, "
            "use `kappaloop erase`."
        )
    return {row.id: row.weight for row in sample}


def require_another_judge(step: Step, rows: Sequence[Row]) -> None:
    """The judge that failed a sample keeps the answers that it gave there."""
    demotion, judges = step.standing.demotion, step.dimension.setup.scopes(step.standing)
    if demotion is None or judges != _demoted_judges(step):
        return
    sample = demotion.sample
    if not sample.path and any(own.key == "sample_lost" for own in step.standing.waivers):
        raise Refused(
            f"this judge failed sample {sample.name}, which is gone, so it cannot hold there. "
            "Change its prompt, model or settings, then run this again."
        )
    if sample.path and answered_otherwise(step.objects.rows(sample.rows), rows):
        raise Refused(
            f"this judge failed sample {sample.name}, and its verdicts there have changed since. "
            "Restore them or, if another prompt or model gave them, change the config to say so."
        )


def _demoted_judges(step: Step) -> list[str]:
    """The scopes of the judge that was demoted last."""
    for entry in reversed(step.lineage):
        if (mark := mark_of(entry, step.objects)) and mark.demotes:
            return list(mark.judges)
        if entry.step == "demote":
            return entry.event(Heeded).judges
    return []
