"""The chance that a drawn look may err, which each earlier look that did not pass has halved."""

from collections.abc import Sequence

from kappaloop.loop.looks import Look, same_question, shared_with
from kappaloop.loop.names import dimension_of
from kappaloop.loop.rows import Row


def alpha_after(confidence: float, earlier: int) -> float:
    """The halves sum to under 1 − confidence, however many looks are taken."""
    return float(round(1 - confidence, 12) / 2 ** (earlier + 1))


def earlier_looks(name: str, rows: Sequence[Row], looks: Sequence[Look]) -> int:
    """How many looks, split or drawn, have not passed since the last certificate that gates.

    `looks` has those of every trail. They count if they are the dimension's, a challenger's, or
    another name's for the same question on these `rows`. A look that is still open counts too, or
    challengers could each open one at the full chance.
    """
    dimension = dimension_of(name)
    related = [
        look
        for look in sorted(looks, key=lambda look: look.at)
        if dimension_of(look.dimension) == dimension or same_question(shared_with(look.rows, rows))
    ]
    resets = (
        place
        for place, look in enumerate(related)
        if look.dimension == dimension and look.in_trail and look.mark.result == "passed"
    )
    last = max(resets, default=None)

    def since(place: int, look: Look) -> bool:
        if last is None:
            return True
        # Two trails have no order within one second.
        return place > last or (look.at == related[last].at and look.dimension != dimension)

    marks = [(look.mark, since(place, look)) for place, look in enumerate(related)]
    split = sum(recent and mark.result == "failed" and not mark.drawn for mark, recent in marks)
    drawn = {mark.drawn for mark, recent in marks if recent and mark.drawn}
    return split + len(drawn - {mark.drawn for mark, _ in marks if mark.result == "passed"})
