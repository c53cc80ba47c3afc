"""Why a judge disagrees: clusters, slices, drift, diffs and probes."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.diagnosis import diff, probe  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
