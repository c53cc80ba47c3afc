"""`gate`: verdicts fail a build only if they are those of a judge that may gate."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kappaloop.errors import InputError
from kappaloop.files.tables import read_rows
from kappaloop.loop.model import Model
from kappaloop.loop.standing import Certificate
from kappaloop.loop.wording import count, listing
from kappaloop.production.pass_rates import Tally, certified_rows, other_served, tally
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.status import check
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.items import _weight
from kappaloop.workspace.verdicts import read_verdicts


class Gated(Tally):
    may_gate: bool
    advisory: bool
    """The rate is only reported: the judge may not gate, or these verdicts are not its."""
    reason: str
    passed: bool
    """Whether the pass rate reaches the minimum."""
    blocks: bool
    notes: list[str]
    next: str


class Gating(Model):
    min_pass_rate: float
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
    weight: float


def gate(
    workspace: WorkspaceFiles,
    path: Path,
    names: Sequence[str],
    minimum: float,
    *,
    require_certified: bool,
) -> Gating:
    if not 0 <= minimum <= 1:
        raise InputError(f"--min-pass-rate is {minimum}. Give a share from 0 to 1, such as 0.9.")
    files = _Files(path)
    chosen, notes = (workspace.select(names), []) if names else _applicable(workspace, files)
    found = {name: _gate(workspace, name, files, minimum, require_certified) for name in chosen}
    blocked = any(gated.blocks for gated in found.values())
    return Gating(min_pass_rate=minimum, dimensions=found, notes=notes, exit_code=int(blocked))


class _Files:
    """The verdict file in each encoding that a dimension asks for."""

    def __init__(self, path: Path) -> None:
        self.path, self._read = path, dict[str, list[_Stated]]()

    def stated(self, encoding: str) -> list[_Stated]:
        if encoding not in self._read:
            rows = read_rows(self.path, ("id", "label"), _Stated._fields[1:], encoding=encoding)
            self._read[encoding] = [
                _Stated(id_, named.casefold(), made, served, content, _weight(w, self.path, line))
                for line, (id_, _, named, made, served, content, w) in rows
            ]
        if not self._read[encoding]:
            problem = "holds no verdict, so there is no pass rate. Check the step that wrote it."
            raise InputError.at(self.path, None, problem)
        return self._read[encoding]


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
    workspace: WorkspaceFiles, name: str, files: _Files, minimum: float, required: bool
) -> Gated:
    dimension, path = workspace.dimension(name), files.path
    config = dimension.config
    if config.positive is None:
        problem = (
            f'`gate` needs the label that is a pass. Add `positive = "LABEL"` at the top, with one '
            f"of {config.labels}. That changes the policy, so a frozen judge is measured again."
        )
        raise InputError.at(workspace.root / f"configs/{name}.toml", None, problem)
    rows = [row for row in files.stated(config.encoding) if row.dimension in ("", name.casefold())]
    if not (verdicts := read_verdicts(path, name, dimension.scale, config.encoding)):
        raise InputError.at(
            path, None, f"holds no verdict for {name}. Check the file and the name."
        )
    status = check(workspace, [name]).dimensions[name]
    view = DimensionView(workspace, name) if status.may_gate else None
    unfit = _unfit(view, status.certificate, rows) if view and status.certificate else status.reason
    weights = {row.id: row.weight for row in rows}
    answers = [(verdict.label, weights[id_]) for id_, verdict in verdicts.items()]
    counted = tally(config, answers, None if unfit else view)
    passed = (counted.pass_rate or 0) >= minimum
    notes = [status.error] if status.error else []
    if not unfit and not all(row.fingerprint for row in rows):
        notes.append(
            "These verdicts came from outside with no fingerprint, and are taken on trust to be "
            f"those of {config.judge.model} {status.version}."
        )
    command = status.next
    if status.may_gate and unfit and workspace.judge(name).live:
        command = f"kappaloop judge ITEMS {name} --output VERDICTS"
    elif status.may_gate:
        command = f"kappaloop status {name}"
    return Gated(
        **dict(counted),
        may_gate=status.may_gate,
        advisory=bool(unfit),
        reason=unfit or status.reason,
        passed=passed,
        blocks=required if unfit else not passed,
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
