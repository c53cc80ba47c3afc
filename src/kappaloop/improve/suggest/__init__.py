"""`suggest`: propose edits to the prompt, and try them on items that their author did not see."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.improve.suggest import candidates, command  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
