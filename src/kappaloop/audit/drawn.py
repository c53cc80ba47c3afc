"""Replay a drawn look from the record alone: its bets, its draw, each count and its result."""

import math
from collections.abc import Sequence

import numpy as np

from kappaloop.audit.earning import require_certificate, require_same_files, require_schedule
from kappaloop.audit.recompute import StoredEvidence, difference
from kappaloop.audit.succession import BranchHistory, Unearned, require
from kappaloop.audit.waivers import require_waivers
from kappaloop.errors import Refused
from kappaloop.loop.drawn.counting import Tally
from kappaloop.loop.drawn.earlier import alpha_after, earlier_looks
from kappaloop.loop.drawn.model import DrawnLook
from kappaloop.loop.drawn.opening import require_coverage, require_drawable, require_enough
from kappaloop.loop.looks import Look
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, Row, keys_of, on
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.loop.states import State
from kappaloop.record.entry import Entry
from kappaloop.record.events import Confirmed, Looked
from kappaloop.session.drawn import basis_of, counted_rows, look_after, open_look, tally_of


def is_drawn(entry: Entry) -> bool:
    return entry.step == "look" or bool(entry.event(Confirmed).draw)


def require_look_kept(stored: StoredEvidence, before: Standing, entry: Entry) -> None:
    """For a step that is not the look's own."""
    after = entry.standing
    require(
        after.look == look_after(stored.objects, before.look, after),
        f"changes the drawn look, which `{entry.step}` cannot do",
    )
    if entry.step == "confirm":
        require(after.joined == before.joined, "adds a sample to calibration")
        require(not (entry.mark and entry.mark.drawn), "does not count its look")


def require_drawn(
    stored: StoredEvidence,
    line: BranchHistory,
    before: Standing,
    entry: Entry,
    passes: Sequence[Look],
) -> None:
    """`passes` has the looks that passed in other trails, which may have reset the count."""
    look, old, details = entry.standing.look, open_look(before), entry.event(Looked)
    assert look and before.snapshot
    if details.abandoned:
        require(old and look == old.given_up(), "abandons a look that is not open")
        return
    require(before.state == State.HOLDOUT_CONFIRM, "looks at a judge that is not calibrated")
    require(look.basis == basis_of(stored.objects, before), "draws for another judge or policy")
    tally = tally_of(stored.objects, look, stored.setup(before.snapshot.setup))
    require(0 < look.drawn <= tally.test.limit, "hands out items that its draw does not have")
    if details.opened:
        require(not old and not look.labelled and look.status == "open", "opens a second look")
        require(entry.mark and entry.mark.drawn == look.draw, "does not count its look")
        _require_fair(stored, line, before, entry, tally, passes)
        return
    assert old
    counted = _require_counted(stored, old, look, tally)
    if entry.step == "look":
        require(look.status == "open", "ends a look without measuring it")
    else:
        _require_result(stored, line, before, entry, tally, counted)


def _require_fair(
    stored: StoredEvidence,
    line: BranchHistory,
    before: Standing,
    entry: Entry,
    tally: Tally,
    passes: Sequence[Look],
) -> None:
    assert before.snapshot
    pool, fixed, test = tally.pool, tally.fixed, tally.test
    try:
        require_drawable(pool.policy)
        require_enough("", len(pool.rows), 0)
        require_coverage(pool, on(CALIBRATION, stored.objects.rows(before.snapshot.rows)))
    except Refused:
        raise Unearned("opens a look on a pool or policy that allows none") from None
    gold, judge = stored.objects.rows(before.snapshot.rows), stored.judge(before.snapshot.setup)
    seen = keys_of(gold) | line.sampled
    require(seen.isdisjoint(keys_of(pool.rows)), "draws from items that were in use")
    require(
        judge.bears_out(
            [row._replace(side=HOLDOUT) for row in (*pool.rows, *pool.deferred)], HOLDOUT, before
        ),
        "has verdicts that its votes do not give",
    )
    known = [*line.taken, *(look for look in passes if look.at <= entry.at)]
    require(
        fixed.earlier >= earlier_looks(entry.dimension, [], known)
        and math.isclose(fixed.alpha, alpha_after(pool.policy.gate.confidence, fixed.earlier)),
        "takes a larger chance of error than the looks before it leave",
    )
    chances = test.strata.chances
    require(
        (chances >= 0).all()
        and math.isclose(chances.sum(), 1)
        and test.bets.fair(test.strata, test.scaled),
        "stores bets that a judge at the threshold could expect to win",
    )
    shares = [fixed.pool.shares.get(name, 0) for name in pool.names]
    require(
        fixed.pool.judged == len(pool.rows) and np.allclose(shares, pool.shares, atol=1e-6),
        "describes another pool than the one that it stores",
    )
    require(
        fixed.order == pool.order(fixed.seed, chances), "stores a draw that its seed does not give"
    )


def _require_counted(
    stored: StoredEvidence, old: DrawnLook, look: DrawnLook, tally: Tally
) -> list[Row]:
    require(
        (look.folder, look.draw, look.pool) == (old.folder, old.draw, old.pool),
        "swaps the open look for another",
    )
    require(
        old.labelled <= look.labelled <= old.drawn <= look.drawn, "forgets labels that it counted"
    )
    earlier, rows = counted_rows(stored.objects, old), counted_rows(stored.objects, look)
    unlabelled = [row._replace(ratings={}, adjudicated=None) for row in rows]
    require(unlabelled == tally.order[: len(rows)], "counts other items than it drew")
    require(
        all(map(tally.is_no_better, earlier, rows)),
        "lets a label that was counted change in the judge's favour",
    )
    stop = tally.stop(rows, len(earlier))
    # While a counted item is tied, no label is added and the look does not end.
    waits = look.status == "open" and len(rows) == len(earlier)
    require(
        waits or (stop.rows == rows and (stop.status == "open") == (look.status == "open")),
        "does not stop where its test does",
    )
    return rows


def _require_result(
    stored: StoredEvidence,
    line: BranchHistory,
    before: Standing,
    entry: Entry,
    tally: Tally,
    counted: Sequence[Row],
) -> None:
    after, objects, recorded = entry.standing, stored.objects, entry.measurement
    assert entry.evidence and recorded and after.look and after.snapshot
    require_same_files(stored, before, entry)
    rows = objects.rows(entry.evidence.rows)
    found = tally.measure(counted, [row for row in rows if not row.sample])
    if problem := difference(recorded, found):
        raise Unearned(problem)
    result = "passed" if found.passed else "failed"
    require(
        result == entry.result == after.look.status, f"says {entry.result}, but the gate differs"
    )
    require(
        objects.get(Measurement, str(after.measurement)) == recorded
        and after.measured == entry.evidence
        and after.snapshot.setup == entry.evidence.setup
        and all(row in counted for row in on(HOLDOUT, rows))
        and [own.path for own in after.joined] == [*(s.path for s in before.joined), tally.folder],
        "keeps other files than it measured",
    )
    mark = entry.mark
    require(
        mark and (mark.result, mark.drawn) == (result, after.look.draw), "does not count its look"
    )
    if found.passed:
        require_certificate(stored, before, entry, rows, tally.fixed.earlier)
        pool = objects.get(Certificate, str(after.certificate)).pool
        require(pool == tally.fixed.pool, "issues a certificate that names another pool")
        require_waivers(stored, line, before, entry)
        require_schedule(stored, before, entry, entry.at.date())
