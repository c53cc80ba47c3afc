"""The answers that this process has called saved.

An editor that saves a copy it opened earlier wipes the rows added since, and brings back the labels
that were corrected or undone. These put right the first two, and report the third.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from kappaloop.labelling.label_file import Answer, LabelFile, Question
from kappaloop.labelling.label_lock import private_file
from kappaloop.loop.model import fingerprint
from kappaloop.loop.wording import count


class Receipt(NamedTuple):
    file: Path
    question: Question
    rater: str
    answer: Answer | None
    """None once it is undone."""
    former: frozenset[str]
    """The labels that an older copy of the file can have in its place."""
    round: int


class Receipts:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._kept: dict[str, Receipt] = {}
        self._seen = 0

    def keep(
        self, file: LabelFile, question: Question, old: Answer | None, new: Answer | None
    ) -> None:
        """Note a change, and tell other servers that their receipt for the row is out of date."""
        if (either := new or old) is None:
            return
        key = fingerprint([file.path.relative_to(self._root), question, file.slot(either.rater)])
        self._catch_up()
        former = {*self._kept[key].former} if key in self._kept else set()
        former = (former | {old.label} if old else former) - {new.label if new else ""}
        with private_file(self._root, "undone").open("a") as changed:
            changed.write(f"\n{key}\n")
        self._catch_up()
        number = file.round_of(question)
        self._kept[key] = Receipt(file.path, question, either.rater, new, frozenset(former), number)

    def broken(self, file: LabelFile) -> dict[str, Receipt]:
        self._catch_up()
        return {
            key: own
            for key, own in self._kept.items()
            if own.file == file.path
            and own.round == file.round_of(own.question)
            and (
                now.label in own.former
                if (now := file.get(own.question, own.rater))
                else own.answer
            )
        }

    def restore(self, file: LabelFile, asks: Callable[[Question], bool]) -> Iterator[str]:
        """Put back what an editor took out. Yields what to tell whoever runs the server."""
        wiped = reverted = returned = 0
        for key, own in self.broken(file).items():
            if own.answer is None:
                returned += 1
                del self._kept[key]
            elif asks(own.question):
                stored = file.get(own.question, own.rater) is not None
                wiped, reverted = wiped + (not stored), reverted + stored
                file.put(own.question, own.answer)
        stop = "They are back in it. To edit or delete labels, stop this command first."
        for number, noun in ((wiped, "label"), (reverted, "correction")):
            if number:
                lost = count(number, noun)
                yield f"{file.path} was saved without {lost} that the page had stored. {stop}"
        if returned:
            yield (
                f"{file.path} was saved with {count(returned, 'label')} that had been undone on "
                "the page. They count again, and can be changed from the page's list."
            )

    def _catch_up(self) -> None:
        if (path := private_file(self._root, "undone")).exists():
            with path.open("rb") as changed:
                changed.seek(self._seen)
                for key in changed.read().decode().split():
                    self._kept.pop(key, None)
                self._seen = changed.tell()
