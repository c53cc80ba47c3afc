"""The samples that a dimension has been monitored on, and those that wait."""

from datetime import date
from pathlib import Path
from shlex import quote

from kappaloop.errors import InputError
from kappaloop.loop.rows import Row
from kappaloop.loop.wording import count, listing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Monitored, Sampled
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.gold import GOLD, SAMPLES

NEW_SAMPLE = (
    "Draw one with `kappaloop sample POOL --size N --name NAME`, or bring in a labelled one with "
    "`kappaloop import FILE --sample NAME`."
)


def monitored(view: DimensionView) -> list[Entry]:
    return [entry for entry in view.trail.entries if entry.step in ("monitor", "top-up")]


def monitored_rows(view: DimensionView, *, except_for: str = "") -> list[Row]:
    return [
        row
        for entry in monitored(view)
        if entry.evidence and entry.event(Monitored).sample != except_for
        for row in view.objects.rows(entry.evidence.rows)
    ]


def unmeasured(view: DimensionView) -> list[str]:
    """The folders under gold/samples/ that have not been measured, in name order."""
    folders = sorted(p.name for p in view.workspace.root.glob(f"{SAMPLES}/[!.]*") if p.is_dir())
    done = {entry.event(Monitored).sample for entry in monitored(view)} if folders else set()
    return [f"{SAMPLES}/{name}" for name in folders if name not in done]


def pending_samples(view: DimensionView) -> list[str]:
    """Those of them that are complete."""
    return [folder for folder in unmeasured(view) if is_complete(view, folder)]


def unfinished_sample(view: DimensionView) -> str | None:
    """The sample being worked on. One that a measured sample overtook has been given up."""
    done = (entry.event(Monitored).path for entry in monitored(view))
    last = max((path for path in done if path.startswith(SAMPLES)), default="")
    begun = (f for f in unmeasured(view) if f > last and not is_complete(view, f))
    return next((folder for folder in begun if view.workspace.gold(view.name, folder).items), None)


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
        return "it has no labelled item"
    return f"no verdict in {listing(empty_verdict_files(view, folder))}"


def label_command(role: str, folder: str = GOLD, *names: str) -> str:
    """The command that serves a folder's items to a "rater" or an "adjudicator"."""
    sample = [] if folder == GOLD else ["--sample", folder.removeprefix(f"{SAMPLES}/")]
    return " ".join(["kappaloop label", *map(quote, [*names, *sample]), f"--{role} NAME"])


def drawn_on(view: DimensionView, folder: str) -> date | None:
    """When `sample` first drew into this folder, if it did."""
    name = Path(folder).name
    drawings = (
        entry.at.date() for entry in view.trail.entries if entry.event(Sampled).sample == name
    )
    return next(drawings, None) if folder == f"{SAMPLES}/{name}" else None
