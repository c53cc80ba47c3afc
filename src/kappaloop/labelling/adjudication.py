"""The adjudicator's view: where raters split, how well they agree, and the decisions."""

from kappaloop.labelling.actions import Actions, Reply, Sent
from kappaloop.labelling.answer_list import AnswerList, answer_list
from kappaloop.labelling.cards import Card, card
from kappaloop.labelling.label_file import Answer, Question
from kappaloop.labelling.labelling_session import Declined, LabellingSession, Stale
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
    """0 where the raters no longer differ."""
    flag: str


class Agreement(Model):
    dimension: str
    humans: RaterAgreement | None
    threshold: float
    needs: int = SHARED_ITEMS


class AdjudicationQueue(Reply):
    split: Split | None
    state: str
    splits: int
    ties: int
    """Those that are still open. No step can pass them by."""
    undecided: int
    held: int
    """Further open splits, on items that the adjudicator has yet to label as a rater."""
    unshown: int
    """Further open splits, on items that cannot be shown."""
    overriding: int
    """Decisions that go against raters who now all agree."""
    agreement: list[Agreement]


class Adjudicator:
    def __init__(self, session: LabellingSession, name: str) -> None:
        self._session, self.name = session, name
        self._actions = Actions(session, f"adjudicator {name}", self._decision)

    def show(self, sent: Sent) -> AdjudicationQueue:
        """The split `move` places from the one named or, with none named, the first open one."""
        with self._session.turn():
            splits, here = self._splits(), self._session.named(sent.item, sent.dimension)
            if here in splits:
                return self._queue(splits, splits[(splits.index(here) + sent.move) % len(splits)])
            if sent.move and splits:
                return self._queue(splits, splits[min(sent.move, 0)])
            if here and self._reachable(here):
                return self._queue(splits, here)
            return self._queue(splits, self._first_open(splits))

    def answers(self, sent: Sent) -> AnswerList:
        """Whoever's decisions override the raters, and then the adjudicator's own."""
        with self._session.turn():
            decisions = self._session.folder.decisions
            listed = {
                question: decision
                for question, _ in reversed(decisions.given)
                if (decision := self._decision(question))
                and (decision.rater.casefold() == self.name.casefold() or self._flag(question))
                and self._reachable(question)
            }
            flagged = dict(sorted(listed.items(), key=lambda pair: not self._flag(pair[0])))
            return answer_list(self._session, flagged, sent.move, self._flag)

    def decide(self, sent: Sent) -> AdjudicationQueue:
        session = self._session
        with session.turn(writing=True):
            question, splits = session.question(sent.item, sent.dimension), self._splits()
            answer = session.answer(question, self.name, sent.label, sent.note)
            if not (self._actions.repeats(sent) or self._decision(question) == answer):
                if not (question in splits or self._reachable(question)):
                    raise Stale("Not saved: the raters no longer differ on that item.")
                if not answer.note:
                    raise Declined("Say why, in a few words. The reason is kept with the decision.")
                self._change(sent, question, answer)
            place = splits.index(question) if question in splits else 0
            return self._queue(splits, self._first_open(splits[place:] + splits[:place]))

    def withdraw(self, sent: Sent) -> AdjudicationQueue:
        """Take a decision away, and leave the item to its raters."""
        with self._session.turn(writing=True):
            question = self._session.question(sent.item, sent.dimension)
            if not self._actions.repeats(sent) and self._reachable(question):
                self._change(sent, question, None)
            splits = self._splits()
            return self._queue(splits, question if question in splits else self._first_open(splits))

    def undo(self, sent: Sent) -> AdjudicationQueue:
        session = self._session

        def restore(question: Question, old: Answer | None) -> None:
            session.store(session.folder.decisions, question, self.name, old, sent.confirmed)

        with session.turn(writing=True):
            action, splits = self._actions.undo(sent, restore), self._splits()
            shown = action.question in splits or self._reachable(action.question)
            queue = self._queue(splits, action.question if shown else None)
            return queue.model_copy(update={"undone": action.as_undone})

    def _change(self, sent: Sent, question: Question, answer: Answer | None) -> None:
        session, old = self._session, self._decision(question)
        sent.require(self._state(question))
        session.store(session.folder.decisions, question, self.name, answer, sent.confirmed)
        self._actions.add(sent, question, old, answer)

    def _decision(self, question: Question) -> Answer | None:
        return self._session.folder.decisions.get(question, "")

    def _opinions(self, question: Question) -> list[Answer]:
        return sorted(self._session.folder.labels.answers.get(question, {}).values())

    def _state(self, question: Question) -> str:
        return self._session.state(question, self._opinions(question), self._decision(question))

    def _row(self, question: Question) -> Row:
        answers = self._session.folder.labels.answers.get(question, {})
        return Row(question.id, {rater: answer.label for rater, answer in answers.items()})

    def _overlapping(self) -> list[Question]:
        return list(filter(self._session.folder.asks, self._session.overlapping))

    def _differing(self) -> list[Question]:
        return [q for q in self._overlapping() if len({*self._row(q).ratings.values()}) > 1]

    def _held(self, question: Question) -> bool:
        """An adjudicator who also rates sees no item that they have yet to label."""
        return question in self._session.open.get(self.name.casefold(), ())

    def _splits(self) -> list[Question]:
        """Ties first."""
        session = self._session
        split = [q for q in self._differing() if not self._held(q) and session.showable(q)]
        return sorted(
            split,
            key=lambda q: (self._row(q).majority is not None, session.handle(q.id), q.dimension),
        )

    def _reachable(self, question: Question) -> bool:
        """A decision on rated items can be opened, whether or not the raters still differ."""
        session = self._session
        decided = self._decision(question) and self._opinions(question)
        open_to_them = session.folder.asks(question) and not self._held(question)
        return bool(decided and open_to_them and session.showable(question))

    def _flag(self, question: Question) -> str:
        decision, opinions = self._decision(question), self._opinions(question)
        labels = {opinion.label for opinion in opinions}
        if decision and len(opinions) > 1 and len(labels) == 1 and decision.label not in labels:
            return f"Overrides the raters, who all say “{opinions[0].label}”"
        return ""

    def _first_open(self, splits: list[Question]) -> Question | None:
        return next((question for question in splits if not self._decision(question)), None)

    def _queue(self, splits: list[Question], question: Question | None) -> AdjudicationQueue:
        undecided = [q for q in splits if not self._decision(q)]
        absent = [q for q in {*self._differing()} - {*splits} if not self._decision(q)]
        flagged = filter(self._flag, self._session.folder.decisions.answers)
        return AdjudicationQueue(
            split=self._split(question, splits) if question else None,
            state=self._state(question) if question else "",
            splits=len(splits),
            ties=sum(self._row(q).majority is None for q in undecided),
            undecided=len(undecided),
            held=(held := sum(map(self._held, absent))),
            unshown=len(absent) - held,
            overriding=sum(map(self._reachable, flagged)),
            agreement=[self._agreement(name) for name in self._session.names],
            can_undo=self._actions.any,
            undo=self._actions.offered,
        )

    def _split(self, question: Question, splits: list[Question]) -> Split:
        decision = self._decision(question)
        return Split(
            card=card(self._session, question),
            opinions=[Opinion(**answer._asdict()) for answer in self._opinions(question)],
            majority=self._row(question).majority,
            decision=Opinion(**decision._asdict()) if decision else None,
            position=splits.index(question) + 1 if question in splits else 0,
            flag=self._flag(question),
        )

    def _agreement(self, name: str) -> Agreement:
        session, dimension = self._session, self._session.folder.dimensions[name]
        rows = [
            self._row(q)._replace(content=dimension.content(session.folder.item(q)))
            for q in self._overlapping()
            if q.dimension == name and session.showable(q)
        ]
        if latest := session.folder.rounds.get(name):
            rows = [row for row in rows if row.id in latest.ids]
            return self._figure(name, rows)
        # Items with one label do not enter the figure, but their raters decide between κ and α.
        raters = [rater for (own, rater), labels in session.given.items() if own == name and labels]
        rows += [Row("", {rater: dimension.scale.labels[0]}) for rater in raters]
        return self._figure(name, rows)

    def _figure(self, name: str, rows: list[Row]) -> Agreement:
        config = self._session.folder.dimensions[name].config
        humans = rater_agreement(config, rows)
        return Agreement(dimension=name, humans=humans, threshold=config.humans_threshold)
