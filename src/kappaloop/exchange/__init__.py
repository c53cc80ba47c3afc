"""`init`, `demo`, `agree`, `import` and `export`, and other tools' formats."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.exchange import (  # noqa: F401
        agree,
        agree_in_workspace,
        agreement,
        demo,
        erasing,
        export,
        formats,
        importing,
        init,
    )
else:
    __getattr__ = on_first_use(__name__)
