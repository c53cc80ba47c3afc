"""The certified prompt, and every change of the prompt or config. None quotes the holdout."""

from dataclasses import dataclass

from kappaloop.diagnosis.diff import Diff, made_at, quotes_holdout
from kappaloop.loop.states import CERTIFIED, PROMOTE
from kappaloop.record.chain import JOIN
from kappaloop.record.entry import Entry
from kappaloop.record.events import Fixed
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.redaction import HIDDEN_TEXT, redactions
from kappaloop.workspace.dimension import Setup


@dataclass(frozen=True)
class ShownPrompt:
    version: str | None
    certified: bool
    """Whether a certificate was issued for it. That may have ended since."""
    text: str | None
    prompt_id: str | None


@dataclass(frozen=True)
class Revision:
    entry: Entry
    """The step that first recorded the change."""
    diff: Diff


def actor_role(entry: Entry) -> str:
    """Only `fix` and `promote` say who made a change. Any other step just came across it."""
    if entry.step == PROMOTE:
        return "promoted by"
    return "by" if entry.step == "fix" or entry.event(Fixed).variables else "noticed by"


def prompt_of(view: DimensionView) -> ShownPrompt | None:
    """That of the last certificate or, where there has been none, of the last step."""
    entries = view.trail.entries
    certified = [entry for entry in entries if entry.standing.state in CERTIFIED]
    standing = (certified or entries)[-1].standing if entries else None
    if standing is None or standing.snapshot is None:
        return None
    setup = view.objects.get(Setup, standing.snapshot.setup)
    text = setup.prompt
    if text is not None:
        hidden = quotes_holdout(view, setup)
        text = HIDDEN_TEXT if hidden else redactions(view, [text]).get(text, text)
    return ShownPrompt(standing.version, bool(certified), text, setup.config.judge.prompt_id)


def revisions_of(view: DimensionView) -> list[Revision]:
    by_hash, revisions = {entry.hash: entry for entry in view.trail.entries}, []
    for entry in view.trail.entries:
        before = by_hash.get(entry.prev or "")
        if before and entry.step != JOIN and (found := made_at(view, before, entry)):
            revisions.append(Revision(entry, found))
    texts = (text for own in revisions for text in (*own.diff.prompt, own.entry.why) if text)
    instead = redactions(view, texts)

    def line(text: str) -> str:
        shown = instead.get(text, text)
        return text[0] + shown if shown == HIDDEN_TEXT else shown

    return [
        Revision(
            own.entry.model_copy(update={"why": instead.get(own.entry.why or "", own.entry.why)}),
            own.diff.model_copy(update={"prompt": list(map(line, own.diff.prompt))}),
        )
        for own in revisions
    ]
