"""Does a certificate state every waiver that the record gives it?"""

from kappaloop.audit.recompute import StoredEvidence
from kappaloop.audit.succession import BranchHistory, require
from kappaloop.loop.dealt import Version, edits, first_dealt
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Confirmed
from kappaloop.session.dealt import versions
from kappaloop.session.waivers import LookEvidence


def require_waivers(
    stored: StoredEvidence, line: BranchHistory, before: Standing, entry: Entry
) -> None:
    assert entry.evidence
    objects, details = stored.objects, entry.event(Confirmed)
    certificate = objects.get(Certificate, str(entry.standing.certificate))
    rows, earlier = objects.rows(entry.evidence.rows), list(line.telling.values())
    judge = stored.judge(entry.evidence.setup)
    look = LookEvidence(objects, judge, rows, details, earlier, stored.drawn)
    exact, by_kind = look.of_evidence(), look.of_history()
    if entry.rules == 1:
        lacking = [w for w in (*exact, *by_kind) if w.lacking_in_first_release(certificate.waivers)]
    else:
        stated = certificate.waiver_keys or []
        require(len(stated) == len(certificate.waivers), "issues a certificate that hides a waiver")
        # Another trail or branch may have added to a count, so those go by their kind.
        kinds = {own.key for own in stated}
        lacking = [w for w in exact if w not in stated] + [w for w in by_kind if w.key not in kinds]
        if not details.draw:
            _require_dealt(stored, line, before, entry)
    for waiver in lacking:
        require(False, f"issues a certificate without this waiver: {waiver.text.rstrip('.')}")


def _require_dealt(
    stored: StoredEvidence, line: BranchHistory, before: Standing, entry: Entry
) -> None:
    """The look may know more of what was dealt than its own trail does, but never less."""
    assert entry.evidence
    objects, after, setup = stored.objects, entry.standing, stored.setup(entry.evidence.setup)
    rows, told = objects.rows(entry.evidence.rows), entry.event(Confirmed).dealt
    today = Version(after.scope_of(setup.judge_fingerprint), setup.config.labels, rows)
    earlier = versions(objects, line.telling.values(), objects.sides(str(after.sides)).epoch)
    dealt = first_dealt(earlier, today, objects.keys(before.retired))
    if told:
        complete = {row.id for row in dealt} <= {row.id for row in objects.rows(told)}
    else:
        complete = not edits(dealt, rows)
    require(complete, "leaves out that its holdout was edited after it was dealt")
