"""Using a judge: `items`, `judge`, `gate` and pass rates."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.production import (  # noqa: F401
        gate,
        items,
        judge,
        output,
    )
else:
    __getattr__ = on_first_use(__name__)
