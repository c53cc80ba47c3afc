"""The database's numbered migrations."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.record.migrations import (  # noqa: F401
        upgrade,
    )
else:
    __getattr__ = on_first_use(__name__)
