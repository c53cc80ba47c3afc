"""How an expert's answers about single items become causes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from kappaloop.loop.causes import Review


def commonest(causes: Mapping[str, str], ids: Sequence[str]) -> str | None:
    """The cause that the expert gave most often among these items. `causes` is by id."""
    given = Counter(causes[id_] for id_ in ids if id_ in causes)
    return given.most_common(1)[0][0] if given else None


def with_expert(
    review: Review, clusters: Sequence[Sequence[str]], causes: Mapping[str, str]
) -> tuple[Review, list[str]]:
    """The review with the expert's cause for each cluster, and all their causes in order.

    What is said to `attribute` itself overrules them. Corrected labels come first, since they are
    a change that the next fix has to take up.
    """
    if review.named:
        return review, []
    numbered, standing = dict(review.numbered), dict(causes)
    for number, ids in enumerate(clusters, 1):
        if (cause := commonest(causes, ids)) and numbered.setdefault(number, cause) != cause:
            for id_ in ids:
                standing.pop(id_, None)
    ranked = [cause for cause, _ in Counter(standing.values()).most_common()]
    return replace(review, numbered=numbered), sorted(ranked, key=lambda own: own != "labels")
