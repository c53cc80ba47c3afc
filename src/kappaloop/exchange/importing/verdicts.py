"""Imported verdicts. One that differs from a recorded one never replaces it in gold."""

from itertools import count as numbers

from kappaloop.errors import InputError, Refused
from kappaloop.exchange.formats.model import Mark
from kappaloop.exchange.importing.edits import Edits, Key, Table, one_each, places
from kappaloop.files.tables import listed
from kappaloop.judges.protocol import Judge
from kappaloop.loop.wording import count, listing
from kappaloop.workspace.config import Config
from kappaloop.workspace.gold import GOLD
from kappaloop.workspace.scale import Scale

HEADER = ("id", "label")


def add_verdicts(
    edits: Edits, folder: str, judge: Judge, marks: list[Mark], measured: bool
) -> set[str]:
    """Returns the ids that will have a verdict. `measured`: a step has read this sample."""
    name, config = judge.dimension.name, judge.dimension.config
    if (file := judge.own_file(folder)) is None:
        files = [own.path for own in judge.files(folder)]
        why = (
            f"is a panel. Save each recorded member's in its own file: {listing(files, 25)}"
            if files
            else "calls its judge"
        )
        if marks:
            edits.notes.append(f"Left out: {count(len(marks), 'verdict')}; {name} {why}.")
        return set()
    scale = Scale(config.labels)
    table = edits.table(file, HEADER, config.encoding)
    held, given = table.held(name, scale), _checked(edits, marks, scale)
    differing = [key for key in given if key in held and not _same(scale, held[key][0], given[key])]
    if differing and folder == GOLD:
        _as_next_version(edits, name, config, given, len(differing))
        return {id_ for id_, _ in (*held, *given)}
    if differing and measured:
        raise Refused(
            f"{count(len(differing), 'verdict')} would change in {file}, which has been measured. "
            "Import fresh items under another --sample name."
        )
    if differing:
        edits.altered.append(f"{count(len(differing), 'verdict')} in {file}")
        table.removed.update(line for key in differing for line in held[key][1])
    chosen = [given[key] for key in given if key not in held] + [given[key] for key in differing]
    _add(edits, table, name, chosen)
    return {id_ for id_, _ in (*held, *given)}


def _same(scale: Scale, held: str, mark: Mark) -> bool:
    return scale.match(held) == scale.match(mark.label)


def _checked(edits: Edits, marks: list[Mark], scale: Scale) -> dict[Key, Mark]:
    one_each(marks, lambda mark: scale.match(mark.label) or "", rated=False)
    given = {(m.id, ""): m._replace(label=scale.match(m.label) or m.label) for m in marks}
    strays = [mark for mark in given.values() if mark.label and not scale.match(mark.label)]
    if len(strays) * 2 > len(given):
        problem = (
            f"{len(strays):,} of {len(given):,} verdicts, such as {strays[0].label[:40]!r}, are "
            f"not among {listed(scale.labels)}. This is the wrong column (--judge) or the wrong "
            "scale."
        )
        raise InputError.at(strays[0].path, strays[0].line, problem)
    if strays:
        edits.notes.append(
            f"Not on the scale, and so unanswered: {count(len(strays), 'verdict')} "
            f"({places(strays)})."
        )
    return given


def _add(edits: Edits, table: Table, name: str, marks: list[Mark]) -> None:
    table.added += (
        {"id": m.id, "label": m.label, "dimension": name, "explanation": m.note} for m in marks
    )
    edits.counts[name]["verdicts"] += len(marks)


def _as_next_version(
    edits: Edits, name: str, config: Config, given: dict[Key, Mark], differing: int
) -> None:
    """Other answers are another judge's, so they get a file of their own."""
    scale = Scale(config.labels)
    for number in numbers(2):
        file = f"{GOLD}/verdicts/{name}-v{number}.csv"
        table = edits.table(file, HEADER, config.encoding)
        if not table.path.exists():
            _add(edits, table, name, list(given.values()))
            break
        held = table.held(name, scale)
        if all(key in held and _same(scale, held[key][0], given[key]) for key in given):
            break
    edits.advice.append(
        f"These verdicts differ from {config.judge.verdicts} on {count(differing, 'item')}, so "
        f'they are kept apart. To measure them, set verdicts = "{file}" in configs/{name}.toml, '
        "with the model or prompt that gave them."
    )
