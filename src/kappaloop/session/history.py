"""Questions about a dimension's trail that several features ask."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Final

from kappaloop.loop.states import State
from kappaloop.record.entry import Entry
from kappaloop.record.events import Ruled, Suggested
from kappaloop.session.dimension_view import DimensionView

RULE: Final = "rule"
"""The step that records a resolved dispute."""

_NEW_VERSION = ("calibrate", "recalibrate", "confirm", "fix", "change")


def rules_in_force(view: DimensionView, entries: Sequence[Entry]) -> list[Entry]:
    """The resolutions among `entries` whose rule is still in the prompt."""
    lines = (view.dimension.setup.prompt or "").split("\n")
    rules = [entry for entry in entries if entry.step == RULE]
    withdrawn = {entry.event(Ruled).withdraws for entry in rules} - {""}
    return [entry for entry in rules if entry.why in lines and entry.hash not in withdrawn]


def pending_rules(view: DimensionView) -> list[Entry]:
    """The rules that no version holds as yet, oldest first."""
    since = takewhile(lambda entry: entry.step not in _NEW_VERSION, reversed(view.trail.entries))
    return rules_in_force(view, list(since)[::-1])


def searches(view: DimensionView) -> list[Entry]:
    """The runs of `suggest` since a fix became due, the latest first."""
    waiting = takewhile(lambda entry: entry.source == State.FIX, reversed(view.trail.entries))
    return [entry for entry in waiting if entry.step == "suggest"]


def tried(view: DimensionView) -> set[str]:
    """The fingerprints of the candidates that were tried for the fix that is due."""
    return {each.judge for entry in searches(view) for each in entry.event(Suggested).candidates}
