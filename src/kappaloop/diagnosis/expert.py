"""What an expert said on the review page about the latest evidence."""

from collections.abc import Iterable

from kappaloop.diagnosis.disagreements import Evidence
from kappaloop.loop.model import Model
from kappaloop.record.events import Monitored
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.redaction import redactions
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.review import ExpertAnswer, Subject, read_review


class ExpertNote(Model):
    id: str
    finding: str
    cause: str | None
    rater: str
    note: str


def causes_of(notes: Iterable[ExpertNote]) -> dict[str, str]:
    return {own.id: own.cause for own in notes if own.cause}


def subjects(view: DimensionView, found: Evidence) -> dict[str, Subject]:
    """By id, each verdict that may be reviewed."""
    assert found.entry.evidence
    judge = view.objects.get(Setup, found.entry.evidence.setup).judge_fingerprint
    return {row.id: Subject.of(row, judge) for row in found.judged}


def expert_notes(view: DimensionView, found: Evidence | None) -> list[ExpertNote]:
    """An adjudicator has seen held-out items, so a note that quotes one is withheld."""
    if found is None:
        return []
    stored: dict[Subject, ExpertAnswer] = {}
    for folder in (*view.folders, *filter(None, [found.entry.event(Monitored).path])):
        stored |= read_review(view.workspace.root / folder, view.dimension)
    if not stored:
        return []
    answers = {id_: stored[own] for id_, own in subjects(view, found).items() if own in stored}
    instead = redactions(view, (answer.note for answer in answers.values()))
    return [
        ExpertNote(
            id=id_,
            finding=own.finding,
            cause=own.cause,
            rater=own.rater,
            note=instead.get(own.note, own.note),
        )
        for id_, own in answers.items()
    ]
