"""Who labels what, and in which order. The same items and raters give the same assignment.

Every rater gets the shared items and the anchors. The other items are dealt out evenly.
"""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from kappaloop.errors import InputError
from kappaloop.labelling.folder import Folder
from kappaloop.labelling.label_file import Question
from kappaloop.labelling.measured import Measured, Measurements
from kappaloop.loop.policy import SHARED_ITEMS

EARLY = 30
"""The least overlap by default: the 20 that the rules need, and room for skips."""
_MOST_BY_DEFAULT = 100
_NAME = re.compile(r"\w[\w .:@+/'-]{0,79}")


def check_names(names: Sequence[str]) -> list[str]:
    """Each name once, whatever its letter case."""
    unique: dict[str, str] = {}
    for name in map(str.strip, names):
        if not _NAME.fullmatch(name):
            raise InputError(
                f"{name[:80]!r} cannot be a rater's name. Use up to 80 letters, digits, spaces "
                "and . : @ + / ' -, starting with a letter or digit."
            )
        if name == "NAME":
            raise InputError("NAME stands for a person's name. Put theirs in its place.")
        unique.setdefault(name.casefold(), name)
    return list(unique.values())


def overlap_size(overlap: int | str | None, items: int) -> int:
    if overlap is None:
        return min(max(EARLY, items // 5), _MOST_BY_DEFAULT)
    text = str(overlap).strip().lower().replace("all", "100%")
    if (found := re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]+)?)%", text)) and float(found[1]) <= 100:
        return max(SHARED_ITEMS, math.ceil(items * float(found[1]) / 100))
    if re.fullmatch(r"[0-9]{1,9}", text) and int(text) >= SHARED_ITEMS:
        return int(text)
    raise InputError(
        f"--overlap is {overlap!r}. Give a number of items from {SHARED_ITEMS} up, which the "
        "raters' agreement needs, or a share such as 25%, or all."
    )


def _chance(seed: str, id_: str) -> float:
    digest = hashlib.blake2b(f"{seed}\0{id_}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


@dataclass(frozen=True)
class Assignment:
    questions: list[Question]
    """All but the anchors, in an order that is no rater's. An item's questions are together."""
    shared: set[Question]
    orders: dict[str, list[Question]]
    """By rater, folded to lower case."""


def assign(
    folder: Folder, raters: Sequence[str], overlap: int | str | None, measurements: Measurements
) -> Assignment:
    names = sorted(rater.casefold() for rater in raters)
    ids = sorted(folder.items, key=lambda id_: _chance("", id_))
    every = (Question(id_, name) for id_ in ids for name in folder.dimensions)
    questions = list(filter(folder.asks, every))
    shared, early = set[Question](), set[str]()
    for name in folder.dimensions:
        own = [question for question in questions if question.dimension == name]
        again = _asked_again(folder, name, own)
        chosen = [*again, *_shared(folder, own, names, overlap, measurements.of(name))]
        shared.update(chosen)
        early.update(question.id for question in chosen[:EARLY])
    owner = {id_: rank % max(len(names), 1) for rank, id_ in enumerate(ids)}
    orders = {}
    for number, rater in enumerate(names):
        own = [q for q in questions if q in shared or owner[q.id] == number]
        orders[rater] = _shuffled(
            [*own, *filter(folder.asks, folder.anchors)], rater, early, list(folder.dimensions)
        )
    return Assignment(questions, shared, orders)


def _asked_again(folder: Folder, name: str, questions: list[Question]) -> list[Question]:
    """The latest round's items, which every rater labels, until that round is over."""
    if (latest := folder.rounds.get(name)) is None:
        return []
    taken = [question for question in questions if question.id in latest.ids]
    sizes = {len(folder.labels.answers.get(question, ())) for question in taken}
    over = latest.measured and len(sizes) == 1 and min(sizes, default=0) >= len(latest.raters)
    return [] if over else taken


def _shared(
    folder: Folder,
    questions: list[Question],
    raters: list[str],
    overlap: int | str | None,
    measured: Measured,
) -> list[Question]:
    """Items that were measured come last, and only when asked for or when the rules need them."""
    fresh = [question for question in questions if question.id not in measured.rows]
    size = overlap_size(overlap, len(fresh) or len(questions))
    short = sum(len(row.ratings) > 1 for row in measured.rows.values()) < SHARED_ITEMS
    pool = list(questions if overlap is not None or (short and not measured.cost) else fresh)

    def rank(question: Question) -> tuple[bool, bool]:
        # A lone rater can share an item only with someone who has labelled it already.
        others = folder.labels.answers.get(question, {}).keys() - raters
        return question.id in measured.rows, len(raters) == 1 and not others

    chosen, contents = [], set[str]()
    for question in sorted(pool, key=rank):
        if len(contents) >= size:
            break
        # Copies count once toward the raters' agreement.
        contents.add(folder.dimensions[question.dimension].content(folder.item(question)))
        chosen.append(question)
    return chosen


def _shuffled(
    questions: list[Question], rater: str, early: set[str], dimensions: list[str]
) -> list[Question]:
    """The `early` items fall among a rater's first, about every other one."""
    squeeze = min(1, len(early) / max(len({question.id for question in questions}), 1))

    def place(question: Question) -> tuple[float, int]:
        chance = _chance(rater, question.id) * (squeeze if question.id in early else 1)
        return chance, dimensions.index(question.dimension)

    return sorted(questions, key=place)


def assign_in_order(
    questions: Sequence[Question],
    raters: Sequence[str],
    overlap: int | str | None,
    settled: set[str],
    labelled: Mapping[Question, Collection[str]],
) -> Assignment:
    """For a drawn look. An item's place decides who gets it, so new batches move nothing.

    On the page a rater takes whichever item is next. Whoever has `labelled` another's item hands
    one of their own over, so each share keeps its size.
    """
    names, shared = sorted(rater.casefold() for rater in raters), set[Question]()
    owner: dict[Question, str] = {}
    for place, question in enumerate(questions, 1):
        most = math.ceil(place / 2) if overlap is None else place
        if len(names) > 1 and len(shared) < min(overlap_size(overlap, place), most):
            shared.add(question)
        elif names:
            owner[question] = names[(place - len(shared)) % len(names)]
    ahead = Counter[str]()
    for question, name in owner.items():
        if (given := labelled.get(question)) and name not in given:
            ahead.update(list(given))
            ahead[name] -= 1
    left = [question for question in questions if question.id not in settled]
    for question in reversed([q for q in left if q in owner and not labelled.get(q)]):
        giver, taker = owner[question], min(names, key=ahead.__getitem__)
        if ahead[giver] > 0 > ahead[taker]:
            owner[question] = taker
            ahead.update({giver: -1, taker: 1})
    orders = {name: [q for q in left if q in shared or owner[q] == name] for name in names}
    return Assignment(left, shared, orders)
