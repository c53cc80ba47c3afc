"""What the record says about a challenger and the samples that demoted its dimension's judges."""

from collections.abc import Iterable, Sequence

from kappaloop.loop.promotion import FailingSample, require_no_escape
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Monitored
from kappaloop.record.objects import Objects
from kappaloop.workspace.dimension import Setup


def require_held(
    objects: Objects, name: str, before: Standing, own: Sequence[Entry], others: Iterable[Entry]
) -> None:
    """`own` leads up to the certified challenger `name`, and `before` is its dimension."""
    incoming = own[-1].standing
    assert incoming.snapshot and incoming.certificate
    issued = objects.get(Certificate, incoming.certificate).issued
    failing = [
        FailingSample(
            name=sample.name,
            path=sample.path,
            rows=objects.rows(sample.rows),
            judge=entry.standing.judge,
            open=_is_open(before, entry),
            recovered=issued >= entry.at,
        )
        for entry in _demotions([*others, *own])
        if entry.standing.demotion and (sample := entry.standing.demotion.sample)
    ]
    measured = (e.evidence for e in own if failing and e.standing.judge == incoming.judge)
    answered = [row for evidence in filter(None, measured) for row in objects.rows(evidence.rows)]
    policy = objects.get(Setup, incoming.snapshot.setup).config
    require_no_escape(name, policy, incoming.judge, answered, failing)


def _demotions(entries: Iterable[Entry]) -> list[Entry]:
    """The last word on each judge and sample, where that is a demotion."""
    found: dict[tuple[str | None, str], Entry] = {}
    lifted = set()
    for entry in sorted(entries, key=lambda entry: entry.at):
        demotion, judge = entry.standing.demotion, entry.standing.judge
        if entry.step == "top-up" and entry.result == "passed":
            lifted.add((judge, entry.event(Monitored).sample))
        elif entry.step in ("monitor", "top-up", "demote") and demotion:
            found[judge, demotion.sample.name] = entry
    return [e for key, e in found.items() if key not in lifted or not e.standing.provisional]


def _is_open(dimension: Standing, entry: Entry) -> bool:
    ours, theirs = dimension.demotion, entry.standing.demotion
    return bool(ours and theirs and ours.sample == theirs.sample)
