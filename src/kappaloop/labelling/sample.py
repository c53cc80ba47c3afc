"""`sample`: draw unused items from a pool into gold, or into a monitoring sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from kappaloop.errors import InputError, Refused
from kappaloop.labelling.allocation import SHARE, Stratum, weigh
from kappaloop.labelling.sample_draw import Drawing, Pick, content_keys
from kappaloop.labelling.sample_files import add_anchors, add_items, carry_verdicts, staging
from kappaloop.labelling.sample_warnings import notes_on
from kappaloop.loop.model import Model, fingerprint
from kappaloop.loop.rows import UNANSWERED
from kappaloop.loop.scoring import Scoring
from kappaloop.loop.wording import count
from kappaloop.record.events import Monitored, Sampled
from kappaloop.session.as_drawn import put_items
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.samples import before_labelling, monitored, monitored_rows, rater_command
from kappaloop.session.step import Step
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import NAME, Dimension
from kappaloop.workspace.gold import GOLD, ITEMS, SAMPLES, read_labels
from kappaloop.workspace.items import Item
from kappaloop.workspace.pool import Pool

MAX_SIZE = 100_000


@dataclass(frozen=True)
class Request:
    size: int | None
    name: str | None = None
    seed: int = 0
    oversample: str | None = None
    share: float | None = None
    cover: bool = False
    top_up: bool = False

    @property
    def folder(self) -> str:
        return GOLD if self.name is None else f"{SAMPLES}/{self.name}"


class Part(Model):
    """One stratum. `weight` is the mean of its drawn items."""

    name: str
    pool: int
    drawn: int
    weight: float | None


class Drawn(Model):
    path: str
    drawn: int
    total: int
    """The items that the folder now holds."""
    pool: int
    seed: int
    strata: list[Part]
    anchors: int
    notes: list[str]
    next: str


def sample(workspace: WorkspaceFiles, names: Sequence[str], pool: Pool, request: Request) -> Drawn:
    steps = [Step(workspace, name) for name in workspace.dimensions_of(names)]
    _require_sense(steps, bool(names), pool, request)
    lead, folder = steps[0].dimension, request.folder
    there = workspace.items(folder, lead.config.encoding) or {}
    size = _size(steps, request, len(there))
    drawing = _drawing(steps, pool, request, size)
    with pool.opened([step.dimension for step in steps]) as read:
        picks = drawing.draw(read)
    _require_both_sides(drawing, picks)
    mean = float(f"{fmean(item.weight for item in there.values()):.3g}") if there else 1.0
    weights = weigh(drawing.sizes, [(pick.stratum, pick.item.weight) for pick in picks], mean)
    notes = notes_on(steps, drawing, picks, weights, folder)
    with staging(workspace.root) as stage:
        for step in steps:
            if not (file := step.judge.own_file(folder)):
                notes += _members_lacking(step, folder, picks)
            elif lacking := carry_verdicts(stage, step, file, pool, picks, lead=step is steps[0]):
                notes.append(_add_verdicts(step, "judge", lacking, file))
        anchors = add_anchors(stage, steps, folder) if request.name and not there else 0
        add_items(stage, folder, picks, weights, lead.config.encoding)
        _record(steps, request, drawing, picks, weights)
        stage.move_in()
    return Drawn(
        path=f"{folder}/{ITEMS}",
        drawn=size,
        total=len(there) + size,
        pool=drawing.rows,
        seed=request.seed,
        strata=[_part(drawing, stratum, picks, weights) for stratum in sorted(drawing.sizes)],
        anchors=anchors,
        notes=[
            *pool.notes,
            *notes,
            *(note for step in steps for note in (*step.notes, *before_labelling(step))),
        ],
        next=rater_command(steps, folder),
    )


def _members_lacking(view: DimensionView, folder: str, picks: Sequence[Pick]) -> Iterator[str]:
    """The pool's verdicts are the whole panel's, so none is carried to a member's file."""
    for source, file in view.judge.files(folder):
        if lacking := sum(pick.item.id not in view.filed(file) for pick in picks):
            yield _add_verdicts(view, f"member {source.member}", lacking, file)


def _add_verdicts(view: DimensionView, whose: str, lacking: int, file: str) -> str:
    items = count(lacking, "new item")
    return f"{view.name}'s {whose} is recorded: add its verdicts on {items} to {file}."


def _require_sense(steps: Sequence[Step], named: bool, pool: Pool, request: Request) -> None:
    dimensions = [step.dimension for step in steps]
    shown = {name for each in steps[0].workspace.names for name in _named_fields(steps[0], each)}
    problems = {
        "--name takes letters, digits, dots and dashes, such as 2026-03.": (
            request.name is not None
            and not (NAME.fullmatch(request.name) and len(request.name) < 99)
        ),
        "--top-up needs the sample's --name.": request.top_up and not request.name,
        "say how many items to draw with --size N. `kappaloop plan` suggests a number.": (
            request.size is None and not request.top_up
        ),
        f"--size must be from 1 to {MAX_SIZE:,}.": (
            request.size is not None and not 1 <= request.size <= MAX_SIZE
        ),
        "give --verdicts or --verdict-field, not both.": pool.verdicts and pool.verdict_field,
        "--oversample needs the judge's verdicts on the pool. Add --verdicts FILE, such as "
        "`kappaloop judge` writes, or --verdict-field FIELD.": (
            request.oversample is not None and not pool.judged
        ),
        "--share needs --oversample LABEL.": (
            request.share is not None and request.oversample is None
        ),
        "--share must be above 0 and at most 0.9, such as 0.2.": (
            request.share is not None and not 0 < request.share <= 0.9
        ),
        "which dimension are these verdicts for? Add its name after the pool: `kappaloop sample "
        f"POOL {steps[0].name} …`.": pool.judged and len(steps) > 1 and not named,
        f"a config takes {pool.verdict_field!r} as an input, slice or group, so it cannot be "
        "kept from raters. Take it out of the config, or correct --verdict-field.": (
            pool.verdict_field in shown
        ),
        f'--cover needs `slices = ["FIELD"]` in configs/{steps[0].name}.toml.': (
            request.cover and not any(dimension.config.slices for dimension in dimensions)
        ),
    }
    if problem := next((text for text, found in problems.items() if found), None):
        raise InputError(problem)


def _named_fields(view: DimensionView, name: str) -> list[str]:
    dimension = view.workspace.dimension(name)
    return [*dimension.inputs, *dimension.config.slices, *filter(None, [dimension.config.group])]


def _size(steps: Sequence[Step], request: Request, there: int) -> int:
    """How many items to draw, if the folder may take any."""
    workspace, name = steps[0].workspace, request.name
    views = [DimensionView(workspace, each) for each in workspace.names]
    folder = workspace.root / request.folder
    if not there and any(read_labels(folder, view.dimension).where for view in views):
        problem = "is missing, though the folder has labels. Add their items first, if only as ids."
        raise InputError.at(folder / ITEMS, None, problem)
    if name is None:
        return request.size or 0
    demoted = [
        view.dimension.config.monitor.firm_items
        for view in views
        if view.standing.provisional
        and view.standing.demotion
        and view.standing.demotion.sample.path == request.folder
    ]
    if not demoted and any(e.event(Monitored).sample == name for v in views for e in monitored(v)):
        raise Refused(f"sample {name} has been measured already. Draw under another --name.")
    if not request.top_up:
        if there:
            raise Refused(
                f"sample {name} has {count(there, 'item')} already. Draw under another --name, or "
                "add --top-up to bring it up to --size items."
            )
        return request.size or 0
    if not there:
        raise Refused(f"there is no sample {name} to top up. Correct --name, or drop --top-up.")
    total = request.size or max(demoted or [s.dimension.config.monitor.firm_items for s in steps])
    if demoted and total < max(demoted):
        raise Refused(
            f"the one top-up of sample {name} must reach {max(demoted)} items. Leave out --size."
        )
    if total <= there:
        raise Refused(
            f"sample {name} has {count(there, 'item')} already, so there is nothing to top up."
        )
    if total > MAX_SIZE:
        raise InputError(f"a sample may have at most {MAX_SIZE:,} items. Lower `firm_items`.")
    return total - there


def _drawing(steps: Sequence[Step], pool: Pool, request: Request, size: int) -> Drawing:
    workspace, dimensions = steps[0].workspace, [step.dimension for step in steps]
    everyone = [workspace.dimension(name) for name in workspace.names]
    flagged = None
    if request.oversample is not None:
        scale = dimensions[0].scale
        if (flagged := scale.match(request.oversample)) is None:
            raise InputError(
                f"--oversample names {request.oversample!r}, which is not one of {scale.labels}. "
                f"The nearest is {scale.nearest(request.oversample)!r}."
            )
    used = _used(steps[0], everyone)
    # With one salt for all draws, a plain draw would find that an earlier one had taken every
    # flagged item of low rank.
    salt = fingerprint([request.seed, request.name, sorted(k for k in used if k.startswith("id:"))])
    slices = sorted({name for d in dimensions for name in d.config.slices if request.cover})
    share = flagged and (request.share or SHARE)
    config = dimensions[0].config
    cuts = (
        Scoring(config, config.judge.score, config.judge.cuts)
        .in_force(steps[0].standing.fitted)
        .cuts
    )
    return Drawing(
        pool, dimensions, everyone, used, salt, size, flagged, share or None, slices, cuts
    )


def _used(step: Step, everyone: Sequence[Dimension]) -> set[str]:
    """The ids and contents of gold and of every sample, even those since deleted."""
    workspace, encoding = step.workspace, step.dimension.config.encoding
    used = {key for id_, keys in step.sides.keys.items() for key in (f"id:{id_}", *keys)}
    for name in workspace.names:
        used.update(
            key for row in monitored_rows(DimensionView(workspace, name)) for key in row.keys
        )
    samples = (p.name for p in workspace.root.glob(f"{SAMPLES}/[!.]*") if p.is_dir())
    for folder in (GOLD, *(f"{SAMPLES}/{name}" for name in samples)):
        items = workspace.items(folder, encoding) or {
            id_: Item(id_, {})
            for dimension in everyone
            for id_ in read_labels(workspace.root / folder, dimension).where
        }
        for item in items.values():
            used.update([f"id:{item.id}", *content_keys(everyone, item)])
    return used


def _require_both_sides(drawing: Drawing, picks: Sequence[Pick]) -> None:
    """No weight can stand for items of a verdict that the draw has none of."""
    if {s.flagged for s in drawing.sizes} != {pick.stratum.flagged for pick in picks}:
        which = "another verdict than" if picks[0].stratum.flagged else "the verdict"
        raise Refused(
            f"every item of {drawing.pool.path} with {which} {drawing.flagged!r} is in use, so "
            "a draw from the rest would be biased. Draw from a larger or newer pool."
        )


def _record(
    steps: Sequence[Step],
    request: Request,
    drawing: Drawing,
    picks: Sequence[Pick],
    weights: Sequence[float],
) -> None:
    """The record comes first. A draw that was killed after it draws alike when run again."""
    digest = fingerprint([drawing.salt, [pick.digest for pick in picks], weights])
    how = "".join(
        [
            f", oversampling {drawing.flagged}" if drawing.flagged else "",
            ", covering every slice" if drawing.slices else "",
        ]
    )
    where = f"sample {request.name}" if request.name else "gold"
    items = [replace(p.item, weight=weight) for p, weight in zip(picks, weights, strict=True)]
    for step in steps:
        if any(e.event(Sampled).draw == digest for e in step.trail.entries):
            continue
        step.log(
            "sample",
            "recorded",
            f"drew {len(picks):,} of {count(drawing.rows, 'item')} into {where}{how}",
            Sampled(
                sample=request.name or "",
                size=len(picks),
                pool=drawing.pool.path.name,
                pool_items=drawing.rows,
                seed=str(request.seed),
                oversample=drawing.flagged,
                share=drawing.share,
                slices=list(drawing.slices),
                top_up=request.top_up,
                draw=digest,
                items={
                    request.folder: put_items(step, items, _carried(step, steps, request, picks))
                },
                anew=[request.folder] if request.name and not request.top_up else [],
            ),
        )
        step.workspace.record.database.follow(step.trail)
    for step in steps:
        step.commit()


def _carried(
    step: Step, steps: Sequence[Step], request: Request, picks: Sequence[Pick]
) -> dict[str, str]:
    """The pool's verdicts, where they go into the first dimension's own file."""
    if step is not steps[0] or not step.judge.own_file(request.folder):
        return {}
    if not step.dimension.config.form.plain:
        return {}
    match = step.dimension.scale.match
    return {p.item.id: match(p.verdict) or UNANSWERED for p in picks if p.verdict is not None}


def _part(
    drawing: Drawing, stratum: Stratum, picks: Sequence[Pick], weights: Sequence[float]
) -> Part:
    own = [weight for pick, weight in zip(picks, weights, strict=True) if pick.stratum == stratum]
    names = [f"{n}={value}" for n, value in zip(drawing.slices, stratum.slices, strict=True)]
    if drawing.flagged:
        names.insert(0, f"judged {drawing.flagged}" if stratum.flagged else "judged otherwise")
    return Part(
        name=", ".join(names) or "all",
        pool=round(drawing.sizes[stratum]),
        drawn=len(own),
        weight=round(fmean(own), 6) if own else None,
    )
