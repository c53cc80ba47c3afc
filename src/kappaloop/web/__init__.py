"""The labelling page."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.web import (  # noqa: F401
        server,
    )
else:
    __getattr__ = on_first_use(__name__)
