"""`monitor`: does the frozen judge still hold on fresh items?"""

from collections.abc import Sequence
from pathlib import Path

from kappaloop.diagnosis.failed_sample import explain
from kappaloop.errors import InputError, Refused
from kappaloop.loop.coverage import fall
from kappaloop.loop.gate import measure
from kappaloop.loop.policy import SAMPLE_ITEMS
from kappaloop.loop.rows import HOLDOUT, SAMPLE, Row, keys_of, on, rater_counts
from kappaloop.loop.samples import (
    corrected,
    is_provisional,
    require_fresh,
    require_top_up,
    require_variety,
)
from kappaloop.loop.standing import SampleRef, Snapshot
from kappaloop.loop.states import CERTIFIED, State
from kappaloop.loop.waivers import Waiver, latest, on_items, unexplained_weights, waiver
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Monitored
from kappaloop.session.as_drawn import every_drawn, filling, rehearsal
from kappaloop.session.demotions import demote, lift
from kappaloop.session.dimension_view import DimensionView, with_verdicts
from kappaloop.session.hints import finishing, hint
from kappaloop.session.judging import ask_afresh, judged
from kappaloop.session.raters import check_raters
from kappaloop.session.rivals import checks, first_checked, outgrown
from kappaloop.session.samples import (
    NEW_SAMPLE,
    comes_before,
    departure,
    drawn_on,
    monitored,
    monitored_rows,
    pending_samples,
    require_no_new_data,
    unfinished_sample,
)
from kappaloop.session.step import Step, not_due
from kappaloop.session.swaps import find_swap, void
from kappaloop.session.versions import notice
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.steps.results import StepFindings
from kappaloop.workspace.gold import SAMPLES

CORPUS = "fixed corpus"


def arguments(
    workspace: WorkspaceFiles, sample: str | None, names: Sequence[str]
) -> tuple[str | None, Sequence[str]]:
    """The sample's folder and the dimensions. The sample may be left out before a dimension."""
    if (
        sample in (*workspace.names, *workspace.challengers)
        and not (workspace.root / SAMPLES / sample).is_dir()
    ):
        return None, [sample, *names]
    return (workspace.sample_folder(sample) if sample else None), names


def applies(view: DimensionView, folder: str | None) -> bool:
    """Among several dimensions, a sample is for those that it has labels for and is new to."""
    standing, corpus = view.standing, view.dimension.config.monitor.fixed_corpus
    if folder is None:
        return standing.state in CERTIFIED and bool(corpus or pending_samples(view))
    if standing.provisional and standing.demotion:
        return standing.demotion.sample.name == Path(folder).name
    if standing.state not in CERTIFIED or _measured(view, folder):
        return False
    return bool(corpus or view.workspace.gold(view.name, folder).rows)


def monitor(step: Step, folder: str | None, *, swap_checked: bool = False) -> None:
    """With no folder, take the next sample that waits, or judge a fixed corpus again."""
    if notice(step):
        return
    top_up = step.due == "top-up"
    if not top_up:
        step.require("monitor")
    folder = _require_turn(step, folder)
    corpus = _is_corpus(step, folder)
    rows = _corpus_rows(step) if corpus else _sample_rows(step, str(folder), top_up)
    if not (swap_checked or step.options.dry_run) and (swapped := find_swap(step)):
        if top_up:
            raise Refused(
                f"a top-up needs the judge that was demoted, but {swapped}. Accept the demotion "
                f"with `kappaloop attribute {step.name}`."
            )
        void(step, swapped)
        return
    if folder is None:
        rows = with_verdicts(rows, ask_afresh(step, rows))
    else:
        rows = judged(step, step.with_recorded(rows, [folder]), SAMPLE, folder)
        require_variety(Path(folder).name, rows)
    _decide(step, rows, folder, corpus=corpus, top_up=top_up)


def _decide(
    step: Step, rows: Sequence[Row], folder: str | None, *, corpus: bool, top_up: bool
) -> None:
    config = step.dimension.config
    name = Path(folder).name if folder else CORPUS
    found = measure(config, rows, SAMPLE)
    evidence = Snapshot(
        setup=step.objects.put(step.dimension.setup), rows=step.objects.put_rows(rows)
    )
    sample = SampleRef(name=name, path="" if corpus else str(folder), rows=evidence.rows)
    drawn = (drawn_on(step, folder) or first_checked(step, folder)) if folder else None
    before = (e for e in outgrown(step, checks(step.lineage)) if e.event(Monitored).path == folder)
    if found.passed:
        checked = drawn or step.workspace.now.date()
        lift(step)
        step.update(**step.standing.schedule(checked, config.monitor.every_days))
        if folder and not corpus:
            step.update(waivers=latest([*step.standing.waivers, *_waivers(step, folder, rows)]))
        outcome = "the judge holds"
    elif not (top_up or corpus) and is_provisional(config, found):
        demote(step, sample, firm=False)
        outcome = "demoted provisionally, since so small a sample may be unlucky"
    else:
        demote(step, sample, firm=True)
        outcome = "demoted"
    if step.certificate and (fell := fall(step.certificate.holdout, found)):
        step.notes.append(fell)
    if found.passed and found.deferred and found.n < SAMPLE_ITEMS:
        step.notes.append(
            f"κ rests on only {count(found.n, 'kept item')}. Make the next sample larger."
        )
    if not found.passed:
        step.findings.append(StepFindings(drift=explain(step, rows, folder)))
    step.log(
        "top-up" if top_up else "monitor",
        "passed" if found.passed else "failed",
        f"{name}: {found.headline}; {outcome}",
        Monitored(
            sample=name,
            path=folder or "",
            drawn=drawn,
            raters=sorted(rater_counts(rows)),
            single_rater=found.humans is None,
            extends=next((e.evidence.rows for e in before if e.evidence and not top_up), ""),
        ),
        measurement=found,
        evidence=evidence,
    )


def _waivers(step: Step, folder: str, rows: Sequence[Row]) -> list[Waiver]:
    name, filled = Path(folder).name, filling(step, folder)
    drawn = every_drawn(step.workspace.record)
    told = rehearsal(step, folder)
    earlier = [*(filled.history if filled else []), *(told.rows if told else [])]
    grown = len(rows) - len(told.rows) if told and not told.topped_up else 0
    return [
        *on_items("sample_weights", unexplained_weights(rows, drawn), name),
        *on_items("sample_unlabelled", step.workspace.gold(step.name, folder).unlabelled, name),
        *on_items("sample_corrected", corrected(earlier, rows), name),
        *on_items("sample_grown", grown, name),
        *waiver("sample_again", filled and filled.again, name),
    ]


def _measured(view: DimensionView, folder: str) -> bool:
    return any(entry.event(Monitored).path == folder for entry in monitored(view))


def _require_turn(step: Step, folder: str | None) -> str | None:
    config, demotion = step.dimension.config, step.standing.demotion
    if step.standing.state == State.DEGRADED and demotion:
        if folder and Path(folder).name != demotion.sample.name:
            raise not_due(step, "monitor")
        if changed := step.changes().names:
            raise Refused(
                f"a top-up needs the judge that was demoted, but this changed: {listing(changed)}. "
                f"Revert it, or accept the demotion with `kappaloop attribute {step.name}`."
            )
        return folder or demotion.sample.path
    require_no_new_data(step)
    pending = pending_samples(step)
    if folder is None:
        if pending or (config.monitor.fixed_corpus and step.judge.live):
            return next(iter(pending), None)
        if unfinished_sample(step):
            advice, command = hint(step, thorough=True)
            raise Refused(f"no complete sample waits in gold/samples/. {advice} Next: {command}")
        raise Refused(f"no complete sample waits in gold/samples/. {NEW_SAMPLE}")
    if _measured(step, folder):
        raise Refused(
            f"sample {Path(folder).name} has been measured already. Put fresh items in a new "
            "folder under gold/samples/."
        )
    if unfinished := comes_before(step, folder):
        advice, command = finishing(step, unfinished)
        raise Refused(
            f"sample {Path(unfinished).name} comes first, and none can be skipped. {advice} "
            f"Next: {command}"
        )
    own_folder = Path(folder).parent == Path(pending[0]).parent if pending else False
    if pending and (pending[0] < folder or not own_folder):
        first = Path(pending[0]).name
        raise Refused(
            f"sample {first} comes first, and none can be skipped. "
            f"Run `kappaloop monitor {first} {step.name}`."
        )
    return folder


def _is_corpus(step: Step, folder: str | None) -> bool:
    """Whether this check is a fixed corpus judged again, here or by another tool."""
    if folder is None or not step.dimension.config.monitor.fixed_corpus:
        return folder is None
    own = {row.id for row in step.workspace.gold(step.name, folder).rows}
    return own <= {row.id for row in step.rows()} and not step.judge.live


def _corpus_rows(step: Step) -> list[Row]:
    snapshot = step.standing.snapshot
    frozen = on(HOLDOUT, step.objects.rows(snapshot.rows)) if snapshot else []
    return [row._replace(side=SAMPLE, verdict=None) for row in frozen]


def _sample_rows(step: Step, folder: str, top_up: bool) -> list[Row]:
    gold, name = step.workspace.gold(step.name, folder), Path(folder).name
    if (step.workspace.root / folder).resolve() == (step.workspace.root / "gold").resolve():
        raise InputError(
            "gold cannot serve as a sample. Put fresh items in a folder under gold/samples/."
        )
    rows = [row._replace(side=SAMPLE) for row in gold.rows]
    if problem := departure(step, folder):
        raise InputError(problem)
    raters = check_raters(step, rows, SAMPLE, folder)
    if top_up and (demotion := step.standing.demotion):
        before = step.objects.rows(demotion.sample.rows)
        answered = step.with_recorded(rows, [folder])
        require_top_up(name, before, answered, step.dimension.config.monitor.firm_items)
    earlier = monitored_rows(step, except_for=name if top_up else "")
    # An item that was deleted from gold is still no fresh one.
    known = keys_of([*step.rows(), *earlier]) | {
        f"id:{id_}" for id_ in step.workspace.gold(step.name).items
    }
    require_fresh(name, rows, known | step.readable_sides.keys_on(HOLDOUT))
    if not raters.passed:
        raise Refused(
            f"sample {name} cannot test a judge, since its raters do not agree enough: "
            f"{raters.headline}. Have them go over the rubric and label it again."
        )
    if gold.unlabelled:
        step.notes.append(f"Not measured: {count(gold.unlabelled, 'item')} with no label.")
    return rows
