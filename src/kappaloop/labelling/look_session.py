"""Labelling an open drawn look: in the order drawn, with no pause, until the look has ended."""

import shlex
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from kappaloop.errors import KappaloopError
from kappaloop.labelling.actions import Sent
from kappaloop.labelling.assignment import assign_in_order
from kappaloop.labelling.label_file import Question
from kappaloop.labelling.labelling_session import FINISHED, Costly, LabellingSession, Stale
from kappaloop.labelling.open_look import OpenLook
from kappaloop.labelling.rating import RaterQueue, Screen
from kappaloop.loop.names import dimension_of
from kappaloop.loop.wording import count
from kappaloop.session.workspace_files import WorkspaceFiles

_AWAY_SECONDS = 120
"""Nothing waits for a rater who has been away for this long."""
_COUNTED = (
    "This label has been counted. If you change it, whichever of the two is worse for the judge "
    "will stand."
)


def session_for(
    root: Path,
    dimensions: Sequence[str],
    raters: Sequence[str],
    sample: str | None = None,
    overlap: int | str | None = None,
    tell: Callable[[str], None] = lambda message: None,
    queue: str | None = None,
    *,
    gold: bool = False,
    adjudicator: str | None = None,
) -> LabellingSession:
    """An open look comes before gold, unless the task is one that only `gold` has."""
    workspace = WorkspaceFiles(root)
    wanted = None if sample is None else workspace.sample_folder(sample)
    if not (gold or queue) and (look := OpenLook.among(workspace, dimensions, wanted)):
        return LookSession(look, raters, overlap, tell, adjudicator)
    return LabellingSession(root, dimensions, raters, sample, overlap, tell, queue)


class LookSession(LabellingSession):
    def __init__(
        self,
        look: OpenLook,
        raters: Sequence[str],
        overlap: int | str | None,
        tell: Callable[[str], None],
        adjudicator: str | None = None,
    ) -> None:
        self.look, self.ended, self._adjudicator = look, threading.Event(), adjudicator
        self.queues: list[LookQueue] = []
        self._told: int | None = None
        """How many ties were open when the terminal last heard what the look waits for."""
        super().__init__(look.root, [dimension_of(look.name)], raters, look.folder, overlap, tell)
        self.keep_up(more=bool(self.raters) and not (self.unlabelled or any(self.open.values())))

    @property
    def finished(self) -> bool:
        return self.ended.is_set()

    @property
    def obstacle(self) -> str:
        """What holds up the count that this session's raters cannot mend, if anything does."""
        if self.finished:
            return ""
        if ties := self.look.ties(self.folder):
            waits = f"the raters are tied on {count(ties, 'item')}. The count waits for"
            if self._adjudicator:
                return f"{waits} {self._adjudicator} to decide."
            command = f"kappaloop label {shlex.quote(self.look.name)} --adjudicator NAME"
            return f"{waits} an adjudicator: `{command}`."
        if self.raters:
            return ""
        return (
            f"no tie is open, and the look needs raters now. Press Ctrl-C and run `{self.resume}`."
        )

    @property
    def resume(self) -> str:
        """The command that serves the look to those who have labelled it so far."""
        given = (
            a.rater for answers in self.folder.labels.answers.values() for a in answers.values()
        )
        words = [self.look.name, "--rater", *(sorted(set(given)) or ["NAME"])]
        words += ["--adjudicator", self._adjudicator] if self._adjudicator else []
        return f"kappaloop label {shlex.join(words)}"

    def keep_up(self, *, more: bool = False, last: bool = False) -> bool:
        """Let the look count and draw. True if there are now other questions to ask."""
        with self.turn():
            pass  # Catches up with the disk.
        with self._lock:
            if self.finished:
                return False
            unready = {q.id for queue in self.queues if queue.is_here for q in queue.to_share()}
            try:
                moved = self.look.keep_up(self.folder, unready, more=more, last=last)
            except KappaloopError as error:
                self.tell(f"Labelling stops, and no label is lost: {error}")
                moved = True
                self.ended.set()
            if self.look.ended:
                self.ended.set()
            if moved:
                self._sound = False
            if not last:
                self._tell_of_obstacle()
        with self.turn():
            return moved

    def _tell_of_obstacle(self) -> None:
        """Of each new tie, and when the last is decided. The opening notes tell of the rest."""
        ties, before = self.look.ties(self.folder), self._told
        self._told = ties
        if before is not None and (ties > before or before > ties == 0) and (text := self.obstacle):
            self.tell(text)

    def _confirm(self, question: Question, confirmed: bool) -> None:
        if self.finished:
            raise Stale(FINISHED)
        answered = question in self.folder.decisions.answers or question not in self.overlapping
        if not confirmed and answered and question.id in self.look.counted:
            raise Costly(_COUNTED)

    def _tally(self) -> None:
        drawn = () if self.finished else self.look.drawn
        questions = [Question(id_, self.names[0]) for id_ in drawn]
        settled = self.look.counted | {q.id for q in questions if not self.folder.asks(q)}
        labelled = self.folder.labels.answers
        self.assignment = assign_in_order(questions, self.raters, self._overlap, settled, labelled)
        super()._tally()

    def _count(self, question: Question, rater: str, change: int) -> None:
        self._tally()  # The label may have been on an item in another's share.


class LookQueue(RaterQueue):
    """Every rater takes the first item that is free, so a slow one holds up nobody."""

    def __init__(self, session: LookSession, name: str, others: Iterable[RaterQueue]) -> None:
        super().__init__(session, name, others)
        self._look, self._helping = session, True
        self._met: float | None = None
        self._borrowed = False
        session.queues.append(self)

    @property
    def is_here(self) -> bool:
        return self._met is not None and time.monotonic() - self._met < _AWAY_SECONDS

    def to_share(self) -> list[Question]:
        """The shared items that still await this rater's label."""
        own, shared = self._look.open[self._rater], self._look.assignment.shared
        return [q for q in own if q in shared and q not in self._skipped]

    def show(self, sent: Sent) -> Screen:
        return self._kept_up(super().show(sent))

    def answer(self, sent: Sent) -> Screen:
        return self._kept_up(super().answer(sent))

    def skip(self, sent: Sent) -> Screen:
        return self._kept_up(super().skip(sent))

    def _kept_up(self, screen: Screen) -> Screen:
        """An item that was skipped holds up the count, so it comes back before more are drawn."""
        self._met = time.monotonic()
        more = (screen.card is None or self._borrowed) and not self._own_skips()
        if screen.label is None and self._look.keep_up(more=more):
            with self._look.turn():
                return self._screen()
        return screen

    def _own_skips(self) -> int:
        own, unlabelled = self._look.open[self._rater], self._look.unlabelled
        return sum(question in own or question in unlabelled for question in self._skipped)

    def _next(self) -> Question | None:
        session, own = self._look, set(self.to_share())
        busy = {queue.current for queue in session.queues if queue is not self and queue.is_here}
        asked = [
            question
            for question in session.assignment.questions
            if question in own or (question in session.unlabelled and question not in self._skipped)
        ]
        free = next(
            (question for question in asked if question in own or question not in busy), None
        )
        self._borrowed = free is None
        return free or next(iter(asked), None)


def rater_queues(session: LabellingSession) -> dict[str, RaterQueue]:
    found: dict[str, RaterQueue] = {}
    for name in session.raters:
        found[name] = (
            LookQueue(session, name, found.values())
            if isinstance(session, LookSession)
            else RaterQueue(session, name, found.values())
        )
    return found
