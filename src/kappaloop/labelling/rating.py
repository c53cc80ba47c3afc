"""One rater's queue: the next question, and answering, skipping, going back and undoing."""

from collections.abc import Iterable

from kappaloop.labelling.actions import Action, Actions, Reply, Sent
from kappaloop.labelling.answer_list import AnswerList, answer_list
from kappaloop.labelling.cards import Card, card
from kappaloop.labelling.label_file import Answer, Question
from kappaloop.labelling.labelling_session import LabellingSession, Stale

_UNDO_DEPTH = 1000


class Screen(Reply):
    """Everything that a rater is ever sent, apart from images and the list of their answers."""

    card: Card | None
    state: str
    label: str | None
    """The rater's own label, where they have gone back to it."""
    note: str
    """Their note on that label, or on the one that they just undid."""
    step: int
    steps: int
    """How many questions they are asked about this item. `step` counts from 1."""
    done: int
    left: int
    skipped: int
    spare: int
    """Questions outside the rater's share that nobody has answered."""


class RaterQueue:
    def __init__(
        self, session: LabellingSession, name: str, others: Iterable["RaterQueue"]
    ) -> None:
        self._session, self.name, self._rater, self._others = session, name, name.casefold(), others
        self.current: Question | None = None
        self._skipped: set[Question] = set()
        self._helping = False
        labels = session.folder.labels
        given = [q for q, rater in labels.given if rater == self._rater][-_UNDO_DEPTH:]
        earlier = (Action("", q, None, labels.get(q, name)) for q in given)
        self._actions = Actions(session, f"rater {name}", self._stored, earlier)

    def show(self, sent: Sent) -> Screen:
        """The question that is named, if the rater has answered it, and else the next."""
        with self._session.turn():
            return self._screen(self._session.named(sent.item, sent.dimension))

    def answers(self, sent: Sent) -> AnswerList:
        """The latest first. The files' order would tell which items are anchors."""
        session = self._session
        with session.turn():
            folder = session.folder
            given = (*folder.labels.given, *folder.anchor_labels.given)
            own = [q for q, rater in given if rater == self._rater and folder.asks(q)]
            latest = self._actions.order
            place = {q: n for n, q in enumerate(session.assignment.orders[self._rater])}
            own.sort(key=lambda q: (latest.get(q, 0), place.get(q, -1)), reverse=True)
            return answer_list(session, {q: a for q in own if (a := self._stored(q))}, sent.move)

    def answer(self, sent: Sent) -> Screen:
        session = self._session
        with session.turn(writing=True):
            if not self._actions.repeats(sent):
                question = session.question(sent.item, sent.dimension)
                answer = session.answer(question, self.name, sent.label, sent.note)
                if (old := self._stored(question)) != answer:
                    sent.require(session.state(question, old))
                file = session.folder.file(question)
                session.put(file, question, answer, confirmed=sent.confirmed)
                self._skipped.discard(question)
                self._actions.add(sent, question, old, answer)
            return self._screen()

    def skip(self, sent: Sent) -> Screen:
        session = self._session
        with session.turn():
            question = session.question(sent.item, sent.dimension)
            if not self._actions.repeats(sent):
                sent.require(session.state(question, old := self._stored(question)))
                if old is None:
                    self._skipped.add(question)
                    self._actions.add(sent, question, None, None)
                    for queue in (session.open[self._rater], session.unlabelled):
                        if question in queue:
                            queue.move_to_end(question)
            return self._screen()

    def undo(self, sent: Sent) -> Screen:
        """Take back the last answer or skip, and show that question again."""
        session = self._session

        def restore(question: Question, old: Answer | None) -> None:
            session.store(session.folder.file(question), question, self.name, old, sent.confirmed)
            if old is None:
                self._skipped.discard(question)
                session.open[self._rater][question] = None
                session.open[self._rater].move_to_end(question, last=False)

        with session.turn(writing=True):
            action = self._actions.undo(sent, restore)
            return self._screen(action.question, action)

    def carry_on(self) -> Screen:
        """After their share: the questions that they skipped, then those that others left."""
        with self._session.turn():
            self._helping = self._helping or not self._own_skips()
            self._skipped.clear()
            return self._screen()

    def _stored(self, question: Question) -> Answer | None:
        if not self._session.folder.asks(question):
            raise Stale("That item is no longer being labelled.")
        return self._session.folder.file(question).get(question, self.name)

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

    def _screen(self, opened: Question | None = None, undone: Action | None = None) -> Screen:
        session, question, answer = self._session, opened, None
        if opened and session.folder.asks(opened) and session.showable(opened):
            answer = self._stored(opened)
        while not answer and (question := self._next()) and not session.showable(question):
            pass
        self.current, own = question, session.open[self._rater]
        spare = 0
        if len(own) == (skipped := self._own_skips()):
            spare = len(session.unlabelled) - sum(q in session.unlabelled for q in own)
        taken_back = undone.as_undone if undone and undone.question == question else None
        asked = self._asked_about(question) if question else []
        return Screen(
            card=card(session, question) if question else None,
            state=session.state(question, answer) if question else "",
            label=answer.label if answer else None,
            note=answer.note if answer else taken_back.note if taken_back else "",
            step=asked.index(question) + 1 if question else 0,
            steps=len(asked),
            done=session.done[self._rater],
            left=len(own) + (spare if self._helping else 0),
            skipped=skipped,
            spare=spare,
            can_undo=self._actions.any,
            undo=self._actions.offered,
            undone=taken_back,
        )

    def _asked_about(self, question: Question) -> list[Question]:
        """The rater's questions on this item, the answered ones too."""
        session = self._session
        every = (Question(question.id, name) for name in session.folder.dimensions)
        return [
            q
            for q in filter(session.folder.asks, every)
            if q == question
            or q in session.open[self._rater]
            or self._stored(q)
            or (self._helping and q in session.unlabelled)
        ]
