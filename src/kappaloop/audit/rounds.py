"""Was each round of labels drawn at random, and were the raters measured on all of it?"""

from kappaloop.audit.recompute import StoredEvidence
from kappaloop.audit.succession import BranchHistory, require
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rounds import draw, earlier_labels, is_measurable, least_size, marked, unstarted
from kappaloop.loop.rows import FIRST_ROUND, SAMPLE
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.record.entry import Entry
from kappaloop.record.events import RoundStarted
from kappaloop.record.rounds import round_after


def require_rounds(
    stored: StoredEvidence, line: BranchHistory, before: Standing, entry: Entry
) -> None:
    objects, latest = stored.objects, line.round
    line.round = round_after(latest, entry, objects)
    if entry.step == "round":
        started = entry.event(RoundStarted)
        require(
            objects.get(Measurement, str(before.measurement)).raters_failed
            and (latest is None or latest.measured)
            and started.number == (latest.number if latest else FIRST_ROUND) + 1,
            "starts a round of labels out of turn",
        )
        require(
            line.round
            and started.size >= least_size(latest)
            and line.round.ids == draw(objects.rows(started.rows), started.number, started.size),
            "starts a round of labels on other items than the draw gives",
        )
    elif entry.evidence and entry.measurement and entry.measurement.side != SAMPLE:
        rows = objects.rows(entry.evidence.rows)
        if latest or any(row.taken_by or row.round > FIRST_ROUND for row in rows):
            require(
                rows == marked(rows, latest)
                and not unstarted(rows, latest)
                and (latest is None or is_measurable(rows, latest)),
                "measures the raters on other labels than those of their latest round",
            )
        if entry.step == "confirm" and entry.standing.certificate:
            require(
                objects.get(Certificate, entry.standing.certificate).earlier_labels
                == earlier_labels(rows),
                "issues a certificate whose count of earlier labels the record does not bear out",
            )
