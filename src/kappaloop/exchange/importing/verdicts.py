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
from kappaloop.workspace.verdicts import AnswerReader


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
    table = _table(edits, file, config)
    held, given = table.held(name, Scale(config.labels)), _checked(edits, marks, config, found)
    # Nothing below says where or how often the two differ. Given the labels as verdicts, that
    # would tell how the judge does on the holdout.
    differ = any(key in held and not _same(config, held[key][0], given[key]) for key in given)
    if differ and folder == GOLD:
        _as_next_version(edits, name, config, given, found)
        return {id_ for id_, _ in (*held, *given)}
    if differ and measured:
        raise Refused(
            f"verdicts would change in {file}, which has been measured. Import fresh items under "
            "another --sample name."
        )
    if differ:
        edits.altered.append(f"verdicts in {file}")
        table.removed.update(line for key in given if key in held for line in held[key][1])
    _add(
        edits,
        table,
        name,
        [mark for key, mark in given.items() if differ or key not in held],
        found,
    )
    return {id_ for id_, _ in (*held, *given)}


def _table(edits: Edits, file: str, config: Config) -> Table:
    """A file may hold its scores in a column of either name, so only its ids are required."""
    return edits.table(file, ("id",) if config.judge.score else ("id", "label"), config.encoding)


def _same(config: Config, held: str, mark: Mark) -> bool:
    if held == mark.label:
        return True
    read = AnswerReader(Scale(config.labels), config.form).verdict
    return read(held).text(config.form) == read(mark.label).text(config.form)


def _checked(edits: Edits, marks: list[Mark], config: Config, found: Imported) -> dict[Key, Mark]:
    scale = Scale(config.labels)
    read = AnswerReader(scale, config.form).verdict
    decided = [mark for mark in marks if not (config.judge.unsure and read(mark.label).deferred)]
    coded_verdicts(*indexed(decided), scale, found, config.judge.score)
    given = one_each(marks, scale, rated=False)
    strays = [mark for mark in given.values() if read(mark.label).raw]
    if strays:
        edits.notes.append(
            f"Not on the scale, and so unanswered: {count(len(strays), 'verdict')} "
            f"({places(strays)})."
        )
    return given


def _add(edits: Edits, table: Table, name: str, marks: list[Mark], found: Imported) -> None:
    column = "label" if "label" in table.header else "score"
    table.added += (
        {"id": m.id, column: m.label, "dimension": name, "explanation": m.note}
        | {"confidence": found.confidences.get((m.path, m.line), "")}
        for m in marks
    )
    edits.counts[name]["verdicts"] += len(marks)


def _as_next_version(
    edits: Edits, name: str, config: Config, given: dict[Key, Mark], found: Imported
) -> None:
    """Other answers are another judge's, so they get a file of their own."""
    scale = Scale(config.labels)
    for number in numbers(2):
        file = f"{GOLD}/verdicts/{name}-v{number}.csv"
        table = _table(edits, file, config)
        if not table.path.exists():
            _add(edits, table, name, list(given.values()), found)
            break
        held = table.held(name, scale)
        if all(key in held and _same(config, held[key][0], given[key]) for key in given):
            break
    edits.advice.append(
        f"{config.judge.verdicts} has verdicts for these items already, so the new ones "
        f'are kept apart. To measure them, set verdicts = "{file}" in configs/{name}.toml, '
        "with the model or prompt that gave them."
    )
