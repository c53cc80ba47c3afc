"""Run a judge in the background while the caller's thread saves its results and shows progress.

Ctrl-C lands in the caller's thread, so it never interrupts a reply on its way in.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Generic, TypeVar

from kappaloop import judges

T = TypeVar("T")

_TICK = 0.1
_LONGEST_REST = 0.05


class Collector(Generic[T]):
    def __init__(self, title: str, total: int, save: Callable[[dict[str, T]], None]) -> None:
        self._title, self._total, self._save = title, total, save
        # A result leaves only once it is saved, so an interrupt at any point loses nothing.
        self._arrived: list[tuple[str, T]] = []
        self._saved = 0
        self._news, self._stop, self._done = (threading.Event() for _ in range(3))
        self.error: BaseException | None = None

    def emit(self, key: str, result: T) -> None:
        self._arrived.append((key, result))
        self._news.set()

    def run(self, work: Callable[[threading.Event], None]) -> None:
        """`work` calls `emit`, and winds down once the event that it is given is set."""
        with progress(self._title, self._total) as show:
            try:
                threading.Thread(target=self._work, args=[work], daemon=True).start()
                self._follow(show, self._title)
            except KeyboardInterrupt:
                self._stop.set()
                self._follow(show, "Saving calls in flight; Ctrl-C again drops them")
                raise
            finally:
                self._stop.set()
                self._done.wait(5 * _TICK)  # Time for a program to be ended.
                self._flush()
        if self.error is not None:
            raise self.error

    def _work(self, work: Callable[[threading.Event], None]) -> None:
        try:
            work(self._stop)
        except BaseException as error:
            self.error = error
        finally:
            self._done.set()
            self._news.set()

    def _follow(self, show: Callable[[int, str], None], title: str) -> None:
        while not self._done.is_set():
            self._news.wait(_TICK)
            self._news.clear()
            started = monotonic()
            self._flush()
            show(self._saved, title)
            # Saving competes with the calls for the interpreter, so let the next batch gather.
            self._done.wait(min(_LONGEST_REST, 20 * (monotonic() - started)))

    def _flush(self) -> None:
        if batch := self._arrived[:]:
            self._save(dict(batch))
            del self._arrived[: len(batch)]
            self._saved += len(batch)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int, str], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda done, title: None
        return
    with judges.progress_bar.progress_bar(title, total) as show:
        yield show
