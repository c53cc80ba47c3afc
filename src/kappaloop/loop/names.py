"""A challenger is called DIMENSION@NAME. All but its judge is that dimension's."""

import re

_VERSION = re.compile(r"v\d+", re.IGNORECASE)


def dimension_of(name: str) -> str:
    return name.partition("@")[0]


def is_challenger(name: str) -> bool:
    return "@" in name


def are_rivals(name: str, other: str) -> bool:
    """Whether these are two of one dimension's judges."""
    return name != other and dimension_of(name) == dimension_of(other)


def former_name(dimension: str, version: str | None) -> str:
    """What the judge is called once a challenger has its place. v0 was never measured."""
    return f"{dimension}@{version or 'v0'}"


def is_kept_for_former(name: str) -> bool:
    return bool(_VERSION.fullmatch(name.partition("@")[2]))
