"""`agree`: one measurement from the user's own files. It needs no workspace and records nothing."""

from pathlib import Path

from pydantic import Field

from kappaloop import exchange
from kappaloop.errors import Refused
from kappaloop.exchange.agreement import measure_paired, named_weights
from kappaloop.exchange.formats.files import read_files
from kappaloop.exchange.formats.model import Imported, Options
from kappaloop.exchange.formats.pairing import pair
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.policy import Policy
from kappaloop.loop.wording import count

SETTLE = (
    "Give each its final label in a column named `adjudicated`, or `kappaloop import` the files "
    "and decide them with `kappaloop label --adjudicator NAME`."
)
SETTLE_OWN = (
    "Decide each in adjudicated.csv (id,dimension,label), or with "
    "`kappaloop label --adjudicator NAME` (and --sample NAME for a sample's)."
)


class Agreed(Measurement):
    """The further fields are for the terminal. As JSON this is just the measurement."""

    read: list[str] = Field(exclude=True)
    workspace: Path | None = Field(None, exclude=True)
    """The workspace that has these labels already."""


def agree(gold: Path, verdicts: Path | None, options: Options, weights: str | None) -> Agreed:
    weighting, home = named_weights(weights), None
    if root := _workspace_around(gold, *filter(None, [verdicts])):
        home = exchange.agree_in_workspace.EnclosingWorkspace(root, gold)
        verdicts, options = home.defaults(verdicts, options)
    found = read_files(gold, verdicts, options, details=False, judged=True)
    if home:
        home.drop_earlier_rounds(found, options.encoding)
    own = home.own(found) if home else None
    hidden = home.hidden(own) if home else set()
    runs = found.ratings.runs + found.adjudications.runs
    if hidden and all(hidden.issuperset(run.ids) for run in runs):
        raise Refused(
            f"every labelled item is in the holdout of the workspace {root}, which only "
            "`kappaloop confirm` may measure. `kappaloop status` says what is due."
        )
    labels = options.labels or (own.config.labels if own else ())
    paired = pair(found, labels, ordered=weighting != "none", exclude=hidden)
    declared = own and weights is None and paired.labels == own.config.labels
    costs = own.config.weights if own and declared else weighting
    policy = Policy.model_validate({"labels": paired.labels, "weights": costs})
    notes = remarks(found)
    if paired.excluded:
        notes.append(f"Left out: {count(paired.excluded, 'item')} in this workspace's holdout.")
    if own:
        found.read.append(f"configs/{own.name}.toml: the scale, groups and item weights.")
        paired = own.described(paired)
    elif paired.excluded:
        notes.append("If these are other items with the same ids, move the file out of it.")
    measurement = measure_paired(paired, policy, SETTLE_OWN if own else SETTLE, notes)
    return Agreed(**dict(measurement), read=found.read, workspace=root if own else None)


def remarks(found: Imported) -> list[str]:
    return [*found.omissions, *found.cautions]


def _workspace_around(*files: Path) -> Path | None:
    places = [place for f in files for place in (f.resolve(), f.absolute())]
    for folder in (folder for place in places for folder in place.parents):
        if ".." in folder.parts or not any(folder.glob("configs/*.toml")):
            continue
        if (folder / "gold" / "labels.csv").exists() or any(folder.glob("state/*.trail.jsonl")):
            return folder
    return None
