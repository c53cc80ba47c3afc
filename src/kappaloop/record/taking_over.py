"""What a promotion carries from one trail to another."""

from typing import Any

from kappaloop.loop.promotion import reissued, versions_after
from kappaloop.loop.standing import Certificate, Standing
from kappaloop.record.objects import Objects


def taken_over(objects: Objects, name: str, before: Standing, incoming: Standing) -> Standing:
    """Where `name` stands once it has another trail's judge. Nothing used up is forgotten."""
    both = [before, incoming]
    retired = {key for standing in both for key in objects.keys(standing.retired)}
    spent = (s.spent for s in reversed(both) if s.spent)
    update: dict[str, Any] = {
        "versions": versions_after(before, incoming),
        "swaps": tuple(sorted({swap for standing in both for swap in standing.swaps})),
        "sides": objects.put_sides(objects.sides_of(both)) if any(s.sides for s in both) else None,
        "retired": objects.put_keys(retired) if retired else None,
        "spent": next((own for own in spent if not objects.keys(own.keys) <= retired), None),
    }
    standing = incoming.model_copy(update=update)
    if standing.certificate is None:
        return standing
    certificate = reissued(objects.get(Certificate, standing.certificate), name, standing)
    return standing.model_copy(update={"certificate": objects.put(certificate)})
