"""`gate`: verdicts fail a build only if they are those of a judge that may gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kappaloop.errors import InputError
from kappaloop.judges.protocol import Judge
from kappaloop.loop.model import Model
from kappaloop.loop.names import dimension_of
from kappaloop.loop.release import stops_release
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.loop.wording import count, listing
from kappaloop.production.answers import Answer, final_verdicts, headings_for
from kappaloop.production.baseline import AgainstBaseline, against_baseline
from kappaloop.production.pass_rates import (
    Tally,
    certified_rows,
    coverage_notes,
    other_served,
    tally,
)
from kappaloop.production.queue import by_file, label_command, with_people
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.status import check, gating
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.headings import verdict_headings
from kappaloop.workspace.items import _weight
from kappaloop.workspace.queues import queue_folder


class Gated(Tally):
    may_gate: bool
    advisory: bool
    """The rate is only reported: the judge may not gate, or these verdicts are not its."""
    reason: str
    waivers: list[str]
    passed: bool
    """Whether the pass rate reaches the minimum, and the baseline does not stop the release."""
    blocks: bool
    baseline: AgainstBaseline | None
    notes: list[str]
    next: str


class Gating(Model):
    min_pass_rate: float | None
    on_corrected: bool
    """The minimum is for the corrected rate's lower bound."""
    max_drop: float | None
    strict: bool
    dimensions: dict[str, Gated]
    notes: list[str]
    exit_code: int


class _Stated(NamedTuple):
    """What a row says about its verdict, apart from the label."""

    id: str
    dimension: str
    fingerprint: str
    served: str
    content: str
    group: str
    weight: float


@dataclass(frozen=True)
class Terms:
    """What a release must meet."""

    min_pass_rate: float | None
    corrected: bool
    baseline: Path | None
    max_drop: float | None
    strict: bool
    require_certified: bool
    queue: str | None = None

    def __post_init__(self) -> None:
        minimum, drop = self.min_pass_rate, self.max_drop
        if minimum is not None and not 0 <= minimum <= 1:
            problem = f"--min-pass-rate is {minimum}. Give a share from 0 to 1, such as 0.9."
        elif drop is not None and not 0 <= drop < 1:
            problem = f"--max-drop is {drop}. Give a share under 1, such as 0.03 for 3 points."
        elif self.baseline and drop is None:
            problem = "--baseline needs --max-drop: how far the pass rate may fall, such as 0.03."
        elif not self.baseline and (drop is not None or self.strict):
            flag = "--strict" if drop is None else "--max-drop"
            problem = f"{flag} needs --baseline FILE, with the verdicts on the earlier release."
        elif minimum is None and self.corrected:
            problem = "--corrected needs --min-pass-rate. A drop is always corrected."
        elif minimum is None and not self.baseline:
            problem = "give --min-pass-rate RATE, or --baseline FILE with --max-drop D, or both."
        else:
            return
        raise InputError(problem)

    def reached_by(self, counted: Tally) -> bool:
        rate = gated_rate(counted, corrected=self.corrected)
        return self.min_pass_rate is None or (rate is not None and rate >= self.min_pass_rate)


def gate(workspace: WorkspaceFiles, path: Path, names: Sequence[str], terms: Terms) -> Gating:
    if terms.queue is not None:
        queue_folder(terms.queue)  # A judge that deferred nothing has made no queue.
    files, old = _Files(path), _Files(terms.baseline) if terms.baseline else None
    chosen, notes = (workspace.select(names), []) if names else _applicable(workspace, files)
    found = {name: _gate(workspace, name, files, old, terms) for name in chosen}
    return Gating(
        min_pass_rate=terms.min_pass_rate,
        on_corrected=terms.corrected,
        max_drop=terms.max_drop,
        strict=terms.strict,
        dimensions=found,
        notes=[*files.notes, *(old.notes if old else ()), *notes],
        exit_code=int(any(gated.blocks for gated in found.values())),
    )


def gated_rate(counted: Tally, *, corrected: bool) -> float | None:
    """The figure that must reach the minimum."""
    if not corrected:
        return counted.pass_rate
    return counted.corrected.interval[0] if counted.corrected else None


class _Files:
    """The verdict file in each encoding that a dimension asks for."""

    def __init__(self, path: Path) -> None:
        self.path, self._read = path, dict[str, list[_Stated]]()
        self.notes: list[str] = []

    def stated(self, encoding: str) -> list[_Stated]:
        if encoding not in self._read:
            # The dimension may not be known yet, so a column of scores will do too.
            headings = verdict_headings(self.path, encoding, scored=True)
            rows = headings.rows(self.path, ("id",), _Stated._fields[1:], encoding)
            self._read[encoding] = [
                _Stated(
                    id_,
                    dimension_of(named).casefold(),
                    made,
                    served,
                    seen,
                    group,
                    _weight(w, self.path, at),
                )
                for at, (id_, named, made, served, seen, group, w) in rows
            ]
        if not self._read[encoding]:
            problem = "holds no verdict, so there is no pass rate. Check the step that wrote it."
            raise InputError.at(self.path, None, problem)
        return self._read[encoding]

    def about(self, judge: Judge, standing: Standing) -> tuple[list[_Stated], list[Answer]]:
        """The dimension's rows, and one answer for each id among them."""
        name, config = judge.dimension.name, judge.dimension.config
        rows = [
            r
            for r in self.stated(config.encoding)
            if r.dimension in ("", dimension_of(name).casefold())
        ]
        headings = headings_for(self.path, judge)
        self.notes += [note for note in headings.notes if note not in self.notes]
        if not (verdicts := final_verdicts(self.path, judge, standing, headings)):
            problem = f"holds no verdict for {name}. Check the file and the name."
            raise InputError.at(self.path, None, problem)
        return rows, [
            Answer(
                i,
                verdicts[i].label,
                row.weight,
                row.content,
                row.group if config.group else "",
                verdicts[i].deferred,
            )
            for i, row in {row.id: row for row in rows}.items()
        ]


def _applicable(workspace: WorkspaceFiles, files: _Files) -> tuple[list[str], list[str]]:
    """The dimensions that the file is about, with a note on each that cannot be gated."""
    configs = {name: workspace.dimension(name).config for name in workspace.names}
    stated = {row.dimension for row in files.stated(configs[workspace.names[0]].encoding)}
    named = workspace.select(sorted(stated - {""})) if stated - {""} else workspace.names
    chosen = [name for name in named if configs[name].positive] or named[:1]
    if "" in stated and len(chosen) > 1:
        problem = (
            "a row does not say which dimension it is for. Add a `dimension` column, or name one "
            f"after the file: {listing(chosen)}."
        )
        raise InputError.at(files.path, None, problem)
    skipped = [name for name in named if name not in chosen and name.casefold() in stated]
    return chosen, [f"Not gated: {name}, whose config sets no `positive`." for name in skipped]


def _gate(
    workspace: WorkspaceFiles, name: str, files: _Files, old: _Files | None, terms: Terms
) -> Gated:
    dimension = workspace.dimension(name)
    config = dimension.config
    if config.positive is None:
        problem = (
            '`gate` needs to know which label counts as a pass. Add `positive = "LABEL"` at the '
            f"top, with one of {config.labels}. That changes the policy, so a frozen judge is "
            "measured again."
        )
        raise InputError.at(workspace.root / f"configs/{name}.toml", None, problem)
    status = gating(name, check(workspace, [name]).dimensions[name])
    # A broken record holds no frozen values, and its result is only advisory.
    standing = workspace.record.trail(name).standing if status.state else Standing()
    (rows, answers), notes = files.about(workspace.judge(name), standing), list[str]()
    if terms.queue and any(answer.deferred for answer in answers):
        answers, notes = with_people(workspace, terms.queue, name, answers)
    view = DimensionView(workspace, name) if status.may_gate else None

    def why_unfit(own: Sequence[_Stated]) -> str | None:
        certificate = status.certificate
        return _unfit(view, certificate, own) if view and certificate else status.reason

    unfit, compared, old_unfit = why_unfit(rows), None, None
    counted = tally(config, answers, None if unfit else view)
    passed = terms.reached_by(counted)
    notes += [*filter(None, [status.error]), *coverage_notes(config, counted)]
    if old and terms.max_drop is not None:
        old_rows, old_answers = old.about(workspace.judge(name), standing)
        old_unfit, rows = why_unfit(old_rows), [*rows, *old_rows]
        certified = None if unfit or old_unfit else view
        compared = against_baseline(config, old_answers, answers, terms.max_drop, certified)
        if any(answer.deferred for answer in (*old_answers, *answers)):
            notes.append("The drop counts a deferred item as no pass, in both files.")
        passed = passed and not stops_release(compared.answer, strict=terms.strict)
    if old_unfit and not unfit:
        notes.append(
            f"The certificate does not cover the baseline: {old_unfit}. Judge the earlier "
            "release again with the certified judge."
        )
    elif not unfit and not all(row.fingerprint for row in rows):
        notes.append(
            "These verdicts came from outside with no fingerprint, and are taken on trust to be "
            f"those of {config.judge.model} {status.version}."
        )
    command = status.next
    if status.may_gate and (unfit or old_unfit) and workspace.judge(name).live:
        command = f"kappaloop judge ITEMS {name} --output VERDICTS"
    elif terms.queue and (away := counted.deferral) and away.labelled < away.deferred:
        command = label_command(dimension, terms.queue) or f"kappaloop status {name}"
        notes += [by_file(terms.queue)] * (not dimension.inputs)
    elif status.may_gate:
        command = f"kappaloop status {name}"
    return Gated(
        **dict(counted),
        may_gate=status.may_gate,
        advisory=bool(unfit),
        reason=unfit or status.reason,
        waivers=status.waivers,
        passed=passed,
        blocks=(terms.require_certified and bool(unfit or old_unfit)) or not (unfit or passed),
        baseline=compared,
        notes=notes,
        next=command,
    )


def _unfit(view: DimensionView, certificate: Certificate, rows: Sequence[_Stated]) -> str | None:
    """Why the certificate does not cover these verdicts, if it does not."""
    own = certificate.fingerprints["judge"]
    if others := sum(row.fingerprint not in ("", own) for row in rows):
        return (
            f"{others:,} of {count(len(rows), 'verdict')} came from another fingerprint than the "
            f"certified {certificate.version}'s ({own[:12]})"
        )
    if view.judge.live and not all(row.fingerprint for row in rows):
        return "a verdict has no fingerprint, so nothing shows that the certified judge gave it"
    if strangers := other_served(view, {row.served for row in rows}):
        return f"the provider served {listing(strangers)}, and not {listing(certificate.served)}"
    return outside_corpus(view, {row.id: row.content for row in rows})


def outside_corpus(view: DimensionView, contents: Mapping[str, str]) -> str | None:
    """Why a fixed corpus's certificate does not cover these ids. An empty content is unknown."""
    if not view.dimension.config.monitor.fixed_corpus:
        return None
    corpus = {row.id: row.content or row.item for row in certified_rows(view)}
    outside = sum(i not in corpus or own not in ("", corpus[i]) for i, own in contents.items())
    if not outside:
        return None
    return f"it is certified for a fixed corpus, which lacks {count(outside, 'item')} of these"
