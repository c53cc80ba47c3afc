"""What every stored file has in common: a format version, and its line endings."""

import json
from contextlib import suppress
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.loop.versions import RULES

FORMAT = 1


class LaterFormat(InputError):
    """A later release wrote the file, and its hash bears that out."""


def require_known(found: object, where: object) -> None:
    if isinstance(found, int) and found > FORMAT:
        raise LaterFormat(
            f"{where} has format {found}, and this kappaloop reads up to {FORMAT}. "
            "Upgrade kappaloop."
        )


def require_known_rules(found: object, where: object) -> None:
    if isinstance(found, int) and found > RULES:
        raise LaterFormat(f"{where} was made by the rules of a later kappaloop. Upgrade kappaloop.")


def or_later(data: bytes) -> str:
    """The other cause that data can have which looks edited, if it names a later format."""
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        if (found := json.loads(data)["format"]) > FORMAT:
            return f" (or a later release wrote it, in format {found}: then upgrade kappaloop)"
    return ""


def read_stored(path: Path) -> bytes:
    """A file as it was written, though git may check text out with CRLF. Empty if it is absent."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return b""
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data
