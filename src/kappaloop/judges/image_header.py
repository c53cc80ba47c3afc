"""What an image's header says of it. Pillow is loaded only for a judge that is shown images."""

import warnings
from functools import lru_cache

from PIL import Image as Pillow

from kappaloop.workspace.dimension import Image

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP")


@lru_cache(maxsize=4096)
def read_header(image: Image) -> tuple[str, int]:
    """The media type and the longer side. No pixel is decoded."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Pillow.open(image.path, formats=_FORMATS) as opened,
        ):
            # Cameras write JPEG files that Pillow calls MPO.
            kind = "jpeg" if opened.format == "MPO" else str(opened.format).lower()
            return f"image/{kind}", max(opened.size)
    except (OSError, ValueError, Pillow.DecompressionBombError):
        return "", 0
