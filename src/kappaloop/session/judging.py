"""Get a judge's verdicts: from its file, the record or the cache, and only then by asking."""

from collections.abc import Sequence
from dataclasses import replace

from kappaloop.errors import Refused
from kappaloop.judges.budget import Budget
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.models import family, floating
from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.session.dimension_view import with_verdicts
from kappaloop.session.results import Estimated, Usage
from kappaloop.session.step import DryRun, Step
from kappaloop.session.verdict_files import measurements, require_complete, require_own_verdicts
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import GOLD
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


def adopt_judge(step: Step) -> None:
    """Make the judge that the files describe the current version."""
    step.judge.validate()  # Before its config is stored: it may hold a key.
    judge, versions = step.dimension.setup.judge_fingerprint, step.standing.versions
    step.update(judge=judge, versions=versions if judge in versions else (*versions, judge))


def require_fit_judge(step: Step) -> None:
    config = step.dimension.config
    for source in step.judge.sources:
        judge = source.dimension.config.judge
        if floating(judge.model):
            step.notes.append(
                f"{judge.model} is a floating alias: the model behind it can change. "
                "Pin a dated id."
            )
        step.notes += [
            f"None of {name}'s code is frozen, so an edit to it would go unnoticed. "
            "List its files in `watch`."
            for name in source.unfrozen()
        ]
        kin = config.generator and family(judge.model)
        if kin and kin == family(config.generator or "") and not judge.same_family:
            raise Refused(
                f"the judge {judge.model} is of the same family as the generator "
                f"{config.generator}, and models favour their own kind. Choose another judge, or "
                f'give `same_family = "REASON"` under [judge] in configs/{step.name}.toml.'
            )


def recall(step: Step, rows: Sequence[Row]) -> list[Row]:
    """Fill in the answers that this very judge, or each member, is on record as having given.

    So neither a fresh clone, a deleted cache nor joining a panel buys a second try.
    """
    judge, form = step.judge, step.dimension.config.form
    if not judge.live and form.plain:
        return list(rows)
    sources = list(zip(judge.sources, _on_record(step) if judge.live else [{}], strict=True))

    def filled(row: Row) -> Row:
        answers = [
            known.get(_question(row)) if source.live else row.answers[source.index]
            for source, known in sources
        ]
        return judge.with_answers(row, answers)

    decided = judge.decide([filled(row) for row in rows if row.verdict is None], step.standing)
    found = {row.id: row for row in _as_calibrated(step, decided)}
    return [found.get(row.id, row) for row in rows]


def _on_record(step: Step) -> list[dict[object, str]]:
    """For each source, the first answer that it gave to each question."""
    own, form = step.dimension.setup.scopes(step.standing), step.dimension.config.form
    known: dict[str, dict[object, str]] = {scope: {} for scope in own}
    for entry in reversed(measurements(step.lineage)):
        assert entry.evidence
        scopes = step.objects.get(Setup, entry.evidence.setup).scopes(entry.standing)
        for index, scope in enumerate(scopes):
            for row in step.objects.rows(entry.evidence.rows) if scope in known else ():
                if (answer := form.recall(row.answers[index])) is not None:
                    known[scope][_question(row)] = answer
    return [known[scope] for scope in own]


def _as_calibrated(step: Step, rows: Sequence[Row]) -> Sequence[Row]:
    """The items that the judge was fitted on keep their cross-validated verdicts."""
    measured = step.standing.measured
    if not measured or step.objects.get(Setup, measured.setup) != step.dimension.setup:
        return rows
    tuned = on(CALIBRATION, step.objects.rows(measured.rows))
    unseen = {(row.id, row.side, row.answers): row.verdict for row in tuned}
    return [
        row._replace(verdict=unseen.get((row.id, row.side, row.answers), row.verdict))
        if row.verdict is not None
        else row
        for row in rows
    ]


def _question(row: Row) -> object:
    return row.content or (row.id, row.item)


def judged(step: Step, rows: Sequence[Row], side: str, folder: str = GOLD) -> list[Row]:
    """The rows, with a verdict on each that is on `side`."""
    adopt_judge(step)
    require_complete(step, rows, folder)
    require_own_verdicts(step, rows, folder)
    if not step.judge.live:
        dealing = step.standing.sides != step.trail.standing.sides
        if step.options.dry_run and (side != CALIBRATION or dealing):
            raise DryRun  # Evidence is read only by a step that records it.
        return recall(step, rows)
    rows = recall(step, rows)
    items = step.items() if folder == GOLD else step.workspace.gold(step.name, folder).items
    due = [row for row in rows if row.side == side and row.verdict is None]
    run = replace(
        step.judge_run(),
        folders=step.folders if folder == GOLD else [folder],
        answers={row.id: row.answers for row in due},
    )
    return with_verdicts(rows, consult(step, [items[row.id] for row in due], run))


def consult(step: Step, items: Sequence[Item], run: JudgeRun) -> dict[str, Verdict]:
    """Ask the judge for a step or, in a dry run, say what that would take and end the step."""
    if step.options.only_known and len(run.known(items)) < len(items):
        raise DryRun
    if step.options.dry_run:
        run.foresee(items, foreseen := Budget())
        step.findings.append(Estimated(estimate=Usage.of(foreseen)))
        raise DryRun
    return run.verdicts(items, step.options.budget) if items else {}


def ask_afresh(step: Step, rows: Sequence[Row]) -> dict[str, Verdict]:
    """Ask past the cache."""
    items = step.items()
    return consult(step, [items[row.id] for row in rows], replace(step.judge_run(), cached=False))
