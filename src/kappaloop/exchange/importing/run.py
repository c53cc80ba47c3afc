"""Write what an import planned, whole or not at all, and record it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from kappaloop.errors import InputError, KappaloopError, Refused
from kappaloop.exchange.agree import remarks
from kappaloop.exchange.importing.plan import Plan
from kappaloop.exchange.importing.sources import Request, read_sources
from kappaloop.files.journal import written_together
from kappaloop.labelling.label_lock import label_lock
from kappaloop.loop.model import Model
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import FilesImported
from kappaloop.record.store import Record
from kappaloop.session.as_drawn import put_labelled
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import open_looks
from kappaloop.session.hints import hint
from kappaloop.session.samples import departure, label_command
from kappaloop.session.step import Step
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.config import read_config
from kappaloop.workspace.dimension import dimension_names
from kappaloop.workspace.gold import GOLD, ITEMS, LABELS
from kappaloop.workspace.items import stream_items
from kappaloop.workspace.killed_import import JOURNAL, take_back_killed_import
from kappaloop.workspace.look_folder import LOOKS


class Import(Model):
    read: list[str]
    """What each file was taken for."""
    added: dict[str, dict[str, int]]
    """For each dimension that changes, how many of each kind."""
    written: list[str]
    """In a dry run, what would be."""
    replaced: list[str]
    voids: list[str]
    """The dimensions that lose their certificates."""
    notes: list[str]
    advice: list[str]
    next: str | None
    """None in a dry run."""
    exit_code: int = 0


def summary(counts: Mapping[str, int]) -> str:
    return ", ".join(count(n, kind.replace("_", " ")[:-1]) for kind, n in counts.items())


def run_import(root: Path, request: Request) -> Import:
    request = _checked(request)
    take_back_killed_import(root)
    known = dimension_names(root)
    configured = _with_fields(root, _as_configured(root, request, known), known)
    found, batches = read_sources(configured, known)
    # A refusal must leave an empty folder empty, and the locks are files.
    plan = Plan(root, request, found).make(batches) if request.dry_run or not known else None
    with ExitStack() as locks:
        if plan is None or not request.dry_run:
            locks.enter_context(Record(root).writing())
            locks.enter_context(label_lock(root))
            if plan is None or dimension_names(root):
                plan = Plan(root, request, found).make(batches)
        edits = plan.edits
        contents, added = (
            edits.contents(),
            _added(plan, [n for b in batches.values() for n in b.parts]),
        )
        advice, command = list(edits.advice), None
        if not request.dry_run:
            if (edits.altered or plan.voids) and not request.force:
                raise Refused(_warning(plan))
            workspace = _write(root, request, contents, added, list(batches))
            names = [*added, *(name for batch in batches.values() for name in batch.parts)]
            names = _look_owners(workspace, batches) or names
            sentence, command = ("", edits.next) if edits.next else _next(workspace, names)
            advice += [sentence] if sentence and not advice else []
    return Import(
        read=found.read,
        added=added,
        written=list(contents),
        replaced=edits.altered,
        voids=plan.voids,
        notes=[*remarks(found), *edits.notes],
        advice=advice,
        next=command,
    )


def _as_configured(root: Path, request: Request, known: list[str]) -> Request:
    """Where every dimension in question reads scores, their column is found without --score."""
    asked = {name.casefold() for name in request.options.dimension}
    names = [name for name in known if not asked or name.casefold() in asked]
    scores = [read_config(root / "configs" / f"{name}.toml").judge.score for name in names]
    if request.options.score or not (scores and all(scores)):
        return request
    return replace(request, options=replace(request.options, score=scores[0]))


def _with_fields(root: Path, request: Request, known: list[str]) -> Request:
    """A column that gold has as a field, such as a group's id, is a field in later files too."""
    fields: set[str] = set()
    with suppress(InputError):  # The plan reports a file that cannot be read.
        for name in known[:1]:
            encoding = read_config(root / "configs" / f"{name}.toml").encoding
            for item in islice(stream_items(root / GOLD / ITEMS, encoding), 100):
                fields.update(item.fields)
    return replace(request, options=replace(request.options, fields=sorted(fields)))


def _checked(request: Request) -> Request:
    if request.single_rater is None:
        if not (request.files or request.items):
            raise InputError(
                "name the file to import: a table, a tool's export or a rater's sheet."
            )
        return request
    if (reason := request.single_rater.strip()) in ("", "REASON"):
        raise InputError("--single-rater needs your reason in words. The certificate shows it.")
    return replace(request, single_rater=reason)


def _added(plan: Plan, named: list[str]) -> dict[str, dict[str, int]]:
    """Items are shared, so they count for each dimension that was imported, or else for all."""
    counts, items = plan.edits.counts, +plan.edits.counts[""]
    shared = {*(named or plan.configs), *plan.voids}
    found = {
        name: counts[name] + items if name in shared else +counts[name] for name in plan.configs
    }
    return {name: dict(each) for name, each in found.items() if each}


def _warning(plan: Plan) -> str:
    altered, voids = plan.edits.altered, plan.voids
    replaces = f"replace {'; '.join(altered)}" if altered else "add to items that are frozen"
    loss = f" That would void the certificate of {listing(voids)}." if voids else ""
    return f"this import would {replaces}.{loss} Nothing was changed. To go ahead, add --force."


def _write(
    root: Path,
    request: Request,
    contents: Mapping[str, bytes],
    added: Mapping[str, Mapping[str, int]],
    folders: list[str],
) -> WorkspaceFiles:
    sources = [path.name for path in (*request.files, request.items) if path]
    samples = [folder for folder in folders if folder != GOLD]
    empty = [folder for folder in samples if not (root / folder / LABELS).exists()]
    with ExitStack() as stack:
        with _written(root, contents, next(iter(added), None)):
            workspace = WorkspaceFiles(root)
            stack.callback(workspace.record.close)
            steps = [Step(workspace, name) for name in added]
            # An import that leaves the workspace unreadable is taken back.
            for name in workspace.names if contents else ():
                for folder in folders:
                    workspace.gold(name, folder)
            for step in steps:
                counts = dict(added[step.name])
                text = f"{summary(counts)}{' from ' * bool(sources)}{listing(sources)}"
                step.log(
                    "import",
                    "recorded",
                    text,
                    FilesImported(
                        added=counts,
                        files=sources,
                        folders=folders,
                        forced=request.force,
                        items={folder: put_labelled(step, folder) for folder in samples},
                        anew=[
                            f
                            for f in samples
                            if f in empty or (request.force and departure(step, f))
                        ],
                    ),
                )
                workspace.record.database.follow(step.trail)
            for step in steps[:1]:
                step.commit()
        # Once one trail names the import, the files must stay.
        for step in steps[1:]:
            step.commit()
    return workspace


@contextmanager
def _written(root: Path, contents: Mapping[str, bytes], first: str | None) -> Iterator[None]:
    """Write the files. They stand once the trail of the dimension `first` names the import."""
    trail = first and Record(root).trail(first).path.relative_to(root).as_posix()
    try:
        with written_together(root, root / JOURNAL, contents, trail):
            yield
    except KappaloopError as error:
        raise type(error)(f"{error} Nothing was imported.") from None


def _look_owners(workspace: WorkspaceFiles, folders: Collection[str]) -> list[str]:
    """The judges whose open looks are in these folders. One may be a challenger."""
    if not any(folder.startswith(LOOKS) for folder in folders):
        return []
    every = (*workspace.names, *workspace.challengers)
    return [view.name for view, look in open_looks(workspace, every) if look.folder in folders]


def _next(workspace: WorkspaceFiles, names: list[str]) -> tuple[str, str]:
    hints = {
        hint(DimensionView(workspace, name), thorough=True) for name in names or workspace.names
    }
    if len(hints) == 1:
        return hints.pop()
    if all(
        command.endswith("--adjudicator NAME") and "--sample" not in command for _, command in hints
    ):
        return "", label_command("adjudicator")
    due = all(command.startswith("kappaloop calibrate") for _, command in hints)
    return "", "kappaloop calibrate" if due else "kappaloop status"
