"""The samples that a dimension has been monitored on, and those that wait."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from shlex import quote

from kappaloop.errors import InputError
from kappaloop.loop.names import dimension_of, is_challenger
from kappaloop.loop.rows import Row, rater_counts
from kappaloop.loop.samples import departures, new_data
from kappaloop.loop.states import CERTIFIED
from kappaloop.loop.wording import count, listing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Monitored, Sampled
from kappaloop.session.as_drawn import filling, fillings, rehearsal
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.rivals import checks, excused_samples, failed_by_rivals, outgrown
from kappaloop.workspace.gold import GOLD, SAMPLES

NEW_SAMPLE = (
    "Draw one with `kappaloop sample POOL --size N --name NAME`, or bring in a labelled one with "
    "`kappaloop import FILE --sample NAME`."
)


def monitored(view: DimensionView) -> list[Entry]:
    own = checks(view.lineage)
    again = {entry.hash for entry in outgrown(view, own)}
    return [entry for entry in own if entry.hash not in again]


def monitored_rows(view: DimensionView, *, except_for: str = "") -> list[Row]:
    return [
        row
        for entry in monitored(view)
        if entry.evidence and entry.event(Monitored).sample != except_for
        for row in view.objects.rows(entry.evidence.rows)
    ]


def unmeasured(view: DimensionView) -> list[str]:
    """The samples that have not been measured, in name order. A deleted draw is among them."""
    there = (p.name for p in view.workspace.root.glob(f"{SAMPLES}/[!.]*") if p.is_dir())
    folders = {*(f"{SAMPLES}/{name}" for name in there), *fillings(view)}
    own = monitored(view) if folders else []
    done = {entry.event(Monitored).sample for entry in own} | excused_samples(view, own)
    return [folder for folder in sorted(folders) if Path(folder).name not in done]


def pending_samples(view: DimensionView) -> list[str]:
    """Those of them that are complete, and wait for no other."""
    complete = (folder for folder in unmeasured(view) if is_complete(view, folder))
    return [folder for folder in complete if not comes_before(view, folder)]


def unfinished_sample(view: DimensionView) -> str | None:
    return next(iter(_unfinished(view)), None)


def comes_before(view: DimensionView, folder: str) -> str | None:
    """An unfinished sample that this one may not overtake: earlier by name, or drawn earlier."""
    drawn = list(fillings(view))
    earlier = drawn[: drawn.index(folder)] if folder in drawn else drawn
    outside = not folder.startswith(f"{SAMPLES}/")
    others = (own for own in _unfinished(view) if own != folder)
    return next((own for own in others if own < folder or own in earlier or outside), None)


def _unfinished(view: DimensionView) -> list[str]:
    # The first release let a measured sample overtake others, which were then given up.
    early = (entry.event(Monitored).path for entry in monitored(view) if entry.rules == 1)
    last = max((path for path in early if path.startswith(SAMPLES)), default="")
    drawn = fillings(view)
    return [
        folder
        for folder in unmeasured(view)
        if not is_complete(view, folder)
        and (folder in drawn or (folder > last and _is_begun(view, folder)))
    ]


def _is_begun(view: DimensionView, folder: str) -> bool:
    """Whether it has items, and is not for other dimensions alone."""
    gold = view.workspace.gold(view.name, folder)
    if gold.rows or not gold.items:
        return bool(gold.rows)
    for name in view.workspace.names:
        with suppress(InputError):
            if view.workspace.gold(name, folder).rows:
                return False
    return True


def departure(view: DimensionView, folder: str) -> str | None:
    """How a sample differs from what the record says was put in it, and what to do."""
    told = rehearsal(view, folder)
    if told and (found := departures(told.rows, view.labelled(folder), closed=False)):
        return (
            f"sample {Path(folder).name} is measured as it was for {told.dimension}, with "
            f"{count(len(told.rows), 'item')}, but it has {listing(found)}. Restore {folder}."
        )
    if (filled := filling(view, folder)) is None:
        return None
    found = departures(filled.rows, view.labelled(folder), closed=filled.by_sample)
    if not found:
        return None
    verb = "drawn" if filled.by_sample else "imported"
    return (
        f"sample {Path(folder).name} is measured as it was {verb}, with "
        f"{count(len(filled.rows), 'item')}, but it has {listing(found)}. Restore {folder} and "
        "label every item. Or delete the folder and fill it again under the same name, which the "
        "certificate will show as a waiver."
    )


def require_no_new_data(view: DimensionView) -> None:
    """A sample is measured once, so what is put in its folder afterwards would be ignored."""
    if view.state not in CERTIFIED or is_challenger(view.name):
        return
    own = (e for e in monitored(view) if e.standing.certificate == view.standing.certificate)
    for folder, entry in {entry.event(Monitored).path: entry for entry in own}.items():
        if not (folder.startswith(f"{SAMPLES}/") and entry.evidence):
            continue
        rows: list[Row] = []
        with suppress(InputError):  # Nothing rests on the files of a sample that was measured.
            rows = view.with_recorded(view.labelled(folder), [folder])
        new = new_data(view.objects.rows(entry.evidence.rows), rows)
        if new and folder not in failed_by_rivals(view):
            problem = (
                f"was measured on {entry.at.date()}, and now has {count(new, 'item')} with new "
                "data, which would never be measured. Move those to a new folder under "
                f"{SAMPLES}/, and restore this one or delete it."
            )
            raise InputError.at(view.workspace.root / folder, None, problem)


def is_complete(view: DimensionView, folder: str) -> bool:
    """Whether every item has a label and, for a recorded judge, its verdicts have arrived."""
    try:
        gold = view.workspace.gold(view.name, folder)
        answered = not empty_verdict_files(view, folder)
    except InputError:
        return True  # It keeps its place in the order, and the error shows at its turn.
    corpus = view.dimension.config.monitor.fixed_corpus and view.recorded(folder)
    return answered and bool(gold.rows or corpus) and not gold.unlabelled


def empty_verdict_files(view: DimensionView, folder: str) -> list[str]:
    """The files of a recorded judge, or of a panel's recorded members, that hold no verdict."""
    return [file.path for file in view.judge.files(folder) if not view.filed(file.path)]


def lacks(view: DimensionView, folder: str) -> str | None:
    """What keeps a sample from being complete."""
    if is_complete(view, folder):
        return None
    gold = view.workspace.gold(view.name, folder)
    if gold.unlabelled:
        return f"no label on {gold.unlabelled:,} of its {count(len(gold.items), 'item')}"
    if not gold.rows:
        return "it has no labelled item" if gold.items else "it has no item"
    return f"no verdict in {listing(empty_verdict_files(view, folder))}"


def label_command(role: str, folder: str = GOLD, *names: str) -> str:
    """The command that serves a folder's items to a "rater" or an "adjudicator"."""
    sample = [] if folder == GOLD else ["--sample", folder.removeprefix(f"{SAMPLES}/")]
    return " ".join(
        ["kappaloop label", *map(quote, [*map(dimension_of, names), *sample]), f"--{role} NAME"]
    )


def rater_command(views: Sequence[DimensionView], folder: str = GOLD, *names: str) -> str:
    """It names two raters where gold has yet to show that people agree."""
    second = folder == GOLD and any(
        not view.dimension.config.humans.single_rater
        and len(rater_counts(view.workspace.gold(view.name).rows)) < 2
        for view in views
    )
    return label_command("rater", folder, *names) + " --rater NAME" * second


def before_labelling(view: DimensionView) -> list[str]:
    """The edit without which `label` would refuse raters, if there is one."""
    if not ((prompt := view.dimension.prompt) and prompt.unwritten):
        return []
    return [f"Before anyone labels, write the rubric in {view.dimension.config.judge.prompt}."]


def drawn_on(view: DimensionView, folder: str) -> date | None:
    """When `sample` first drew into this folder, if it did."""
    name = Path(folder).name
    entries = view.workspace.record.trail(dimension_of(view.name)).entries
    drawings = (entry.at.date() for entry in entries if entry.event(Sampled).sample == name)
    return next(drawings, None) if folder == f"{SAMPLES}/{name}" else None
