"""Reading the record back, checking it, and joining two branches of it."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.audit import check_at, dates, join, log, show, verify  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
