"""Work out what an import would write, replace and void. Nothing here writes."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.exchange.formats.checks import coded_ratings
from kappaloop.exchange.formats.model import Imported, Mark
from kappaloop.exchange.formats.spellings import rater_names
from kappaloop.exchange.importing.configs import (
    new_config,
    require_group,
    require_same,
    waive,
    with_score,
)
from kappaloop.exchange.importing.edits import Edits, Key, indexed, one_each, places
from kappaloop.exchange.importing.fit import Fit
from kappaloop.exchange.importing.items import Items
from kappaloop.exchange.importing.looks import routed
from kappaloop.exchange.importing.rounds import RoundImport
from kappaloop.exchange.importing.sources import Batch, Part, Request
from kappaloop.exchange.importing.verdicts import add_verdicts
from kappaloop.files.tables import listed
from kappaloop.judges.kinds import judge_for
from kappaloop.judges.protocol import Judge
from kappaloop.loop.policy import SHARED_ITEMS
from kappaloop.loop.rows import MODEL_RATER, Row
from kappaloop.loop.states import CERTIFIED
from kappaloop.loop.wording import count
from kappaloop.record.events import Monitored
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.samples import label_command, monitored
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Dimension, Setup, dimension_names
from kappaloop.workspace.gold import ADJUDICATED, GOLD, LABELS, SAMPLES
from kappaloop.workspace.look_folder import LOOKS
from kappaloop.workspace.scale import Scale

RATED = ("id", "dimension", "rater", "label")
FILES = {
    "labels": (LABELS, RATED),
    "adjudications": (ADJUDICATED, ("id", "dimension", "label")),
    "anchors": ("anchors.csv", RATED),
}
NAMELESS = ("rater", "unnamed")
"""What the readers call a rater whom a file does not name."""


class Plan:
    def __init__(self, root: Path, request: Request, found: Imported) -> None:
        self.edits, self.request, self.found = Edits(root), request, found
        names = dimension_names(root)
        self.workspace = workspace = WorkspaceFiles(root) if names else None
        self.views = {name: DimensionView(workspace, name) for name in names} if workspace else {}
        self.configs = {name: view.dimension.config for name, view in self.views.items()}
        self.encoding = next((config.encoding for config in self.configs.values()), "utf-8-sig")
        self.fit = Fit(self.edits, self.encoding)
        self.voids: list[str] = []

    def make(self, batches: dict[str, Batch]) -> "Plan":
        for given in list(batches):
            folder, batch = routed(self.workspace, given, batches.pop(given))
            batches[folder] = batch
            self._folder(folder, batch)
        if not self.configs:
            raise InputError("there are no labels to start a workspace with. Name their file.")
        if self.request.single_rater and not any(batch.parts for batch in batches.values()):
            for name in self._chosen():
                rows = self.views[name].workspace.gold(name).rows
                self._raters(name, {rater for row in rows for rater in row.ratings})
        self.voids = [name for name, view in self.views.items() if self._voids(view)]
        return self

    def _chosen(self) -> list[str]:
        return next(iter(self.views.values())).workspace.dimensions_of(
            self.request.options.dimension
        )

    def _folder(self, folder: str, batch: Batch) -> None:
        items = Items(self.edits, folder, self.encoding)
        items.merge(batch.items)
        earlier = self.fit.labelled(folder)
        for name, part in batch.parts.items():
            if self.found.own_export and name in self.views:
                part = self._corrections(folder, self.views[name], part)
            ids = {mark.id: mark for mark in reversed(part.ratings + part.adjudications)}
            if self.request.items or (self.found.sheets and items.old):
                self._require([m for id_, m in ids.items() if id_ not in items.now], "no item")
            items.cover(ids)
            if name in self.configs:
                require_same(name, self.configs[name], self.request)
                if part.verdicts and name in self.views and (score := self.request.options.score):
                    measured = bool(self.views[name].standing.snapshot)
                    self.configs[name] = with_score(
                        self.edits, name, self.configs[name], score, measured
                    )
                if folder == GOLD and self.found.group:
                    require_group(name, self.configs[name], self.found.group)
            else:
                self.configs[name] = new_config(
                    self.edits, name, part, items, self.request, self.found.group
                )
                self._keep_encoding(name)
            self._part(folder, name, part)
            if name in self.views and (any(items.now.values()) or self._calls(name)):
                for field in self.views[name].dimension.inputs:
                    bare = [m for id_, m in ids.items() if field not in items.now.get(id_, ())]
                    self._require(bare, f"no field {field!r}, which {name} takes as an input")
        items.cover(earlier)
        items.finish()
        gained = {kind for counts in self.edits.counts.values() for kind in +counts} - {"waivers"}
        if self.found.numbered and gained and (earlier or folder != GOLD):
            raise Refused(
                "the file has no id column, so its rows cannot be told from the items that are "
                "here. Add a column `id`, or name one with --id."
            )
        self._check_fit(folder, batch, items, {*items.old, *earlier})

    def _calls(self, name: str) -> bool:
        return self.configs[name].judge.needs_items

    def _judge(self, name: str) -> Judge:
        return judge_for(Dimension(self.edits.root, name, Setup(config=self.configs[name])))

    def _keep_encoding(self, name: str) -> None:
        """A new dimension shares the files of the others."""
        if self.encoding != "utf-8-sig":
            file = f"configs/{name}.toml"
            line = f"encoding = {self.encoding!r}\n".encode()
            self.edits.files[file] = line + self.edits.files[file]
            self.configs[name] = self.configs[name].model_copy(update={"encoding": self.encoding})

    def _check_fit(self, folder: str, batch: Batch, items: Items, before: set[str]) -> None:
        for name in batch.parts or self.views:
            part, view = batch.parts.get(name, Part()), self.views.get(name)
            labelled = {mark.id for mark in (*part.ratings, *part.adjudications)}
            if self._judge(name).own_file(folder):
                here = {*before, *items.now, *labelled}
                self.fit.match_verdicts(view, folder, part.verdicts, here, self.found.made_ids)
            if view is None:
                continue
            if folder == GOLD:
                self.fit.note_growth(view, labelled - before)
            else:
                self.fit.require_fresh(view, folder, {*items.now, *labelled} - before)
            self.fit.check_copies(view, items, self.request.force)

    def _require(self, lacking: list[Mark], what: str) -> None:
        if lacking:
            problem = (
                f"this label has {what} ({count(len(lacking), 'id')} in all). Bring every "
                "labelled item's fields with --items FILE."
            )
            raise InputError.at(lacking[0].path, lacking[0].line, problem)

    def _part(self, folder: str, name: str, part: Part) -> None:
        judge, view = self._judge(name), self.views.get(name)
        ratings = self._labels(folder, name, "labels", part.ratings)
        settled = self._labels(folder, name, "adjudications", part.adjudications)
        self._labels(folder, name, "anchors", part.anchors)
        taken = (
            {f"{SAMPLES}/{entry.event(Monitored).sample}" for entry in monitored(view)}
            if view
            else ()
        )
        judged = add_verdicts(self.edits, folder, judge, part.verdicts, self.found, folder in taken)
        by_item: dict[str, dict[str, str]] = defaultdict(dict)
        for (id_, rater), label in ratings.items():
            by_item[id_][rater] = label
        ties = sum(Row(i, r, settled.get((i, ""))).gold is None for i, r in by_item.items())
        if ties and not folder.startswith(LOOKS):  # The look's own hint names its ties.
            self.edits.advice.append(
                f"{name}: the raters are tied on {count(ties, 'item')}. If they agree well enough "
                f"otherwise, decide each in {folder}/{ADJUDICATED}, or with "
                f"`{label_command('adjudicator', folder)}`."
            )
        waiting = {*by_item, *(id_ for id_, _ in settled)} - judged
        if folder.startswith(LOOKS):  # The record has a look's verdicts.
            waiting = set()
        if waiting and judge.own_file(folder):
            how = (
                "; leave a verdict empty if the judge gave none"
                if judged or folder != GOLD
                else f", or connect a model or a program under [judge] in configs/{name}.toml"
            )
            self.edits.advice.append(
                f"{name}: there is no verdict for {count(len(waiting), 'labelled item')}. Import "
                f"a file with the columns id,verdict{how}."
            )
        for source, file in judge.files(folder):
            if source.member and view and (lacking := waiting - view.filed(file).keys()):
                self.edits.advice.append(
                    f"{name}: add {source.member}'s verdicts on {count(len(lacking), 'item')} "
                    f"to {file}."
                )
        if models := sorted({m.rater for m in part.ratings if m.rater.startswith(MODEL_RATER)}):
            self.edits.notes.append(f"{name}: some gold labels are by a model: {listed(models)}.")
        if folder == GOLD:
            self._raters(name, {rater for _, rater in ratings})

    def _labels(self, folder: str, name: str, kind: str, marks: list[Mark]) -> dict[Key, str]:
        """Add the marks to their file, and return the labels that it will hold."""
        (file, header), config = FILES[kind], self.configs[name]
        scale, rated = Scale(config.labels), "rater" in header
        source = f"`labels` in configs/{name}.toml" if name in self.views else "--labels"
        table = self.edits.table(f"{folder}/{file}", header, config.encoding)
        view = self.views.get(name) if folder == GOLD else None
        rounds = RoundImport(view, table)
        held = table.held(name, scale, rounds.earlier)
        if rated:
            marks = self._as_known(marks, {rater for _, rater in held})
        coded_ratings(*indexed(marks), scale, self.found, final=not rated, source=source)
        given = one_each(marks, scale, rated)
        given = rounds.current(given, self.edits.notes)
        old = {key: label for key, (label, _) in held.items() if label}
        changes = {key: mark for key, mark in given.items() if old.get(key) != mark.label}
        if replaced := [mark for key, mark in changes.items() if key in old]:
            what = f"{count(len(replaced), 'label')} of {name} in {folder}/{file}"
            self.edits.altered.append(f"{what} (from {places(replaced)})")
        if kind == "labels":
            _require_named(changes, old)
            self.edits.notes += _twins(name, changes, old)
        for key, mark in changes.items():
            table.removed.update(held[key][1] if key in held else ())
            row = {"id": mark.id, "dimension": name, "rater": mark.rater, "label": mark.label}
            table.added.append(row | {"note": mark.note} | rounds.cell(mark.id))
        if kind != "anchors":
            self.edits.touched[folder, name].update(id_ for id_, _ in changes)
        self.edits.counts[name].update(
            Counter({kind: len(changes) - len(replaced), "replaced_labels": len(replaced)})
        )
        return old | {key: mark.label for key, mark in given.items()}

    def _as_known(self, marks: list[Mark], known: set[str]) -> list[Mark]:
        """A rater whose name is spelt anew would pass for a second person."""
        own = rater_names({mark.rater for mark in marks}, known)
        anew = {name: to for name, to in own.items() if name.casefold() != to.casefold()}
        self.edits.notes += [
            f"{name[:60]!r} is taken as the rater {to!r}." for name, to in anew.items()
        ]
        return [m._replace(rater=anew[m.rater]) if m.rater in anew else m for m in marks]

    def _corrections(self, folder: str, view: DimensionView, part: Part) -> Part:
        """Of an export of disagreements, only the gold labels that were edited are news."""
        gold = {row.id: row.gold for row in view.workspace.gold(view.name, folder).rows}
        match = view.dimension.scale.match
        edited = [m for m in part.adjudications if m.id not in gold or match(m.label) != gold[m.id]]
        if edited:
            what = (
                f"the gold of {count(len(edited), 'item')} of {view.name} (from {places(edited)})"
            )
            self.edits.altered.append(what)
        return Part(adjudications=edited)

    def _raters(self, name: str, raters: Collection[str]) -> None:
        reason, config = self.request.single_rater, self.configs[name]
        if len(raters) > 1:
            if reason:
                self.edits.notes.append(f"{name} has several raters, so it needs no waiver.")
        elif reason:
            if reason != config.humans.single_rater:
                waive(self.edits, name, reason)
        elif not config.humans.single_rater:
            self.edits.advice.append(
                f"{name} has one rater, so nobody knows whether people agree on it. Import a "
                "second rater's labels for 20 items or more, or say why one is enough; the "
                "certificate will show the reason."
            )
            self.edits.next = 'kappaloop import --single-rater "REASON"'

    def _voids(self, view: DimensionView) -> bool:
        snapshot, touched = view.standing.snapshot, self.edits.touched
        if view.standing.state not in CERTIFIED or snapshot is None:
            return False
        ids = set[str]().union(*(touched[f, n] for f in view.folders for n in ("", view.name)))
        frozen = (row.id for row in view.objects.rows(snapshot.rows))
        return bool(self.edits.counts[view.name]["waivers"] or (ids and not ids.isdisjoint(frozen)))


def _require_named(changes: dict[Key, Mark], old: dict[Key, str]) -> None:
    """Labels with no name on them could be a known rater's, and would pass for a second's."""
    rated = {id_ for id_, _ in old}
    for (id_, rater), mark in changes.items():
        if rater in NAMELESS and id_ in rated and (id_, rater) not in old:
            problem = (
                "this item has labels already, and the file does not say who gave this one. Add "
                "a column `rater` or, if these are the judge's verdicts, name them with --judge."
            )
            raise InputError.at(mark.path, mark.line, problem)


def _twins(name: str, changes: dict[Key, Mark], old: dict[Key, str]) -> list[str]:
    """One rater's labels, imported again under another heading, would look like agreement."""
    known = {rater for _, rater in old}
    notes = []
    for new in sorted({rater for _, rater in changes} - known) if known else ():
        given = [mark for (_, rater), mark in changes.items() if rater == new]
        for rater in sorted(known):
            if len(given) >= SHARED_ITEMS and all(old.get((m.id, rater)) == m.label for m in given):
                notes.append(
                    f"{name}: {new!r} gives the same label as {rater!r} on all {len(given):,} "
                    "items. If they are one person, their agreement means nothing: delete one."
                )
    return notes
