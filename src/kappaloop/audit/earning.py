"""Did a look earn its certificate, and a sample its later due date?"""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from kappaloop.audit.recompute import StoredEvidence
from kappaloop.audit.succession import BranchHistory, Unearned, require
from kappaloop.audit.waivers import require_waivers
from kappaloop.errors import Refused
from kappaloop.loop.borrowing import is_borrowed
from kappaloop.loop.changes import compare
from kappaloop.loop.looks import Look, Mark, answers_rewritten, history
from kappaloop.loop.may_gate import CLOCK_SKEW
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.names import is_challenger
from kappaloop.loop.rows import HOLDOUT, SAMPLE, Row, keys_of, on, rater_counts
from kappaloop.loop.samples import is_provisional, require_fresh, require_top_up
from kappaloop.loop.sides import held_out, place
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Confirmed, Monitored
from kappaloop.session.certificate import fingerprints


def require_look(
    stored: StoredEvidence,
    line: BranchHistory,
    before: Standing,
    entry: Entry,
    marks: Mapping[str, Mark],
) -> None:
    """`marks` has every look in the workspace, by its entry's hash."""
    after, objects, found = entry.standing, stored.objects, entry.measurement
    assert entry.evidence and found and before.snapshot
    if found.raters_failed:
        return
    rows, setup = objects.rows(entry.evidence.rows), stored.setup(entry.evidence.setup)
    require_same_files(stored, before, entry)
    require(not before.spent, "looks at a spent holdout")
    holdout = on(HOLDOUT, rows)
    sides, retired = objects.sides(str(after.sides)), objects.keys(before.retired)
    gold = objects.rows(after.snapshot.rows) if after.snapshot else []
    unseen = [*held_out(sides, gold, retired), *filter(is_borrowed, rows)]
    if found.passed:
        require(
            on(HOLDOUT, gold) == on(HOLDOUT, place(sides, gold, retired, None)),
            "measures other items than the split holds out",
        )
    mark = entry.mark if entry.mark else marks.get(entry.event(Confirmed).stands)
    require(
        mark and mark.result == entry.result and _asked(objects.rows(mark.rows)) == _asked(holdout),
        "does not count its look",
    )
    require(mark and list(mark.judges) == setup.scopes(after), "counts its look as another judge's")
    past = history(entry.dimension, unseen, line.looks, [entry.dimension])
    if found.passed:
        require(not past.spent, f"passes on a holdout that is spent: {past.spent}")
        require(
            not answers_rewritten(past, setup.scopes(after), holdout),
            "has other verdicts from a judge that failed a look",
        )
        require_certificate(stored, before, entry, rows, len(past.having("failed")))
        require_waivers(stored, line, before, entry)
        first = min((look.at for look in past.having("passed")), default=entry.at)
        require_schedule(stored, before, entry, first.date())
    # A further pass neither spends the holdout nor moves the date, so it need not be kept.
    if entry.mark and not (found.passed and past.having("passed")):
        line.looks.append(Look(entry.mark, entry.hash, entry.dimension, entry.at, holdout, True))


def require_same_files(stored: StoredEvidence, before: Standing, entry: Entry) -> None:
    assert entry.evidence and before.snapshot
    old, new = before.snapshot, entry.evidence
    changed = compare(
        stored.parts(old.setup),
        stored.parts(new.setup),
        stored.objects.rows(old.rows),
        stored.objects.rows(new.rows),
        filed=stored.setup(old.setup).filed_with(stored.setup(new.setup)),
    ).names
    require(not changed, "looks at other files than those that passed calibration")


def _asked(rows: Sequence[Row]) -> list[Row]:
    return [row._replace(verdict=None, votes=(), identity="") for row in rows]


def require_certificate(
    stored: StoredEvidence, before: Standing, entry: Entry, rows: Sequence[Row], failed: int
) -> None:
    after, objects = entry.standing, stored.objects
    assert entry.evidence
    certificate = objects.get(Certificate, str(after.certificate))
    judge = stored.judge(entry.evidence.setup)
    borne_out = {
        "version": certificate.version == after.version,
        **{
            f"{name} fingerprint": certificate.fingerprints.get(name) == own
            for name, own in fingerprints(judge.dimension.setup, after, rows).items()
        },
        "model": certificate.model == judge.dimension.config.judge.model,
        "source of verdicts": certificate.verdicts_from == judge.origin,
        "fitted values": certificate.fitted == after.fitted,
        "members": certificate.members == judge.weights(after),
        "date": abs(certificate.issued - entry.at) <= CLOCK_SKEW,
        "holdout figures": certificate.holdout == entry.measurement,
        "calibration figures": (
            certificate.calibration == objects.get(Measurement, str(before.measurement))
        ),
        "raters": certificate.raters == dict(rater_counts(rows)),
        "count of looks": certificate.looks > certificate.failed_looks >= failed,
    }
    for name, holds in borne_out.items():
        require(holds, f"issues a certificate whose {name} the record does not bear out")
    require(after.demotion is None, "freezes a judge that is still demoted")


def require_sample(
    stored: StoredEvidence, line: BranchHistory, before: Standing, entry: Entry
) -> None:
    after, objects, found = entry.standing, stored.objects, entry.measurement
    assert entry.evidence and found and before.snapshot
    require(
        stored.parts(entry.evidence.setup) == stored.parts(before.snapshot.setup),
        "measures another judge or policy than the frozen one",
    )
    config = stored.setup(entry.evidence.setup).config
    rows, frozen = objects.rows(entry.evidence.rows), objects.rows(before.snapshot.rows)
    require(on(SAMPLE, rows) == rows, "leaves items of its sample out")
    corpus = config.monitor.fixed_corpus and _asked(rows) == _asked(
        [row._replace(side=SAMPLE) for row in on(HOLDOUT, frozen)]
    )
    try:
        if entry.step == "top-up" and before.demotion:
            first = objects.rows(before.demotion.sample.rows)
            require_top_up("", first, rows, config.monitor.firm_items)
        if extends := entry.event(Monitored).extends:
            first = objects.rows(extends)
            require(is_challenger(entry.dimension), "measures a sample for the second time")
            require_top_up("", first, rows, len(first) + 1)
            line.sampled -= keys_of(first)
        if not corpus:
            keys = keys_of(rows)
            require_fresh("", rows, (keys & keys_of(frozen)) | (keys & line.sampled))
    except Refused:
        raise Unearned("rests on a sample that is too small, not fresh or not kept whole") from None
    if found.passed:
        require(after.demotion is None, "passes, and keeps a demotion")
        drawn = entry.event(Monitored).drawn or entry.at.date()
        require_schedule(stored, before, entry, min(drawn, entry.at.date()))
    else:
        demotion = after.demotion
        require(demotion and demotion.sample.rows == entry.evidence.rows, "forgets its sample")
        lenient = entry.step == "monitor" and not corpus and is_provisional(config, found)
        require(lenient or not after.provisional, "calls a firm demotion provisional")
    if not after.provisional:  # A top-up has the same items again.
        line.sampled |= keys_of(rows)


def require_schedule(stored: StoredEvidence, before: Standing, entry: Entry, earned: date) -> None:
    after = entry.standing
    assert entry.evidence
    days = timedelta(stored.setup(entry.evidence.setup).config.monitor.every_days)
    latest = max(earned, before.checked or earned)
    require(
        after.checked and after.checked <= latest and after.due == after.checked + days,
        f"sets the next check for {after.due}, where the evidence earns {latest + days}",
    )
