"""Get a judge's verdicts: from its file, the record or the cache, and only then by asking."""

from collections.abc import Sequence
from dataclasses import replace

from kappaloop.errors import Refused
from kappaloop.judges.models import family, floating, validate
from kappaloop.judges.runner import Budget
from kappaloop.loop.panel import decide
from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.session.asking import Asking
from kappaloop.session.dimension_view import with_verdicts
from kappaloop.session.results import Usage
from kappaloop.session.step import DryRun, Step
from kappaloop.session.verdict_files import measurements, require_complete, require_own_verdicts
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import GOLD
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict


def adopt_judge(step: Step) -> None:
    """Make the judge that the files describe the current version."""
    validate(step.dimension)  # Before its config is stored: it may hold a key.
    judge, versions = step.dimension.setup.judge_fingerprint, step.standing.versions
    step.update(judge=judge, versions=versions if judge in versions else (*versions, judge))


def require_fit_judge(step: Step) -> None:
    config = step.dimension.config
    for setup in step.dimension.setup.sources:
        judge = setup.config.judge
        if floating(judge.model):
            step.notes.append(
                f"{judge.model} is a floating alias: the model behind it can change. "
                "Pin a dated id."
            )
        if judge.command and not setup.watched:
            step.notes.append(
                f"None of {judge.model}'s code is frozen, so an edit to it would go unnoticed. "
                "List its files in `watch`."
            )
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
    judge = step.dimension.config.judge
    if judge.recorded:
        return list(rows)
    known, filed = _on_record(step), judge.filed

    def filled(row: Row) -> Row:
        if row.verdict is not None:
            return row
        if not judge.members:
            return row._replace(verdict=known[0].get(_question(row)))
        sources = zip(filed, row.votes, known, strict=True)
        return row._replace(
            votes=tuple(v if own else k.get(_question(row)) for own, v, k in sources)
        )

    rows = list(map(filled, rows))
    return _decided(step, rows) if judge.members else rows


def _on_record(step: Step) -> list[dict[object, str]]:
    """For each source, the first answer that it gave to each question."""
    own = step.dimension.setup.scopes(step.standing)
    known: dict[str, dict[object, str]] = {scope: {} for scope in own}
    for entry in reversed(measurements(step.trail.entries)):
        assert entry.evidence
        scopes = step.objects.get(Setup, entry.evidence.setup).scopes(entry.standing)
        for index, scope in enumerate(scopes):
            for row in step.objects.rows(entry.evidence.rows) if scope in known else ():
                if (answer := row.answers[index]) is not None:
                    known[scope][_question(row)] = answer
    return [known[scope] for scope in own]


def _decided(step: Step, rows: Sequence[Row]) -> list[Row]:
    """A verdict where every member has voted.

    The weights were fitted on calibration items, which keep their cross-validated verdicts.
    """
    measured = step.standing.measured
    tuned = on(CALIBRATION, step.objects.rows(measured.rows)) if measured else []
    unseen = {(row.id, row.side, row.votes): row.verdict for row in tuned}
    same = measured and step.objects.get(Setup, measured.setup) == step.dimension.setup
    voted = [row for row in rows if row.verdict is None and None not in row.votes]
    labels = decide(step.dimension.config, [r.votes for r in voted], list(step.weights.values()))
    verdicts = {
        row.id: unseen.get((row.id, row.side, row.votes), label) if same else label
        for row, label in zip(voted, labels, strict=True)
    }
    return [row._replace(verdict=verdicts[row.id]) if row.id in verdicts else row for row in rows]


def _question(row: Row) -> object:
    return row.content or (row.id, row.item)


def judged(step: Step, rows: Sequence[Row], side: str, folder: str = GOLD) -> list[Row]:
    """The rows, with a verdict on each that is on `side`."""
    adopt_judge(step)
    require_complete(step, rows, folder)
    require_own_verdicts(step, rows, folder)
    if step.dimension.config.judge.recorded:
        return list(rows)
    rows = recall(step, rows)
    items = step.items() if folder == GOLD else step.workspace.gold(step.name, folder).items
    due = [row for row in rows if row.side == side and row.verdict is None]
    asking = replace(
        Asking.of(step),
        folders=step.folders if folder == GOLD else [folder],
        votes={row.id: row.votes for row in due},
    )
    return with_verdicts(rows, consult(step, [items[row.id] for row in due], asking=asking))


def consult(
    step: Step, items: Sequence[Item], *, cached: bool = True, asking: Asking | None = None
) -> dict[str, Verdict]:
    """Ask the judge for a step or, in a dry run, say what that would take and end the step."""
    asking = asking or replace(Asking.of(step), cached=cached)
    if step.options.dry_run:
        asking.foresee(items, foreseen := Budget())
        step.findings["estimate"] = Usage.of(foreseen)
        raise DryRun
    return asking.verdicts(items, step.options.budget) if items else {}
