"""`panel`: put people's time where a panel's members disagree."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.improve.panel import command, dispute_page, rules  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
