"""`confirm --samples`: the unshown monthly samples, as more holdout for a challenger."""

from collections.abc import Sequence
from dataclasses import dataclass

from kappaloop.errors import InputError, Refused
from kappaloop.loop.borrowing import as_holdout, borrowable
from kappaloop.loop.names import dimension_of, is_challenger
from kappaloop.loop.rows import HOLDOUT, Row, is_intact
from kappaloop.loop.waivers import latest
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Monitored
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.judging import judged
from kappaloop.session.results import Estimated, Usage
from kappaloop.session.rivals import checks, dimension_checks, rival_trails
from kappaloop.session.step import DryRun, Step
from kappaloop.workspace.gold import GOLD


@dataclass(frozen=True)
class Borrowed:
    sample: str
    folder: str
    entry: str
    """The hash of the entry that measured it."""
    rows: list[Row]


def unshown_samples(view: DimensionView, gold: Sequence[Row]) -> list[Borrowed]:
    held = {
        entry.event(Monitored).path: entry
        for entry in dimension_checks(view)
        if entry.result == "passed" and entry.event(Monitored).path
    }
    trails = [view.trail, *rival_trails(view)] if held else []
    failed = (e for trail in trails for e in checks(trail.entries) if e.result == "failed")
    found = borrowable(
        {path: view.objects.rows(e.evidence.rows) for path, e in held.items() if e.evidence},
        [entry.event(Monitored).path for entry in failed],
        view.objects.keys(view.standing.retired),
    )
    labels = view.dimension.config.labels
    return [
        Borrowed(held[folder].event(Monitored).sample, folder, held[folder].hash, own)
        for folder, rows in found.items()
        if (own := as_holdout(rows, gold)) and all(row.gold in labels for row in own)
    ]


def borrow(step: Step, gold: Sequence[Row]) -> list[Borrowed]:
    if not is_challenger(step.name):
        raise InputError("--samples is for a challenger's look. Leave it out.")
    if not (found := unshown_samples(step, gold)):
        raise Refused(
            f"{dimension_of(step.name)} has no monthly sample to add: a sample counts only once "
            "the judge has held on it, and while no judge has failed on it. Leave --samples out."
        )
    for sample in found:
        now = {row.id: row for row in step.labelled(sample.folder)}
        if lost := sum(row.id not in now or not is_intact(row, now[row.id]) for row in sample.rows):
            raise Refused(
                "--samples adds every sample on which no judge has failed, and "
                f"{count(lost, 'item')} of sample {sample.sample} changed or went. Restore "
                f"{sample.folder}, or leave --samples out."
            )
    step.notes.append(f"The look includes the samples {listing(own.sample for own in found)}.")
    return found


def take_waivers(step: Step) -> None:
    """Whatever weakened the samples for the judge weakens a certificate that rests on them."""
    theirs = step.workspace.record.trail(dimension_of(step.name)).standing.waivers
    step.update(waivers=latest([*step.standing.waivers, *theirs]))


def offer(view: DimensionView, gold: Sequence[Row]) -> str:
    """A sentence for a challenger whose holdout is too small, if it could borrow."""
    items = sum(len(sample.rows) for sample in unshown_samples(view, gold))
    command = f"`kappaloop confirm {view.name} --samples`"
    return f"{command} adds {count(items, 'item')} from monthly samples. " if items else ""


def judged_with(
    step: Step, rows: Sequence[Row], samples: Sequence[Borrowed]
) -> tuple[list[Row], list[Row]]:
    """Gold's rows and the samples', with the holdout judged. A dry run foresees them all."""
    parts = [
        (list(rows), GOLD),
        *((step.with_recorded(s.rows, [s.folder]), s.folder) for s in samples),
    ]
    found, cut_short, start = [], False, len(step.findings)
    for own, folder in parts:
        try:
            found.append(judged(step, own, HOLDOUT, folder))
        except DryRun:
            cut_short = True
    if cut_short:
        each = [own.estimate for own in step.findings[start:] if isinstance(own, Estimated)]
        step.findings += [Estimated(estimate=_total(each))] if each else []
        raise DryRun
    return found[0], [row for own in found[1:] for row in own]


def _total(parts: Sequence[Usage]) -> Usage:
    values = {name: [getattr(own, name) for own in parts] for name in Usage.model_fields}
    return Usage.model_validate({k: None if None in v else sum(v) for k, v in values.items()})
