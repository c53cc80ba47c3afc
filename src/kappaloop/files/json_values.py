"""The values in a JSON or JSONL file, each with the line that it starts on."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.files.cells import mend
from kappaloop.files.text import check_file_size, read_lines

MAX_NESTING = 100

_NOT_SPACE = re.compile(r"\S")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ADVICE = {
    "```": "this is a Markdown code fence. Delete the line.",
    "//": "this is a comment, and JSON has none. Delete it.",
    "#": "this is a comment, and JSON has none. Delete it.",
    "'": "JSON takes double quotes. Replace the single ones.",
    "}": "a comma or a value is misplaced before the `}`. Correct it.",
    "]": "a comma or a value is misplaced before the `]`. Correct it.",
}
_TOO_DEEP = f"values are nested over {MAX_NESTING} deep, which is the limit. Flatten them."


class _Unusable(ValueError):
    """Valid JSON that is refused all the same."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise _Unusable("an object has the same key twice. Keep one of the two.")
    return found


# Data frames write NaN for an empty cell. Infinity has no JSON form, so it stays text.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=lambda name: None if name == "NaN" else name
)


def read_values(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    """Each line of a JSONL file, or each element of a JSON array."""
    lines, started = read_lines(path, encoding), False
    for line, raw in enumerate(lines, 1):
        if not (text := raw.strip()):
            continue
        if not started and (text[0] == "[" or text == "{" or Path(path).suffix.lower() == ".json"):
            check_file_size(path)
            yield from _document_values("".join(chain([raw], lines)), path, line)
            return
        started = True
        value, end = _decode(text, 0, path, line)
        if end < len(text):
            raise InputError.at(path, line, "text follows the JSON value. Put one on each line.")
        yield line, value


def _document_values(text: str, path: Path, first_line: int) -> list[tuple[int, Any]]:
    """The values in `text`, one after another. An array gives its elements."""
    values: list[tuple[int, Any]] = []
    line, counted, at = first_line, 0, 0

    def take(text: str, start: int) -> tuple[None, int]:
        nonlocal line, counted
        line, counted = line + text.count("\n", counted, start), start
        value, end = _decode(text, start, path, line)
        values.append((line, value))
        return None, end

    while found := _NOT_SPACE.search(text, at):
        try:
            # `json.loads` keeps no positions. Its array parser hands `take` that of each element.
            _, at = (
                _DECODER.parse_array((text, found.end()), take)  # type: ignore[attr-defined]
                if found[0] == "["
                else take(text, found.start())
            )
        except json.JSONDecodeError as error:
            raise _invalid(error, 0, path, first_line) from None
    return values


def _decode(text: str, start: int, path: Path, line: int) -> tuple[Any, int]:
    """The value that starts at `start`, on `line`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        if end - start > 2 * MAX_NESTING and _too_deep(value):
            raise _Unusable(_TOO_DEEP)
    except json.JSONDecodeError as error:
        raise _invalid(error, start, path, line) from None
    except RecursionError:
        raise InputError.at(path, line, _TOO_DEEP) from None
    except _Unusable as error:
        raise InputError.at(path, line, str(error)) from None
    except ValueError:
        raise InputError.at(path, line, "a number is too long. Put it in quotes.") from None
    if _ESCAPED_SURROGATE.search(text, start, end):
        value = json.loads(mend(json.dumps(value, ensure_ascii=False)))
    return value, end


def _invalid(error: json.JSONDecodeError, start: int, path: Path, line: int) -> InputError:
    line += error.doc.count("\n", start, min(error.pos, len(error.doc) - 1))
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    if error.pos >= len(error.doc):
        return InputError.at(path, line, "not valid JSON: it ends too soon. It may be cut short.")
    usual = (why for mark, why in _ADVICE.items() if error.doc.startswith(mark, error.pos))
    return InputError.at(path, line, f"not valid JSON: {next(usual, f'{cause}. Correct it.')}")


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        if not (nests := [v for v in level if isinstance(v, (dict, list))]):
            return False
        level = [inner for v in nests for inner in (v.values() if isinstance(v, dict) else v)]
    return True
