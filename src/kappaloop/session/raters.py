"""Humans first: the raters are checked before any verdict."""

from collections.abc import Sequence
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.loop.gate import measure_raters
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.rows import FIRST_ROUND, SAMPLE, Row
from kappaloop.loop.states import StepName
from kappaloop.loop.visibility import nameable
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Details
from kappaloop.session.holdout import place
from kappaloop.session.rounds import require_round_finished
from kappaloop.session.samples import label_command, rater_command
from kappaloop.session.step import Step
from kappaloop.session.versions import take_snapshot
from kappaloop.workspace.gold import ADJUDICATED, GOLD, LABELS
from kappaloop.workspace.rounds import ROUND


def check_raters(step: Step, rows: Sequence[Row], side: str, folder: str = GOLD) -> Measurement:
    """The raters' own agreement. If that holds, open ties and an unexplained lone rater refuse."""
    config = step.dimension.config
    if not rows:
        sample = "" if folder == GOLD else f" --sample {Path(folder).name}"
        problem = (
            f"has no label for {step.name}. Add rows of id,dimension,rater,label with "
            f"{step.name} as their dimension, bring them in with `kappaloop import FILE{sample}`, "
            f"or run `{rater_command([step], folder)}`."
        )
        raise InputError.at(step.workspace.root / folder / LABELS, None, problem)
    if folder == GOLD:
        require_round_finished(step, rows)
    found = measure_raters(config, rows, side)
    if found.humans is None and side != SAMPLE and not config.humans.single_rater:
        raise Refused(
            "gold has one rater, so nobody knows whether people agree on this question. Have a "
            'second rater label 20 items or more, or give `single_rater = "REASON"` under '
            f"[humans] in configs/{step.name}.toml, which the certificate will show."
        )
    if found.passed and (ties := [row.id for row in rows if row.gold is None]):
        shown = nameable(step.sides, ties)
        hidden = f" ({len(ties) - len(shown)} held out)" if len(shown) < len(ties) else ""
        later = max(row.round for row in rows if row.gold is None)
        column = f", and {later} under `{ROUND}`" * (later > FIRST_ROUND)
        raise Refused(
            f"the raters are tied on {count(len(ties), 'item')}{hidden}: {listing(shown, 50)}. "
            f"Decide each in {folder}/{ADJUDICATED} (id,dimension,label{column}), or with "
            f"`{label_command('adjudicator', folder)}`."
        )
    return found


def log_raters_failed(step: Step, name: StepName, found: Measurement, details: Details) -> None:
    """The split is made all the same, so that the disputed calibration items can be read."""
    evidence = take_snapshot(step, place(step, step.rows(), assign=True).rows)
    step.update(measured=evidence)
    summary = f"{found.headline}: the raters do not agree enough for a judge to be measured"
    step.log(name, "failed", summary, details, measurement=found, evidence=evidence)
