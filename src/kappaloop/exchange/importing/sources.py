"""What the named files hold, sorted by the folder and dimension that it is for."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats.files import read_files
from kappaloop.exchange.formats.layout import NoIds, NoRatings
from kappaloop.exchange.formats.model import Imported, Mark, Options, Run
from kappaloop.exchange.formats.spellings import mapped
from kappaloop.exchange.init import DEFAULT
from kappaloop.files.tables import listed
from kappaloop.labelling.sheet_reading import SheetLabel, read_sheet
from kappaloop.loop.wording import count
from kappaloop.workspace.dimension import NAME
from kappaloop.workspace.gold import GOLD, SAMPLES

_VERDICTS_ONLY = "Verdicts only: raters' columns would take --rater or --gold."


@dataclass(frozen=True)
class Request:
    files: Sequence[Path]
    options: Options
    items: Path | None = None
    sample: str | None = None
    weights: str | None = None
    single_rater: str | None = None
    force: bool = False
    dry_run: bool = False


@dataclass
class Part:
    """One dimension's share of a folder."""

    ratings: list[Mark] = field(default_factory=list)
    adjudications: list[Mark] = field(default_factory=list)
    anchors: list[Mark] = field(default_factory=list)
    verdicts: list[Mark] = field(default_factory=list)


@dataclass
class Batch:
    """All that goes to one folder."""

    parts: dict[str, Part] = field(default_factory=dict)
    items: dict[str, dict[str, Any]] = field(default_factory=dict)


def read_sources(request: Request, known: Sequence[str]) -> tuple[Imported, dict[str, Batch]]:
    """`known` are the workspace's dimensions."""
    if request.sample is not None and not NAME.fullmatch(request.sample):
        raise InputError(f"--sample is {request.sample!r}. Use letters, digits, - and _.")
    folder = f"{SAMPLES}/{request.sample}" if request.sample else GOLD
    paths = [path for named in request.files for path in _opened(named)]
    sheets = {path: read_sheet(path) for path in paths}
    others = [path for path, labels in sheets.items() if labels is None]
    if len(others) < len(sheets) or any(path.is_dir() for path in request.files):
        if others:
            problem = "`kappaloop label --export` did not write this. Import it by itself."
            raise InputError.at(others[0], None, problem)
        if request.items:
            raise InputError("raters' sheets name items that are here already. Leave --items out.")
        return _from_sheets(sheets, known, folder if request.sample else None, request.options)
    if len(paths) > 2:
        raise InputError("name one file of labels and at most one of verdicts. Import each set.")
    found = _read(request, bool(known), *paths)
    return found, {folder: _sorted(found, known, bool(request.sample))}


def _opened(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Excel keeps a lock file beside each workbook that is open.
    sheets = [p for p in sorted(path.iterdir()) if p.suffix.lower() == ".xlsx"]
    if not (sheets := [p for p in sheets if not p.name.startswith(("~$", "."))]):
        raise InputError.at(path, None, "this folder holds no rater's sheet. Name a file in it.")
    return sheets


def _read(
    request: Request, started: bool, gold: Path | None = None, verdicts: Path | None = None
) -> Imported:
    """`started`: the workspace has a dimension, so a file may hold verdicts alone."""
    try:
        return read_files(gold, verdicts, request.options, items=request.items)
    except NoRatings as unrated:
        if verdicts or not unrated.verdicts or (unrated.likely and not started):
            raise
        try:
            found = read_files(None, gold, request.options, items=request.items)
        except NoIds as no_ids:
            if unrated.likely or not started:
                raise unrated from None
            raise InputError(f"{no_ids} {_VERDICTS_ONLY}") from None
        if unrated.likely:
            found.caution(f"Only verdicts were read from {gold}. {unrated.likely}")
        else:
            found.read[0] += f" {_VERDICTS_ONLY}"
        return found


def _sorted(found: Imported, known: Sequence[str], sample: bool) -> Batch:
    rated = found.ratings.dimensions | found.adjudications.dimensions
    named = sorted((rated - {""}) or (found.verdicts.dimensions - {""}))
    names = {name: _own_name(name, known) for name in sorted(rated | found.verdicts.dimensions)}
    if "" in names:
        choices = [names[name] for name in named] or list(known) or [DEFAULT]
        if len(choices) > 1:
            raise InputError(
                f"some labels or verdicts name no dimension, and could be for {listed(choices)}. "
                "Choose one with --dimension."
            )
        names[""] = choices[0]
    if len({names[name].casefold() for name in named}) < len(named):
        raise InputError(f"two of {listed(named)} would share a file name. Use --dimension.")
    batch = Batch(items=found.items)
    for kind in ("ratings", "adjudications", "verdicts"):
        for mark in getattr(found, kind):
            name = names[mark.dimension]
            if name not in known and (sample or (kind == "verdicts" and name not in batch.parts)):
                found.leave(1, f"labels and verdicts for {name!r}, which has no gold labels here")
                continue
            if name not in batch.parts:
                batch.parts[name] = Part()
            getattr(batch.parts[name], kind).append(mark)
    if names and not batch.parts:
        raise InputError(
            " ".join([*found.read, *found.cautions])
            + f" Gold has no labels for {listed(sorted(set(names.values())))}. Import those first."
        )
    for name in named:
        if names[name].casefold() != name.casefold():
            found.caution(f"{name[:60]!r} is the dimension {names[name]}.")
    return batch


def _own_name(name: str, known: Sequence[str]) -> str:
    """A dimension's name is also that of its files."""
    name = unicodedata.normalize("NFC", name)
    safe = re.sub(r"[^\w.-]+", "_", name)[:80].strip("_.-") or (name and DEFAULT)
    spellings = {own.casefold(): own for own in known}
    return spellings.get(name.casefold()) or spellings.get(safe.casefold(), safe)


def _from_sheets(
    sheets: dict[Path, list[SheetLabel] | None],
    known: Sequence[str],
    folder: str | None,
    options: Options,
) -> tuple[Imported, dict[str, Batch]]:
    found, batches = Imported(), dict[str, Batch]()
    for path, labels in sheets.items():
        found.read.append(f"{path}: a rater's sheet, with {count(len(labels or ()), 'label')}.")
        for label in labels or ():
            if (name := _own_name(label.dimension, known)) not in known:
                problem = f"it is for {name!r}, which is no dimension here. Point -C at its own."
                raise InputError.at(path, None, problem)
            if folder not in (None, label.folder):
                raise InputError.at(path, None, f"it is for {label.folder}. Leave --sample out.")
            part = batches.setdefault(label.folder, Batch()).parts.setdefault(name, Part())
            mark = Mark(label.id, name, label.rater, label.label, label.note, path, label.line)
            (part.anchors if label.anchor else part.ratings).extend(
                own._replace(round=label.round) for own in mapped(Run.of(path, [mark]), options.map)
            )
    found.sheets = True
    return found, batches
