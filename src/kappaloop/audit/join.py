"""`audit join`: one trail from two branches that both took steps.

Every line of both stays in the trail, so their looks and samples all count. The standing after
the join follows from the two branches alone, and an audit works it out again.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from kappaloop.audit.trails import with_challengers
from kappaloop.errors import BrokenRecord
from kappaloop.loop.drawn.model import furthest
from kappaloop.loop.model import canonical
from kappaloop.loop.rows import keys_of
from kappaloop.loop.standing import Spent, Standing
from kappaloop.loop.states import CERTIFIED, MOVING_STEPS, PROMOTE, WATCHED, State
from kappaloop.loop.versions import RULES
from kappaloop.loop.waivers import latest
from kappaloop.loop.wording import count
from kappaloop.record.chain import JOIN, ancestry, tips
from kappaloop.record.entry import Entry, actor, seal
from kappaloop.record.events import Joined
from kappaloop.record.objects import Objects
from kappaloop.record.trail import Diverged, Trail
from kappaloop.session.command import Progress
from kappaloop.session.results import Event, Result, Status
from kappaloop.session.status import inspect
from kappaloop.session.step import Options
from kappaloop.session.workspace_files import WorkspaceFiles

_MOST_CAUTIOUS_FIRST = (
    State.DEGRADED,
    State.ATTRIBUTE,
    State.FIX,
    State.RECALIBRATE,
    State.HOLDOUT_CONFIRM,
    State.MONITOR,
    State.FROZEN,
    State.CALIBRATE,
)


def join(workspace: WorkspaceFiles, names: Sequence[str]) -> Result:
    trails = with_challengers(workspace, names)
    # Every trail is read before any is written, so that a broken one leaves all as they are.
    merged = {trail.name: trail.branches() for trail in trails if _diverged(trail)}
    events = {
        name: _join(workspace, workspace.record.trail(name), lines)
        for name, lines in merged.items()
    }
    workspace.record.follow()
    found, shown = {}, {*workspace.names, *(n for n in workspace.challengers if n in events)}
    for name in (trail.name for trail in trails if trail.name in shown):
        if any(entry.step == PROMOTE for entry in merged.get(name, {}).values()):
            # The other branch may have demoted the promoted judge while it was a challenger.
            (progress := Progress(workspace, name, Options())).take(None)
            events[name] += progress.status(Status).steps
        note = (
            "Both histories are kept. Finish the merge with `git add state` and `git commit`."
            if name in events
            else "Its trail has one history, so there was nothing to join."
        )
        update = {"steps": events.get(name, []), "notes": [note]}
        found[name] = inspect(workspace, name)[0].model_copy(update=update)
    return Result(dimensions=found)


def _diverged(trail: Trail) -> bool:
    try:
        trail.standing  # noqa: B018
    except Diverged:
        return True
    return False


def _join(workspace: WorkspaceFiles, trail: Trail, lines: Mapping[bytes, Entry]) -> list[Event]:
    entries = {entry.hash: entry for entry in lines.values()}
    ends = tips(list(entries.values()))
    if not ends:
        raise BrokenRecord(f"{trail.path} holds no entry. Restore it from git.")
    if len(ends) < 2 and trail.lock_in_conflict() and not trail.in_conflict():
        raise BrokenRecord(
            f"{trail.lock_path} is in conflict, but {trail.path.name} holds one branch only, and "
            f"the other's looks would be lost. Run `git checkout --merge {trail.path}` first."
        )
    head, added, events = ends[0], "", []
    for other in ends[1:]:
        standing = joined(trail.objects, entries, head, other)
        ours, theirs = ancestry(entries, head.hash), ancestry(entries, other.hash)
        summary = (
            f"{count(len(ours - theirs), 'step')} that ended in {head.standing.state}, and "
            f"{len(theirs - ours):,} that ended in {other.standing.state}"
        )
        entry = Entry(
            at=workspace.now,
            actor=actor(workspace.root),
            dimension=trail.name,
            step=JOIN,
            result="recorded",
            source=head.standing.state,
            summary=summary,
            details=Joined(other=other.hash),
            rules=RULES,
            standing=standing,
        )
        entry = trail.dated(entry, max(head.at, other.at))
        line = canonical(seal(entry, {"seq": len(entries), "hash": head.hash}))
        head = Entry.model_validate_json(line)
        entries[head.hash] = head
        added += line + "\n"
        events.append(Event(step=JOIN, result="recorded", summary=summary))
    trail.commit(b"".join(line + b"\n" for line in lines), added)
    return events


def joined(objects: Objects, entries: Mapping[str, Entry], ours: Entry, theirs: Entry) -> Standing:
    """Where a dimension stands once two branches are one."""
    reach = [ancestry(entries, tip.hash) for tip in (ours, theirs)]
    apart = [
        [entries[h] for h in own - other] for own, other in zip(reach, reach[::-1], strict=True)
    ]
    both = [ours.standing, theirs.standing]
    # A branch that only drew or labelled items says nothing about the judge.
    moved = [
        standing
        for standing, own in zip(both, apart, strict=True)
        if any(entry.step in MOVING_STEPS or entry.step in (JOIN, PROMOTE) for entry in own)
    ] or both
    lead = min(moved, key=lambda s: (_MOST_CAUTIOUS_FIRST.index(s.state), s.provisional))
    if successor := _successor(both, apart):
        lead = successor
    retired = {key for standing in both for key in objects.keys(standing.retired)}
    update: dict[str, Any] = {
        "versions": tuple(dict.fromkeys(v for standing in both for v in standing.versions)),
        "swaps": tuple(sorted({swap for standing in both for swap in standing.swaps})),
        "joined": tuple({s.path: s for standing in both for s in standing.joined}.values()),
        "demotion": lead.demotion or next(filter(None, (s.demotion for s in moved)), None),
        "waivers": latest(waiver for standing in both for waiver in standing.waivers),
        "look": furthest(lead.look, *(standing.look for standing in both)),
        "checked": max((s.checked for s in both if s.checked), default=None),
        "due": max((s.due for s in both if s.due), default=None),
        "sides": objects.put_sides(objects.sides_of(both)) if any(s.sides for s in both) else None,
        "retired": objects.put_keys(retired) if retired else None,
        "spent": _spent(objects, [standing.spent for standing in both], retired),
    }
    one_certificate = both[0].certificate == both[1].certificate is not None
    if successor:
        update |= {"checked": lead.checked, "due": lead.due}
    elif lead.state == State.DEGRADED and lead.demotion:
        sample = lead.demotion.sample
        update["joined"] = tuple(s for s in update["joined"] if s.path != sample.path)
        failed = {s.demotion.sample.rows for s in moved if s.demotion}
        if lead.provisional and not (one_certificate and len(failed) == 1):
            # A top-up would bring back a certificate that the other branch ended or doubted.
            stored = [*failed, *(s.snapshot.rows for s in both if s.snapshot)]
            keys = keys_of(row for digest in stored for row in objects.rows(digest))
            reason = f"sample {sample.name} demoted the judge that passed it"
            spent = [Spent(reason=reason, keys=objects.put_keys(keys)), update["spent"]]
            update["spent"] = _spent(objects, spent, set())
            update["demotion"] = lead.demotion.model_copy(update={"firm": True})
    elif lead.state in WATCHED:
        alike = len({(s.snapshot, s.swaps, s.joined, s.demotion) for s in both}) == 1
        if not (one_certificate if lead.state in CERTIFIED else alike):
            update["state"] = State.RECALIBRATE
    standing = lead.model_copy(update=update)
    if standing.state in CERTIFIED or standing.provisional:
        return standing
    return standing.model_copy(update={"certificate": None, "due": None})


def _successor(both: Sequence[Standing], apart: Sequence[Sequence[Entry]]) -> Standing | None:
    """The branch that promoted a judge, if on the other the former one did nothing but hold."""
    for standing, own, other in zip(both, apart, apart[::-1], strict=True):
        promoted = standing.state in CERTIFIED and any(entry.step == PROMOTE for entry in own)
        moves = (e for e in other if e.step in (*MOVING_STEPS, JOIN, PROMOTE))
        if promoted and all((e.step, e.result) == ("monitor", "passed") for e in moves):
            return standing
    return None


def _spent(objects: Objects, spent: Sequence[Spent | None], retired: set[str]) -> Spent | None:
    """What either branch spent, unless the other has already given that holdout up."""
    pending = [own for own in spent if own and not objects.keys(own.keys) <= retired]
    keys = {key for own in pending for key in objects.keys(own.keys)}
    return Spent(reason=pending[0].reason, keys=objects.put_keys(keys)) if pending else None
