"""Agreement, intervals and power: numpy in, numbers out."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.stats import agreement  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
