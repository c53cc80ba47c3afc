"""What `suggest` found, and where that is kept.

The trail has each candidate's fingerprint and figures. The edits quote items, so they stay in the
database, which git ignores.
"""

from typing import Any

from kappaloop.diagnosis.diff import KappaChange
from kappaloop.improve.prompt_edit import Section
from kappaloop.loop.model import Model, fingerprint
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.verdicts import Verdict


class Candidate(Model):
    variable: Section
    aim: str
    """The errors that it is meant to mend."""
    drafted_by: str | None
    """None for examples, which are picked."""
    text: str
    """What is added to the end of that section."""
    diff: list[str]
    judge: str
    """The fingerprint of the judge with this edit."""
    n: int
    fixed: int
    broken: int
    kappa: KappaChange | None
    helped: bool


class Suggestion(Model):
    version: str
    model: str | None
    """The model that was asked for drafts."""
    seen: int
    """The calibration items that candidates were made from."""
    compared: int
    tried: int
    """The different candidates tried for this fix, in earlier runs too."""
    candidates: list[Candidate]
    """Those that helped come first, and then the larger gain."""
    applied: bool = False

    @property
    def best(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.helped), None)

    def details(self) -> dict[str, Any]:
        """What the trail keeps: no item's text."""
        quoting = {"aim", "text", "diff"}
        return {
            "candidates": [c.model_dump(mode="json", exclude=quoting) for c in self.candidates],
            "tried": self.tried,
            "shown": fingerprint(self.model_dump(mode="json")),
        }


class Memo:
    """Text that is kept in the verdict cache. The first under a key is the one that stays."""

    def __init__(self, view: DimensionView) -> None:
        self._cache = view.workspace.record.database.cache(fingerprint(["suggest", view.name]))

    def get(self, key: str) -> str | None:
        found = self._cache.get([key]).get(key)
        return found.raw if found else None

    def put(self, key: str, text: str) -> None:
        self._cache.put({key: Verdict(None, raw=text)})
