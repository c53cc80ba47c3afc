"""Files as text, within the stated limits."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from kappaloop.errors import InputError

MAX_FILE_BYTES = 1 << 30
"""For a file that is read whole. CSV and JSONL are streamed, and may be of any size."""
MAX_LINE_CHARS = 64 << 20
MAX_IMAGE_BYTES = 20 << 20

_BLOCK = 1 << 18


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


def check_file_size(path: Path) -> None:
    with reading(path):
        check_size(path, Path(path).stat().st_size)


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """The whole file, with `\\n` for every line ending."""
    check_file_size(path)
    return "".join(_blocks(path, encoding))


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    return chain.from_iterable(map(io.StringIO, _blocks(path, encoding)))


def _blocks(path: Path, encoding: str) -> Iterator[str]:
    """Runs of whole lines, so that a line past the limit is never held whole."""
    line = 1
    try:
        with reading(path), Path(path).open(encoding=codecs.lookup(encoding).name) as file:
            while block := file.read(_BLOCK) + file.readline(MAX_LINE_CHARS):
                if len(block) - block.rfind("\n", 0, -1) - 1 >= MAX_LINE_CHARS:
                    problem = f"the line reaches the limit of {MAX_LINE_CHARS:,} characters."
                    raise InputError.at(path, line + block.count("\n", 0, -1), problem)
                # Codecs such as utf-8 and utf-16-le leave the byte-order mark in the text.
                yield block.removeprefix("\ufeff") if line == 1 else block
                line += block.count("\n")
    except UnicodeError:
        problem = (
            f"this is not {encoding.removesuffix('-sig').upper()} text. Save it as UTF-8, or name "
            "its encoding with --encoding or the config key `encoding`. If it is a workbook, end "
            "its name in .xlsx, and if Parquet in .parquet. If it is compressed, unpack it."
        )
        raise InputError.at(path, None, problem) from None
    except (LookupError, ValueError):
        problem = (
            f"{encoding!r} is not a known encoding. Give --encoding or the config key `encoding` "
            "a name such as utf-8, cp1252 or utf-16."
        )
        raise InputError.at(path, None, problem) from None
