"""The report as one HTML file."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.report.html import (  # noqa: F401
        render,
    )
else:
    __getattr__ = on_first_use(__name__)
