"""Where verdicts come from: files, programs and providers."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.judges import budget, calls, collect, command, images, models, providers, runner  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
