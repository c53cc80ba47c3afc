"""The Python API: `Workspace`, and the functions that need no workspace."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.api import (  # noqa: F401
        demo,
        tables,
        workspace,
    )
else:
    __getattr__ = on_first_use(__name__)
