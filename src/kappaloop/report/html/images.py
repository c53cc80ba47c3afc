"""Items' images as data URIs: scaled down, stripped of metadata, and bounded in total."""

import base64
import io
import warnings
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

LONGEST_SIDE = 480
MOST_PIXELS = 50_000_000
MOST_BYTES = 6 << 20


@dataclass(frozen=True)
class Picture:
    uri: str = ""
    width: int = 0
    height: int = 0
    problem: str = ""
    """Why there is no picture."""


class Album:
    """The pictures of one report."""

    def __init__(self) -> None:
        self._room = MOST_BYTES

    def embed(self, path: Path) -> Picture:
        if self._room > 0:
            picture = _scaled(path)
            self._room -= len(picture.uri)
            if self._room >= 0:
                return picture
        return Picture(problem=f"the report holds its {MOST_BYTES >> 20} MB of images already")


def _scaled(path: Path) -> Picture:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("JPEG", "PNG", "GIF", "WEBP")) as opened,
        ):
            opened.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            if opened.width * opened.height > MOST_PIXELS:
                return Picture(problem=f"it has over {MOST_PIXELS:,} pixels")
            small = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return Picture(problem="it cannot be read as JPEG, PNG, GIF or WebP")
    small.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    # A new image has no metadata, and white shows through where this one is transparent.
    flat, data = Image.new("RGB", small.size, "white"), io.BytesIO()
    flat.paste(small, mask=small)
    flat.save(data, "JPEG", quality=80, optimize=True)
    encoded = base64.b64encode(data.getvalue()).decode()
    return Picture(f"data:image/jpeg;base64,{encoded}", *flat.size)
