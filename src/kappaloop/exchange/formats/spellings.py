"""One label, or one rater, under two spellings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from kappaloop.exchange.formats.model import Imported, Run, distinct
from kappaloop.exchange.formats.names import flags
from kappaloop.files.cells import bare, fold, name_key
from kappaloop.workspace.scale import loose_key

OPPOSITES = (
    *(("no", "yes"), ("false", "true"), ("fail", "pass"), ("0", "1")),
    *(("n", "y"), ("incorrect", "correct"), ("bad", "good"), ("i", "c")),
)
_SIDE = {word: side for pair in OPPOSITES for side, word in enumerate(pair)}


def respell(found: Imported, mapping: Mapping[str, str]) -> None:
    """Apply --map, and give each rater one name."""
    for marks in (found.ratings, found.adjudications, found.verdicts):
        marks.runs = [mapped(run, mapping) for run in marks.runs]
    own = rater_names(found.ratings.raters, ())
    if merged := {name: to for name, to in own.items() if name != to}:
        found.ratings.runs = [_renamed(run, own) for run in found.ratings.runs]
        for name, to in sorted(merged.items()):
            if fold(name) != fold(to):
                found.caution(f"{name[:60]!r} and {to[:60]!r} are taken as one rater.")


def mapped(run: Run, mapping: Mapping[str, str]) -> Run:
    if not mapping:
        return run
    keyed = {loose_key(label): to for label, to in mapping.items()}
    own = {label: keyed.get(loose_key(label), label) for label in set(run.labels)}
    return replace(run, labels=list(map(own.__getitem__, run.labels)))


def rater_names(raters: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Each rater's one name: that among the `known`, or else its cleanest spelling."""
    ordered = sorted(raters, key=lambda name: (name == " ".join(bare(name).split()), name))
    chosen = {name_key(name): name for name in (*ordered, *sorted(known))}
    return {name: chosen[name_key(name)] for name in ordered}


def _renamed(run: Run, names: Mapping[str, str]) -> Run:
    if isinstance(run.raters, str):
        return replace(run, raters=names[run.raters])
    if all(names[name] == name for name in distinct(run.raters)):
        return run
    return replace(run, raters=list(map(names.__getitem__, run.raters)))


def map_flags(others: Sequence[str], labels: Sequence[str]) -> str:
    """The --map options that turn words for no and yes into the labels for them, if all are such.

    They follow from the words alone, never from which pairing would agree best with gold.
    """
    sides = {_SIDE.get(name_key(label)): label for label in labels}
    if len(labels) != 2 or sides.keys() != {0, 1} or not all(name_key(o) in _SIDE for o in others):
        return ""
    ordered = sorted(others, key=lambda other: (-_SIDE[name_key(other)], other))
    return flags("--map", [f"{other}={sides[_SIDE[name_key(other)]]}" for other in ordered])
