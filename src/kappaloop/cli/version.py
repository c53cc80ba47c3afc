"""`--version`. The library that reads it is too slow to load for every command."""

from importlib.metadata import version


def version_line() -> str:
    return f"kappaloop {version('kappaloop')}"
