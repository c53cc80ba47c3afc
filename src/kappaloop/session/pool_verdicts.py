"""The judge's verdicts on a pool: asked for, or read from the files that --verdicts names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from kappaloop.errors import InputError, Refused
from kappaloop.judges.judge_run import JudgeRun
from kappaloop.judges.protocol import Judge
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Looked, Vouched
from kappaloop.session.pool import PoolItems
from kappaloop.session.rivals import rival_trails
from kappaloop.session.step import Step
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.headings import verdict_headings
from kappaloop.workspace.verdicts import Verdict, read_verdicts

_OUR_FINGERPRINT = re.compile(r"[0-9a-f]{32}")
_TELLING = 100
"""Two judges may well give fewer items than this the same answers."""


@dataclass(frozen=True)
class _PoolRun(JudgeRun):
    """The look's own verdict files are written when it ends, so these stand in for them."""

    given: Mapping[int, Mapping[str, Verdict]] = field(default_factory=dict)

    def filed(self, source: Judge) -> Mapping[str, Verdict]:
        return self.given.get(source.index, {})


def pool_run(step: Step, pool: PoolItems, given: Path | None, folder: str) -> JudgeRun:
    """`given` is one file or, for a panel with several recorded members, a folder of them."""
    files, filed = step.judge.files(folder), {}
    _require_given(step, pool, given, [PurePath(file.path).name for file in files])
    step.notes.extend(pool.notes)
    for source, file in files:
        assert given
        path = given / PurePath(file).name if given.is_dir() else given
        filed[source.index] = _read(step, pool, path)
        _require_own(step, source, path, filed[source.index])
    return _PoolRun(step.judge, step.standing, step.workspace, [folder], given=filed)


def _require_given(step: Step, pool: PoolItems, given: Path | None, names: Sequence[str]) -> None:
    if given and not names:
        raise InputError("kappaloop asks this judge itself. Leave out --verdicts.")
    if len(names) > 1 and not (given and given.is_dir()):
        raise InputError(
            f"the panel has {len(names)} recorded members. Save their verdicts on "
            f"{pool.path.name} in one folder, as {listing(names)}, and add --verdicts FOLDER."
        )
    if names and not given:
        raise InputError(
            f"this judge's verdicts come from a file. Run it on {pool.path.name}, save its answers "
            "with the columns id,label, and add --verdicts FILE."
        )


def _read(step: Step, pool: PoolItems, path: Path) -> dict[str, Verdict]:
    dimension, ids = step.dimension, {item.id for item in pool.items}
    config = dimension.config
    headings = verdict_headings(path, config.encoding, scored=bool(config.form.score))
    step.notes.extend(headings.notes)
    found = read_verdicts(
        path, step.name, dimension.scale, config.encoding, config.form, ids, headings
    )
    if missing := [item for item in pool.items if item.id not in found]:
        first = min(item.line or 0 for item in missing)
        problem = (
            f"has no verdict for {count(len(missing), 'item')} of {pool.path.name}, such as that "
            f"on line {first}. Add a row for each, with an empty label if the judge gave none."
        )
        raise InputError.at(path, None, problem)
    return found


def _require_own(step: Step, source: Judge, path: Path, given: Mapping[str, Verdict]) -> None:
    """Refuse verdicts that are another version's, unless the user vouches for them."""
    own, form = source.dimension.setup.judge_fingerprint, source.dimension.config.form
    stated = {verdict.fingerprint for verdict in given.values()}
    makers, vouched = set(filter(_OUR_FINGERPRINT.fullmatch, stated)), set[str]()
    for entry in (e for trail in (step.trail, *rival_trails(step)) for e in trail.entries):
        if not (snapshot := entry.standing.snapshot):
            continue
        sources = [s.judge_fingerprint for s in step.objects.get(Setup, snapshot.setup).sources]
        vouched.update(sources if entry.event(Vouched).same_verdicts else ())
        look = entry.standing.look if entry.event(Looked).opened else None
        shared = [row for row in step.objects.rows(look.pool) if row.id in given] if look else []
        for index, maker in enumerate(sources if len(shared) >= _TELLING else ()):
            if all(row.answers[index] == given[row.id].text(form) for row in shared):
                makers.add(maker)
    if makers and own not in makers | vouched and not step.options.same_verdicts:
        raise Refused(
            f"{path.name} holds the verdicts of another version of this judge. Run the judge on "
            "the pool again. If it really answered every item alike, add --same-verdicts, which "
            "is recorded."
        )
