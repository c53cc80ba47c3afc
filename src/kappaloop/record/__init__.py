"""What kappaloop writes: trails, lock files, objects and the database."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.record import database, handover, mutex, store  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
