"""What one person did on a page, so that a retry changes nothing and Undo takes back what it names.

The latest actions are kept in a file that git ignores, and so outlive a restart. Notes are left
out of it, since they can quote the item.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import Field, TypeAdapter, ValidationError

from kappaloop.labelling.label_file import Answer, Question
from kappaloop.labelling.label_lock import private_file
from kappaloop.labelling.labelling_session import Declined, LabellingSession, Stale
from kappaloop.loop.model import Model

_KEPT = 100


class Sent(Model):
    """What a page sends. A request that names no state is taken as it comes."""

    item: str = ""
    dimension: str = ""
    label: str = ""
    note: str = ""
    move: int = 0
    confirmed: bool = False
    finding: str = ""
    """On the review page: what the expert says is wrong."""
    seen: str | None = None
    """The state that the page showed, as the server named it."""
    request: str = Field("", max_length=64)
    """The page's name for this request, which a retry repeats."""
    undo: str | None = None
    """The request to take back."""

    def require(self, state: str) -> None:
        if self.seen not in (None, state):
            raise Stale(
                "Not saved: this item or its answer has changed since the page showed it. "
                "This is how it stands now."
            )


class Undone(Model):
    """What an Undo took back."""

    label: str | None
    """None for a skip, or for an answer that had been withdrawn."""
    note: str
    restored: str | None


class Reply(Model):
    can_undo: bool
    undo: str | None
    """What the page's Undo should name."""
    undone: Undone | None = None


@dataclass
class Action:
    request: str
    question: Question
    before: Answer | None
    after: Answer | None
    undone: bool = False
    whole: bool = True
    """False once a restart has dropped the note that Undo would have to put back."""

    @property
    def as_undone(self) -> Undone:
        return Undone(
            label=self.after.label if self.after else None,
            note=self.after.note if self.after else "",
            restored=self.before.label if self.before else None,
        )


_FILE = TypeAdapter(list[Action])


class Actions:
    def __init__(
        self,
        session: LabellingSession,
        owner: str,
        stored: Callable[[Question], Answer | None],
        earlier: Iterable[Action] = (),
    ) -> None:
        """`earlier` has answers from elsewhere, which only an Undo that names nothing reaches."""
        name = session.digest(session.folder.path, owner.casefold())
        self._path, self._stored = private_file(session.root, "actions") / name, stored
        self._actions = list(earlier)
        self._first = len(self._actions)
        with suppress(OSError, ValidationError):
            self._actions += _FILE.validate_json(self._path.read_bytes())

    def repeats(self, sent: Sent) -> bool:
        return self._named(sent.request) is not None

    def add(
        self, sent: Sent, question: Question, before: Answer | None, after: Answer | None
    ) -> None:
        last = self._last()
        skipped_already = last and (last.question, last.after) == (question, None)
        if before != after or not (before or skipped_already):
            self._actions.append(Action(sent.request, question, before, after))
            self._save()

    @property
    def any(self) -> bool:
        return self._last() is not None

    @property
    def offered(self) -> str | None:
        last = self._last()
        return last.request if last and last.request and last.whole else None

    @property
    def order(self) -> dict[Question, int]:
        """A larger number for a question that was acted on later."""
        return {own.question: n for n, own in enumerate(self._actions[self._first :], 1)}

    def undo(self, sent: Sent, restore: Callable[[Question, Answer | None], None]) -> Action:
        last = self._last()
        action = last if sent.undo is None else self._named(sent.undo)
        if action and action.undone:
            return action
        if action is None and sent.undo is None:
            raise Declined("There is nothing to undo.")
        if action is None or action is not last or not action.whole:
            raise Stale(
                "Nothing was undone: there is a later answer than the one that this page knew of. "
                "To change an answer, open it from the list."
            )
        action.after = self._stored(action.question)
        restore(action.question, action.before)
        action.undone = True
        self._save()
        return action

    def _named(self, request: str) -> Action | None:
        named = (own for own in reversed(self._actions) if own.request == request)
        return next(named, None) if request else None

    def _last(self) -> Action | None:
        """The latest action whose result still stands."""
        live = (own for own in reversed(self._actions) if not own.undone)
        return next(filter(self._stands, live), None)

    def _stands(self, action: Action) -> bool:
        with suppress(Declined):
            return _bare(self._stored(action.question)) == _bare(action.after)
        return False

    def _save(self) -> None:
        kept = [
            replace(
                own,
                before=own.before and own.before._replace(note=""),
                after=own.after and own.after._replace(note=""),
                whole=own.whole and not (own.before and own.before.note),
            )
            for own in self._actions[max(self._first, len(self._actions) - _KEPT) :]
        ]
        with suppress(OSError):  # The answer itself is safe. Only its Undo would not last.
            self._path.parent.mkdir(exist_ok=True)
            self._path.write_bytes(_FILE.dump_json(kept))


def _bare(answer: Answer | None) -> tuple[str, str] | None:
    return (answer.rater.casefold(), answer.label) if answer else None
