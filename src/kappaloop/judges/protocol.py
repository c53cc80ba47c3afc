"""What the rest of kappaloop may know of a judge. Only this package knows the kinds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from kappaloop.judges.budget import Budget
from kappaloop.loop.fitted import Fitting
from kappaloop.loop.rows import Row
from kappaloop.loop.standing import Standing
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item
from kappaloop.workspace.verdicts import Verdict

if TYPE_CHECKING:
    from kappaloop.judges.judge_run import JudgeRun
    from kappaloop.loop.panel import Weighing

Origin = Literal["outside", "command", "provider"]


class VerdictFile(NamedTuple):
    source: Judge
    path: str
    """Relative to the workspace."""


class Fit(NamedTuple):
    """What calibration settles about a judge before it is measured."""

    rows: list[Row]
    weights: Mapping[str, float] = {}
    weighing: Weighing | None = None
    fitting: Fitting | None = None


class Judge(Protocol):
    @property
    def dimension(self) -> Dimension: ...

    @property
    def member(self) -> str:
        """Its name as one source of another judge. Empty where it stands alone."""

    @property
    def index(self) -> int:
        """Its place among a row's answers."""

    @property
    def sources(self) -> Sequence[Judge]:
        """Those that give a row its answers, in order. Most judges are their own one source."""

    @property
    def live(self) -> bool:
        """Whether kappaloop can get its verdict on an item that it has not met."""

    @property
    def origin(self) -> Origin:
        """The least that kappaloop saw of any source at work, as the certificate states it."""

    @property
    def models(self) -> list[JudgeConfig]:
        """The sources that kappaloop sends its own prompt to."""

    @property
    def follows_prompt(self) -> bool:
        """Whether an edit to the prompt could change its verdicts, here or in another tool."""

    def files(self, folder: str) -> list[VerdictFile]:
        """Where its sources' verdicts on a folder's items are kept, for those that have a file."""

    def own_file(self, folder: str) -> str | None:
        """The one file that holds its final verdicts on a folder's items, if there is one."""

    def validate(self) -> None:
        """Raise InputError if it cannot be run, or its config holds a secret."""

    def unfrozen(self) -> list[str]:
        """The sources whose code could change unnoticed."""

    def ask(self, items: Sequence[Item], run: JudgeRun, budget: Budget) -> dict[str, Verdict]:
        """A verdict for every item, by id. No valid label is a value; no reply is an error."""

    def known(self, items: Sequence[Item], run: JudgeRun) -> Mapping[str, Verdict]:
        """The verdicts that need no call, by id."""

    def settle(self, given: Mapping[str, Verdict], standing: Standing) -> Mapping[str, Verdict]:
        """The verdicts that these answers, such as a file's, give under the frozen values."""

    def foresee(self, items: Sequence[Item], run: JudgeRun, total: Budget) -> None:
        """Add what `ask` would use to `total`. It needs no key, and runs nothing."""

    def with_answers(self, row: Row, answers: Sequence[str | None]) -> Row:
        """The row with one answer from each source."""

    def weights(self, standing: Standing) -> dict[str, float]:
        """How much each member counts. Empty where there are no members."""

    def decide(self, rows: Sequence[Row], standing: Standing) -> list[Row]:
        """The rows with the verdicts that their answers give under the frozen values."""

    def fit(self, rows: Sequence[Row]) -> Fit:
        """Fit on the calibration rows. None is then measured under values fitted on itself."""

    def bears_out(self, rows: Sequence[Row], side: str, standing: Standing) -> bool:
        """Whether the verdicts on `side`, and any fitted values, follow from the stored rows."""
