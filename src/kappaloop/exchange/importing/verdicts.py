"""Imported verdicts. One that differs from a recorded one never replaces it in gold."""

from itertools import count as numbers

from kappaloop.errors import Refused
from kappaloop.exchange.formats.checks import coded_verdicts
from kappaloop.exchange.formats.model import Imported, Mark
from kappaloop.exchange.importing.edits import Edits, Key, Table, indexed, one_each, places
from kappaloop.judges.protocol import Judge
from kappaloop.loop.wording import count, listing
from kappaloop.workspace.config import Config
from kappaloop.workspace.gold import GOLD
from kappaloop.workspace.scale import Scale

HEADER = ("id", "label")


def add_verdicts(
    edits: Edits, folder: str, judge: Judge, marks: list[Mark], found: Imported, measured: bool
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
    held, given = table.held(name, scale), _checked(edits, marks, scale, found)
    # Nothing below says where or how often the two differ. Given the labels as verdicts, that
    # would tell how the judge does on the holdout.
    differ = any(key in held and not _same(scale, held[key][0], given[key]) for key in given)
    if differ and folder == GOLD:
        _as_next_version(edits, name, config, given)
        return {id_ for id_, _ in (*held, *given)}
    if differ and measured:
        raise Refused(
            f"verdicts would change in {file}, which has been measured. Import fresh items under "
            "another --sample name."
        )
    if differ:
        edits.altered.append(f"verdicts in {file}")
        table.removed.update(line for key in given if key in held for line in held[key][1])
    _add(edits, table, name, [mark for key, mark in given.items() if differ or key not in held])
    return {id_ for id_, _ in (*held, *given)}


def _same(scale: Scale, held: str, mark: Mark) -> bool:
    return scale.match(held) == scale.match(mark.label)


def _checked(edits: Edits, marks: list[Mark], scale: Scale, found: Imported) -> dict[Key, Mark]:
    coded_verdicts(*indexed(marks), scale, found)
    given = one_each(marks, scale, rated=False)
    strays = [mark for mark in given.values() if mark.label and not scale.match(mark.label)]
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


def _as_next_version(edits: Edits, name: str, config: Config, given: dict[Key, Mark]) -> None:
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
        f"{config.judge.verdicts} has verdicts for these items already, so the new ones "
        f'are kept apart. To measure them, set verdicts = "{file}" in configs/{name}.toml, '
        "with the model or prompt that gave them."
    )
