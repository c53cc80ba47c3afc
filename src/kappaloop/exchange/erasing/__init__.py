"""`erase`: take one item's text away, and keep all that the record rests on."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.exchange.erasing import pending, run  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
