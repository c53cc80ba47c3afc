"""A judge that is the user's own program: a JSON item a line in, a JSON verdict a line out.

What the program prints may quote a key or a held-out item, so no message repeats it.
"""

import builtins
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, Queue
from time import monotonic
from typing import IO, Any

from kappaloop.errors import InputError, Unfinished
from kappaloop.files.cells import spell
from kappaloop.judges.endpoint import Scrubber
from kappaloop.judges.judge_run import told
from kappaloop.workspace.dimension import Dimension, dimension_names
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import AnswerReader, Verdict

MAX_LINE_BYTES = 1 << 20
_EXIT_SECONDS = 5
_TICK = 0.05
_BY_HAND = "Its output is not shown, since it may quote items. Run it by hand on one item."


class Program:
    """One run of the program over `items`, which are keyed as `emit` wants them."""

    def __init__(
        self, dimension: Dimension, items: Mapping[str, Item], emit: Callable[[str, Verdict], None]
    ) -> None:
        self._dimension, self._items, self._emit = dimension, items, emit
        self._judge = dimension.config.judge
        self._name = f"The program of {dimension.name}'s judge"
        self._keys = {item.id: key for key, item in items.items()}
        self._labels: dict[str, str | None] = {}
        self._lines: Queue[bytes] = Queue(maxsize=256)
        self._line = self._skipped = 0
        self._scrub = Scrubber()
        self._others = {name.casefold() for name in dimension_names(dimension.root)}
        self._others.discard(told(dimension).casefold())
        self._names_dimensions = False
        self.aside: dict[str, dict[str, list[dict[str, Any]]]] = {}
        """The lines for other dimensions, by the name in lower case and then the item's key."""

    def run(self, stop: threading.Event) -> None:
        with tempfile.TemporaryFile() as stderr:
            process = self._start(stderr)
            threading.Thread(target=self._write, args=[process.stdin], daemon=True).start()
            threading.Thread(target=self._read, args=[process.stdout], daemon=True).start()
            try:
                ended = self._listen(process, stop)
                if ended:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_EXIT_SECONDS)
                status = process.poll()
            finally:
                _kill(process)
            while not ended and (line := self._next_line(1)):
                self._take(line)
            if len(self._labels) < len(self._keys) and not stop.is_set():
                raise self._shortfall(status, stderr)

    def _start(self, stderr: IO[bytes]) -> "subprocess.Popen[bytes]":
        program, *arguments = self._judge.command or [""]
        root = self._dimension.root.absolute()
        environment = os.environ | {
            "KAPPALOOP_DIMENSION": told(self._dimension),
            "KAPPALOOP_MODEL": self._judge.model,
            "KAPPALOOP_SETTINGS": json.dumps(self._judge.settings),
            # Python would hold verdicts back in a buffer, where a crash loses them.
            "PYTHONUNBUFFERED": "1",
            "PYTHONIOENCODING": "utf-8",
        }
        try:
            return subprocess.Popen(
                # Windows would look for a relative path from our directory, not from `cwd`.
                [program if Path(program).name == program else root / program, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                cwd=root,
                env=environment,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise Unfinished(
                f"{self._name}, {program!r}, could not start: {cause}. No shell runs it, so write "
                'each word apart: command = ["python", "judge.py"].'
            ) from None

    def _write(self, stdin: IO[bytes]) -> None:
        # A program that ends early closes the pipe, and is reported by what it left unanswered.
        with suppress(OSError), stdin:
            for item in self._items.values():
                inputs = {name: item.fields[name] for name in self._dimension.shown(item)}
                line = json.dumps({"id": item.id, **inputs}, default=str)
                stdin.write(line.encode() + b"\n")

    def _read(self, stdout: IO[bytes]) -> None:
        with stdout:
            while line := stdout.readline(MAX_LINE_BYTES + 1):
                self._lines.put(line)
        self._lines.put(b"")

    def _next_line(self, seconds: float) -> bytes | None:
        """Empty at the end of the output, None if nothing came in time."""
        try:
            return self._lines.get(timeout=seconds)
        except Empty:
            return None

    def _listen(self, process: "subprocess.Popen[bytes]", stop: threading.Event) -> bool:
        """Take verdicts until the output ends (True), or it is time to end the program."""
        heard, wait = monotonic(), self._judge.timeout
        while not stop.is_set() and monotonic() - heard < wait:
            line = self._next_line(_TICK)
            if line == b"":
                return True
            if line is None and process.poll() is not None:
                break
            if line and self._take(line):
                heard = monotonic()
                if len(self._labels) == len(self._keys) and not self._names_dimensions:
                    wait = min(wait, _EXIT_SECONDS)
        return False

    def _take(self, line: bytes) -> bool:
        """Whether the line was a new verdict. Libraries log to stdout, so other lines pass."""
        self._line += 1
        if len(line) > MAX_LINE_BYTES:
            raise self._bad_line(f"is over {MAX_LINE_BYTES >> 20} MB. Shorten it")
        try:
            row = json.loads(line.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            row = None
        if not (isinstance(row, dict) and "id" in row and ("label" in row or "score" in row)):
            self._skipped += bool(line.strip())
            return False
        id_, named = spell(row["id"]), spell(row.get("dimension")).casefold()
        self._names_dimensions |= named in self._others
        if named in self._others:
            return self._set_aside(named, id_, row)
        if (verdict := read_line(row, self._dimension, self._scrub)) is None:
            self._skipped += 1
            return False
        if id_ not in self._keys:
            raise self._bad_line("has an id that the program was not given. Copy each item's `id`")
        answer = verdict.text(self._dimension.config.form)
        if id_ in self._labels:
            if self._labels[id_] != answer:
                raise self._bad_line("gives an item a second, different label. Write one only")
            return False
        self._labels[id_] = answer
        self._names_dimensions |= bool(self._others and named)
        self._emit(self._keys[id_], verdict)
        return True

    def _set_aside(self, dimension: str, id_: str, row: dict[str, Any]) -> bool:
        if id_ not in self._keys:
            return False
        lines = self.aside.setdefault(dimension, {}).setdefault(self._keys[id_], [])
        if new := len(lines) < 2 and row not in lines:
            lines.append(row)
        return new

    def _bad_line(self, problem: str) -> InputError:
        return InputError(f"{self._name} wrote a bad verdict: line {self._line} {problem}.")

    def _shortfall(self, status: int | None, stderr: IO[bytes]) -> Exception:
        done = f"after {len(self._labels):,} of {len(self._keys):,} verdicts"
        if status is None:
            return Unfinished(
                f"{self._name} gave no verdict within `timeout`, {self._judge.timeout:g} s, {done}."
                " Have it flush each line as it goes, or raise `timeout` under [judge]."
            )
        if status:
            how = (
                f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            )
            return Unfinished(f"{self._name} {how}{_exception_name(stderr)} {done}. {_BY_HAND}")
        key = "score" if self._judge.score else "label"
        skipped = f" It wrote {self._skipped:,} other line(s)." if self._skipped else ""
        return InputError(
            f"{self._name} ended {done}.{skipped} It must write one line of JSON for every item, "
            f'with "id" and "{key}"; the {key} may be null.'
        )


def read_line(row: Mapping[str, Any], dimension: Dimension, scrub: Scrubber) -> Verdict | None:
    """None where the line has no answer of the kind that the dimension reads."""
    form = dimension.config.form
    if "label" not in row and not form.score:
        return None
    reader = AnswerReader(dimension.scale, form)
    found = reader.verdict(row.get("label"), row.get("score"), row.get("confidence"))
    return replace(
        found,
        explanation=scrub(str(row.get("explanation") or "")),
        raw=scrub(found.raw),
        served=scrub(str(row.get("served") or "")),
        reply=scrub(json.dumps(row, ensure_ascii=False)),
    )


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """End the program, and where there are process groups, all that it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _exception_name(stderr: IO[bytes]) -> str:
    """The built-in Python exception that ended the program: a clue that can hold no item text."""
    stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 4096))
    names = re.findall(r"^(\w+Error)\b", stderr.read().decode(errors="replace"), re.MULTILINE)
    return f" ({names[-1]})" if names and hasattr(builtins, names[-1]) else ""
