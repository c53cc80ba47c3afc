"""`agree`: one measurement from the user's own files. It needs no workspace and records nothing."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from kappaloop import exchange
from kappaloop.errors import InputError, Refused
from kappaloop.exchange.agreement import measure_paired, named_weights, pairs_of, with_cuts
from kappaloop.exchange.formats.files import read_files
from kappaloop.exchange.formats.model import Imported, Options
from kappaloop.exchange.formats.pairing import Paired, pair
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.model import later_field
from kappaloop.loop.policy import Policy
from kappaloop.loop.ranking import Contender, Ranking, rank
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
    ranking: Ranking | None = later_field()
    """Where the files hold several judges. The measurement is then the best one's."""


class _Measured(NamedTuple):
    agreed: Agreed
    paired: Paired
    policy: Policy


def agree(gold: Path, verdicts: Path | None, options: Options, weights: str | None) -> Agreed:
    try:
        return _measure(gold, verdicts, options, weights).agreed
    except InputError:
        # Several columns of verdicts are first taken for several dimensions.
        if not (judges := _judges(gold, verdicts, options)):
            raise
    return _ranked({name: _measure(gold, verdicts, own, weights) for name, own in judges.items()})


def _judges(gold: Path, verdicts: Path | None, options: Options) -> dict[str, Options]:
    """Where several judges face one gold, the options that read each of them alone."""
    if len(options.judge) > 1:
        one_gold = len(options.gold) < 2 and len(options.dimension) < 2
        return {name: replace(options, judge=[name]) for name in options.judge if one_gold}
    if options.dimension:
        return {}
    found = read_files(gold, verdicts, options, details=False, judged=True)
    columns = [run.dimensions for run in found.verdicts.runs if isinstance(run.dimensions, str)]
    several = len(set(columns)) > 1 and found.ratings.dimensions == {""}
    return {name: replace(options, dimension=[name]) for name in columns if several}


def _ranked(judges: Mapping[str, _Measured]) -> Agreed:
    first = next(iter(judges.values()))
    if first.agreed.confusion is None:
        return first.agreed
    if any(
        own.policy != first.policy or own.paired.ids != first.paired.ids for own in judges.values()
    ):
        raise InputError("the judges do not use the same labels. Give the scale with --labels.")
    contenders = [
        Contender(name, own.agreed, pairs_of(own.paired, own.policy))
        for name, own in judges.items()
    ]
    ranking = rank(first.policy, contenders, incumbent=False)
    best = judges[ranking.judges[0].name].agreed
    # Read alone, each judge has a note that the others' columns were left out.
    notes = [
        note for note in best.notes if all(note in own.agreed.notes for own in judges.values())
    ]
    return best.model_copy(update={"ranking": ranking, "notes": notes})


def _measure(gold: Path, verdicts: Path | None, options: Options, weights: str | None) -> _Measured:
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
            f"every labelled item is in the holdout of the workspace {root}, or in a sample "
            "that it has yet to measure. Only `confirm` and `monitor` may read those verdicts. "
            "`kappaloop status` says what is due."
        )
    labels = options.labels or (own.config.labels if own else ())
    paired = pair(found, labels, ordered=weighting != "none", exclude=hidden, score=options.score)
    declared = own and weights is None and paired.labels == own.config.labels
    costs = own.config.weights if own and declared else weighting
    policy = Policy.model_validate({"labels": paired.labels, "weights": costs})
    notes = remarks(found)
    if paired.excluded:
        notes.append(
            f"Left out: {count(paired.excluded, 'item')} in this workspace's holdout, or waiting "
            "to be measured."
        )
    if own:
        found.read.append(f"configs/{own.name}.toml: the scale, groups and item weights.")
        paired = own.described(paired)
    elif paired.excluded:
        notes.append("If these are other items with the same ids, move the file out of it.")
    if options.score:
        paired, fitted = with_cuts(paired, policy, options.score)
        notes += fitted
    measurement = measure_paired(paired, policy, SETTLE_OWN if own else SETTLE, notes)
    agreed = Agreed(**dict(measurement), read=found.read, workspace=root if own else None)
    return _Measured(agreed, paired, policy)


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
