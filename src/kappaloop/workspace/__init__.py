"""What users write: configs, prompts and gold, and their fingerprints."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.workspace import pool  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
