"""Why a call failed, in our own words.

A server's error may quote a key or a held-out item. It is searched for known causes, and never
shown.
"""

import re
import time
from collections.abc import Iterable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Literal

from kappaloop.judges.endpoint import Endpoint

Kind = Literal["retry", "unreachable", "fatal", "schema", "item", "rejected"]

REFUSED_ITEM = "the provider refused this item, and took others"
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit balance is too low|billing_error|specified [\w ]*usage limits"
)
_BAD_KEY = re.compile(r"api[ _]key[ _](?:not valid|invalid|expired)|pass a valid api key")
_NO_MODEL = re.compile(
    r"model_not_found|not a valid model|invalid model|model identifier is invalid"
)
_BY_THE_MINUTE = re.compile(r"per[ _-]?min|\b[rt]pm\b")
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|exceed context limit"
    r"|(?:prompt|input) (?:is )?too long|exceeds the (?:context length|maximum number of tokens)"
)
_CONTEXT = re.compile(r"context length is (\d{1,9})|\+ \d+ > (\d{1,9})")
_PROMPT = re.compile(
    r"\b(\d{1,9}) (?:in the messages|in your prompt|input tokens|of text input|\+ \d+ >)"
)
_REPLY_ROOM = 512
_FILTERED = re.compile(
    r"content[_ ]filter|content_policy_violation|flagged_input|invalid_prompt|prohibited_content"
)
_ONE_IMAGE = re.compile(r"(?:not|unable to) process (?:input )?image|image_parse_error")
_SCHEMA = re.compile(
    r"response_format|json_schema|output_config\.format|output.format|structured.output"
    r"|output_config: extra inputs"
)
_WAIT = re.compile(
    r"(?:retrydelay\W{1,8}|(?:try again|retry) (?:in|after) )((?:[\d.]{1,20} ?(?:ms|[hms]))+)"
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Failure(Exception):
    """One attempt that gave no reply.

    `kind` says what follows. `schema`: ask again without structured output. `item`: the provider
    will never take this item, so it is unanswered. `rejected`: the item's fault if the provider
    takes other calls, and fatal if not.
    """

    def __init__(self, kind: Kind, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.kind, self.wait = kind, wait


def classify(
    status: int,
    body: str,
    headers: Mapping[str, str],
    endpoint: Endpoint,
    settings: Mapping[str, object],
) -> Failure:
    body, said = body[:20_000].lower(), f"answered HTTP {status}"
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(body)):
        return Failure("fatal", f"{said}: the account has no credit. Add some")
    over_quota = status == 413 or (status == 429 and "request too large" in body)
    if over_quota and (_BY_THE_MINUTE.search(body) or "rate_limit" in body):
        return Failure(
            "fatal",
            f"{said}: one call needs more tokens than the account may use in a minute. Raise that "
            "limit with the provider, or lower `max_tokens` in `settings`",
        )
    if status in (408, 409, 424, 425, 429) or (status >= 500 and status != 501):
        cause = f"{said} (too many requests)" if status == 429 else said
        return Failure("retry", cause, _retry_after(headers) or _wait_in(body, status))
    if status in (400, 413, 422) and _TOO_LONG.search(body):
        if _prompt_would_fit(body, settings):
            return Failure(
                "fatal",
                f"{said}: the room that is kept for the reply leaves too little of the model's "
                "context for the prompt. Set a lower `max_tokens` in `settings`",
            )
        return Failure("item", "the item is too long for the model")
    if status in (400, 403) and _FILTERED.search(body):
        return Failure("item", "the provider's content filter refused the item")
    if status in (401, 403) or _BAD_KEY.search(body):
        return Failure("fatal", f"{said}: {endpoint.key_advice}")
    if 300 <= status < 400:
        return Failure("fatal", f"{said}, a redirect, which is not followed. Correct the base URL")
    known = _known_cause(status, body, endpoint, settings)
    kind: Kind = "rejected" if status in (400, 413, 422) and not known else "fatal"
    cause = known or "it refused the request. Check `model` and `settings` in the provider's log"
    return Failure("schema" if _SCHEMA.search(body) else kind, f"{said}: {cause}")


def _known_cause(status: int, body: str, endpoint: Endpoint, settings: Iterable[str]) -> str | None:
    if status == 404 or _NO_MODEL.search(body):
        return (
            f"it has no model {endpoint.model!r} that takes this request, or no such address. "
            "Check `model`, `settings` and the base URL, which often ends in /v1"
        )
    if named := [key for key in settings if re.search(rf"\b{re.escape(key.lower())}\b", body)]:
        renamed = named[0] == "max_tokens" and "max_completion_tokens" in body
        advice = "Name it `max_completion_tokens`" if renamed else "Change or remove it"
        return f"it refused the setting `{named[0]}`. {advice}"
    if "image" in body and not _ONE_IMAGE.search(body):
        return "it refused an image. Check that the model reads images"
    return None


def _prompt_would_fit(body: str, settings: Mapping[str, object]) -> bool:
    """Whether the server's own figures show that `max_tokens` is at fault, and not the item."""
    context, prompt = _CONTEXT.search(body), _PROMPT.search(body)
    if not context:
        return False
    length = int(context[1] or context[2])
    if prompt:
        return int(prompt[1]) + _REPLY_ROOM <= length
    asked = settings.get("max_tokens") or settings.get("max_completion_tokens")
    return isinstance(asked, int) and 2 * asked >= length


def _retry_after(headers: Mapping[str, str]) -> float:
    """Seconds to wait. The header holds seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        date = parsedate_tz(value)
        return max(0, mktime_tz(date) - time.time()) if date else 0
    except (ValueError, OverflowError):
        return 0


def _wait_in(body: str, status: int) -> float:
    """The wait that the error's text asks for, such as 37s or 1m2.5s."""
    waits = [
        sum(float(n) * _SECONDS[unit] for n, unit in re.findall(r"(\d+\.?\d*) ?(ms|[hms])", text))
        for text in _WAIT.findall(body)
    ]
    return max(waits, default=60 if status == 429 and _BY_THE_MINUTE.search(body) else 0)
