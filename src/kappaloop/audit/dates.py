"""Days as people write them. A spelling that could mean two days is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from kappaloop.errors import InputError

_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%B %d %Y", "%Y %B %d")


def parse_day(given: date | str, today: date) -> date:
    if isinstance(given, datetime):
        return (given.astimezone(UTC) if given.tzinfo else given).date()
    if isinstance(given, date):
        return given
    text = given.strip().lower()
    if text in (named := {"yesterday": -1, "today": 0, "tomorrow": 1}):
        return today + timedelta(days=named[text])
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", text)
    words = " ".join(re.split(r"[\s,./-]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text)))
    found = set()
    for order in (*_ORDERS, *(order.replace("%B", "%b") for order in _ORDERS)):
        with suppress(ValueError):
            found.add(datetime.strptime(words, order).date())
    if len(found) > 1:
        either = " or ".join(map(str, sorted(found)))
        raise InputError(f"{given!r} could be either of two days. Write {either}.")
    if not found:
        raise InputError(
            f"{given[:40]!r} is not a day. Write year, month and day with no time, as in {today}."
        )
    return found.pop()
