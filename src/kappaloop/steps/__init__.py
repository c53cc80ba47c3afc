"""The state table's steps, one file each, and `run`."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.steps import attribute, calibrate, confirm, fix, monitor, results, run, split  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
