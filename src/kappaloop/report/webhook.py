"""Post to a Slack-compatible webhook. Its URL is a secret, so no message holds any part of it."""

import html
import json
import os
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from http.client import HTTPException

from kappaloop.errors import InputError
from kappaloop.judges.models import is_url

VARIABLE = "KAPPALOOP_WEBHOOK_URL"
SECONDS = 20
_MOST_CHARACTERS = 3500


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow with a GET, which delivers nothing and looks like success."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> "Webhook":
        url = os.environ.get(VARIABLE, "").strip()
        if not url:
            raise InputError(f"--notify needs a webhook. Set the environment variable {VARIABLE}.")
        if not (is_url(url) and url.isascii()):
            raise InputError(f"{VARIABLE} is not an http:// or https:// address. Correct it.")
        return cls(url)

    def post(self, text: str) -> str | None:
        """Why the text was not delivered, or None."""
        body = json.dumps({"text": _escaped(text), "mrkdwn": False, "unfurl_links": False})
        request = urllib.request.Request(
            self.url, body.encode(), {"Content-Type": "application/json", "User-Agent": "kappaloop"}
        )
        try:
            urllib.request.build_opener(_NoRedirects).open(request, timeout=SECONDS).close()
        except urllib.error.HTTPError as error:
            error.close()
            cause = f"it answered with status {error.code}"
        except (OSError, HTTPException, ValueError) as error:
            # Only the kind of failure is told, since its message may quote the address.
            cause = f"it could not be reached ({type(getattr(error, 'reason', error)).__name__})"
        else:
            return None
        return f"the summary was not posted to the webhook: {cause}. Check {VARIABLE}."


def _escaped(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[:_MOST_CHARACTERS]}…\n`kappaloop status` has the rest."
    # Slack's links and mentions start with <. Servers that copy its format also obey a bare @all.
    return html.escape(text, quote=False).replace("@", "@\u200b")
