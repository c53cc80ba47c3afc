"""A workspace, with one method for each command.

Features are named through their packages, in annotations too, so each loads when it is first used.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

from kappaloop import (
    api,
    audit,
    diagnosis,
    exchange,
    improve,
    labelling,
    loop,
    production,
    record,
    report,
    session,
    steps,
    workspace,
)
from kappaloop.api import notebook
from kappaloop.errors import InputError
from kappaloop.loop.measurement import Measurement
from kappaloop.session.results import Result

notebook.install()

T = TypeVar("T")
StrPath = str | PathLike[str]
Names = str | Sequence[str] | None


class Frame(Protocol):
    """A pandas or Polars data frame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Table = StrPath | Frame


class Workspace:
    """The folder that holds `configs/`, `gold/` and `state/`.

    Each method returns what its command prints with `--json`, as a model. A "no" is a result, with
    `exit_code` 1. Bad input, a refused step and a step that cannot finish raise `KappaloopError`.

    `max_cost` is in US dollars. `dry_run` reports the calls that a step would make, and makes none.
    `same_verdicts` vouches that a changed judge really gave an earlier one's recorded verdicts.

    In `agree` and `import_`, `id`, `gold`, `rater` and `judge` name columns where the usual names
    are not used, `source` is the command line's `--from`, and `map` is a dict such as
    `{"yes": "true"}`. Either takes a data frame in place of a file.
    """

    def __init__(self, root: StrPath = ".") -> None:
        self.root = Path(root)

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    # Exchange

    def demo(self, folder: StrPath | None = None) -> report.demo.Demo:
        """Replay the example through the real steps, in a new folder inside this one."""
        example = exchange.demo.Example(self.root, Path(folder) if folder else None)
        return api.demo.replay(example, Workspace)

    def init(
        self,
        *dimensions: str,
        labels: Sequence[str] = ("no", "yes"),
        weights: str = "none",
        ci: str | None = None,
        model: str | None = None,
    ) -> exchange.init.Started:
        """Write a commented config and a four-part prompt for each dimension.

        `ci="github"` also writes two workflows; in an existing workspace, it alone adds only them.
        `"DIMENSION@NAME"` starts a challenger: a copy of that dimension's judge, or with `model`.
        """
        scale = labels.split(",") if isinstance(labels, str) else labels
        return exchange.init.init(self.root, dimensions, scale, weights, ci, model)

    def agree(
        self,
        file: Table,
        verdicts: Table | None = None,
        *,
        labels: Sequence[object] | None = None,
        weights: str | None = None,
        dimension: str | None = None,
        id: str | None = None,
        gold: Names = None,
        rater: Names = None,
        judge: Names = None,
        encoding: str = "utf-8-sig",
        source: str | None = None,
        group: str | None = None,
        no_judge: bool = False,
        sheet: Names = None,
        map: Mapping[Any, object] | None = None,
        score: str | Sequence[float] | None = None,
    ) -> Measurement:
        """Measure a judge against gold, from one file or two. It needs no workspace."""
        given = api.tables.Tables(self.root, self._input)
        path, judged = given.path(file), given.optional(verdicts)
        options = given.options(
            *(id, gold, rater, judge, dimension, labels, encoding, source),
            *(group, no_judge, sheet, map, score),
        )
        return exchange.agree.agree(path, judged, options, weights)

    def import_(
        self,
        *files: Table,
        items: Table | None = None,
        sample: str | None = None,
        labels: Sequence[object] | None = None,
        weights: str | None = None,
        dimension: Names = None,
        id: str | None = None,
        gold: Names = None,
        rater: Names = None,
        judge: Names = None,
        encoding: str = "utf-8-sig",
        source: str | None = None,
        group: str | None = None,
        no_judge: bool = False,
        sheet: Names = None,
        map: Mapping[Any, object] | None = None,
        single_rater: str | None = None,
        force: bool = False,
        dry_run: bool = False,
        score: str | Sequence[float] | None = None,
    ) -> exchange.importing.run.Import:
        """Bring in labels and verdicts, or raters' sheets. It starts a workspace if need be.

        `force` allows it to replace labels and items, and to void a certificate.
        """
        given = api.tables.Tables(self.root, self._input)
        paths, fields = [given.path(file) for file in files], given.optional(items)
        options = given.options(
            *(id, gold, rater, judge, dimension, labels, encoding, source),
            *(group, no_judge, sheet, map, score),
        )
        request = exchange.importing.sources.Request(
            paths, options, fields, sample, weights, single_rater, force, dry_run
        )
        return exchange.importing.run.run_import(self.root, request)

    def export(
        self,
        what: str,
        *dimensions: str,
        format: str = "csv",
        output: StrPath | None = None,
        verdicts: StrPath | None = None,
    ) -> exchange.export.Export:
        """The "verdicts" or "disagreements" of the latest calibration, or of a file of `verdicts`.

        `format` is "csv" or "phoenix". With no `output`, the result's `text` has the content.
        """
        target = self.root / output if output else None
        judged = self._input(verdicts) if verdicts else None
        return exchange.export.export(self._read(), what, dimensions, format, target, judged)

    # Steps

    def split(
        self, *dimensions: str, renew: bool = False, open: bool = False
    ) -> steps.results.StepResult:
        """Deal new items to calibration and holdout. `renew` replaces a spent holdout.

        `open` moves the holdout to calibration, which cannot be undone.
        """
        if open and renew:
            raise InputError("--renew makes a new holdout, and --open gives it up. Choose one.")
        if open:
            opening = partial(steps.open_holdout.open_holdout, named=dimensions)
            return self._take(dimensions, "split", opening, applies=steps.open_holdout.applies)
        action = partial(steps.split.split, renew=renew)
        applies = partial(steps.split.applies, renew=renew)
        return self._take(dimensions, "split", action, applies=applies)

    def calibrate(
        self,
        *dimensions: str,
        same_verdicts: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> steps.results.StepResult:
        """Check the raters, then measure the judge on the calibration side."""
        options = session.step.Options(same_verdicts, max_cost, dry_run)
        return self._take(dimensions, "calibrate", steps.calibrate.calibrate, options)

    def attribute(
        self,
        *dimensions: str,
        causes: Sequence[str] = (),
        accept: bool = False,
        note: str | None = None,
        show: bool = False,
    ) -> steps.results.StepResult:
        """Cluster the disagreements and record their causes. With `show`, record nothing.

        `accept` agrees with the proposed causes. Each of `causes` is one to record in their place,
        or `"2=role"` to change the second cluster's. The dimension that disagrees most is first.
        """
        review = loop.causes.Review.parse(_listed(causes), accept)
        if not show:
            found = steps.attribute.record(self.root, dimensions, review, note)
        elif review.given or note:
            raise InputError("--show records nothing. Leave it out to record causes or a note.")
        else:
            found = steps.attribute.show(self._read(), dimensions)
        return steps.attribute.ranked(found)

    def fix(
        self, *dimensions: str, why: str, several: bool = False, same_verdicts: bool = False
    ) -> steps.results.StepResult:
        """Record the one variable that was changed in the files, and why."""
        action = partial(steps.fix.fix, why=why, several=several)
        options = session.step.Options(same_verdicts)
        return self._take(dimensions, "fix", action, options, steps.fix.applies)

    def recalibrate(
        self,
        *dimensions: str,
        same_verdicts: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> steps.results.StepResult:
        """Measure the changed judge on the calibration side."""
        options = session.step.Options(same_verdicts, max_cost, dry_run)
        return self._take(dimensions, "recalibrate", steps.calibrate.recalibrate, options)

    def confirm(
        self,
        *dimensions: str,
        anyway: bool = False,
        same_verdicts: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
        pool: StrPath | None = None,
        verdicts: StrPath | None = None,
        abandon: bool = False,
        batch: bool = False,
        wait: bool = False,
        samples: bool = False,
    ) -> steps.results.StepResult:
        """Take one look at the holdout. `anyway` takes it even against the odds.

        With `pool`, open a drawn look on that file; `verdicts` has a recorded judge's answers on
        it. While one is open, count its labels, or `abandon` it. For a challenger, `samples` adds
        every monthly sample that has not been shown to the holdout.
        """
        if verdicts is not None and pool is None:
            raise InputError("--verdicts has the judge's answers on a pool. Add --pool FILE.")
        if abandon and pool is not None:
            raise InputError("--abandon only ends the open look. Leave out --pool.")
        if batch and pool is None:
            raise InputError("--batch is for a pool's many calls, so it needs --pool FILE.")
        options = session.step.Options(same_verdicts, max_cost, dry_run, batch=batch, wait=wait)
        if abandon:
            counting = steps.look_counting
            return self._take(dimensions, "confirm", counting.abandon, options, counting.is_open)
        filed = None if verdicts is None else self._input(verdicts)
        request = None if pool is None else steps.look_opening.PoolRequest(self._input(pool), filed)
        action = partial(steps.confirm.confirm, anyway=anyway, pool=request, samples=samples)
        return self._take(dimensions, "confirm", action, options)

    def monitor(
        self,
        sample: StrPath | None = None,
        *dimensions: str,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> steps.results.StepResult:
        """Measure a frozen judge on a sample: a name under gold/samples/, or a folder.

        With no sample, take the next one that waits, or judge a fixed corpus again.
        """
        options = session.step.Options(max_cost=max_cost, dry_run=dry_run)
        with self._writing() as files:
            folder, names = steps.monitor.arguments(
                files, str(sample) if sample else None, dimensions
            )
            action = partial(steps.monitor.monitor, folder=folder)
            applies = partial(steps.monitor.applies, folder=folder)
            kind = steps.results.StepStatus
            return session.command.take_step(
                files, names, "monitor", action, kind, options, applies
            )

    def promote(self, challenger: str, *, why: str) -> steps.results.StepResult:
        """Make a certified challenger the judge. The former judge stays, as DIMENSION@VERSION."""
        with self._writing() as files:
            return steps.promote.promote(files, challenger, why)

    def run(
        self,
        *dimensions: str,
        holdout: bool = True,
        notify: bool = False,
        once_certified: bool = False,
        same_verdicts: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> steps.results.StepResult:
        """Take every due step that needs no person. Without `holdout`, stop before any look.

        `notify` posts the summary to the webhook at KAPPALOOP_WEBHOOK_URL, except in a dry run.
        `once_certified` leaves out the dimensions that were never certified.
        """
        webhook = report.webhook.Webhook.from_environment() if notify else None
        options = session.step.Options(same_verdicts, max_cost, dry_run)
        with self._writing() as files:
            if once_certified and not (dimensions := _once_certified(files, dimensions)):
                return steps.results.StepResult(dimensions={}, exit_code=0)
            result = steps.run.run(files, dimensions, options, holdout=holdout)
        if webhook is None or dry_run:
            return result
        text = report.notice.notice_text(self.root.resolve().name, result)
        return steps.run.Notified.of(result, webhook.post(text))

    # Diagnosis

    def probe(
        self,
        *dimensions: str,
        swapped: StrPath | None = None,
        repeat: StrPath | None = None,
        reworded: StrPath | None = None,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> diagnosis.probe.Probes:
        """Measure verbosity and position bias, repeatability, and sensitivity to rewording.

        Each file holds another run's verdicts; `reworded` may instead be a prompt (.md). With no
        file, a live judge is asked. Nothing is recorded.
        """
        given = zip(diagnosis.probe.KINDS, (swapped, repeat, reworded), strict=True)
        runs = {kind: self._input(path) for kind, path in given if path is not None}
        options = session.step.Options(max_cost=max_cost, dry_run=dry_run)
        return diagnosis.probe.probe(self._read(), dimensions, runs, options)

    # Status

    def status(self, *dimensions: str) -> Result:
        """Where each dimension stands, and what is due."""
        return session.status.status(self._read(), dimensions)

    def check(
        self,
        *dimensions: str,
        at: date | str | None = None,
        without_items: bool = False,
        once_certified: bool = False,
    ) -> Result:
        """Exit code 0 if every dimension may gate.

        A past day `at` is answered from the recorded steps, and a future one from the due date.
        `without_items` checks all but the items, where their file or images are absent.
        `once_certified` leaves out the dimensions that were never certified.
        """
        files = self._read()
        day = _day(at, files)
        if once_certified and not (dimensions := _once_certified(files, dimensions)):
            return session.results.Result(dimensions={}, exit_code=0)
        if day is not None and day < files.now.date():
            return audit.check_at.check_past(files, dimensions, day)
        return self._steadily(
            partial(session.status.check, names=dimensions, day=day, without_items=without_items)
        )

    # Production

    def items(
        self, *dimensions: str, sample: StrPath | None = None, output: StrPath | None = None
    ) -> production.items.Exported:
        """The ids and inputs that an outside judge needs, the holdout's among them."""
        name = None if sample is None else str(sample)
        return production.items.export(self._read(), dimensions, name, self._output(output))

    def judge(
        self,
        items: StrPath,
        *dimensions: str,
        output: StrPath | None = None,
        max_cost: float | None = None,
        dry_run: bool = False,
        queue: str | None = None,
        verdicts: StrPath | None = None,
        batch: bool = False,
        wait: bool = False,
        id: str | None = None,
    ) -> production.judge.Judging:
        """Judge a file of items, leaving the holdout out. `output` ends in .csv or .jsonl.

        Deferred items go to the `queue`. `verdicts` has a recorded judge's answers on the items.
        With `batch` and no `wait`, it raises an error of exit code 3 until the verdicts are in.
        """
        answers = self._input(verdicts) if verdicts else None
        options = session.step.Options(max_cost=max_cost, dry_run=dry_run, batch=batch, wait=wait)
        return production.judge.judge(
            self._read(),
            self._input(items),
            dimensions,
            self._output(output),
            options,
            queue,
            answers,
            id,
        )

    def gate(
        self,
        verdicts: StrPath,
        *dimensions: str,
        min_pass_rate: float | None = None,
        corrected: bool = False,
        baseline: StrPath | None = None,
        max_drop: float | None = None,
        strict: bool = False,
        require_certified: bool = False,
        queue: str | None = None,
    ) -> production.gate.Gating:
        """Exit code 1 if a judge that may gate passed too few items. Any other only reports.

        `corrected` holds the corrected rate's lower bound to `min_pass_rate`. With `baseline`, the
        verdicts on an earlier release, a drop that is surely over `max_drop` fails too; with
        `strict`, so does one that may be. A deferred item passes only by its label in `queue`.
        """
        old = self._input(baseline) if baseline else None
        terms = production.gate.Terms(
            min_pass_rate, corrected, old, max_drop, strict, require_certified, queue
        )
        path = self._input(verdicts)
        return self._steadily(lambda files: production.gate.gate(files, path, dimensions, terms))

    # Improve

    def compare(
        self, dimension: str | None = None, *, max_cost: float | None = None, dry_run: bool = False
    ) -> improve.compare.Comparison:
        """Set a dimension's judge beside its challengers, on calibration. Nothing is recorded."""
        options = session.step.Options(max_cost=max_cost, dry_run=dry_run)
        return improve.compare.compare(self._read(), dimension, options)

    def suggest(
        self,
        *dimensions: str,
        model: str | None = None,
        apply: bool = False,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> Result[improve.suggest.candidates.SuggestStatus]:
        """Try edits to a live judge's prompt on calibration items, when a fix is due.

        Each status gains a `suggestion`. `model` drafts the edits to rubric and role: by default
        the judge's own, and "none" leaves only examples. `apply` writes the best edit that the last
        run showed, or searches first if there was no run, or `model` is another.
        """
        options = session.step.Options(max_cost=max_cost, dry_run=dry_run)
        with self._writing() as files:
            return improve.suggest.command.suggest(files, dimensions, model, options, apply=apply)

    def panel(
        self,
        *dimensions: str,
        resolve: str | None = None,
        label: str | None = None,
        rule: str | None = None,
        max_cost: float | None = None,
        dry_run: bool = False,
    ) -> improve.panel.command.Panels:
        """Rank calibration items, or their claims, by how far the members' votes differ.

        `resolve` names a dispute, `label` decides it, and `rule` joins the rubric. The decision
        never becomes a gold label.
        """
        ruling = _ruling(resolve, label, rule)
        options = session.step.Options(max_cost=max_cost, dry_run=dry_run)
        return improve.panel.command.panel(self.root, dimensions, ruling, options)

    # Labelling

    def plan(
        self,
        *dimensions: str,
        kappa: float | None = None,
        prevalence: float | None = None,
        mix: Mapping[str, float] | None = None,
        threshold: float | None = None,
        weights: str | None = None,
        rule: str | None = None,
        holdout_share: float | None = None,
        chance: float = 0.8,
    ) -> labelling.plan.Plans:
        """How many labels the holdout and each month's sample need. It changes nothing.

        With `prevalence` or `mix` and no dimension, or where there is no workspace, the plan is
        from the arguments alone. Otherwise they replace what the workspace says.
        """
        assumed = labelling.plan_assumptions.Assumed(
            kappa, prevalence, mix, threshold, weights, rule, holdout_share, chance
        )
        return labelling.plan.plan(self.root, dimensions, assumed)

    def sample(
        self,
        pool: StrPath,
        *dimensions: str,
        size: int | None = None,
        name: str | None = None,
        seed: int = 0,
        verdicts: StrPath | None = None,
        verdict_field: str | None = None,
        oversample: str | None = None,
        share: float | None = None,
        cover: bool = False,
        top_up: bool = False,
        encoding: str = "utf-8-sig",
        id: str | None = None,
    ) -> labelling.sample.Drawn:
        """Draw unused items from a pool into gold, or into the sample `name`.

        `oversample` gives `share` of the draw to one verdict of the first dimension's judge.
        `top_up` brings a sample up to `size` items in all, by default `firm_items`.
        """
        judged = None if verdicts is None else self._input(verdicts)
        source = workspace.pool.Pool(
            self._input(pool), encoding, judged, verdict_field, id, id_option=True
        )
        request = labelling.sample.Request(size, name, seed, oversample, share, cover, top_up)
        with self._writing() as files:
            return labelling.sample.sample(files, dimensions, source, request)

    def label(
        self,
        *dimensions: str,
        raters: Sequence[str],
        export: StrPath = "sheets",
        sample: str | None = None,
        overlap: int | str | None = None,
        queue: str | None = None,
        again: bool = False,
    ) -> labelling.results.Labelling:
        """Write one blind XLSX sheet a rater. The page is served by the command line alone.

        `again` starts a round, in which raters who disagreed label afresh under a changed rubric.
        """
        if again:
            start = labelling.rounds.start_rounds
            dimensions = tuple(
                start(self.root, dimensions, _listed(raters), sample or queue, overlap)
            )
            overlap = None
        work = labelling.look_session.session_for(
            self.root, dimensions, _listed(raters), sample, overlap, queue=queue
        )
        return labelling.sheet_export.export(work, self.root / export)

    # Audit

    def audit_log(
        self,
        *dimensions: str,
        step: str | None = None,
        actor: str | None = None,
        result: str | None = None,
        version: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> audit.log.Log:
        """The recorded steps, oldest first. `since` and `until` are UTC days, and included."""
        files = self._read()
        days = _day(since, files), _day(until, files)
        filters = audit.log.Filters(step, actor, result, version, *days)
        return audit.log.log(files, dimensions, filters)

    def audit_show(self, what: str | int, dimension: str | None = None) -> audit.show.Shown:
        """A step by its number or hash, a version such as "v2", or the latest "certificate"."""
        return audit.show.show(self._read(), str(what), dimension)

    def audit_diff(self, before: str, after: str, *dimensions: str) -> diagnosis.diff.Diffs:
        """What changed between two versions, such as "v1" and "v2", and what that did to κ."""
        return diagnosis.diff.diff(self._read(), before, after, dimensions)

    def audit_verify(
        self, *dimensions: str, head: str | Sequence[str] = (), against: str | None = None
    ) -> audit.verify.Verification:
        """Check the chain, replay every step and recompute every κ.

        The record must also hold each `head`, and every entry that the git commit `against` has.
        """
        return audit.verify.verify(self._read(), dimensions, _listed(head), against)

    def audit_report(
        self,
        *dimensions: str,
        output: StrPath | None = None,
        format: Literal["html", "markdown"] | None = None,
    ) -> report.audit_report.Report:
        """Write the report to `output`, which is relative to the workspace.

        Without one, HTML goes to kappaloop-report.html and Markdown is returned as `text`. The
        format is HTML unless `output` ends in .md.
        """
        path = None if output is None else Path(output)
        return report.audit_report.make_report(self.root, dimensions, path, format)

    def audit_join(self, *dimensions: str) -> Result:
        """After a git merge of two branches that both took steps, keep both histories."""
        with self._writing() as files:
            return audit.join.join(files, dimensions)

    def _steadily(self, ask: Callable[[session.workspace_files.WorkspaceFiles], T]) -> T:
        """Ask again if a step came between the reads, so that no answer is of half a promotion."""
        while True:
            before = record.handover.configs_and_trails(self.root)
            answer = ask(self._read())
            if record.handover.configs_and_trails(self.root) == before:
                return answer

    def erase(self, id: str, *, why: str) -> exchange.erasing.run.ErasedItem:
        """Take an item's text, images, notes and explanations out of the workspace and the cache.

        Its labels and verdicts stay. This cannot be undone, and git history is not touched.
        """
        return exchange.erasing.run.erase(self.root, id, why)

    def _writing(self) -> AbstractContextManager[session.workspace_files.WorkspaceFiles]:
        exchange.erasing.pending.finish_pending(self.root)
        return session.step.writing(self.root)

    def _read(self) -> session.workspace_files.WorkspaceFiles:
        return session.workspace_files.WorkspaceFiles(self.root)

    def _take(
        self,
        dimensions: Sequence[str],
        step: loop.states.StepName,
        action: Callable[[session.step.Step], None],
        options: session.step.Options | None = None,
        applies: Callable[..., bool] | None = None,
    ) -> steps.results.StepResult:
        with self._writing() as files:
            kind = steps.results.StepStatus
            return session.command.take_step(
                files, dimensions, step, action, kind, options, applies
            )

    def _input(self, path: StrPath) -> Path:
        """A file to read: relative to the workspace or, if it is not there, to here."""
        return (
            Path(path)
            if Path(path).exists() and not (self.root / path).exists()
            else self.root / path
        )

    def _output(self, path: StrPath | None) -> Path | None:
        return None if path is None else self.root / path


def _listed(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else [] if given is None else list(given)


def _once_certified(
    files: session.workspace_files.WorkspaceFiles, names: Sequence[str]
) -> tuple[str, ...]:
    return tuple(session.once_certified.once_certified(files, names))


def _day(given: date | str | None, files: session.workspace_files.WorkspaceFiles) -> date | None:
    return None if given is None else audit.dates.parse_day(given, files.now.date())


def _ruling(
    dispute: str | None, label: str | None, rule: str | None
) -> improve.panel.rules.Ruling | None:
    if dispute is not None and label is not None and rule is not None:
        return improve.panel.rules.Ruling(dispute, label, rule)
    if (dispute, label, rule) != (None, None, None):
        raise InputError("--resolve, --label and --rule go together. Give all three.")
    return None
