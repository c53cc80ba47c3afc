"""Did a promotion take over a standing that another trail earned, and nothing else?"""

from kappaloop.audit.succession import Unearned, require
from kappaloop.errors import Refused
from kappaloop.loop.may_gate import CLOCK_SKEW
from kappaloop.loop.names import are_rivals, is_challenger
from kappaloop.loop.promotion import require_certified
from kappaloop.loop.standing import Standing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Promoted
from kappaloop.record.failing_samples import require_held
from kappaloop.record.lineage import Lineages
from kappaloop.record.objects import Objects
from kappaloop.record.taking_over import taken_over


def require_promotion(objects: Objects, lineages: Lineages, before: Standing, entry: Entry) -> None:
    named = entry.event(Promoted)
    earned = lineages.up_to(named.entry)
    require(earned, f"takes its judge from an entry of {named.source} that no trail has")
    source = earned[-1]
    require(
        are_rivals(entry.dimension, source.dimension),
        "takes its judge from another dimension, or from itself",
    )
    require(source.at <= entry.at + CLOCK_SKEW, "is dated before the entry that it rests on")
    require(
        entry.source == before.state
        and entry.result == "recorded"
        and entry.standing == taken_over(objects, entry.dimension, before, source.standing)
        and not (entry.measurement or entry.mark),
        f"does not take over what {named.source} had earned",
    )
    if is_challenger(entry.dimension):
        return  # The former judge goes on in whatever state it was.
    try:
        require_certified(named.source, source.standing, [], entry.at.date())
        require_held(objects, named.source, before, earned, lineages.up_to(entry.prev or ""))
    except Refused as refusal:
        raise Unearned(f"is a promotion that the rules refuse ({refusal})") from None
