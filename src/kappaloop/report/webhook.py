"""Post to a Slack or Teams webhook. Its URL is a secret, so no message holds any part of it."""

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
_TEAMS_PATH = "/triggers/manual/paths/invoke"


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
        if len(text) > _MOST_CHARACTERS:
            text = f"{text[:_MOST_CHARACTERS]}…\n`kappaloop status` has the rest."
        body = json.dumps(_card(text) if _TEAMS_PATH in self.url else _message(text))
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


def _message(text: str) -> dict[str, object]:
    # Slack's links and mentions start with <. Servers that copy its format also obey a bare @all.
    escaped = html.escape(text, quote=False).replace("@", "@\u200b")
    return {"text": escaped, "mrkdwn": False, "unfurl_links": False}


def _card(text: str) -> dict[str, object]:
    """A Teams workflow accepts anything, and drops what is no card. A TextRun is not Markdown."""
    body = [
        {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]}
        for line in text.splitlines()
        if line.strip()
    ]
    card = {"type": "AdaptiveCard", "version": "1.2", "body": body}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}
