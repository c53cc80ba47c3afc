"""`import`: bring labels, items and verdicts into a workspace, new or not.

`sources` reads what was named, `plan` works out every file's new content without writing any, and
`run` writes them all or none.
"""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.exchange.importing import run, sources  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
