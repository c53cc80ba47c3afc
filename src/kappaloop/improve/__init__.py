"""`compare`, `suggest`, and a panel's disputes."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.improve import compare, panel, suggest  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
