"""Two versions side by side: what was changed, and what that did to the same items."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

from kappaloop.diagnosis.analysis import measures_judge, same_item
from kappaloop.errors import InputError
from kappaloop.loop.answers import DEFERRED, kept
from kappaloop.loop.changes import compare
from kappaloop.loop.gate import costs, point, to_pairs
from kappaloop.loop.measurement import KappaChange
from kappaloop.loop.model import Model
from kappaloop.loop.policy import Policy
from kappaloop.loop.rows import QUOTED, Row
from kappaloop.loop.visibility import gives_away, visible
from kappaloop.loop.wording import count, listing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Monitored
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.stats.change import paired_change
from kappaloop.workspace.dimension import Setup


class Diff(Model):
    before: str
    after: str
    variables: list[str]
    config: dict[str, tuple[str, str]]
    """Each key that differs, with its two values."""
    prompt: list[str]
    """The lines of a unified diff."""
    n: int = 0
    """The calibration items that both were measured on."""
    fixed: list[str] = []
    broken: list[str] = []
    quoted: int = 0
    kappa: KappaChange | None = None
    notes: list[str] = []


class Diffs(Model):
    dimensions: dict[str, Diff]
    next: str


@dataclass(frozen=True)
class _Version:
    name: str
    setup: Setup
    rows: dict[str, Row]
    """What may be shown of its verdicts, and of the items that its prompt quotes."""
    position: int
    """Where in the trail it was last measured."""


def diff(workspace: WorkspaceFiles, before: str, after: str, names: Sequence[str]) -> Diffs:
    """With no dimension named, take each that has both versions."""
    wanted = [f"v{name.lower().removeprefix('v')}" for name in (before, after)]
    found, problems = {}, []
    with closing(workspace.record):
        for name in workspace.select(names):
            view = DimensionView(workspace, name)
            entries = view.lineage
            known = list(dict.fromkeys(filter(None, (e.standing.version for e in entries))))
            if missing := [version for version in wanted if version not in known]:
                has = f"It has {listing(known)}." if known else "Run `kappaloop calibrate` first."
                problems.append(f"{name} has no version {missing[0]}. {has}")
            else:
                found[name] = _diff(view, *(_version(view, entries, v) for v in wanted))
    if problems and (names or not found):
        raise InputError("\n".join(problems))
    return Diffs(dimensions=found, next=f"kappaloop attribute --show {' '.join(found)}")


def since_last(view: DimensionView, entry: Entry) -> Diff | None:
    """A new measurement, not yet in the trail, against the one before it."""
    earlier = view.lineage
    last = next((e for e in reversed(earlier) if e.evidence), None)
    if last is None or not measures_judge(entry):
        return None
    old = _version(view, earlier, str(last.standing.version))
    new = _version(view, [entry], str(entry.standing.version), len(earlier))
    return _diff(view, old, new)


def _version(view: DimensionView, entries: Sequence[Entry], name: str, start: int = 0) -> _Version:
    own = [(i, e) for i, e in enumerate(entries, start) if e.standing.version == name]
    measured = [(i, e) for i, e in own if measures_judge(e)]
    position, last = (measured or own)[-1]
    snapshot = last.evidence or last.standing.snapshot
    assert snapshot
    setup, rows = view.objects.get(Setup, snapshot.setup), dict[str, Row]()
    for _, entry in measured:
        assert entry.evidence and entry.measurement
        held = isinstance(entry.details, Monitored) and entry.result != "failed"
        if not held and entry.measurement.labels == setup.config.labels:
            stored = view.objects.rows(entry.evidence.rows)
            rows |= {r.id: r for r in stored if r.verdict is not None or r.side == QUOTED}
    shown = visible(view.sides, rows.values())
    return _Version(name, setup, {row.id: row for row in shown}, position)


def made_at(view: DimensionView, before: Entry, entry: Entry) -> Diff | None:
    """What one step found changed in the prompt or config, and what a new version did."""
    old, new = before.standing, entry.standing
    if not (old.snapshot and new.snapshot) or old.snapshot.setup == new.snapshot.setup:
        return None
    names = str(old.version), str(new.version)
    was, now = (view.objects.get(Setup, own.setup) for own in (old.snapshot, new.snapshot))
    found = _edits(view, names, was, now)
    if old.version == new.version:
        return found if found.config or found.prompt or found.notes else None
    return _with_outcome(found, *(_version(view, view.lineage, name) for name in names))


def _diff(view: DimensionView, old: _Version, new: _Version) -> Diff:
    return _with_outcome(_edits(view, (old.name, new.name), old.setup, new.setup), old, new)


def _with_outcome(edits: Diff, old: _Version, new: _Version) -> Diff:
    outcome, notes = _outcome(old, new)
    return edits.model_copy(update={**outcome, "notes": [*notes, *edits.notes]})


def _edits(view: DimensionView, names: tuple[str, str], old: Setup, new: Setup) -> Diff:
    first, second = ((setup.prompt or "").splitlines() for setup in (old, new))
    lines, notes = list(unified_diff(first, second, lineterm="", n=2))[2:], []
    if lines and any(quotes_holdout(view, setup) for setup in (old, new)):
        lines = []
        notes.append("The prompt's diff is withheld: it quotes an item that is now held out.")
    was, now = (dict(_flat(setup.model_dump(exclude={"prompt"}))) for setup in (old, new))
    return Diff(
        before=names[0],
        after=names[1],
        variables=compare(old.parts(), new.parts(), [], [], filed=[]).names,
        config={
            key.removeprefix("config."): (was.get(key, "unset"), now.get(key, "unset"))
            for key in sorted({*was, *now})
            if was.get(key) != now.get(key)
        },
        prompt=lines,
        notes=notes,
    )


def _outcome(old: _Version, new: _Version) -> tuple[dict[str, Any], list[str]]:
    """Both versions' verdicts on the items that they share, against the later gold."""
    a, b = old.setup.config, new.setup.config
    if a.labels != b.labels:
        return {}, ["The scales differ, so neither verdicts nor κ can be compared."]
    if unmeasured := [version.name for version in (old, new) if not version.rows]:
        return {}, [f"{unmeasured[0]} has not been measured on any item that may be shown."]
    later = max(old, new, key=lambda version: version.position)
    quoted = {id_ for v in (old, new) for id_, row in v.rows.items() if row.side == QUOTED}
    shared = (old.rows.keys() & new.rows.keys()) - quoted
    ids = sorted(id_ for id_ in shared if same_item(old.rows[id_], new.rows[id_]))
    deferred = {i for i in ids if DEFERRED in (old.rows[i].verdict, new.rows[i].verdict)}
    ids = [id_ for id_ in ids if id_ not in deferred]
    before, after = (
        [later.rows[id_]._replace(verdict=v.rows[id_].verdict) for id_ in ids] for v in (old, new)
    )
    notes = []
    if quoted:
        notes.append(f"Left out: {count(len(quoted), 'item')} that either prompt quotes.")
    if deferred:
        notes.append(f"Left out: {count(len(deferred), 'item')} that either judge defers.")
    if unpaired := len((old.rows.keys() | new.rows.keys()) - quoted - deferred) - len(ids):
        notes.append(
            f"Left out: {count(unpaired, 'item')} that only one of the two versions was measured "
            "on."
        )
    if moved := sum(old.rows[id_].gold != new.rows[id_].gold for id_ in ids):
        notes.append(f"{count(moved, 'gold label')} changed. Both are scored on the later ones.")
    change = None
    if (costs(a) != costs(b)).any() or a.mix != b.mix:
        notes.append("The weights or the declared mix differ, so κ is not compared.")
    elif (change := kappa_change(later.setup.config, before, after)) is None:
        notes.append("κ is undefined on the items that both were measured on.")
    right = [
        (x.id, x.verdict == x.gold, y.verdict == y.gold) for x, y in zip(before, after, strict=True)
    ]
    return {
        "n": len(ids),
        "fixed": [id_ for id_, was, now in right if now and not was],
        "broken": [id_ for id_, was, now in right if was and not now],
        "quoted": len(quoted),
        "kappa": change,
    }, notes


def kappa_change(
    policy: Policy, before: Sequence[Row], after: Sequence[Row], confidence: float | None = None
) -> KappaChange | None:
    """From one judge to another on the same rows, by default at the gate's confidence."""
    both = [pair for pair in zip(before, after, strict=True) if len(kept(pair)) == 2]
    old, new = (to_pairs(policy, [pair[side] for pair in both]) for side in (0, 1))
    confidence = confidence or policy.gate.confidence
    was, now = point(policy, old)[0], point(policy, new)[0]
    if was is None or now is None:
        return None
    found = paired_change(old, new, costs(policy), confidence=confidence, mix=policy.mix)
    return found and KappaChange(
        before=was, after=now, change=found[0], interval=found[1:], confidence=confidence
    )


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None:
            short = value[:12] if prefix == "watched." else value
            yield prefix + key, json.dumps(short, ensure_ascii=False)


def quotes_holdout(view: DimensionView, setup: Setup) -> bool:
    """A prompt from before the split was free to quote what has since been held out."""
    return any(gives_away(view.sides, ids) for ids in view.quotes(setup).values())
