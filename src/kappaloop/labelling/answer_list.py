"""A person's own answers, a page of them at a time, for going back to one."""

from collections.abc import Callable, Mapping

from kappaloop.files.chats import field_text, gist
from kappaloop.labelling.label_file import Answer, Question
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.loop.model import Model

_PAGE, _GIST_CHARS = 50, 140


class Listed(Model):
    item: str
    dimension: str
    gist: str
    label: str
    note: str
    flag: str


class AnswerList(Model):
    answers: list[Listed]
    total: int


def answer_list(
    session: LabellingSession,
    answers: Mapping[Question, Answer],
    start: int,
    flag: Callable[[Question], str] = lambda question: "",
) -> AnswerList:
    listed = [
        Listed(
            item=session.handle(question.id),
            dimension=question.dimension,
            gist=_gist(session, question),
            label=answer.label,
            note=answer.note,
            flag=flag(question),
        )
        for question, answer in list(answers.items())[max(start, 0) :][:_PAGE]
    ]
    return AnswerList(answers=listed, total=len(answers))


def _gist(session: LabellingSession, question: Question) -> str:
    if not session.showable(question):
        return ""
    item = session.folder.item(question)
    shown = session.folder.dimensions[question.dimension].shown(item)
    texts = [field_text(item.fields[n]) for n, v in shown.items() if v and isinstance(v, str)]
    share = _GIST_CHARS // min(len(texts) or 1, 2)
    lines = (" ".join(gist(text)[: 4 * share].split()) for text in texts[:2])
    return " · ".join(own if len(own) <= share else f"{own[: share - 1]}…" for own in lines)
