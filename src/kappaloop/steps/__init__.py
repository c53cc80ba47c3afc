"""The state table's steps, one file each, and `run`."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.steps import (  # noqa: F401
        attribute,
        calibrate,
        confirm,
        fix,
        look_counting,
        look_opening,
        monitor,
        open_holdout,
        promote,
        results,
        run,
        split,
    )
else:
    __getattr__ = on_first_use(__name__)
