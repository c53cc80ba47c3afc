"""May this judge gate? Every answer, for today or for a past day, comes from here."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from kappaloop.loop.rows import CALIBRATION, HOLDOUT, Row, on
from kappaloop.loop.sides import Sides
from kappaloop.loop.standing import Standing
from kappaloop.loop.states import CERTIFIED, WATCHED, State
from kappaloop.loop.wording import listing

CLOCK_SKEW = timedelta(minutes=5)
_UNCERTIFIED = {
    State.CALIBRATE: "it has not been measured",
    State.ATTRIBUTE: "its last measurement did not pass",
    State.FIX: "its last measurement did not pass",
    State.RECALIBRATE: "this version has not been measured",
    State.HOLDOUT_CONFIRM: "it passed calibration, but no look has confirmed it",
    State.DEGRADED: "a sample demoted it",
}


class Permission(NamedTuple):
    may_gate: bool
    reason: str


def permission(standing: Standing, changed: Sequence[str], day: date) -> Permission:
    """`changed` names what differs from the files that the standing rests on."""
    certified = standing.state in CERTIFIED
    if changed:
        since = "its freeze" if certified else "it was measured"
        return Permission(False, f"changed since {since}: {listing(changed)}")
    if not certified:
        return Permission(
            False, _UNCERTIFIED[standing.state] + ", provisionally" * standing.provisional
        )
    if standing.due is None or day > standing.due:
        return Permission(False, f"its check was due on {standing.due}, and is overdue")
    return Permission(
        True, f"it is certified and unchanged, and its next check is due on {standing.due}"
    )


def from_the_future(last_step: datetime, now: datetime) -> Permission | None:
    """A wrong clock sets a due date that nobody earned, and no later step can follow it."""
    if last_step <= now + CLOCK_SKEW:
        return None
    return Permission(False, f"its last step is dated {last_step.date()}, in the future")


def without_images() -> Permission:
    """Agreement with raters who saw an image says nothing of a judge that was sent its address."""
    return Permission(False, "its certificate rests on verdicts given without the images")


def holdout_opened(standing: Standing, measured: Sequence[Row], sides: Sides) -> bool:
    """Whether items that the standing rests on as held out have since been opened to view.

    Drawn items were answered before anyone saw them, and no other judge is measured on them.
    """
    return standing.state in WATCHED and any(
        sides.side.get(row.id) == CALIBRATION for row in on(HOLDOUT, measured) if not row.sample
    )
