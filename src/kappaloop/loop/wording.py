"""Small helpers for the sentences that rules and steps produce."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 10) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def chance_text(chance: float) -> str:
    """A forecast is never a promise, so it stops at 99%."""
    return f"{min(chance, 0.99):.0%}"


def figure(value: float | None, digits: int = 2) -> str:
    return "undefined" if value is None else f"{value:.{digits}f}"
