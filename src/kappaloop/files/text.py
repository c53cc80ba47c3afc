"""Files as text and as JSON values, within the stated limits."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.files.cells import mend

MAX_FILE_BYTES = 1 << 30
"""For a file that is read whole. CSV and JSONL are streamed, and may be of any size."""
MAX_LINE_CHARS = 64 << 20
MAX_NESTING = 100
MAX_IMAGE_BYTES = 20 << 20

_BLOCK = 1 << 18
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SAVE_AS = "Save it as UTF-8, or name its encoding with --encoding or the config key `encoding`."
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a ZIP archive. End its name in .xlsx, or unpack it.",
    b"\x1f\x8b": "compressed. Unpack it first.",
    b"PAR1": "Parquet. Save it as CSV or JSONL.",
}
_NOT_JSON = {
    "```": "this is a Markdown code fence. Delete the line.",
    "//": "this is a comment, and JSON has none. Delete it.",
    "#": "this is a comment, and JSON has none. Delete it.",
    "'": "JSON takes double quotes. Replace the single ones.",
    "}": "a comma or a value is misplaced before the `}`. Correct it.",
}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read `path` into a message."""
    try:
        yield
    except FileNotFoundError:
        raise InputError.at(path, None, "there is no such file. Check the path.") from None
    except OSError as error:
        if Path(path).is_dir():
            raise InputError.at(path, None, "this is a folder. Name a file in it.") from None
        raise InputError.at(path, None, f"cannot be read: {error.strerror or error}.") from None


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        problem = (
            f"it holds over {MAX_FILE_BYTES >> 20:,} MB, the limit for a file that is read whole. "
            "Split it or, if it is a table, save it as CSV or JSONL."
        )
        raise InputError.at(path, None, problem)


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """The whole file, with `\\n` for every line ending."""
    with reading(path):
        check_size(path, Path(path).stat().st_size)
    return "".join(_blocks(path, encoding))


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    return chain.from_iterable(map(_lines, _blocks(path, encoding)))


def _lines(block: str) -> Iterable[str]:
    # splitlines is the quicker, but it also breaks at form feeds and Unicode separators.
    lines = block.splitlines(keepends=True)
    return lines if len(lines) == block.count("\n", 0, -1) + 1 else io.StringIO(block)


def _blocks(path: Path, encoding: str) -> Iterator[str]:
    """Runs of whole lines."""
    try:
        codecs.lookup(encoding)
        "".encode(encoding)
    except (LookupError, ValueError):
        problem = (
            f"{encoding!r} is not a known encoding. Give --encoding or the config key `encoding` "
            "a name such as utf-8, cp1252 or utf-16."
        )
        raise InputError.at(path, None, problem) from None
    line, name = 1, encoding.removesuffix("-sig").upper()
    try:
        with reading(path), Path(path).open(encoding=encoding) as file:
            while block := file.read(_BLOCK):
                block += file.readline(MAX_LINE_CHARS)
                if line == 1:
                    block = block.removeprefix("\ufeff")
                    if "\0" in block[:8]:
                        raise UnicodeError
                if len(block) - block.rfind("\n", 0, -1) - 1 >= MAX_LINE_CHARS:
                    problem = f"the line reaches the limit of {MAX_LINE_CHARS:,} characters."
                    raise InputError.at(path, line + block.count("\n", 0, -1), problem)
                line += block.count("\n")
                yield block
    except UnicodeError:
        if kind := _other_format(path):
            raise InputError.at(path, None, f"this is not text: it is {kind}") from None
        where = _first_bad_line(path, encoding)
        raise InputError.at(path, where, f"this is not {name} text. {_SAVE_AS}") from None


def _other_format(path: Path) -> str | None:
    if not Path(path).is_file():
        return None
    with reading(path), Path(path).open("rb") as file:
        head = file.read(4)
    return next((kind for start, kind in _NOT_TEXT.items() if head.startswith(start)), None)


def _first_bad_line(path: Path, encoding: str) -> int | None:
    if not Path(path).is_file():
        return None
    try:
        with Path(path).open(encoding=encoding, errors="replace") as file:
            line = 1
            while block := file.read(_BLOCK):
                if bad := re.search("[\0\ufffd]", block):
                    return line + block.count("\n", 0, bad.start())
                line += block.count("\n")
    except (OSError, UnicodeError):
        pass
    return None


class _Unusable(Exception):
    """Valid JSON that is refused all the same."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise _Unusable("an object has the same key twice. Keep one of the two.")
    return found


# Data frames write NaN for an empty cell. Infinity has no JSON form, so it stays text.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=lambda name: None if name == "NaN" else name
)
_PLAIN = json.JSONDecoder(parse_constant=_DECODER.parse_constant)
_KEY_END = re.compile(r'"\s*:')
_TOO_DEEP = f"values are nested over {MAX_NESTING} deep, which is the limit. Flatten them."


def _decode(text: str, start: int, path: Path, line: int) -> tuple[Any, int]:
    """The value that starts at `start`, on `line`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        brackets = text.count("{", start, end) + text.count("[", start, end)
        if brackets > MAX_NESTING:
            _check_nesting(value)
    except json.JSONDecodeError as error:
        line += text.count("\n", start, min(error.pos, len(text) - 1))
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        usual = (why for mark, why in _NOT_JSON.items() if text.startswith(mark, error.pos))
        problem = next(usual, f"{cause}. Correct it.")
        raise InputError.at(path, line, f"not valid JSON: {problem}") from None
    except RecursionError:
        raise InputError.at(path, line, _TOO_DEEP) from None
    except _Unusable as error:
        raise InputError.at(path, line, str(error)) from None
    except ValueError:
        raise InputError.at(path, line, "a number is too long. Put it in quotes.") from None
    return (_mended(value) if _SURROGATE.search(text, start, end) else value), end


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        nests = [v for v in level if isinstance(v, dict | list)]
        if not nests:
            return
        level = [inner for v in nests for inner in (v.values() if isinstance(v, dict) else v)]
    raise _Unusable(_TOO_DEEP)


def _mended(value: Any) -> Any:
    if isinstance(value, dict):
        return {mend(key): _mended(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_mended(inner) for inner in value]
    return mend(value) if isinstance(value, str) else value


def read_values(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    """Each line of a JSONL file, or each element of a JSON array, with its line number."""
    return chain.from_iterable(_value_batches(path, encoding))


def _value_batches(path: Path, encoding: str) -> Iterator[Iterable[tuple[int, Any]]]:
    blocks, line, started = _blocks(path, encoding), 1, False
    for block in blocks:
        if not started and (first := block.lstrip().partition("\n")[0].strip()):
            started = True
            if first[0] == "[" or first == "{" or Path(path).suffix.lower() == ".json":
                with reading(path):
                    check_size(path, Path(path).stat().st_size)
                yield parse_values("".join([block, *blocks]), path, line)
                return
        texts = list(map(str.strip, block.removesuffix("\n").split("\n")))
        flat = _flat_objects(block, texts)
        yield enumerate(flat, line) if flat else _line_values(texts, path, line)
        line += len(texts)


def _flat_objects(block: str, texts: list[str]) -> list[dict[str, Any]] | None:
    """The lines' objects, decoded in one call, if counts show that none needs a closer look."""
    if _SURROGATE.search(block) or max(map(str.count, texts, repeat("["))) >= MAX_NESTING - 1:
        return None
    try:
        values: list[Any] = _PLAIN.decode("[" + ",\n".join(texts) + "]")
    except (ValueError, RecursionError):
        return None
    if len(values) != len(texts) or set(map(type, values)) != {dict}:
        return None
    whole = all(map(str.endswith, texts, repeat("}")))
    # Every key ends so. A repeated or nested key would make more ends than there are entries.
    return values if whole and len(_KEY_END.findall(block)) == sum(map(len, values)) else None


def _line_values(texts: list[str], path: Path, start: int) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(texts, start):
        if text:
            value, end = _decode(text, 0, path, line)
            if end < len(text):
                problem = "text follows the JSON value. Put one on each line."
                raise InputError.at(path, line, problem)
            yield line, value


def parse_values(text: str, path: Path, line: int = 1) -> Iterator[tuple[int, Any]]:
    """The values in `text`, one after another. An array gives its elements."""
    at = counted = 0
    expected = ""  # Inside an array, what may come next: `v` stands for a value.
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        mark = text[at] if text[at] in ",]" or (text[at] == "[" and not expected) else "v"
        if mark not in (expected or "[v"):
            raise InputError.at(path, line, "not valid JSON: a comma is missing or misplaced.")
        if mark == "v":
            value, at = _decode(text, at, path, line)
            expected = expected and ",]"
            yield line, value
        else:
            at, expected = at + 1, {"[": "v]", ",": "v", "]": ""}[mark]
    if expected:
        raise InputError.at(path, line, "the file ends inside an array. It may be cut short.")
