"""`audit verify`: is the record what kappaloop would have written? It only reads."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from kappaloop.audit.borrowing import require_borrowed
from kappaloop.audit.drawn import is_drawn, require_drawn, require_look_kept
from kappaloop.audit.earning import require_look, require_sample
from kappaloop.audit.join import joined
from kappaloop.audit.known_heads import given_head, hashes_at
from kappaloop.audit.promotion import require_promotion
from kappaloop.audit.recompute import StoredEvidence
from kappaloop.audit.rounds import require_rounds
from kappaloop.audit.succession import BranchHistory, Unearned, require, require_succession
from kappaloop.audit.trails import with_challengers
from kappaloop.errors import BrokenRecord
from kappaloop.loop.looks import Look, Mark
from kappaloop.loop.may_gate import CLOCK_SKEW
from kappaloop.loop.model import Model
from kappaloop.loop.names import dimension_of, is_challenger
from kappaloop.loop.standing import Standing
from kappaloop.loop.states import PROMOTE
from kappaloop.loop.wording import count, listing
from kappaloop.record.chain import JOIN, parents
from kappaloop.record.entry import Entry
from kappaloop.record.events import Confirmed, Dealt, Filled, Monitored, Relabelled, RoundStarted
from kappaloop.record.lineage import Lineages
from kappaloop.record.objects import DIGEST, Objects
from kappaloop.record.rounds import round_named
from kappaloop.record.store import Record
from kappaloop.record.trail import BadEntry, Diverged, Trail
from kappaloop.session.as_drawn import every_drawn
from kappaloop.session.workspace_files import WorkspaceFiles

# What stored data that kappaloop did not write can raise, on its way through the rules.
_MALFORMED = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)


class TrailCheck(Model):
    entries: int
    measurements: int
    head: str | None
    """None where the trail is empty or at fault."""
    problem: str | None = None
    entry: int | None = None
    """The first bad entry, where one is to blame."""


class Verification(Model):
    verified: bool
    dimensions: dict[str, TrailCheck]
    objects: int
    problems: list[str]
    """The faults that belong to no one trail."""
    notes: list[str]
    next: str
    exit_code: int


def verify(
    workspace: WorkspaceFiles, names: Sequence[str], heads: Sequence[str], against: str | None
) -> Verification:
    record, heads = workspace.record, [given_head(head) for head in heads]
    earlier = hashes_at(workspace.root, against) if against is not None else {}
    chosen = [trail.name for trail in with_challengers(workspace, names)]
    read = {name: _read(record.trail(name)) for name in chosen}
    read |= {trail.name: _read(trail) for trail in record.trails() if trail.name not in read}
    every = [entry for entries, _ in read.values() for entry in entries]
    marks = {entry.hash: entry.mark for entry in every if entry.mark}
    lineages = Lineages(entries for entries, _ in read.values())
    stored, intact = StoredEvidence(record.objects, every_drawn(record)), set[str]()
    checks, faults = {}, []
    for name in chosen:
        entries, fault = read[name]
        passes = [
            Look(e.mark, e.hash, other, e.at, [], True)
            for other in read.keys() - {name}
            for e in read[other][0]
            if e.mark and e.mark.result == "passed"
        ]
        try:
            _Replay(record.trail(name), stored, marks, intact, passes, lineages).run(
                entries, workspace.now
            )
        except BadEntry as earliest:
            fault = earliest
        faults.append(fault)
        checks[name] = TrailCheck(
            entries=len(entries),
            measurements=sum(entry.measurement is not None for entry in entries),
            head=entries[-1].hash if entries and not fault else None,
            problem=str(fault) if fault else None,
            entry=fault.number if isinstance(fault, BadEntry) else None,
        )
    # A renamed trail is no lost one, so any trail may hold a known entry.
    hashes = {entry.hash for entry in every}
    problems = [
        f"no trail has the entry {head}: one was cut short, deleted or rewritten."
        for head in heads
        if not any(own.startswith(head) for own in hashes)
    ]
    for name, own in earlier.items():
        lost = next((number for number, old in enumerate(own, 1) if old not in hashes), None)
        if lost and (name in chosen or not names):
            problems.append(
                f"{name}: entry {lost} of the {len(own)} in {against} is not here. The trail was "
                f"cut short, deleted or rewritten, or {against} has steps to merge first."
            )
    files = sorted(record.objects.folder.glob("[!.]*"))
    problems += _damaged(record.objects, [file.name for file in files], intact)
    verified = not (problems or any(faults))
    notes = [f"Every entry in {against} is still here."] if earlier and verified else []
    if against is not None and not earlier:
        notes.append(f"{against} has no trail, so there was nothing to compare with.")
    if verified and (strays := unnamed_objects(record)):
        notes.append(
            f"No trail names {count(strays, 'object')}. An interrupted step leaves such files, "
            "and so does a trail that was cut short: --head and --against tell which."
        )
    if verified and (late := [name for name in chosen if record.trail(name).lock_lags()]):
        notes.append(
            f"The last step of {listing(late)} is recorded, but was stopped before it wrote the "
            "lock file. Before you commit, let `kappaloop audit join` or any step write it."
        )
    diverged = any(isinstance(fault, Diverged) for fault in faults)
    mend = "kappaloop audit join" if diverged else "git log --stat -- state"
    return Verification(
        verified=verified,
        dimensions=checks,
        objects=len(files),
        problems=problems,
        notes=notes,
        next="kappaloop check" if verified else mend,
        exit_code=int(not verified),
    )


def _read(trail: Trail) -> tuple[list[Entry], BrokenRecord | None]:
    """The entries up to a break in the chain, and that break or a fault in the lock file."""
    entries, fault = [], None
    try:
        trail.standing  # noqa: B018
    except BrokenRecord as error:
        fault = error
    try:
        for entry in trail.walk():
            entries.append(entry)  # Those before a break are kept.
    except BrokenRecord as error:
        fault = error
    return entries, fault


def unnamed_objects(record: Record) -> int:
    """How many stored objects no trail names."""
    named = {digest for trail in record.trails() for digest in _digests(trail)}
    return sum(file.stem not in named for file in record.objects.folder.glob("[!.]*"))


def _digests(trail: Trail) -> list[str]:
    return DIGEST.findall(trail.data.decode(errors="replace"))


def _damaged(objects: Objects, files: Sequence[str], intact: set[str]) -> list[str]:
    problems = []
    for file in files:
        digest = file.removesuffix(".json")
        if digest == file or not DIGEST.fullmatch(digest):
            problems.append(f"{objects.folder / file} is not one of kappaloop's. Move it away.")
        elif digest not in intact:
            try:
                objects.load(digest)
            except BrokenRecord as error:
                problems.append(str(error))
    return problems


class _Replay:
    """One pass through a trail, which raises at the first entry that it cannot accept."""

    def __init__(
        self,
        trail: Trail,
        stored: StoredEvidence,
        marks: Mapping[str, Mark],
        intact: set[str],
        passes: Sequence[Look],
        lineages: Lineages,
    ) -> None:
        self.lineages = lineages
        self.passes = passes
        self.trail, self.stored, self.marks, self.intact = trail, stored, marks, intact
        self.seen: dict[str, Entry] = {}

    def run(self, entries: Sequence[Entry], now: datetime) -> None:
        followers = Counter(parent for entry in entries for parent in parents(entry))
        lines = {"": BranchHistory()}

        def inherit(parent: str) -> BranchHistory:
            followers[parent] -= 1
            return lines[parent].copy() if followers[parent] else lines.pop(parent)

        for number, entry in enumerate(entries, 1):
            line, *others = map(inherit, parents(entry))
            for other in others:
                line.absorb(other)
            try:
                require(entry.at <= now + CLOCK_SKEW, f"is dated {entry.at.date()}, in the future")
                self._accept(entry, line)
            except Unearned as problem:
                raise BadEntry(self.trail.path, number, str(problem)) from None
            except BrokenRecord as error:
                problem_ = f"needs an object, but {str(error).partition('. Restore')[0]}"
                raise BadEntry(self.trail.path, number, problem_) from None
            except _MALFORMED:
                raise BadEntry(self.trail.path, number, "rests on malformed evidence") from None
            line.remember(entry)
            self.seen[entry.hash], lines[entry.hash] = entry, line

    def _accept(self, entry: Entry, line: BranchHistory) -> None:
        earlier = [self.seen[parent] for parent in parents(entry) if parent]
        require(all(e.at <= entry.at for e in earlier), "is dated before the entry that it follows")
        require(
            all(e.rules <= entry.rules for e in earlier),
            "claims older rules than the entry that it follows",
        )
        for digest in sorted(_objects(entry) - self.intact):
            self.stored.objects.load(digest)
            self.intact.add(digest)
        if entry.step == JOIN:
            ours, theirs = earlier
            require(
                entry.standing == joined(self.stored.objects, self.seen, ours, theirs)
                and not (entry.measurement or entry.mark),
                "does not take the more cautious of its two branches",
            )
            return
        before = earlier[0].standing if earlier else Standing()
        if entry.step == PROMOTE:
            require_promotion(self.stored.objects, self.lineages, before, entry)
            if entry.standing.retired != before.retired:
                line.looks.clear()
            return
        require_succession(self.stored, before, entry)
        if is_challenger(entry.dimension) and entry.evidence:
            # Its rounds of labels are in its dimension's trail.
            rows = self.stored.objects.rows(entry.evidence.rows)
            number = max((row.taken_by for row in rows), default=0)
            started = self.lineages.under(dimension_of(entry.dimension)) if number else []
            line.round = round_named(number, started, self.stored.objects)
        require_rounds(self.stored, line, before, entry)
        if is_drawn(entry):
            require_drawn(self.stored, line, before, entry, self.passes)
            return
        require_look_kept(self.stored, before, entry)
        if entry.event(Confirmed).samples:
            require_borrowed(self.stored.objects, self.lineages, entry)
        if entry.step == "confirm":
            require_look(self.stored, line, before, entry, self.marks)
        elif entry.step in ("monitor", "top-up"):
            require_sample(self.stored, line, before, entry)
        if entry.standing.retired != before.retired:
            line.looks.clear()


def _objects(entry: Entry) -> set[str]:
    own = entry.standing
    snapshots = filter(None, (own.snapshot, own.measured, entry.evidence, entry.event(Dealt).gold))
    digests = {
        *(digest for snapshot in snapshots for digest in (snapshot.setup, snapshot.rows)),
        *(sample.rows for sample in own.joined),
        *(own.measurement, own.sides, own.retired, own.certificate),
        own.spent.keys if own.spent else None,
        own.demotion.sample.rows if own.demotion else None,
        entry.mark.rows if entry.mark else None,
        *((own.look.draw, own.look.pool, own.look.counted) if own.look else ()),
        entry.event(Relabelled).changes,
        entry.event(RoundStarted).rows,
        entry.event(Confirmed).dealt,
        entry.event(Monitored).extends,
        *entry.event(Filled).items.values(),
    }
    return {digest for digest in digests if digest}
