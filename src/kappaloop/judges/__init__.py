"""Where verdicts come from: files, programs and providers."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.judges import (  # noqa: F401
        batches,
        budget,
        calls,
        collect,
        endpoint,
        image_header,
        images,
        models,
        prices,
        program,
        progress_bar,
        providers,
        replies,
        request,
        truncation,
    )
else:
    __getattr__ = on_first_use(__name__)
