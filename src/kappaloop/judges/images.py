"""Images as the providers take them. They are sent as they are, or refused: never resized."""

import base64
import hashlib
from collections.abc import Iterable

from kappaloop import judges
from kappaloop.errors import InputError
from kappaloop.judges.models import speaks_anthropic, split_model
from kappaloop.workspace.dimension import Dimension, Image
from kappaloop.workspace.items import Item

_MAX_BYTES = 20 << 20
_ANTHROPIC_MEGABYTES, _CLOUD_MEGABYTES = 10, 5
_ANTHROPIC_MAX_SIDE = 8000


def check_images(dimension: Dimension, items: Iterable[Item]) -> None:
    """Refuse, before anything is paid for, an image that the provider would refuse."""
    provider = split_model(dimension.config.judge.model)[0]
    for item in items:
        for name, value in dimension.shown(item).items():
            if isinstance(value, Image) and (problem := _problem(value, provider)):
                raise item.error(f"the image in {name!r} {problem}")


def encode(image: Image) -> tuple[str, str]:
    """The media type, by content and not by the file's name, and the bytes in base64."""
    data = image.path.read_bytes() if image.path.is_file() else b""
    if hashlib.sha256(data).hexdigest() != image.digest:
        raise InputError("An image changed while the judge ran. Run the same command again.")
    return judges.image_header.read_header(image)[0], base64.b64encode(data).decode()


def _problem(image: Image, provider: str) -> str | None:
    media_type, side = judges.image_header.read_header(image)
    if not media_type:
        return "cannot be read as JPEG, PNG, GIF or WebP. Save it as one, at a usual size."
    size = image.path.stat().st_size
    # Anthropic measures the base64 text, which is a third longer than the file.
    limit = _ANTHROPIC_MEGABYTES if provider == "anthropic" else _CLOUD_MEGABYTES
    if (anthropic := speaks_anthropic(provider)) and 4 * -(-size // 3) > limit << 20:
        return (
            f"is over Claude's limit of {limit} MB in base64 ({0.75 * limit:g} MB on disk). "
            "Scale it down."
        )
    if anthropic and side > _ANTHROPIC_MAX_SIDE:
        return f"is over Anthropic's limit of {_ANTHROPIC_MAX_SIDE:,} pixels a side. Scale it down."
    return f"is over {_MAX_BYTES >> 20} MB. Scale it down." if size > _MAX_BYTES else None
