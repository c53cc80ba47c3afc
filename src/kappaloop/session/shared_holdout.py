"""A holdout that one of a dimension's judges has given up is given up for them all."""

from kappaloop.loop.states import CERTIFIED
from kappaloop.record.events import Dealt
from kappaloop.session.rivals import rival_trails
from kappaloop.session.step import Step


def follow_renewal(step: Step) -> None:
    """A certificate goes on resting on the holdout that it passed."""
    standing = step.standing
    if standing.state in CERTIFIED or standing.provisional:
        return
    retired = own = step.objects.keys(standing.retired)
    renewers: list[str] = []
    for trail in rival_trails(step):
        if not (theirs := step.objects.keys(trail.entries[-1].standing.retired)) <= retired:
            retired, renewers = retired | theirs, [*renewers, trail.name]
    if retired == own:
        return
    settled = standing.spent and step.objects.keys(standing.spent.keys) <= retired
    step.update(retired=step.objects.put_keys(retired), spent=None if settled else standing.spent)
    step.log("split", "recorded", f"takes the new holdout of {renewers[-1]}", Dealt(renewed=True))
