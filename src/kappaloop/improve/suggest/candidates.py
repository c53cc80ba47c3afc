"""What `suggest` found, and where that is kept.

The trail has each candidate's fingerprint and figures. The edits quote items, so they stay in the
database, which git ignores.
"""

from kappaloop.loop.model import Model, fingerprint
from kappaloop.record.events import Suggested, TriedCandidate
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.results import Findings, Status
from kappaloop.workspace.verdicts import Verdict


class Candidate(TriedCandidate):
    aim: str
    """The errors that it is meant to mend."""
    text: str
    """What is added to the end of that section."""
    diff: list[str]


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

    def details(self) -> Suggested:
        """What the trail keeps: no item's text."""
        kept = set(TriedCandidate.model_fields)
        return Suggested(
            candidates=[TriedCandidate(**c.model_dump(include=kept)) for c in self.candidates],
            tried=self.tried,
            shown=fingerprint(self.model_dump(mode="json")),
        )


class Memo:
    """Text that is kept in the verdict cache. The first under a key is the one that stays."""

    def __init__(self, view: DimensionView) -> None:
        self._cache = view.workspace.record.database.cache(fingerprint(["suggest", view.name]))

    def get(self, key: str) -> str | None:
        found = self._cache.get([key]).get(key)
        return found.raw if found else None

    def put(self, key: str, text: str) -> None:
        self._cache.put({key: Verdict(None, raw=text)})

    def clear(self) -> None:
        self._cache.clear()


class SuggestFindings(Findings):
    suggestion: Suggestion | None = None


class SuggestStatus(SuggestFindings, Status):
    pass
