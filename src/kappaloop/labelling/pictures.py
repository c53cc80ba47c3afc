"""An item's images, for the labelling page."""

import io

from PIL import Image as Pillow

from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.workspace.dimension import Image


def picture(
    session: LabellingSession, handle: str, name: str, place: int
) -> tuple[bytes, str] | None:
    """An input's bytes and media type, if they really are an image: a path can name any file."""
    with session.turn():
        question = session.question(handle, name)
        values = list(session.folder.dimensions[name].shown(session.folder.item(question)).values())
    if place >= len(values) or not isinstance(image := values[place], Image):
        return None
    try:
        data = image.path.read_bytes()
        with Pillow.open(io.BytesIO(data), formats=("JPEG", "PNG", "GIF", "WEBP")) as opened:
            return data, "image/" + str(opened.format).lower().replace("mpo", "jpeg")
    except (OSError, ValueError, Pillow.DecompressionBombError):
        return None
