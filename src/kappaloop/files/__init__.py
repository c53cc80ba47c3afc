"""CSV, JSON, XLSX and Parquet, in and out. Nothing here knows of judges."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.files import cells, frames, journal, parquet, workbook  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
