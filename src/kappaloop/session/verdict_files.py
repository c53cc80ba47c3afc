"""Verdicts from files must be whole, and must be this judge's own."""

import re
from collections.abc import Sequence
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.files.tables import read_rows
from kappaloop.loop.answers import read
from kappaloop.loop.names import are_rivals
from kappaloop.loop.rows import Row, rater_counts
from kappaloop.loop.visibility import nameable, visible
from kappaloop.loop.wording import count, listing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Vouched
from kappaloop.session.step import Step
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import ADJUDICATED, GOLD, LABELS

_OUR_FINGERPRINT = re.compile(r"[0-9a-f]{32}")


def measurements(entries: Sequence[Entry]) -> list[Entry]:
    """One entry for each judge and set of rows that were measured together."""
    found = {(e.standing.scope, e.evidence.rows): e for e in entries if e.evidence}
    return [e for e in found.values() if e.measurement and e.measurement.confusion is not None]


def require_complete(step: Step, rows: Sequence[Row], folder: str) -> None:
    for source, file in step.judge.files(folder):
        path = step.workspace.root / file
        if not path.exists():
            problem = "is missing. Save the judge's verdicts there, with the columns id,label."
            raise InputError.at(path, None, problem)
        if missing := [row for row in rows if row.answers[source.index] is None]:
            problem = (
                f"has no verdict for {count(len(missing), 'item')} ({_named(step, missing)}). Add "
                "a row for each, with an empty label if the judge gave none. `kappaloop items` "
                "exports them."
            )
            raise InputError.at(path, None, problem)
        _require_no_labels(step, path, rows, folder)
        verdicts = step.filed(file)
        whose = f" in {path.name}" if source.member else ""
        if extra := len(verdicts.keys() - {row.id for row in rows}):
            step.notes.append(
                f"Ignored{whose}: {count(extra, 'verdict')} on ids with no gold label."
            )
        off_scale = [row for row in rows if row.id in verdicts and verdicts[row.id].raw]
        sides = step.sides if folder == GOLD else step.readable_sides
        strays = [] if step.options.dry_run else visible(sides, off_scale)
        if shown := [f"{row.id} ({verdicts[row.id].raw[:20]!r})" for row in strays]:
            step.notes.append(f"Off the scale{whose}, and so unanswered: {listing(shown)}.")


def _require_no_labels(step: Step, path: Path, rows: Sequence[Row], folder: str) -> None:
    """Gold agrees with itself, so neither its files nor a copy of them can stand for a judge."""
    own = [(step.workspace.root / folder / name).resolve() for name in (LABELS, ADJUDICATED)]
    cells = read_rows(path, ["id"], ["rater"], encoding=step.dimension.config.encoding)
    raters = {rater.casefold() for _, (_, rater) in cells} & rater_counts(rows).keys()
    if raters or path.resolve() in own:
        whose = f" by {listing(sorted(raters))}" if raters else ""
        problem = (
            f"holds gold's own labels{whose}, and no judge's verdicts. Set `verdicts` in "
            f"configs/{step.name}.toml to a file of the judge's answers (id,label)."
        )
        raise InputError.at(path, None, problem)


def _named(step: Step, rows: Sequence[Row]) -> str:
    ids = nameable(step.workspace.record.sides(), (row.id for row in rows))
    hidden = [f"{len(rows) - len(ids)} held out"] if len(ids) < len(rows) else []
    return ", ".join(filter(None, [listing(ids), *hidden]))


def require_own_verdicts(step: Step, rows: Sequence[Row], folder: str = GOLD) -> None:
    """Refuse recorded verdicts that are another judge's, unless the user vouches for them."""
    if step.options.same_verdicts:
        return
    folders = step.folders if folder == GOLD else [folder]
    for source in step.judge.sources:
        own, index, supplied = source.dimension.setup.judge_fingerprint, source.index, set[str]()
        for _, file in (file for place in folders for file in source.files(place)):
            verdicts = step.filed(file)
            given = {
                r.id: r.answers[index] for r in rows if r.id in verdicts and r.id not in supplied
            }
            supplied.update(given)
            makers = _makers(step, given, folder)
            stated = {verdicts[id_].fingerprint for id_ in given}
            others = (makers | set(filter(_OUR_FINGERPRINT.fullmatch, stated))) - {own}
            if others and own not in makers:
                raise Refused(
                    f"{file} holds the verdicts of "
                    "another version of this judge. Run the judge again and save its answers. If "
                    "it really answered every item alike, add --same-verdicts, which is recorded."
                )


def _makers(step: Step, given: dict[str, str | None], folder: str) -> set[str]:
    """The judges that were measured on these same answers, or vouched for as giving them."""
    trails = [trail for trail in step.workspace.record.trails() if step.is_own(trail.name)]
    if folder != GOLD:  # Two good judges often answer a small sample alike.
        trails = [trail for trail in trails if not are_rivals(trail.name, step.name)]
    entries = [entry for trail in trails for entry in trail.entries]
    vouched = [e for e in entries if e.step in ("fix", "change") and e.event(Vouched).same_verdicts]
    makers = set()
    for entry in (*measurements(entries), *vouched):
        if not (stored := entry.evidence or entry.standing.snapshot):
            continue
        answers = [(row.id, row.answers) for row in step.objects.rows(stored.rows)]
        for index, source in enumerate(step.objects.get(Setup, stored.setup).sources):
            old = [(id_, own[index]) for id_, own in answers if own[index] is not None]
            alike = [_same_verdict(answer, given[id_]) for id_, answer in old if id_ in given]
            if alike and all(alike) and 2 * len(alike) >= min(len(old), len(given)):
                makers.add(source.judge_fingerprint)
    return makers


def _same_verdict(one: str | None, other: str | None) -> bool:
    """By label or score: to start reading a file's confidences makes it no other judge's."""
    return one == other or (None not in (one, other) and read(str(one))[:2] == read(str(other))[:2])
