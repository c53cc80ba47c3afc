"""Each view is a blueprint for one role. `app.create_app` lists them."""

from dataclasses import dataclass

from flask import Blueprint, Response, g, render_template, request

from kappaloop.labelling.adjudication import Adjudicator
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.labelling.rating import rater_queues
from kappaloop.loop.model import Model
from kappaloop.web.access import ADJUDICATOR, RATER, only


@dataclass(frozen=True)
class View:
    """A blueprint with a route named `page`. A role with several views gets tabs for them."""

    role: str
    title: str
    blueprint: Blueprint


class Sent(Model):
    """What a page sends."""

    item: str = ""
    dimension: str = ""
    label: str = ""
    note: str = ""
    move: int = 0
    confirmed: bool = False


def sent() -> Sent:
    return Sent.model_validate(request.get_json())


def reply(model: Model) -> Response:
    return Response(model.model_dump_json(), mimetype="application/json")


def rating(session: LabellingSession) -> View:
    routes = only(RATER, Blueprint("rating", __name__, url_prefix="/<token>/label"))
    queue = rater_queues(session)

    @routes.get("/")
    def page() -> str:
        return render_template("rating.html")

    @routes.post("/show")
    def show() -> Response:
        return reply(queue[g.person.name].show())

    @routes.post("/answer")
    def answer() -> Response:
        it = sent()
        own = queue[g.person.name]
        return reply(own.answer(it.item, it.dimension, it.label, it.note, it.confirmed))

    @routes.post("/skip")
    def skip() -> Response:
        it = sent()
        return reply(queue[g.person.name].skip(it.item, it.dimension))

    @routes.post("/undo")
    def undo() -> Response:
        return reply(queue[g.person.name].undo(sent().confirmed))

    @routes.post("/more")
    def more() -> Response:
        return reply(queue[g.person.name].carry_on())

    return View(RATER, "Label", routes)


def adjudication(session: LabellingSession, name: str) -> View:
    routes = only(ADJUDICATOR, Blueprint("adjudication", __name__, url_prefix="/<token>/splits"))
    adjudicator = Adjudicator(session, name)

    @routes.get("/")
    def page() -> str:
        return render_template("adjudication.html")

    @routes.post("/show")
    def show() -> Response:
        it = sent()
        return reply(adjudicator.show(it.item, it.dimension, it.move))

    @routes.post("/decide")
    def decide() -> Response:
        it = sent()
        return reply(adjudicator.decide(it.item, it.dimension, it.label, it.note, it.confirmed))

    @routes.post("/undo")
    def undo() -> Response:
        return reply(adjudicator.undo(sent().confirmed))

    return View(ADJUDICATOR, "Where raters split", routes)
