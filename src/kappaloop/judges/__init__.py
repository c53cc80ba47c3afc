"""Where verdicts come from: files, programs and providers."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.judges import (  # noqa: F401
        batches,
        budget,
        calls,
        collect,
        command_judge,
        endpoint,
        fitted_judge,
        image_header,
        images,
        model_judge,
        models,
        panel_judge,
        prices,
        program,
        progress_bar,
        providers,
        recorded_judge,
        replies,
        request,
        truncation,
        unsent_images,
    )
else:
    __getattr__ = on_first_use(__name__)
