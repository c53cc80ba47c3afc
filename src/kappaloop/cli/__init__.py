"""Thin commands: parse, call the API, print."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.cli import (  # noqa: F401
        attribute,
        commands,
        shared,
        version,
    )
else:
    __getattr__ = on_first_use(__name__)
