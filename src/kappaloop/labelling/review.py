"""The review page: an expert answers the judge, and may correct gold."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.labelling.actions import Actions, Reply, Sent
from kappaloop.labelling.adjudication import Opinion
from kappaloop.labelling.answer_list import AnswerList, answer_list
from kappaloop.labelling.assignment import check_names
from kappaloop.labelling.cards import Card, card
from kappaloop.labelling.label_file import Answer, Question, stamp
from kappaloop.labelling.labelling_session import Declined, LabellingSession, Stale, stored_note
from kappaloop.labelling.review_cases import Case, Cases, review_cases
from kappaloop.loop.model import Model
from kappaloop.loop.rows import Row
from kappaloop.record.entry import actor
from kappaloop.record.trail import SUFFIX
from kappaloop.workspace.review import (
    BOTH_RIGHT,
    JUDGE_CAUSES,
    JUDGE_WRONG,
    LABEL_WRONG,
    RUBRIC_UNCLEAR,
    ExpertAnswer,
    add_to_review,
    read_review,
)


class Given(Model):
    finding: str
    detail: str
    rater: str
    note: str


class Shown(Model):
    card: Card
    position: int
    cluster: str
    cause: str
    gold: str
    """As it was measured."""
    gold_now: str | None
    opinions: list[Opinion]
    verdict: str | None
    explanation: str
    answer: Given | None


class ReviewScreen(Reply):
    case: Shown | None
    state: str
    done: int
    total: int
    toward: int
    """Labels that were corrected to the judge's verdict."""
    away: int
    advice: str


def default_expert(root: Path) -> str:
    """Whoever runs the command, under the name that the trail gives them."""
    try:
        return check_names([actor(root)])[0]
    except InputError:
        raise InputError("say who reviews: add --adjudicator NAME.") from None


def review_summary(session: LabellingSession) -> dict[str, object]:
    """What `label --review` prints in place of what `label` would."""
    found = review_cases(session.root, session.names, session.folder.sample)
    if not found.cases:
        raise Refused(f"there is nothing to review. {' '.join(found.advice)}")
    return {"to_review": len(found.cases), "next": found.next}


class Reviewer:
    def __init__(self, session: LabellingSession, name: str) -> None:
        self._session, self.name, self._lock = session, name, threading.Lock()
        self._read_at: object = None
        self._found = Cases()
        self._cases: dict[Question, Case] = {}
        self._answers: dict[Question, ExpertAnswer] = {}
        self._actions = Actions(session, f"expert {name}", self._stored)

    def show(self, sent: Sent) -> ReviewScreen:
        """The item `move` places from the one named or, with none named, the first open one."""
        with self._turn():
            order, here = list(self._cases), self._session.named(sent.item, sent.dimension)
            if here in self._cases:
                return self._screen(order[(order.index(here) + sent.move) % len(order)])
            if sent.move and order:
                return self._screen(order[0 if sent.move > 0 else -1])
            return self._screen(self._first_open(order))

    def answers(self, sent: Sent) -> AnswerList:
        with self._turn():
            latest = self._actions.order
            order = sorted(self._answers, key=lambda q: latest.get(q, 0), reverse=True)
            given = {q: answer for q in order if (answer := self._stored(q))}
            return answer_list(self._session, given, sent.move)

    def answer(self, sent: Sent) -> ReviewScreen:
        with self._turn(writing=True):
            question = self._session.question(sent.item, sent.dimension)
            old, answer = self._stored(question), self._checked(question, sent)
            if not self._actions.repeats(sent) and old != answer:
                sent.require(self._state(question))
                self._store(question, answer, sent.confirmed)
                self._actions.add(sent, question, old, answer)
            order = list(self._cases)
            place = order.index(question)
            return self._screen(self._first_open(order[place:] + order[:place]))

    def undo(self, sent: Sent) -> ReviewScreen:
        with self._turn(writing=True):
            action = self._actions.undo(sent, lambda q, old: self._store(q, old, sent.confirmed))
            screen = self._screen(action.question if action.question in self._cases else None)
            return screen.model_copy(update={"undone": action.as_undone})

    @contextmanager
    def _turn(self, *, writing: bool = False) -> Iterator[None]:
        """Clusters are found before the session's turn, so that no rater waits for them."""
        session = self._session
        with self._lock:
            with session.turn():
                folder = session.folder
            # Sides belong to the workspace, so any dimension's step can hold an item out.
            now = folder, [stamp(path) for path in sorted(session.root.glob(f"state/*{SUFFIX}"))]
            if now != self._read_at:
                self._found = review_cases(session.root, session.names, folder.sample)
                self._read_at = now
            with session.turn(writing=writing):
                # An expert who also rates is not shown a verdict on what they have yet to label.
                unlabelled = {q.id for q in session.open.get(self.name.casefold(), ())}
                self._cases = {
                    q: case
                    for q, case in self._found.cases.items()
                    if session.folder.asks(q) and q.id not in unlabelled and session.showable(q)
                }
                stored = {
                    name: read_review(session.root / folder.path, dimension)
                    for name, dimension in session.folder.dimensions.items()
                }
                self._answers = {
                    q: answer
                    for q, case in self._cases.items()
                    if (answer := stored[q.dimension].get(case.subject))
                }
                yield

    def _stored(self, question: Question) -> Answer | None:
        """As `Actions` keeps answers: the finding and its detail take the label's place."""
        if question not in self._cases:
            raise Stale("That item is no longer under review.")
        own = self._answers.get(question)
        return Answer(own.rater, f"{own.finding}:{own.detail}", own.note) if own else None

    def _checked(self, question: Question, sent: Sent) -> Answer:
        subject, detail = self._cases[question].subject, ""
        either = BOTH_RIGHT if subject.gold == subject.verdict else JUDGE_WRONG
        if sent.finding not in (either, LABEL_WRONG, RUBRIC_UNCLEAR):
            raise Stale("Not saved: that answer does not fit this item.")
        if sent.finding == JUDGE_WRONG:
            if (detail := sent.label or self._cases[question].cause) not in JUDGE_CAUSES:
                raise Declined("Choose how the judge is wrong.")
        elif sent.finding == LABEL_WRONG:
            detail = self._session.answer(question, self.name, sent.label, "").label
            if detail == subject.gold:
                raise Declined("That is the label that it had. Choose the right one.")
        if not (note := stored_note(sent.note)) and sent.finding != BOTH_RIGHT:
            raise Declined("Say why, in a few words.")
        return Answer(self.name, f"{sent.finding}:{detail}", note)

    def _store(self, question: Question, answer: Answer | None, confirmed: bool) -> None:
        """A correction is a decision in adjudicated.csv. The raters' own labels stay."""
        session, old = self._session, self._answers.get(question)
        decisions = session.folder.decisions
        now = before = decisions.get(question, "")
        if old and old.finding == LABEL_WRONG and now and now.label == old.detail:
            before = Answer(old.replaced_rater, old.replaced, old.replaced_note)
            before = before if old.replaced else None
        new, decision = ExpertAnswer(""), before
        if answer:
            finding, _, detail = answer.label.partition(":")
            new = ExpertAnswer(finding, detail, answer.rater, answer.note)
        if new.finding == LABEL_WRONG:
            decision = Answer(new.rater, new.detail, new.note)
            rater, label, note = before or Answer("", "")
            new = new._replace(replaced=label, replaced_rater=rater, replaced_note=note)
        if decision != now:
            session.store(decisions, question, self.name, decision, confirmed)
        dimension = session.folder.dimensions[question.dimension]
        subject = self._cases[question].subject
        add_to_review(session.root / session.folder.path, dimension, subject, new)
        self._answers.pop(question, None)
        if answer:
            self._answers[question] = new

    def _state(self, question: Question) -> str:
        decision = self._session.folder.decisions.get(question, "")
        subject = self._cases[question].subject
        return self._session.state(question, subject, self._stored(question), decision)

    def _first_open(self, order: list[Question]) -> Question | None:
        return next((question for question in order if question not in self._answers), None)

    def _screen(self, question: Question | None) -> ReviewScreen:
        toward = [
            answer.detail == self._cases[q].subject.verdict
            for q, answer in self._answers.items()
            if answer.finding == LABEL_WRONG
        ]
        advice = self._found.advice
        if len(self._cases) < len(self._found.cases):
            advice = ["More will appear once you have labelled them as a rater.", *advice]
        return ReviewScreen(
            case=self._shown(question) if question else None,
            state=self._state(question) if question else "",
            done=len(self._answers),
            total=len(self._cases),
            toward=sum(toward),
            away=len(toward) - sum(toward),
            advice=" ".join(advice),
            can_undo=self._actions.any,
            undo=self._actions.offered,
        )

    def _shown(self, question: Question) -> Shown:
        folder, case, own = self._session.folder, self._cases[question], self._answers.get(question)
        labels = folder.labels.answers.get(question, {})
        decision = folder.decisions.get(question, "")
        opinions = sorted(labels.values())
        if decision and not (own and own.finding == LABEL_WRONG):
            opinions.append(decision._replace(rater=f"{decision.rater} decided".strip()))
        ratings = {rater: answer.label for rater, answer in labels.items()}
        return Shown(
            card=card(self._session, question),
            position=list(self._cases).index(question) + 1,
            cluster=case.cluster,
            cause=case.cause,
            gold=case.subject.gold,
            gold_now=Row(question.id, ratings, decision.label if decision else None).gold,
            opinions=[Opinion(**answer._asdict()) for answer in opinions],
            verdict=case.subject.verdict or None,
            explanation=case.explanation,
            answer=Given(**{name: getattr(own, name) for name in Given.model_fields})
            if own
            else None,
        )
