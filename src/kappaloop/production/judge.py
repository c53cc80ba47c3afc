"""`judge`: verdicts on any file of items. It records nothing, and so takes no mutex."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from shlex import quote
from typing import Any

from kappaloop import judges
from kappaloop.errors import InputError, Refused
from kappaloop.files.cells import spell
from kappaloop.files.writing import csv_text, write_atomic
from kappaloop.judges.budget import Budget
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.models import floating
from kappaloop.judges.protocol import Judge
from kappaloop.loop.model import Model, later_field
from kappaloop.loop.names import dimension_of
from kappaloop.loop.rows import HOLDOUT, SAMPLE
from kappaloop.loop.visibility import UNSPLIT, is_held_out
from kappaloop.loop.wording import count, listing
from kappaloop.production.answers import Answer
from kappaloop.production.gate import outside_corpus
from kappaloop.production.output import JSONL, jsonl_text, require_output
from kappaloop.production.pass_rates import Tally, coverage_notes, other_served, tally
from kappaloop.production.queue import add, by_file, label_command, require_room
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.results import Usage
from kappaloop.session.status import check, gating
from kappaloop.session.step import Options
from kappaloop.session.traffic import traffic_notes
from kappaloop.session.unseen import unseen
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.headings import item_headings, verdict_headings
from kappaloop.workspace.items import Item, read_items
from kappaloop.workspace.pool import named_fields
from kappaloop.workspace.queues import queue_folder
from kappaloop.workspace.verdicts import Verdict, read_verdicts, served_as

_LEFT_OUT = {
    HOLDOUT: "in the holdout, by id or content",
    UNSPLIT: "in gold with no side yet, where `kappaloop split` may hold them out",
    SAMPLE: "labelled in a sample that `kappaloop monitor` has yet to measure",
}


class Judged(Tally):
    may_gate: bool
    reason: str
    waivers: list[str]
    fingerprint: str
    left_out: dict[str, int]
    notes: list[str]
    estimate: Usage | None


class Judging(Model):
    dimensions: dict[str, Judged]
    verdicts: list[dict[str, Any]]
    """Empty when they went to a file."""
    output: str | None
    usage: Usage | None
    next: str
    queue: str | None = later_field()
    """The folder that the deferred items went to."""


@dataclass(frozen=True)
class _Job:
    """One dimension's items."""

    view: DimensionView
    items: list[Item]
    left_out: Counter[str]
    id_name: str | None
    notes: list[str]
    """The columns that were taken without being told."""

    @cached_property
    def fingerprint(self) -> str:
        return self.view.standing.stamp(self.view.dimension.setup.judge_fingerprint)


def _strangers(view: DimensionView, served: Iterable[str]) -> list[str]:
    same_judge = view.standing.judge == view.dimension.setup.judge_fingerprint
    return other_served(view, set(served)) if same_judge else []


def _run(view: DimensionView, path: Path) -> JudgeRun:
    def certified_model(source: Judge, verdict: Verdict) -> bool:
        """`monitor` reads the cache, and must not take another model's answer for the judge's."""
        return not _strangers(view, [served_as(source.member, verdict)])

    folders = [str(path.resolve().parent)]
    return replace(view.judge_run(), folders=folders, may_cache=certified_model)


def _require_own_members(judge: Judge, verdicts: Iterable[Verdict]) -> None:
    """The output will carry the panel's fingerprint, which must not cover for another judge's."""
    own = [source.dimension.setup.judge_fingerprint for source in judge.sources]
    for index, member in (each for verdict in verdicts for each in enumerate(verdict.members)):
        if member.fingerprint not in ("", own[index]):
            raise Refused(
                f"the verdicts given for the member {judge.sources[index].member} state "
                "another judge's fingerprint. Run that member again, and save its answers."
            )


def judge(
    workspace: WorkspaceFiles,
    path: Path,
    names: Sequence[str],
    output: Path | None,
    options: Options,
    queue: str | None = None,
    answers: Path | None = None,
    id_name: str | None = None,
) -> Judging:
    """`answers` is another tool's file, for a recorded judge that gives scores or may defer."""
    budget = options.budget
    if output:
        for source in filter(None, (path, answers)):
            require_output(workspace, output, (".csv", *JSONL), source)
    chosen = _filed(workspace, names) if answers else _live(workspace, names)
    # Every dimension's items are checked before the first call is paid for.
    jobs = [_prepare(DimensionView(workspace, name), path, id_name) for name in chosen]
    if queue is not None:
        _require_deferral(jobs)
        require_room(workspace, queue, (item for job in jobs for item in job.items))
    found, rows, deferred = {}, [], {}
    with closing(workspace.record):
        notes = []
        if options.batch and not options.dry_run:
            asked = [(_run(job.view, path), job.items) for job in jobs]
            notes = judges.batches.fill.fill(asked, budget, options.wait)
        for job in jobs:
            view, name = job.view, job.view.name
            run = _run(view, path)
            if options.dry_run:
                if options.batch:
                    foreseen = judges.batches.fill.foresee(run, job.items)
                else:
                    run.foresee(job.items, foreseen := Budget())
                usage = Usage.of(foreseen)
                found[name] = _summary(job, {}, usage)
            else:
                verdicts = _read(job, answers) if answers else run.verdicts(job.items, budget)
                _require_own_members(view.judge, verdicts.values())
                found[name] = _summary(job, verdicts, None)
                found[name].notes.extend(notes)
                rows += [_row(job, item, verdicts[item.id]) for item in job.items]
                deferred[name] = [item for item in job.items if verdicts[item.id].deferred]
            found[name].notes.extend(job.notes)
    if output and rows:
        _write(output, rows)
    queued = queue if any(deferred.values()) else None
    if queued:
        add(workspace, queued, deferred)
    again = [
        *names,
        *(["--verdicts", str(answers)] if answers else []),
        *(["--queue", queue] if queue else []),
        *(["--id", id_name] if id_name else []),
        *["--batch"] * options.batch,
    ]
    command = _next(path, again, output, found)
    for job in jobs:
        if queued and deferred[job.view.name]:
            command = label_command(job.view.dimension, queued) or command
            found[job.view.name].notes.extend([by_file(queued)] * (not job.view.dimension.inputs))
    return Judging(
        dimensions=found,
        verdicts=[] if output else rows,
        output=str(output) if output and rows else None,
        usage=Usage.of(budget) if rows and not answers else None,
        next=command,
        queue=queued and queue_folder(queued),
    )


def _live(workspace: WorkspaceFiles, names: Sequence[str]) -> list[str]:
    chosen = workspace.select(names)
    recorded = [name for name in chosen if not workspace.judge(name).live]
    if recorded and (names or recorded == chosen):
        if not workspace.dimension(recorded[0]).config.form.plain:
            raise InputError(
                f"{recorded[0]} reads recorded verdicts. Add `--verdicts FILE`, with your own "
                "tool's answers on these items."
            )
        raise InputError(
            f"{recorded[0]} reads recorded verdicts, so there is no judge to ask. Remove "
            "`verdicts` from its config, or give your own tool's verdicts to `kappaloop gate`."
        )
    return [name for name in chosen if name not in recorded]


def _filed(workspace: WorkspaceFiles, names: Sequence[str]) -> list[str]:
    def applies(name: str) -> bool:
        return not (workspace.judge(name).live or workspace.dimension(name).config.form.plain)

    chosen = workspace.select(names)
    if len(found := list(filter(applies, chosen))) != 1 or (names and found != chosen):
        raise InputError(
            "--verdicts is for one dimension, whose recorded judge gives scores or may defer. "
            "Name it, or leave --verdicts out."
        )
    return found


def _read(job: _Job, path: Path) -> Mapping[str, Verdict]:
    view, config = job.view, job.view.dimension.config
    scored = bool(config.form.score)
    headings = verdict_headings(path, config.encoding, scored=scored, named=job.id_name)
    job.notes.extend(headings.notes)
    found = read_verdicts(
        path, view.name, view.dimension.scale, config.encoding, config.form, headings=headings
    )
    if missing := [item.id for item in job.items if item.id not in found]:
        problem = (
            f"has no verdict for {count(len(missing), 'item')} ({listing(missing)}). Add them."
        )
        raise InputError.at(path, None, problem)
    return view.judge.settle({item.id: found[item.id] for item in job.items}, view.standing)


def _require_deferral(jobs: Sequence[_Job]) -> None:
    if not any(job.view.dimension.config.form.deferral for job in jobs):
        raise InputError(
            "--queue takes the items that a judge defers, and this one decides them all. Set "
            f"`min_coverage` under [gate] in configs/{jobs[0].view.name}.toml, or drop --queue."
        )


def _prepare(view: DimensionView, path: Path, id_name: str | None) -> _Job:
    view.judge.validate()
    encoding, fields = view.dimension.config.encoding, named_fields([view.dimension])
    headings = item_headings(path, encoding, id_name, fields, option=True)
    items = read_items(path, encoding, headings.id)
    if not items:
        raise InputError.at(path, None, 'holds no item. Put one on each line: {"id": "1", …}')
    hidden, kept, left_out = unseen(view), [], Counter[str]()
    for item in items.values():
        keys = (f"id:{item.id}", *view.dimension.copy_keys(item))
        why = next((hidden[key] for key in keys if key in hidden), None)
        if why or is_held_out(view.sides, item.id, item.split):
            left_out[why or HOLDOUT] += 1
        else:
            kept.append(item)
    if not kept:
        raise Refused(
            f"{path} leaves nothing to judge. {' '.join(_left_out_notes(left_out))} Give it other "
            "items, or measure the judge on gold with `kappaloop run`."
        )
    return _Job(view, kept, left_out, headings.id, list(headings.notes))


def _content(view: DimensionView, item: Item) -> str:
    return view.dimension.content(item) or view.dimension.digest(item)


def _left_out_notes(left_out: Mapping[str, int]) -> list[str]:
    return [f"Left out: {count(n, 'item')} {_LEFT_OUT[why]}." for why, n in left_out.items()]


def _summary(job: _Job, verdicts: Mapping[str, Verdict], foreseen: Usage | None) -> Judged:
    view = job.view
    status = gating(view.name, check(view.workspace, [view.name]).dimensions[view.name])
    notes, covered = _left_out_notes(job.left_out), status.may_gate
    if strangers := _strangers(view, (verdict.served for verdict in verdicts.values())):
        covered = False
        notes.append(
            f"The provider served {listing(strangers)}, which is not the certified model. Its "
            f"verdicts cannot gate, and are not cached. `kappaloop run {view.name}` checks for a "
            "swapped model."
        )
    if covered and (why := outside_corpus(view, {i.id: _content(view, i) for i in job.items})):
        covered = False
        notes.append(f"These verdicts cannot gate: {why}.")
    for model in filter(floating, (own.model for own in view.dimension.config.judge.sources)):
        notes.append(f"{model} is a floating alias: the model behind it can change.")
    if foreseen:
        notes.append("This was a dry run: nothing was asked or written.")
    answers = [
        Answer(item.id, own.label, item.weight, _content(view, item), deferred=own.deferred)
        for item in job.items
        if (own := verdicts.get(item.id))
    ]
    counted = tally(view.dimension.config, answers, view if covered else None)
    notes += coverage_notes(view.dimension.config, counted)
    notes += traffic_notes(view, job.items, verdicts) if covered else []
    return Judged(
        **dict(counted),
        may_gate=status.may_gate,
        reason=status.reason,
        waivers=status.waivers,
        fingerprint=job.fingerprint,
        left_out=dict(job.left_out),
        notes=notes,
        estimate=foreseen,
    )


def _row(job: _Job, item: Item, verdict: Verdict) -> dict[str, Any]:
    group, form = job.view.dimension.config.group, job.view.dimension.config.form
    return {
        "id": item.id,
        "dimension": dimension_of(job.view.name),
        "label": verdict.label,
        **({"score": verdict.score} if form.score else {}),
        **(
            {"confidence": verdict.confidence, "deferred": verdict.deferred}
            if form.deferral
            else {}
        ),
        "explanation": verdict.explanation or verdict.raw,
        # kappaloop did not see another tool's judge answer, and does not vouch for it.
        "fingerprint": job.fingerprint if job.view.judge.live else verdict.fingerprint,
        "served": verdict.served,
        "served_fingerprint": verdict.served_fingerprint,
        "content": _content(job.view, item),
        "weight": item.weight,
        **({"group": spell(item.fields.get(group))} if group else {}),
    }


def _write(output: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    if output.suffix.lower() in JSONL:
        write_atomic(output, jsonl_text(rows))
    else:
        header = list(dict.fromkeys(key for row in rows for key in row))
        write_atomic(
            output, csv_text(header, ([row.get(key, "") for key in header] for row in rows))
        )


def _next(path: Path, names: Sequence[str], output: Path | None, found: dict[str, Judged]) -> str:
    if output and not any(judged.estimate for judged in found.values()):
        return f"kappaloop gate {quote(str(output))} --min-pass-rate RATE"
    words = [
        str(path),
        *names,
        "--output",
        str(output or ("judged.csv" if "--verdicts" in names else "verdicts.csv")),
    ]
    return f"kappaloop judge {' '.join(map(quote, words))}"
