"""The adjudicator's view of where a panel's members disagree."""

from flask import Blueprint, Response, render_template

from kappaloop.improve.panel.dispute_page import DisputeReview
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.web.access import ADJUDICATOR, only
from kappaloop.web.views import View, reply, sent


def disputes(session: LabellingSession, name: str) -> View:
    routes = only(ADJUDICATOR, Blueprint("disputes", __name__, url_prefix="/<token>/disputes"))
    review = DisputeReview(session, name)

    @routes.get("/")
    def page() -> str:
        return render_template("disputes.html")

    @routes.post("/show")
    def show() -> Response:
        return reply(review.show(sent().move))

    @routes.post("/resolve")
    def resolve() -> Response:
        it = sent()
        return reply(review.resolve(it.dimension, it.item, it.label, it.note))

    return View(ADJUDICATOR, "Where the panel splits", routes)
