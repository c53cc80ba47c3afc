"""Getting labels from people: how many, on which items, and how the answers are kept."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.labelling import (  # noqa: F401
        look_session,
        plan,
        plan_assumptions,
        results,
        review,
        rounds,
        sample,
        sheet_export,
    )
else:
    __getattr__ = on_first_use(__name__)
