"""A CSV file of labels, held in memory so that adding a row takes the same time at any size.

The file stays the user's: its columns, separator, line endings and other rows are left as they are.
Callers hold `label_lock` around `read`, `put` and `remove`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kappaloop.errors import InputError
from kappaloop.files.grid import Grid, column_key, open_grid
from kappaloop.files.tables import read_rows
from kappaloop.files.writing import append_rows, codec_without_mark, csv_rows, encoded, write_atomic
from kappaloop.labelling.label_lock import append_in_place
from kappaloop.loop.rounds import Round, round_for
from kappaloop.loop.rows import FIRST_ROUND
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.gold import ADJUDICATED
from kappaloop.workspace.rounds import ROUND, read_round, round_cell

Stamp = tuple[int, ...] | None


class Question(NamedTuple):
    id: str
    dimension: str


class Answer(NamedTuple):
    rater: str
    label: str
    note: str = ""


def stamp(path: Path) -> Stamp:
    """Differs once the file has been written. Its first number is the size."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns


class LabelFile:
    """It leaves out the answers of earlier rounds, so no page or sheet can show a rater one."""

    def __init__(
        self,
        path: Path,
        dimensions: Sequence[Dimension],
        rounds: Mapping[str, Round] | None = None,
        labels: "LabelFile | None" = None,
    ) -> None:
        """`rounds` has each dimension's latest. A file of decisions follows that of `labels`."""
        self._rounds, self._labels = rounds or {}, labels
        self._latest: dict[Question, int] = {}
        self.path, self._root = path, dimensions[0].root
        self._dimensions = {each.name.casefold(): each for each in dimensions}
        self._encoding = dimensions[0].config.encoding
        self._codec = codec_without_mark(self._encoding)
        self._decisions = path.name == ADJUDICATED
        middle = ("label", "rater") if self._decisions else ("rater", "label")
        self._header = ("id", "dimension", *middle, "note")
        self._required = self._header[: 3 if self._decisions else 4]
        self.answers: dict[Question, dict[str, Answer]] = {}
        """By `slot`."""
        self.given: dict[tuple[Question, str], None] = {}
        """Each answer's question and slot, in the file's order."""
        self.blank: list[Question] = []
        """The rows that name no rater and have no label."""
        self._stamp: Stamp = ()
        self._columns: list[str] = []
        self._separator, self._ending = ",", "\n"

    def slot(self, rater: str) -> str:
        """A question has one label from each rater, but one decision in all."""
        return "" if self._decisions else rater.casefold()

    def get(self, question: Question, rater: str) -> Answer | None:
        return self.answers.get(question, {}).get(self.slot(rater))

    def round_of(self, question: Question) -> int:
        """The round that a new answer belongs to."""
        if self._labels:
            return self._labels.round_of(question)
        latest = self._rounds.get(question.dimension)
        return round_for(question.id, self._latest.get(question), latest)

    @property
    def stale(self) -> bool:
        return stamp(self.path) != self._stamp

    def read(self) -> None:
        before = stamp(self.path)
        answers: dict[Question, dict[str, Answer]] = {}
        given: dict[tuple[Question, str], None] = {}
        blank = []
        rows = sorted(self._rows() if before else (), key=lambda row: row[3])
        self._latest = {question: number for _, question, answer, number in rows if answer.label}
        for _, question, answer, number in rows:
            if answer.label and number >= self.round_of(question):
                slot = self.slot(answer.rater)
                answers.setdefault(question, {})[slot] = answer
                given[question, slot] = None
            elif not (answer.label or answer.rater):
                blank.append(question)
        self._read_layout()
        self.answers, self.given, self.blank, self._stamp = answers, given, blank, before

    def put(self, question: Question, answer: Answer) -> None:
        """Add the answer, in place of any that has its slot. It is on disk when this returns."""
        row = {**question._asdict(), **answer._asdict()}
        row[ROUND] = round_cell(self.round_of(question))
        slot, line = self.slot(answer.rater), self._line(row)
        if self.get(question, slot):
            self._rewrite(question, slot, line or "")
        elif line:
            self._append(line)
        if not line:
            append_rows(self.path, [row], self._header, encoding=self._encoding)
            self._read_layout()
            self._stamp = stamp(self.path)
        self.answers.setdefault(question, {})[slot] = answer
        self.given[question, slot] = None

    def remove(self, question: Question, rater: str) -> None:
        slot = self.slot(rater)
        self._rewrite(question, slot, "")
        del self.answers[question][slot], self.given[question, slot]
        if not self.answers[question]:
            del self.answers[question]

    def _rows(self) -> list[tuple[int, Question, Answer, int]]:
        optional, found = (*self._header[len(self._required) :], ROUND), []
        for line, cells in read_rows(self.path, self._required, optional, encoding=self._encoding):
            id_, named, rater, label, note, round_ = cells
            if self._decisions:
                rater, label = label, rater
            if dimension := self._dimensions.get(named.casefold()):
                answer = Answer(rater, dimension.scale.match(label) or label, note)
                number = read_round(round_, self.path, line) if label else FIRST_ROUND
                found.append((line, Question(id_, dimension.name), answer, number))
        return found

    def _grid(self) -> Grid | None:
        if not self.path.exists():
            return None
        return open_grid(self.path, set(self._required).issubset, self._encoding)

    def _read_layout(self) -> None:
        self._columns = []
        if grid := self._grid():
            self._columns, self._separator = list(map(column_key, grid.header)), grid.separator
            with self.path.open(encoding=self._codec, newline="") as file:
                self._ending = "\r\n" if file.readline().endswith("\r\n") else "\n"

    def _line(self, row: dict[str, str]) -> str | None:
        """None where the whole file must be written: to start it, to widen it, or as UTF-16."""
        if any(row[name] and name not in self._columns for name in row):
            return None
        if "\n".encode(self._codec) != b"\n":
            return None
        return csv_rows([map(row.get, self._columns)], self._separator, self._ending)

    def _append(self, line: str) -> None:
        before = stamp(self.path)
        with self.path.open("rb") as file:
            file.seek(-1, 2)
            data = self._encode(line if file.read(1) == b"\n" else self._ending + line)
        append_in_place(self._root, self.path, data)
        after = stamp(self.path)
        # An editor takes no lock. If one wrote meanwhile, the file is left stale.
        if before and after and before == self._stamp and after[0] == before[0] + len(data):
            self._stamp = after if after[1] == before[1] else ()

    def _rewrite(self, question: Question, slot: str, added: str) -> None:
        before = stamp(self.path)
        starts = {
            line
            for line, own, answer, number in self._rows()
            if own == question and answer.label and self.slot(answer.rater) == slot
            if number >= self.round_of(question)
        }
        grid, dropped = self._grid(), set[int]()
        for numbers, rows in grid.batches() if grid else ():
            for number, row in zip(numbers, rows, strict=True):
                if number in starts:
                    dropped.update(range(number, number + "".join(row).count("\n") + 1))
        with self.path.open(encoding=self._codec, newline="") as file:
            kept = "".join(line for number, line in enumerate(file, 1) if number not in dropped)
        data = self._encode(kept + ("" if kept.endswith("\n") else self._ending) + added)
        if stamp(self.path) != before:
            raise InputError.at(self.path, None, "it was edited just now. Try again.")
        write_atomic(self.path, data)
        if before == self._stamp:
            self._stamp = stamp(self.path)

    def _encode(self, text: str) -> bytes:
        return encoded(text, self.path, self._codec)
