"""The drawn look: a holdout taken from a pool, and labelled only until the answer is known."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.loop.drawn import counting, opening, traffic  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
