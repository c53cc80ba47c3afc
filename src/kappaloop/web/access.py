"""Who may ask for what. Every address starts with a person's token."""

import hashlib
import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, g, request

RATER, ADJUDICATOR = "rater", "adjudicator"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Person:
    name: str
    role: str
    token: str


def address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((found := address(host)) and found.is_loopback)


def guard(app: Flask, people: Iterable[Person], host: str) -> None:
    """`host` is the name in the links. A site that rebinds its own name to us has another."""
    # Looked up by digest, so the time that a wrong token takes says nothing about a right one.
    known = {_digest(person.token): person for person in people}

    @app.url_value_preprocessor
    def take_token(_: str | None, values: dict[str, Any] | None) -> None:
        # A link that is copied out of a message can bring the sentence's punctuation with it.
        token = (values or {}).pop("token", "").rstrip(" .,;:)>").lower()
        g.person = known.get(_digest(token))

    @app.url_defaults
    def add_token(_: str, values: dict[str, Any]) -> None:
        values.setdefault("token", g.person.token)

    @app.before_request
    def check() -> None:
        named = request.headers.get("Host", "").lower()
        if not _is_ours(named, host):
            abort(403, "This page is not served under that name. Use the link that you were given.")
        if request.headers.get("Origin") not in (None, f"http://{named}", f"https://{named}"):
            abort(403, "Another site may not use this page.")
        if g.person is None and request.url_rule:
            abort(404)

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def only(role: str, blueprint: Blueprint) -> Blueprint:
    @blueprint.before_request
    def check_role() -> None:
        if g.person.role != role:
            abort(403, f"This view needs the {role}'s link.")

    return blueprint


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _is_ours(named: str, host: str) -> bool:
    try:
        name = urlsplit(f"//{named}").hostname or ""
    except ValueError:
        return False
    if is_loopback(name) or name == host.lower():
        return True
    return not is_loopback(host) and address(name) is not None
