"""`audit show`: one step, version or certificate, with no holdout item in it."""

from collections.abc import Sequence
from typing import Any

from kappaloop.audit.log import Logged, Redactor
from kappaloop.audit.trails import select_trails, sound
from kappaloop.errors import InputError
from kappaloop.loop.model import Model
from kappaloop.loop.standing import Certificate
from kappaloop.loop.wording import listing
from kappaloop.record.entry import Entry
from kappaloop.record.trail import Trail
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Setup


class Version(Model):
    name: str
    fingerprint: str
    config: dict[str, Any]
    prompt: str | None
    watched: dict[str, str]


class Shown(Model):
    dimension: str
    entries: list[Logged]
    """The step itself, or those of the version or certificate."""
    version: Version | None = None
    certificate: Certificate | None = None


def show(workspace: WorkspaceFiles, what: str, name: str | None) -> Shown:
    if name and what in (*workspace.names, *workspace.challengers):
        what, name = name, what
    trails = sound(select_trails(workspace, [name] if name else []))
    wanted, redactor = what.strip().lower(), Redactor(workspace.record)
    found = [shown for trail in trails for shown in _find(trail, wanted, redactor)]
    if not found:
        raise InputError(
            f"the record has no {what[:70]!r}. Give a step's number or hash from `kappaloop audit "
            "log`, a version such as v1, or the word certificate once one has been issued."
        )
    if len(found) > 1:
        owners = list(dict.fromkeys(shown.dimension for shown in found))
        advice = f"Name one: `kappaloop audit show {wanted} {owners[0]}`"
        raise InputError(
            f"{what!r} fits more than one thing, in {listing(owners)}. "
            f"{advice if len(owners) > 1 else 'Give more of the hash'}."
        )
    return found[0]


def _find(trail: Trail, wanted: str, redactor: Redactor) -> list[Shown]:
    entries, objects = trail.entries, trail.objects

    def shown(own: Sequence[Entry], **more: Any) -> Shown:
        logged = [redactor.logged(trail.name, entry) for entry in own]
        issued = [entry.standing.certificate for entry in own if entry.standing.certificate]
        certificate = objects.get(Certificate, issued[-1]) if issued else None
        return Shown(dimension=trail.name, entries=logged, certificate=certificate, **more)

    if wanted == "certificate":
        latest = next((c for e in reversed(entries) if (c := e.standing.certificate)), None)
        # With the step that ended it, if one has.
        under = {entry.hash for entry in entries if latest and entry.standing.certificate == latest}
        return [shown([e for e in entries if under & {e.hash, e.prev}])] if under else []
    if own := [entry for entry in entries if entry.standing.version == wanted]:
        snapshot = next(s for entry in reversed(own) if (s := entry.standing.snapshot))
        setup = objects.get(Setup, snapshot.setup)
        version = Version(
            name=wanted,
            fingerprint=str(own[0].standing.judge),
            config=setup.config.model_dump(mode="json", exclude_defaults=True),
            prompt=setup.prompt and redactor.text(setup.prompt),
            watched=setup.watched,
        )
        return [shown(own, version=version)]
    return [
        shown([entry])
        for entry in entries
        if str(entry.seq) == wanted or (len(wanted) >= 6 and entry.hash.startswith(wanted))
    ]
