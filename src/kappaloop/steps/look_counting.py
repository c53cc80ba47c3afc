"""An open drawn look: count its labels, and then pass, fail or draw more."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kappaloop.errors import Refused
from kappaloop.loop.drawn.counting import Tally
from kappaloop.loop.drawn.model import DrawnLook
from kappaloop.loop.looks import History, Mark
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, WITHHELD, Row, is_intact
from kappaloop.loop.standing import SampleRef, Snapshot
from kappaloop.loop.states import Outcome
from kappaloop.loop.waivers import still_apply
from kappaloop.loop.wording import count
from kappaloop.record.events import Confirmed, Looked
from kappaloop.session.as_drawn import imported_into
from kappaloop.session.certificate import certify
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import (
    basis_of,
    counted_rows,
    given_up,
    name_of,
    open_look,
    replaced,
    tally_of,
)
from kappaloop.session.holdout import place
from kappaloop.session.judging import recall
from kappaloop.session.pool import pool_items
from kappaloop.session.step import DryRun, Step
from kappaloop.session.swaps import Baseline, baseline, void
from kappaloop.session.versions import notice, take_snapshot
from kappaloop.workspace.gold import ITEMS, Gold, Labels, row_of
from kappaloop.workspace.items import Item
from kappaloop.workspace.look_folder import UNDRAWN, LookFolder
from kappaloop.workspace.pool import Pool
from kappaloop.workspace.verdicts import Verdict


def resume(
    step: Step,
    look: DrawnLook,
    pool: Path | None = None,
    *,
    ahead: bool = False,
    unready: Collection[str] = (),
) -> None:
    """`pool` is read only if the folder has lost the items that wait.

    With `ahead`, draw more though some still wait. The `unready` ids await a further rater.
    """
    if step.options.dry_run:
        raise DryRun  # Evidence is read only by a step that records it.
    if look.basis != basis_of(step.objects, step.standing):  # Two branches were joined.
        abandon(step)
        return
    tally = tally_of(step.objects, look, step.dimension.setup)
    gold, before = _read(step, look, tally, pool), counted_rows(step.objects, look)
    labelled = {row.id: row for row in gold.rows if row.id not in unready}
    labelled = tally.at_worse_label(labelled, imported_into(step, look.folder))
    gone = given_up(tally.fixed.order[: look.drawn], gold.items)
    rows, status = tally.count(before, labelled, gone, look.drawn)
    new = look
    if rows != before:
        new = look.model_copy(
            update={"counted": step.objects.put_rows(rows), "labelled": len(rows)}
        )
    if status == "ended":
        _end(step, new, tally, rows)
        return
    new = new.model_copy(update={"likely_total": tally.likely_total(rows)}) if new != look else new
    if ahead or new.labelled == new.drawn:
        # On the page, the size of a batch would tell the raters how it is going.
        likely = 0 if ahead else new.likely_total
        new = hand_out(step, new, tally, tally.next_batch(new.drawn, likely))
    if new != look:
        step.update(look=new)
        more = f", and drew {new.drawn - look.drawn:,} more" * (new.drawn > look.drawn)
        summary = f"counted {count(new.labelled, 'label')} of {name_of(look)}{more}"
        step.log("look", "recorded", summary, Looked(folder=look.folder))


def is_open(view: DimensionView) -> bool:
    return open_look(view.standing) is not None


def abandon(step: Step) -> None:
    was_open = open_look(step.standing)
    notice(step)
    if look := open_look(step.standing):
        step.update(**replaced(step, look.given_up()))
        step.afterwards.append(LookFolder(step.dimension, look.folder).discard_undrawn)
        summary = f"abandoned {name_of(look)} after {count(look.labelled, 'label')}"
        step.notes.append("It counts as a failed look, so the next drawn look takes more labels.")
        step.log("look", "recorded", summary, Looked(folder=look.folder, abandoned=True))
    elif not was_open:
        raise Refused(f"{step.name} has no open look, so there is nothing to abandon.")


def hand_out(step: Step, look: DrawnLook, tally: Tally, drawn: int) -> DrawnLook:
    """The items are held out on record first, and reach the folder once the step is committed."""
    for row in tally.order[look.drawn : drawn]:
        step.sides.put(row.id, HOLDOUT, row.keys)
    step.update(sides=step.objects.put_sides(step.sides))
    folder, ids = LookFolder(step.dimension, look.folder), tally.fixed.order[:drawn]
    step.afterwards.append(lambda: folder.hand_out(ids, first=not look.drawn))
    return look.model_copy(update={"drawn": drawn})


def put_aside(step: Step, tally: Tally, items: Mapping[str, Item]) -> None:
    """Keep the items that may be drawn in the look's folder, each with its sampling weight."""
    LookFolder(step.dimension, tally.folder).fill(
        replace(items[row.id], weight=row.weight) for row in tally.order if row.id in items
    )


def _read(step: Step, look: DrawnLook, tally: Tally, pool: Path | None) -> Gold:
    """The folder, once whatever a killed step left undone is done."""
    folder, drawn = LookFolder(step.dimension, look.folder), tally.order[: look.drawn]
    if not folder.is_filled:
        put_aside(step, tally, _from_pool(step, tally, folder, pool))
    first = drawn[0].id in folder.items(UNDRAWN)
    folder.hand_out([row.id for row in drawn], first=first)
    gold, by_id = folder.gold(), {row.id: row for row in drawn}
    if strays := [item for item in gold.items.values() if item.id not in by_id]:
        raise strays[0].error("this look has not drawn this item. Delete it, and its labels.")
    for row in drawn[look.labelled :]:
        if (item := gold.items.get(row.id)) and not _is_intact(step, row, item):
            raise item.error(
                "this item was edited after the judge answered it. Restore it, or delete it and "
                "its labels. A deleted item counts as the worst error."
            )
    return gold


def _is_intact(step: Step, row: Row, item: Item) -> bool:
    return is_intact(row, row_of(step.dimension, item, Labels(), ""))


def _from_pool(step: Step, tally: Tally, folder: LookFolder, given: Path | None) -> dict[str, Item]:
    path, there = given or step.workspace.root / tally.fixed.pool.path, folder.items()
    wanted = {row.id: row for row in tally.order if row.id not in there}
    pool = Pool(path, step.dimension.config.encoding)
    found = {
        item.id: item
        for item in (pool_items(step.dimension, pool) if given or path.is_file() else ())
        if item.id in wanted and _is_intact(step, wanted[item.id], item)
    }
    if len(found) < len(wanted):
        raise Refused(
            f"{folder.folder}/{UNDRAWN} is missing, and holds the items that the open look has yet "
            f"to draw. Restore it, give the same pool ({tally.fixed.pool.path}) with `kappaloop "
            f"confirm {step.name} --pool FILE`, or end the look with --abandon."
        )
    return found


def _end(step: Step, look: DrawnLook, tally: Tally, counted: Sequence[Row]) -> None:
    """The look's folder joins the dimension: frozen if it passed, and for tuning if not."""
    config, ids = step.dimension.config, {row.id for row in counted}
    others = recall(step, place(step, step.rows(), assign=False).rows)
    # A split holdout is no part of this evidence.
    others = [row._replace(side=WITHHELD) if row.side == HOLDOUT else row for row in others]
    found = tally.measure(counted, [row for row in others if not row.sample])
    result: Outcome = "passed" if found.passed else "failed"
    today = _join(step, look, tally)
    if found.passed:
        today = [row._replace(side=HOLDOUT) for row in today if row.id in ids]
    noise = baseline(step, today, None) if found.passed else None
    if noise and noise.swapped:
        step.update(joined=step.standing.joined[:-1])
        void(step, noise.swapped)
        return
    real = {row.id for row in today}
    rows = [*others, *(row for row in counted if row.ratings or row.id in real)]
    setup = take_snapshot(step, [*others, *today]).setup
    evidence = Snapshot(setup=setup, rows=step.objects.put_rows(rows))
    ended = look.model_copy(update={"status": result, "likely_total": look.labelled})
    step.update(measured=evidence, **replaced(step, ended))
    opening = next(e for e in step.trail.entries if e.mark and e.mark.drawn == look.draw)
    opened = opening.event(Looked)
    details = Confirmed(
        draw=look.draw,
        chance=opened.chance,
        anyway=opened.anyway,
        same_verdicts=opened.same_verdicts,
    )
    step.mark = Mark.model_validate(
        {"result": result, "rows": opening.mark and opening.mark.rows, "drawn": look.draw}
    )
    if found.passed:
        certificate = _certificate(step, tally, rows, found, noise, details)
        dates = step.standing.schedule(step.workspace.now.date(), config.monitor.every_days)
        waivers = still_apply(step.standing.waivers)
        step.update(certificate=certificate, demotion=None, waivers=waivers, **dates)
    else:
        step.notes.append(f"The labelled items of {look.folder}/{ITEMS} now join calibration.")
    step.afterwards.append(LookFolder(step.dimension, look.folder).discard_undrawn)
    summary = f"{found.headline}, drawn from {tally.fixed.pool.path}"
    step.log("confirm", result, summary, details, measurement=found, evidence=evidence)


def _join(step: Step, look: DrawnLook, tally: Tally) -> list[Row]:
    """The folder's labelled items as they are today, each with the verdict that it was drawn by."""
    folder = LookFolder(step.dimension, look.folder)
    drawn = {row.id: row for row in tally.order[: look.drawn]}
    for source, file in step.judge.files(look.folder):
        answers = {id_: Verdict.of(str(row.answers[source.index])) for id_, row in drawn.items()}
        folder.put_verdicts(file, answers)
    rows = [
        row._replace(side=CALIBRATION, verdict=drawn[row.id].verdict, votes=drawn[row.id].votes)
        for row in step.labelled(look.folder)
    ]
    joined = SampleRef(name=name_of(look), path=look.folder, rows=step.objects.put_rows(rows))
    step.update(joined=(*step.standing.joined, joined))
    return rows


def _certificate(
    step: Step,
    tally: Tally,
    rows: Sequence[Row],
    found: Measurement,
    noise: Baseline | None,
    details: Confirmed,
) -> str:
    certificate, fixed = certify(step, rows, found, History([], None), noise, details), tally.fixed
    own = {
        "claim": f"{certificate.claim} It holds for traffic like that of {fixed.pool.path}.",
        "pool": fixed.pool,
        "looks": fixed.earlier + 1,
        "failed_looks": fixed.earlier,
    }
    return step.objects.put(certificate.model_copy(update=own))
