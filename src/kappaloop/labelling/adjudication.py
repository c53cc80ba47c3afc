"""The adjudicator's view: where raters split, how well they agree, and the decisions."""

from kappaloop.labelling.cards import Card, card
from kappaloop.labelling.label_file import Answer, Question
from kappaloop.labelling.labelling_session import Declined, LabellingSession
from kappaloop.loop.measurement import RaterAgreement
from kappaloop.loop.model import Model
from kappaloop.loop.policy import SHARED_ITEMS
from kappaloop.loop.raters import rater_agreement
from kappaloop.loop.rows import Row


class Opinion(Model):
    rater: str
    label: str
    note: str


class Split(Model):
    card: Card
    opinions: list[Opinion]
    majority: str | None
    decision: Opinion | None
    position: int


class Agreement(Model):
    dimension: str
    humans: RaterAgreement | None
    threshold: float
    needs: int = SHARED_ITEMS


class AdjudicationQueue(Model):
    split: Split | None
    splits: int
    ties: int
    """Those that are still open. No step can pass them by."""
    undecided: int
    agreement: list[Agreement]
    can_undo: bool


class Adjudicator:
    def __init__(self, session: LabellingSession, name: str) -> None:
        self._session, self.name = session, name
        self._history: list[tuple[Question, Answer | None]] = []
        """Each decision of this session, with the one that it replaced."""

    def show(self, handle: str = "", dimension: str = "", move: int = 0) -> AdjudicationQueue:
        """The split `move` places from the one named or, with none named, the first open one."""
        with self._session.turn():
            splits = self._splits()
            here = self._session.question(handle, dimension) if handle else None
            if here in splits:
                return self._queue(splits, splits[(splits.index(here) + move) % len(splits)])
            if move and splits:
                return self._queue(splits, splits[min(move, 0)])
            return self._queue(splits, self._first_open(splits))

    def decide(
        self, handle: str, dimension: str, label: str, why: str, confirmed: bool
    ) -> AdjudicationQueue:
        session = self._session
        with session.turn(writing=True):
            question, splits = session.question(handle, dimension), self._splits()
            answer = session.answer(question, self.name, label, why)
            if question not in splits:
                raise Declined("The raters no longer differ on this item. Reload the page.")
            if not answer.note:
                raise Declined("Say why, in a few words. The reason is kept with the decision.")
            old = session.folder.decisions.get(question, "")
            session.put(session.folder.decisions, question, answer, confirmed=confirmed)
            if old != answer:
                self._history.append((question, old))
            place = splits.index(question)
            return self._queue(splits, self._first_open(splits[place:] + splits[:place]))

    def undo(self, confirmed: bool) -> AdjudicationQueue:
        session = self._session
        with session.turn(writing=True):
            if not self._history:
                raise Declined("There is nothing to undo.")
            question, old = self._history[-1]
            if old:
                session.put(session.folder.decisions, question, old, confirmed=confirmed)
            else:
                session.remove(session.folder.decisions, question, self.name, confirmed=confirmed)
            self._history.pop()
            splits = self._splits()
            return self._queue(splits, question if question in splits else None)

    def _row(self, question: Question) -> Row:
        answers = self._session.folder.labels.answers[question]
        return Row(question.id, {rater: answer.label for rater, answer in answers.items()})

    def _overlapping(self) -> list[Question]:
        return list(filter(self._session.folder.asks, self._session.overlapping))

    def _splits(self) -> list[Question]:
        """Ties first. An adjudicator who also rates sees none that they have yet to label."""
        session = self._session
        own = session.open.get(self.name.casefold(), ())
        rows = {q: self._row(q) for q in self._overlapping() if q not in own}
        split = [q for q, row in rows.items() if len({*row.ratings.values()}) > 1]
        split.sort(key=lambda q: (rows[q].majority is not None, session.handle(q.id), q.dimension))
        return list(filter(session.showable, split))

    def _first_open(self, splits: list[Question]) -> Question | None:
        decided = self._session.folder.decisions.answers
        return next((question for question in splits if question not in decided), None)

    def _queue(self, splits: list[Question], question: Question | None) -> AdjudicationQueue:
        undecided = [q for q in splits if q not in self._session.folder.decisions.answers]
        return AdjudicationQueue(
            split=self._split(question, splits.index(question) + 1) if question else None,
            splits=len(splits),
            ties=sum(self._row(q).majority is None for q in undecided),
            undecided=len(undecided),
            agreement=[self._agreement(name) for name in self._session.names],
            can_undo=bool(self._history),
        )

    def _split(self, question: Question, position: int) -> Split:
        folder = self._session.folder
        decision = folder.decisions.get(question, "")
        return Split(
            card=card(self._session, question),
            opinions=[
                Opinion(**a._asdict()) for a in sorted(folder.labels.answers[question].values())
            ],
            majority=self._row(question).majority,
            decision=Opinion(**decision._asdict()) if decision else None,
            position=position,
        )

    def _agreement(self, name: str) -> Agreement:
        session, dimension = self._session, self._session.folder.dimensions[name]
        rows = [
            self._row(q)._replace(content=dimension.content(session.folder.item(q)))
            for q in self._overlapping()
            if q.dimension == name and session.showable(q)
        ]
        # Items with one label do not enter the figure, but their raters decide between κ and α.
        raters = [rater for (own, rater), labels in session.given.items() if own == name and labels]
        rows += [Row("", {rater: dimension.scale.labels[0]}) for rater in raters]
        humans = rater_agreement(dimension.config, rows)
        return Agreement(dimension=name, humans=humans, threshold=dimension.config.humans_threshold)
