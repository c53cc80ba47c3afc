"""What a dimension's judge and its challengers share: the holdout, and the monthly samples."""

from contextlib import suppress
from datetime import date

from kappaloop.errors import BrokenRecord, Refused
from kappaloop.loop.names import are_rivals, dimension_of, is_challenger
from kappaloop.record.entry import Entry
from kappaloop.record.events import Monitored, Promoted
from kappaloop.record.trail import Trail
from kappaloop.session.dimension_view import DimensionView


def rival_trails(view: DimensionView) -> list[Trail]:
    """The sound trails of the dimension's other judges, past ones included."""
    found = []
    for trail in view.workspace.record.trails():
        with suppress(BrokenRecord):  # One judge's broken record is not another's.
            if are_rivals(view.name, trail.name) and trail.entries:
                found.append(trail)
    return found


def require_not_promoted(view: DimensionView) -> None:
    """A promoted judge's record goes on in its dimension's trail, and ends in its own."""
    head, dimension = view.trail.head, dimension_of(view.name)
    if not (head and is_challenger(view.name)):
        return
    theirs = view.workspace.record.trail(dimension).entries
    if any(entry.event(Promoted).entry == head["hash"] for entry in theirs):
        raise Refused(
            f"{view.name} was promoted, and the certificate of that time rests on its trail. "
            "Give the challenger another name."
        )


def checks(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.step in ("monitor", "top-up")]


def dimension_checks(view: DimensionView) -> list[Entry]:
    """For a challenger, the samples that its dimension has been measured on, oldest first."""
    if not is_challenger(view.name):
        return []
    entries = DimensionView(view.workspace, dimension_of(view.name)).lineage
    return sorted(checks(entries), key=lambda entry: entry.at)


def excused_samples(view: DimensionView, own: list[Entry]) -> set[str]:
    """The samples from before a challenger's time. It owes the latest, and all from then on."""
    theirs = list(dict.fromkeys(entry.event(Monitored).sample for entry in dimension_checks(view)))
    certificate = view.standing.certificate
    done = {e.event(Monitored).sample for e in own if e.standing.certificate == certificate}
    first = next((i for i, name in enumerate(theirs) if name in done), len(theirs) - 1)
    return set(theirs[:first])


def outgrown(view: DimensionView, own: list[Entry]) -> list[Entry]:
    """A challenger's checks of samples that were topped up afterwards, which it takes again."""
    top_ups = (e for e in dimension_checks(view) if e.step == "top-up" and e.evidence)
    sizes = {e.event(Monitored).sample: _size(view, e) for e in top_ups}
    return [
        entry
        for entry in own
        if entry.result == "passed"
        and (size := sizes.get(entry.event(Monitored).sample))
        and _size(view, entry) < size
    ]


def first_checked(view: DimensionView, folder: str) -> date | None:
    """For a challenger, the date that this sample had for its dimension. It is no newer now."""
    theirs = (e for e in dimension_checks(view) if e.event(Monitored).path == folder)
    return next((entry.event(Monitored).drawn or entry.at.date() for entry in theirs), None)


def failed_by_rivals(view: DimensionView) -> set[str]:
    """The sample folders that another of the dimension's judges may have topped up."""
    failed = (e for trail in rival_trails(view) for e in checks(trail.entries))
    return {entry.event(Monitored).path for entry in failed if entry.result == "failed"}


def _size(view: DimensionView, entry: Entry) -> int:
    return len(view.objects.rows(entry.evidence.rows)) if entry.evidence else 0
