"""Images that would reach a model only as text, such as a URL. They are refused.

Nothing is fetched: what lies behind a URL is neither frozen with the judge nor shown to raters.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.workspace.dimension import Dimension, Image, inside
from kappaloop.workspace.items import Item

_ENDING = r"\.(?:png|jpe?g|gif|webp|bmp|tiff?|heic|avif|svg)"
_ADDRESS = re.compile(
    rf"(?:https?|s3|gs|file)://[^\s?#]{{1,2000}}{_ENDING}(?:[?#]\S*)?|data:image/\S+", re.IGNORECASE
)
_PATH = re.compile(rf"[^\n]{{1,200}}{_ENDING}", re.IGNORECASE)
_URL = re.compile(r"(?:https?|s3|gs)://\S+")
_EMBEDDED = re.compile(r"""!\[[^\]\n]{0,500}\]\(<?([^)>\s]+)|<img\s[^>]{0,500}?src=["']([^"']+)""")
_IMAGE_FIELD = re.compile(
    r"(?:.*[ _-])?(?:image|img|photo|picture|screenshot)s?(?:[ _-]?(?:ur[li]s?|links?|\w))?", re.I
)
_ENCODED = re.compile(r"(?:iVBORw0KGgo|/9j/|R0lGOD|UklGR)[A-Za-z0-9+/=\s]{40,}")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMAGE_PARTS = ("image", "image_url", "input_image")
_SOURCE_KEYS = ("url", "uri", "path", "src", "image", "image_url", "bytes")
_DEPTH = 8


def unsent_image(dimension: Dimension, items: Iterable[Item]) -> InputError | None:
    """The first image in the prompt or these items that a model would get as text."""
    declared, config = dimension.config.images, f"configs/{dimension.name}.toml"
    if declared == []:
        return None
    if _in_prompt(dimension):
        return InputError.at(
            dimension.root / str(dimension.config.judge.prompt),
            None,
            "the prompt has an image, and a prompt is sent as text. Describe the example in words, "
            "or give every item the image's path in an input of its own. If it is meant as text, "
            "put it in `backticks`.",
        )
    for item in items:
        for name, value in dimension.shown(item).items():
            if isinstance(value, Image) or (declared and name not in declared):
                continue
            named = bool(declared or _IMAGE_FIELD.fullmatch(name))
            if _is_image(item.fields[name], dimension.root, named) or _has_part(item.fields[name]):
                return item.error(
                    f"{name!r} holds an image that the model would get only as text. Save each "
                    "image in the workspace as JPEG, PNG, GIF or WebP, and put its path in an "
                    "input of its own. If it is meant as text, list the inputs that are images, "
                    f"if any, in {config}: `images = []`."
                )
    return None


def _is_image(value: object, root: Path, named: bool, depth: int = 0) -> bool:
    """Whether the whole value stands for images. Text that only mentions one does not."""
    if isinstance(value, str):
        text = value.strip()
        if (embedded := _EMBEDDED.match(text)) and len(text) - embedded.end() < 40:
            text, named = embedded[1] or embedded[2], True
        listed = text.startswith("[") and re.findall(r"""["']([^"']+)["']""", text)
        return bool(
            _ADDRESS.fullmatch(text)
            or _ENCODED.fullmatch(text)
            or (named and (_URL.fullmatch(text) or _PATH.fullmatch(text)))
            or _is_file(text, root)
            or (listed and depth < _DEPTH and _is_image(listed, root, named, depth + 1))
        )
    if depth < _DEPTH and isinstance(value, list) and value:
        return all(_is_image(inner, root, named, depth + 1) for inner in value)
    if depth < _DEPTH and isinstance(value, dict):
        return any(_is_image(value.get(key), root, named, depth + 1) for key in _SOURCE_KEYS)
    return False


def _has_part(value: object, depth: int = 0) -> bool:
    """Whether it is a chat message, or holds one, that has an image as a part."""
    if isinstance(value, dict):
        sourced = any(key in value for key in ("source", *_SOURCE_KEYS))
        if sourced and value.get("type") in _IMAGE_PARTS:
            return True
        value = list(value.values())
    return (
        isinstance(value, list) and depth < _DEPTH and any(_has_part(v, depth + 1) for v in value)
    )


def _in_prompt(dimension: Dimension) -> bool:
    text = _CODE.sub("", dimension.setup.prompt or "")
    embedded = [found[1] or found[2] for found in _EMBEDDED.finditer(text)]
    words = [word.rstrip(".,;:") for word in re.findall(r"""[^\s()<>"']+""", text)]
    beside = Path(str(dimension.config.judge.prompt)).parent
    return any(map(_URL.fullmatch, embedded)) or any(
        _ADDRESS.fullmatch(word) or _is_file(word, dimension.root, beside)
        for word in (*embedded, *words)
    )


def _is_file(text: str, root: Path, folder: Path = Path()) -> bool:
    if not _PATH.fullmatch(text) or len(text.encode(errors="replace")) > 250:
        return False
    places = (inside(root, text), inside(root, str(folder / text)))
    return any(place and place.is_file() for place in places)
