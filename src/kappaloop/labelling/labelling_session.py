"""One labelling session: the files, the assignment and what is still open.

Each operation first catches up with the disk. While nobody else writes, that takes a few `stat`
calls, and nothing in showing or saving a label depends on the number of items.
"""

import hashlib
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.files.cells import spell
from kappaloop.labelling.assignment import assign, check_names, overlap_size
from kappaloop.labelling.changes import changing, report_reverted
from kappaloop.labelling.folder import Folder, folder_of
from kappaloop.labelling.label_file import Answer, LabelFile, Question
from kappaloop.labelling.label_lock import label_lock
from kappaloop.labelling.links import workspace_secret
from kappaloop.labelling.measured import Measurements
from kappaloop.labelling.prompt_words import require_rubric
from kappaloop.labelling.receipts import Receipts
from kappaloop.loop.model import canonical
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.gold import GOLD
from kappaloop.workspace.queues import read_asked

MAX_NOTE_CHARS = 4000
FINISHED = "Labelling has finished, so that answer is not needed."
Queue = OrderedDict[Question, None]


class Declined(Refused):
    """A request cannot be met. Unlike other errors, its message is fit for a rater to read."""


class Costly(Declined):
    """The change would undo a measurement, and needs to be confirmed."""


class Stale(Declined):
    """The request names a state that has passed. The page shows the present one."""


def stored_note(note: str) -> str:
    if len(note) > MAX_NOTE_CHARS:
        raise Declined(f"A note can have {MAX_NOTE_CHARS:,} characters. Shorten it.")
    # One line a row keeps the file easy to merge and to read.
    return " ".join(spell(note).replace("\0", " ").split())


class LabellingSession:
    def __init__(
        self,
        root: Path,
        dimensions: Sequence[str],
        raters: Sequence[str],
        sample: str | None = None,
        overlap: int | str | None = None,
        tell: Callable[[str], None] = lambda message: None,
        queue: str | None = None,
    ) -> None:
        """`tell` gets what the person who runs the session should know, and raters should not."""
        self.root, self.tell, self._overlap = root, tell, overlap
        self.names, self.raters = (
            WorkspaceFiles(root).dimensions_of(dimensions),
            check_names(raters),
        )
        self._path = folder_of(root, sample, queue)
        if queue and not dimensions and (asked := read_asked(root / self._path)):
            self.names = [
                name for name in self.names if name in {own for _, own in asked}
            ] or self.names
        overlap_size(overlap, 0)
        self._left_out: set[Question] = set()
        self._lock, self._receipts = threading.Lock(), Receipts(root)
        # No measurement rests on a queue, even one that shares its name with a sample.
        measured = self._path if queue else "" if sample is None else Path(self._path).name
        self.measurements = Measurements(root, measured)
        with label_lock(root):
            self.secret = workspace_secret(root)
            self._load()
            for dimension in self.folder.dimensions.values() if self.raters else ():
                require_rubric(dimension)
            for message in report_reverted(root, self.folder.files, self.names):
                tell(message)
            self._tally()

    @contextmanager
    def turn(self, *, writing: bool = False) -> Iterator[None]:
        """Every use of the session goes inside this."""
        with self._lock:
            if not (writing or self._behind):
                yield
                return
            with label_lock(self.root):
                if self._behind:
                    self._sound = False
                    if not self.folder.outdated:
                        self.folder.refresh(self._receipts, self.tell)
                    if self.folder.outdated:
                        self._load()
                    self._tally()
                yield

    @property
    def panels(self) -> list[str]:
        """The dimensions whose disputes can be shown, which are on gold's items alone."""
        voting = (n for n in self.names if len(self.folder.workspace.judge(n).sources) > 1)
        return list(voting) if self._path == GOLD else []

    @property
    def finished(self) -> bool:
        """Whether it will never ask for another label. Only a drawn look gets there."""
        return False

    def keep_up(self, *, more: bool = False, last: bool = False) -> bool:
        """Act on the labels so far. True if there are now other questions to ask."""
        return False

    def handle(self, id_: str) -> str:
        """What a page knows an item by. An id can give away a side, a verdict or an anchor."""
        return "k" + hashlib.blake2b(id_.encode(), key=self.secret, digest_size=8).hexdigest()

    def digest(self, *parts: object) -> str:
        return hashlib.blake2b(
            canonical(parts).encode(), key=self.secret, digest_size=8
        ).hexdigest()

    def state(self, question: Question, *answers: object) -> str:
        """A name for what a page shows of an item and its answers."""
        dimension = self.folder.dimensions[question.dimension]
        return self.digest(question, dimension.content(self.folder.item(question)), answers)

    def named(self, handle: str, dimension: str) -> Question | None:
        question = Question(self._ids.get(handle, ""), dimension)
        return question if self.folder.asks(question) else None

    def question(self, handle: str, dimension: str) -> Question:
        if (question := self.named(handle, dimension)) is None:
            raise Stale(FINISHED if self.finished else "That item is no longer being labelled.")
        return question

    def answer(self, question: Question, name: str, label: str, note: str) -> Answer:
        """What a person sent, checked, and spelled as the file will give it back."""
        if (declared := self.folder.dimensions[question.dimension].scale.match(label)) is None:
            raise Declined("That label is not on the scale. Reload the page.")
        return Answer(name, declared, stored_note(note))

    def put(self, file: LabelFile, question: Question, answer: Answer, *, confirmed: bool) -> None:
        """Store an answer durably. Sending the same one again changes nothing."""
        old = file.get(question, answer.rater)
        if old and old.label != answer.label:
            self._confirm(question, confirmed)
            with changing(self.root, file.path, question, old, answer.rater, answer.label):
                file.put(question, answer)
        elif old != answer:
            self._confirm(question, confirmed or old is not None)
            file.put(question, answer)
        self._receipts.keep(file, question, old, answer)
        if file is not self.folder.decisions and not old:
            self._count(question, file.slot(answer.rater), 1)

    def remove(self, file: LabelFile, question: Question, name: str, *, confirmed: bool) -> None:
        if (old := file.get(question, name)) is None:
            return
        self._confirm(question, confirmed)
        with changing(self.root, file.path, question, old, name, None):
            file.remove(question, name)
        self._receipts.keep(file, question, old, None)
        if file is not self.folder.decisions:
            self._count(question, file.slot(name), -1)

    def store(
        self, file: LabelFile, question: Question, name: str, answer: Answer | None, confirmed: bool
    ) -> None:
        """`put` the answer or, given none, `remove` the one that is there."""
        if answer:
            self.put(file, question, answer, confirmed=confirmed)
        else:
            self.remove(file, question, name, confirmed=confirmed)

    def showable(self, question: Question) -> bool:
        """An item that cannot be shown leaves the queues, so that it holds nobody up."""
        try:
            self.folder.dimensions[question.dimension].shown(self.folder.item(question))
        except InputError as error:
            if question not in self._left_out:
                self._left_out.add(question)
                self.tell(f"An item is left out. {error}")
            for queue in (self.unlabelled, *self.open.values()):
                queue.pop(question, None)
            return False
        return True

    def _confirm(self, question: Question, confirmed: bool) -> None:
        if not confirmed and (warning := self.measurements.warning(question)):
            raise Costly(warning)

    @property
    def _behind(self) -> bool:
        return not self._sound or self.folder.stale or self.folder.outdated

    def _load(self) -> None:
        folder = Folder(self.root, self.names, self._path)
        folder.refresh(self._receipts, self.tell)
        self.assignment = assign(folder, self.raters, self._overlap, self.measurements)
        ids = [*folder.items, *(question.id for question in folder.anchors)]
        self.folder, self._ids = folder, {self.handle(id_): id_ for id_ in ids}

    def _tally(self) -> None:
        labels = self.folder.labels
        self.open: dict[str, Queue] = {
            rater: OrderedDict.fromkeys(q for q in order if self._wanted(q, rater))
            for rater, order in self.assignment.orders.items()
        }
        """Each rater's own share of what is left, in their order."""
        self.unlabelled: Queue = OrderedDict.fromkeys(
            filter(self._unlabelled, self.assignment.questions)
        )
        self.overlapping = {q for q, answers in labels.answers.items() if len(answers) > 1}
        self.given = Counter((q.dimension, rater) for q, rater in labels.given)
        self.done = Counter(rater for _, rater in (*labels.given, *self.folder.anchor_labels.given))
        self._sound = True

    def _unlabelled(self, question: Question) -> bool:
        folder = self.folder
        return question not in folder.labels.answers and question not in folder.decisions.answers

    def _wanted(self, question: Question, rater: str) -> bool:
        if question in self.assignment.shared or question in self.folder.anchors:
            return self.folder.file(question).get(question, rater) is None
        return self._unlabelled(question)

    def _count(self, question: Question, rater: str, change: int) -> None:
        """Keep the tally, once `rater` has added a label or taken one back."""
        self.done[rater] += change
        for name, queue in self.open.items():
            if question in queue and not self._wanted(question, name):
                del queue[question]
        if question in self.folder.anchors:
            return
        self.given[question.dimension, rater] += change
        self.overlapping.discard(question)
        if len(self.folder.labels.answers.get(question, ())) > 1:
            self.overlapping.add(question)
        self.unlabelled.pop(question, None)
        if self._unlabelled(question):
            self.unlabelled[question] = None
