"""Serving the page, and the housekeeping that goes on beside it."""

import logging
import signal
import socket
import threading
from contextlib import suppress
from typing import Any, Self, cast

from waitress.server import create_server

from kappaloop.errors import InputError, KappaloopError
from kappaloop.labelling.assignment import check_names
from kappaloop.labelling.changes import record_changes
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.labelling.links import token
from kappaloop.labelling.look_session import LookSession
from kappaloop.labelling.results import Share, describe
from kappaloop.labelling.review import review_summary
from kappaloop.web.access import ADJUDICATOR, RATER, Person, address, is_loopback
from kappaloop.web.app import create_app

_TIDY_SECONDS = 10
_PARTING_SECONDS = 4
"""How long the page is still served once a drawn look has ended. An open one asks every second."""
_MAX_REQUEST_BYTES = 1 << 16


def people_at(session: LabellingSession, adjudicator: str | None) -> list[Person]:
    roles = [(name, RATER) for name in session.raters]
    roles += [(name, ADJUDICATOR) for name in check_names([adjudicator] if adjudicator else [])]
    return [
        Person(name, role, token(session.secret, session.folder.path, role, name))
        for name, role in roles
    ]


def exposure(host: str) -> str | None:
    if is_loopback(host):
        return None
    return (
        f"{host} can be reached from other machines, over plain HTTP. Whoever sees a link or the "
        "traffic can read the items, held-out ones too, and give labels. Use a network that you "
        "trust, or leave out --host and use an SSH tunnel."
    )


class Server:
    """It is listening once made, so its links can be printed before `run`."""

    def __init__(
        self,
        session: LabellingSession,
        adjudicator: str | None,
        host: str,
        port: int,
        *,
        review: bool = False,
    ) -> None:
        """With `review`, the adjudicator's link opens the review page."""
        self._session, self._stopping = session, threading.Event()
        people = people_at(session, adjudicator)
        summary = review_summary(session) if review else {}
        listener, found = _listen(host, port), address(host)
        name = socket.gethostname() if not host or (found and found.is_unspecified) else host
        if warning := exposure(host):
            session.tell(warning)
        # Waitress logs the address of a request that fails, and an address holds a token.
        for logger in ("waitress", "waitress.queue"):
            logging.getLogger(logger).disabled = True
        self._sockets: dict[int, Any] = {}
        self._server = create_server(
            create_app(session, people, name),
            map=self._sockets,
            sockets=[listener],
            threads=8,
            ident="kappaloop",
            max_request_body_size=_MAX_REQUEST_BYTES,
        )
        base = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        shares = [
            Share(
                name=person.name,
                role=person.role,
                to_label=len(session.open[person.name.casefold()])
                if person.role == RATER
                else None,
                url=f"{base}/{person.token}{'/review/' * (review and person.role != RATER)}",
            )
            for person in people
        ]
        self.result = describe(session, shares, []).model_copy(update=summary)

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        return self

    def run(self) -> None:
        """Until Ctrl-C or SIGTERM, or the end of the drawn look that it serves."""
        if isinstance(self._session, LookSession):
            threading.Thread(target=self._stop_after, args=[self._session], daemon=True).start()
        threading.Thread(target=self._keep_tidy, daemon=True).start()
        self._server.run()

    def __exit__(self, kind: object, *_: object) -> bool:
        self._stopping.set()
        self._server.close()
        with suppress(KeyboardInterrupt):  # What still waits is recorded by the next session.
            self._tidy(last=True)
        return kind is KeyboardInterrupt

    def _keep_tidy(self) -> None:
        while not self._stopping.wait(_TIDY_SECONDS):
            self._tidy()

    def _stop_after(self, session: LookSession) -> None:
        session.ended.wait()
        if not self._stopping.wait(_PARTING_SECONDS):
            # Waitress serves for as long as its map has a socket.
            cast(Any, self._server).trigger.pull_trigger(self._sockets.clear)

    def _tidy(self, *, last: bool = False) -> None:
        try:
            record_changes(self._session.root)
            with self._session.turn():
                pass  # Taking a turn puts back any label that an editor has wiped.
            self._session.keep_up(last=last)
        except (KappaloopError, OSError) as error:
            self._session.tell(str(error))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0].lower()
        raise InputError(
            f"cannot listen on {host}, port {port}: {cause}. Give another --port or --host; "
            "--port 0 picks a free port."
        ) from None
