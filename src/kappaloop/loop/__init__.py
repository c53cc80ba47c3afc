"""The state table, gates and rules: pure, with no I/O and no clock."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.loop import (  # noqa: F401
        causes,
        drawn,
        fitted,
        gate,
        measurement,
        panel,
        policy,
        scoring,
        states,
    )
else:
    __getattr__ = on_first_use(__name__)
