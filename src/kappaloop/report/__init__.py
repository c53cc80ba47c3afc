"""Results as terminal text, JSON, Markdown and HTML."""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.report import (  # noqa: F401
        audit,
        audit_report,
        compare,
        demo,
        diff,
        exchange,
        findings,
        labelling,
        notebook,
        notice,
        page,
        panel,
        probe,
        production,
        status,
        suggest,
        webhook,
    )
else:
    __getattr__ = on_first_use(__name__)
