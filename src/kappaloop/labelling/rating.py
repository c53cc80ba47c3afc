"""One rater's queue: the next question, and answering, skipping and undoing."""

from collections import deque
from collections.abc import Iterable

from kappaloop.labelling.cards import Card, card
from kappaloop.labelling.label_file import Question
from kappaloop.labelling.labelling_session import Declined, LabellingSession
from kappaloop.loop.model import Model

_UNDO_DEPTH = 1000


class Screen(Model):
    """Everything that a rater is ever sent, apart from images."""

    card: Card | None
    note: str = ""
    """The rater's own note on the label that they just undid."""
    done: int
    left: int
    skipped: int
    spare: int
    """Questions outside the rater's share that nobody has answered."""
    can_undo: bool


class RaterQueue:
    def __init__(
        self, session: LabellingSession, name: str, others: Iterable["RaterQueue"]
    ) -> None:
        self._session, self.name, self._rater, self._others = session, name, name.casefold(), others
        self.current: Question | None = None
        self._skipped: set[Question] = set()
        self._helping = False
        self._history = deque(
            (
                question
                for question, rater in session.folder.labels.given
                if rater == self._rater and session.folder.asks(question)
            ),
            _UNDO_DEPTH,
        )

    def show(self) -> Screen:
        with self._session.turn():
            return self._screen()

    def answer(self, handle: str, dimension: str, label: str, note: str, confirmed: bool) -> Screen:
        session = self._session
        with session.turn(writing=True):
            question = session.question(handle, dimension)
            answer = session.answer(question, self.name, label, note)
            session.put(session.folder.file(question), question, answer, confirmed=confirmed)
            self._skipped.discard(question)
            self._remember(question)
            return self._screen()

    def skip(self, handle: str, dimension: str) -> Screen:
        with self._session.turn():
            question = self._session.question(handle, dimension)
            if not self._answered(question):
                self._skipped.add(question)
                self._remember(question)
                for queue in (self._session.open[self._rater], self._session.unlabelled):
                    if question in queue:
                        queue.move_to_end(question)
            return self._screen()

    def undo(self, confirmed: bool) -> Screen:
        """Take back the last answer or skip, and ask that question again."""
        session = self._session
        with session.turn(writing=True):
            while self._history and not session.folder.asks(self._history[-1]):
                self._history.pop()
            if not self._history:
                raise Declined("There is nothing to undo.")
            question = self._history[-1]
            file = session.folder.file(question)
            old = file.get(question, self.name)
            session.remove(file, question, self.name, confirmed=confirmed)
            self._history.pop()
            self._skipped.discard(question)
            session.open[self._rater][question] = None
            session.open[self._rater].move_to_end(question, last=False)
            return self._screen(old.note if old else "")

    def carry_on(self) -> Screen:
        """After their share: the questions that they skipped, then those that others left."""
        with self._session.turn():
            self._helping = self._helping or not self._own_skips()
            self._skipped.clear()
            return self._screen()

    def _answered(self, question: Question) -> bool:
        return self._session.folder.file(question).get(question, self.name) is not None

    def _remember(self, question: Question) -> None:
        if not self._history or self._history[-1] != question:
            self._history.append(question)

    def _own_skips(self) -> int:
        return sum(question in self._session.open[self._rater] for question in self._skipped)

    def _next(self) -> Question | None:
        session = self._session
        own = next((q for q in session.open[self._rater] if q not in self._skipped), None)
        if own or not self._helping:
            return own
        # An item on someone's screen goes last, but it does go: they may have walked away.
        busy = {queue.current.id for queue in self._others if queue is not self and queue.current}
        taken = None
        for question in session.unlabelled:
            if question not in self._skipped:
                if question.id not in busy:
                    return question
                taken = taken or question
        return taken

    def _screen(self, note: str = "") -> Screen:
        session = self._session
        while (question := self._next()) and not session.showable(question):
            pass
        self.current, own = question, session.open[self._rater]
        spare = 0
        if len(own) == (skipped := self._own_skips()):
            spare = len(session.unlabelled) - sum(q in session.unlabelled for q in own)
        return Screen(
            card=card(session, question) if question else None,
            note=note,
            done=session.done[self._rater],
            left=len(own) + (spare if self._helping else 0),
            skipped=skipped,
            spare=spare,
            can_undo=bool(self._history),
        )


def rater_queues(session: LabellingSession) -> dict[str, RaterQueue]:
    found: dict[str, RaterQueue] = {}
    for name in session.raters:
        found[name] = RaterQueue(session, name, found.values())
    return found
