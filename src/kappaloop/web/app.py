"""The Flask app: views, images, assets, and errors that give nothing away."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from flask import Flask, Response, abort, g, jsonify, redirect, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from kappaloop.errors import KappaloopError
from kappaloop.labelling.labelling_session import (
    MAX_NOTE_CHARS,
    Costly,
    Declined,
    LabellingSession,
    Stale,
)
from kappaloop.labelling.pictures import picture
from kappaloop.web.access import ADJUDICATOR, Person, guard
from kappaloop.web.views import adjudication, disputes, rating, review

_MEDIA = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_TROUBLE = (
    "That did not go through: there is a problem with the workspace's files. "
    "Whoever started this page can see what it is."
)


def create_app(session: LabellingSession, people: Sequence[Person], host: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    guard(app, people, host)
    adjudicator = next((person.name for person in people if person.role == ADJUDICATOR), "")
    views = [rating(session), adjudication(session, adjudicator), review(session, adjudicator)]
    if session.panels:
        views.append(disputes(session, adjudicator))
    for view in views:
        app.register_blueprint(view.blueprint)
    # Held in memory by name, so that no part of an address is ever used as a path.
    assets = {
        path.name: (path.read_bytes(), _MEDIA[path.suffix])
        for path in (Path(__file__).parent / "static").iterdir()
        if path.suffix in _MEDIA
    }

    @app.context_processor
    def context() -> dict[str, object]:
        own = [view for view in views if view.role == g.person.role]
        return {"views": own, "name": g.person.name, "note_limit": MAX_NOTE_CHARS}

    @app.get("/<token>")
    @app.get("/<token>/")
    def enter() -> ResponseReturnValue:
        first = next(view for view in views if view.role == g.person.role)
        return redirect(url_for(f"{first.blueprint.name}.page"))

    @app.get("/<token>/assets/<name>")
    def asset(name: str) -> Response:
        data, media = assets.get(name) or abort(404)
        return Response(data, mimetype=media)

    @app.get("/<token>/images/<handle>/<dimension>/<int:place>")
    def image(handle: str, dimension: str, place: int) -> Response:
        data, media = picture(session, handle, dimension, place) or abort(404)
        return Response(data, mimetype=media)

    @app.get("/<token>/pulse")
    def pulse() -> Response:
        return Response(status=204)

    @app.after_request
    def say_if_finished(response: Response) -> Response:
        if session.finished and g.get("person"):
            response.headers["Labelling-Finished"] = "yes"
        return response

    @app.errorhandler(Exception)
    def failed(error: Exception) -> ResponseReturnValue:
        message, status = _explain(session, error)
        if request.method == "POST":
            kinds = {"confirm": isinstance(error, Costly), "stale": isinstance(error, Stale)}
            return jsonify(error=message, **kinds), status
        return Response(message, status, mimetype="text/plain")

    return app


def _explain(session: LabellingSession, error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        if error.code == 404:
            return "There is nothing here. Use the whole link that you were given.", 404
        return str(error.description), error.code or 400
    if isinstance(error, Declined):
        return str(error), 409
    if isinstance(error, ValidationError):
        return "The request is not in the form that the page sends.", 400
    # A file's error can quote another rater's label, so it goes to the terminal alone.
    known = isinstance(error, KappaloopError | OSError)
    session.tell(str(error) if known else "".join(traceback.format_exception(error)))
    return _TROUBLE, 503
