"""`check --at` for a day that is over: what the recorded steps say of its end, in UTC."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from kappaloop.audit.trails import select_trails, sound
from kappaloop.errors import BrokenRecord
from kappaloop.loop.may_gate import holdout_opened, permission
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.loop.states import CERTIFIED, PROMOTE, State
from kappaloop.loop.wording import listing
from kappaloop.record.chain import tips
from kappaloop.record.entry import Entry
from kappaloop.record.events import Changed
from kappaloop.record.store import Record
from kappaloop.record.trail import Trail
from kappaloop.session.results import Result, Status
from kappaloop.session.shown_waivers import waivers_shown
from kappaloop.session.status import faulty
from kappaloop.session.workspace_files import WorkspaceFiles


def check_past(workspace: WorkspaceFiles, names: Sequence[str], day: date) -> Result:
    found = {}
    for trail in select_trails(workspace, names or workspace.names):
        try:
            answer = _answer(workspace.record, sound([trail])[0], day)
        except BrokenRecord as error:
            answer = faulty(trail.name, error)
        found[trail.name] = answer.model_copy(update={"at": day.isoformat()})
    return Result(dimensions=found, exit_code=int(not all(s.may_gate for s in found.values())))


def _answer(record: Record, trail: Trail, day: date) -> Status:
    end = datetime.combine(day, time.max, UTC)
    last, changed, may_gate = as_of(record, trail, end, day)
    if last is None:
        reason, command = "no step had been recorded by then", f"kappaloop audit log {trail.name}"
        return Status(state=State.CALIBRATE, reason=reason, next=command)
    standing, objects = last.standing, record.objects
    certificate = standing.certificate if standing.state in CERTIFIED and not changed else None
    notes = [
        f"As of the end of that day (UTC), by the record: step {last.seq}, {last.step}, taken on "
        f"{last.at.date()} by {last.actor}.",
        *_during(record, trail, day, may_gate),
    ]
    for entry in trail.entries:
        if entry.step == PROMOTE and entry.at.date() == day:
            notes.append(f"At {entry.at:%H:%M:%S} that day, {entry.summary}.")
    if len(_tips(trail, end)) > 1:
        notes.append("Two branches were apart on that day. This is the more cautious one's answer.")
    if may_gate and (later := _next_change(trail, end)):
        notes.append(
            f"On {later.at.date()}, step {later.seq} found a change "
            f"({listing(later.event(Changed).changed)}). The record cannot say when it was "
            "made, and from then on `check` said no."
        )
    return Status(
        state=State.RECALIBRATE if changed else standing.state,
        may_gate=may_gate,
        reason=permission(standing, changed, day).reason,
        next=f"kappaloop audit show {last.hash[:12]}",
        version=standing.version,
        changed=changed,
        due=standing.due if certificate else None,
        measurement=objects.get(Measurement, m) if (m := standing.measurement) else None,
        certificate=objects.get(Certificate, certificate) if certificate else None,
        waivers=waivers_shown(objects, standing) if certificate else [],
        notes=notes,
    )


def _tips(trail: Trail, moment: datetime) -> list[Entry]:
    return tips([entry for entry in trail.entries if entry.at <= moment])


def as_of(
    record: Record, trail: Trail, moment: datetime, day: date
) -> tuple[Entry | None, list[str], bool]:
    """The entry in force at a moment, what had changed since it, and whether the judge may gate."""

    def answer(entry: Entry) -> tuple[Entry | None, list[str], bool]:
        standing = entry.standing
        changed = ["split"] if _opened(record, standing, moment) else []
        return entry, changed, permission(standing, changed, day).may_gate

    answers = [answer(entry) for entry in _tips(trail, moment)]
    return min(answers, key=lambda found: found[2], default=(None, [], False))


def _opened(record: Record, standing: Standing, moment: datetime) -> bool:
    """Whether some dimension's step had by then moved this one's holdout to calibration."""
    if standing.snapshot is None:
        return False
    standings = []
    for trail in record.trails():
        with suppress(BrokenRecord):  # As for today's answer, another's fault is not this one's.
            standings += [entry.standing for entry in _tips(trail, moment)]
    measured = record.objects.rows(standing.snapshot.rows)
    return holdout_opened(standing, measured, record.objects.sides_of(standings))


def _during(record: Record, trail: Trail, day: date, final: bool) -> list[str]:
    """A note, if the answer was another earlier that day."""
    moments = sorted({entry.at for entry in trail.entries if entry.at.date() == day})
    for moment in reversed(moments):
        if as_of(record, trail, moment - timedelta(microseconds=1), day)[2] != final:
            before = "no" if final else "yes"
            return [f"The answer changed during that day: until {moment:%H:%M:%S} it was {before}."]
    return []


def _next_change(trail: Trail, moment: datetime) -> Entry | None:
    """The next step that compared the files, if it found them changed."""
    later = (
        e
        for e in trail.entries
        if e.at > moment and (e.measurement or e.step in ("change", PROMOTE))
    )
    found = next(later, None)
    return found if found and found.step == "change" else None
