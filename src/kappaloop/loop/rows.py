"""An item as one dimension's rules see it: fingerprints, labels and a verdict, but no text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

CALIBRATION = "calibration"
HOLDOUT = "holdout"
SAMPLE = "sample"
QUOTED = "quoted"
"""A calibration item that the prompt quotes, and so cannot measure it."""
RESERVED = "reserved"
"""Waiting to replace a spent holdout."""
WITHHELD = "withheld"
"""Never shown, but no evidence either: spent here and in use elsewhere, or kin to a seen item."""

UNANSWERED = ""
MODEL_RATER = "model:"
FIRST_ROUND = 1
"""That of any label whose row names none."""


class Row(NamedTuple):
    id: str
    ratings: dict[str, str]
    adjudicated: str | None = None
    verdict: str | None = None
    """None until the judge is asked."""
    side: str = ""
    """Empty until the item is split."""
    declared: str | None = None
    """The item's own `split` field."""
    weight: float = 1.0
    slices: tuple[str, ...] = ()
    sample: str = ""
    """The sample that the item came with, if it is not from gold."""
    item: str = ""
    """A fingerprint of all its fields."""
    content: str = ""
    """A fingerprint of what the judge sees, where that is known."""
    group: str = ""
    """A fingerprint of its `group` field, where it has one."""
    votes: tuple[str | None, ...] = ()
    """Where the judge is a panel, each member's verdict."""
    identity: str = ""
    """Equal for copies of an item, whatever their spacing, letter case or Unicode form."""
    round: int = FIRST_ROUND
    """The round of labels that its ratings are from."""
    taken_by: int = 0
    """The latest round's number, if that round took this item."""

    @property
    def answers(self) -> tuple[str | None, ...]:
        """One for each source of verdicts."""
        return self.votes or (self.verdict,)

    @property
    def gold(self) -> str | None:
        """The adjudicated label, else the strict majority. None is a tie."""
        return self.adjudicated or self.majority

    @property
    def majority(self) -> str | None:
        labels = list(self.ratings.values())
        return next((own for own in labels if is_majority(labels.count(own), len(labels))), None)

    @property
    def keys(self) -> list[str]:
        """Rows that share a key are one group."""
        return [key for key in (f"id:{self.id}", *self.copy_keys, self.group) if key]

    @property
    def copy_keys(self) -> list[str]:
        """Rows that share one are the same item. The first release's rows have no identity."""
        return [key for key in (self.identity, self.content) if key]

    @property
    def copy_key(self) -> str:
        """Equal for copies, among rows that were read together."""
        return self.identity or self.content or f"id:{self.id}"


FIRST_COLUMNS = (
    *("id", "ratings", "adjudicated", "verdict", "side", "declared", "weight", "slices"),
    *("sample", "item", "content", "group", "votes"),
)
"""Those of the first release, in its order. Stored fingerprints depend on both."""
_first_values = attrgetter(*FIRST_COLUMNS)
_LATER = {k: v for k, v in Row._field_defaults.items() if k not in FIRST_COLUMNS}


def later_values(row: Row) -> dict[str, object]:
    """The fields that were added since, where they are not at their defaults."""
    return {name: own for name, default in _LATER.items() if (own := getattr(row, name)) != default}


def as_stored(row: Row) -> list[object]:
    """What a fingerprint takes of a row. A new field changes it only for rows that use it."""
    return [*_first_values(row), *filter(None, [later_values(row)])]


def is_intact(old: Row, new: Row) -> bool:
    """Whether an item is as it was. New `inputs` or new metadata alone are no edit."""
    if old.item == new.item:
        return True
    if old.content or new.content:
        return old.content == new.content
    return not old.identity or old.identity == new.identity


def is_majority(votes: Any, total: Any) -> Any:
    """Strictly more than half, for counts or for arrays of them."""
    return votes * 2 > total


def on(side: str, rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.side == side]


def keys_of(rows: Iterable[Row]) -> set[str]:
    return {key for row in rows for key in row.keys}


def link(keys: Sequence[Sequence[str]]) -> list[int]:
    """Number each list of keys, so that lists joined by any chain of shared keys get one number."""
    parent = list(range(len(keys)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    first: dict[str, int] = {}
    for index, own in enumerate(keys):
        for key in own:
            parent[root(index)] = root(first.setdefault(key, index))
    return [root(index) for index in range(len(keys))]


def group_numbers(rows: Sequence[Row]) -> list[int]:
    return link([row.keys for row in rows])


def count_groups(rows: Sequence[Row]) -> int:
    return len(set(group_numbers(rows)))


def rater_counts(rows: Iterable[Row]) -> Counter[str]:
    return Counter(rater for row in rows for rater in row.ratings)
