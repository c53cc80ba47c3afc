"""One reading of a workspace, one dimension in it, and one step in progress."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.session import (  # noqa: F401
        command,
        drawn_cost,
        once_certified,
        promotion,
        refusals,
        results,
        shortfall,
        status,
        step,
        workspace_files,
    )
else:
    __getattr__ = on_first_use(__name__)
