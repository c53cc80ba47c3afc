"""Record a demotion, and heed one that another trail or the database knows."""

from collections.abc import Sequence
from pathlib import Path

from kappaloop.loop.demotions import Candidate, unheeded
from kappaloop.loop.looks import Demoting, Look, Mark, renamed, renaming, shared_with
from kappaloop.loop.rows import Row
from kappaloop.loop.standing import Demotion, SampleRef
from kappaloop.loop.states import PROMOTE, State
from kappaloop.loop.waivers import latest, waiver
from kappaloop.record.events import Heeded
from kappaloop.session.holdout import place, spend
from kappaloop.session.samples import monitored, monitored_rows
from kappaloop.session.step import Step
from kappaloop.session.versions import take_snapshot


def demote(step: Step, sample: SampleRef, *, firm: bool) -> None:
    """The step's own sample failed. Its mark lets every later step know, under any name."""
    step.update(demotion=Demotion(sample=sample, firm=firm))
    model = step.dimension.config.judge.model
    step.mark = Mark(
        rows=step.objects.put_rows(_known(step, sample)),
        judges=tuple(step.dimension.setup.scopes(step.standing)),
        demotes=Demoting(sample=sample.name, path=sample.path, model=model),
    )
    if firm:
        make_firm(step, sample)


def lift(step: Step) -> None:
    """A top-up held."""
    if demotion := step.standing.demotion:
        step.mark = Mark(rows=demotion.sample.rows, lifts=demotion.sample.name)
    step.update(demotion=None)


def make_firm(step: Step, sample: SampleRef) -> None:
    """A firm demotion spends the holdout, and only items added from now on can make the next."""
    step.update(demotion=Demotion(sample=sample, firm=True))
    known = [*step.rows(), *_known(step, sample)]
    spend(step, f"sample {sample.name} demoted the judge that passed it", known)


def _known(step: Step, sample: SampleRef) -> list[Row]:
    snapshot = step.standing.snapshot
    rows = [
        *(step.objects.rows(snapshot.rows) if snapshot else []),
        *(row._replace(side="") for row in monitored_rows(step)),
        *step.objects.rows(sample.rows),
    ]
    return list({row.id: row for row in rows}.values())


def heed(step: Step) -> bool:
    """If this judge stands demoted elsewhere, record that here."""
    if step.standing.state == State.DEGRADED:
        return False
    looks = step.workspace.record.looks(skip_broken=True)
    if not any(look.mark.demotes for look in looks):
        return False
    if (found := unheeded(_candidate(step), looks)) is None:
        return False
    assert found.mark.demotes
    sample, rows = _sample(step, found), step.rows()
    firm = any(look.mark.spends and look.sample == found.sample for look in looks)
    if step.unnoticed or step.standing.certificate is None:
        # With no certificate to go back to, a top-up has nothing to settle.
        take_snapshot(step, place(step, rows, assign=False).rows)
        step.update(certificate=None)
    step.update(demotion=Demotion(sample=sample, firm=False))
    if firm or not sample.path:
        make_firm(step, sample)
    lost = waiver("sample_lost", found.mark.demotes.path and not sample.path, sample.name)
    step.update(waivers=latest([*step.standing.waivers, *lost]))
    if not sample.path:
        step.notes.append(
            f"The folder of sample {sample.name} is gone, so change the judge itself."
        )
    where = (
        "in a step that the database knows and this trail lacks"
        if found.dimension == step.name
        else f"as {found.dimension}"
    )
    step.log(
        "demote",
        "failed",
        f"sample {sample.name} demoted this judge on {found.at.date()}, {where}",
        Heeded(entry=found.entry, dimension=found.dimension, judges=list(found.mark.judges)),
    )
    step.unnoticed = []
    return True


def _candidate(step: Step) -> Candidate:
    entries, certificate = step.lineage, step.certificate
    own = [step.objects.rows(s.rows) for s in filter(None, [step.standing.snapshot])]
    return Candidate(
        name=step.name,
        model=step.dimension.config.judge.model,
        judges=tuple(step.dimension.setup.scopes(step.standing)),
        rows=step.rows() or next(iter(own), []),
        certified=certificate.issued if certificate else None,
        others=[name for name in step.workspace.names if name != step.name],
        known={hash_ for e in entries for hash_ in (e.hash, e.event(Heeded).entry)},
        sampled={(row.id, row.item) for row in (*_sampled(step), *_held_to(step))},
    )


def _sampled(step: Step) -> list[Row]:
    """What a judge was measured on says nothing about the one that was promoted over it."""
    promoted = any(entry.step == PROMOTE for entry in step.trail.entries)
    own = (e for e in monitored(step) if not promoted or e.standing.judge == step.standing.judge)
    return [row for e in own if e.evidence for row in step.objects.rows(e.evidence.rows)]


def _held_to(step: Step) -> Sequence[Row]:
    demotion = step.standing.demotion
    samples = [*step.standing.joined, *([demotion.sample] if demotion else [])]
    return [row for sample in samples for row in step.objects.rows(sample.rows)]


def _sample(step: Step, look: Look) -> SampleRef:
    """The failing sample in today's labels. Its path is empty if its folder is gone."""
    assert look.mark.demotes
    name, path = look.mark.demotes.sample, look.mark.demotes.path
    labels = {row.gold for row in look.rows}
    same_scale = labels <= {*step.dimension.config.labels}
    names = {} if same_scale else renaming(shared_with(look.rows, step.rows()))
    rows = step.objects.put_rows([renamed(row, names) for row in look.sample])
    there = path and (step.workspace.root / Path(path)).is_dir()
    return SampleRef(name=name, path=path if there else "", rows=rows)
