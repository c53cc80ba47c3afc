"""Each view is a blueprint for one role. `app.create_app` lists them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from flask import Blueprint, Response, g, render_template, request

from kappaloop.improve.panel.dispute_page import DisputeReview
from kappaloop.labelling.actions import Sent
from kappaloop.labelling.adjudication import Adjudicator
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.labelling.look_session import rater_queues
from kappaloop.labelling.review import Reviewer
from kappaloop.loop.model import Model
from kappaloop.web.access import ADJUDICATOR, RATER, only

Handler = Callable[[Sent], Model]


@dataclass(frozen=True)
class View:
    """A blueprint with a route named `page`. A role with several views gets tabs for them."""

    role: str
    title: str
    blueprint: Blueprint


def view(role: str, title: str, name: str, path: str, actions: Mapping[str, Handler]) -> View:
    """The page `name`.html at `path`, and under it a route for each action."""
    routes = only(role, Blueprint(name, __name__, url_prefix=f"/<token>/{path}"))

    @routes.get("/")
    def page() -> str:
        return render_template(f"{name}.html")

    @routes.post(f"/<any({','.join(actions)}):action>")
    def act(action: str) -> Response:
        reply = actions[action](Sent.model_validate(request.get_json()))
        return Response(reply.model_dump_json(), mimetype="application/json")

    return View(role, title, routes)


def rating(session: LabellingSession) -> View:
    queue = rater_queues(session)
    actions: dict[str, Handler] = {
        "show": lambda sent: queue[g.person.name].show(sent),
        "answers": lambda sent: queue[g.person.name].answers(sent),
        "answer": lambda sent: queue[g.person.name].answer(sent),
        "skip": lambda sent: queue[g.person.name].skip(sent),
        "undo": lambda sent: queue[g.person.name].undo(sent),
        "more": lambda sent: queue[g.person.name].carry_on(),
    }
    return view(RATER, "Label", "rating", "label", actions)


def adjudication(session: LabellingSession, name: str) -> View:
    own = Adjudicator(session, name)

    def decide(sent: Sent) -> Model:
        queue = own.decide(sent)
        session.keep_up()
        return queue

    actions: dict[str, Handler] = {
        "show": own.show,
        "answers": own.answers,
        "decide": decide,
        "withdraw": own.withdraw,
        "undo": own.undo,
    }
    return view(ADJUDICATOR, "Where raters split", "adjudication", "splits", actions)


def review(session: LabellingSession, name: str) -> View:
    own = Reviewer(session, name)
    actions: dict[str, Handler] = {
        "show": own.show,
        "answers": own.answers,
        "answer": own.answer,
        "undo": own.undo,
    }
    return view(ADJUDICATOR, "Review the judge", "review", "review", actions)


def disputes(session: LabellingSession, name: str) -> View:
    own = DisputeReview(session, name)
    actions: dict[str, Handler] = {
        "show": lambda sent: own.show(sent.move),
        "resolve": own.resolve,
        "undo": own.undo,
    }
    return view(ADJUDICATOR, "Where the panel splits", "disputes", "disputes", actions)
