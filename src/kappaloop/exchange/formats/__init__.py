"""The files that people already have: tables of any layout, and other tools' exports.

`files.read_files` gives their content in one neutral form, and `pairing.pair` gives one
dimension's gold and verdicts as arrays.
"""

from typing import TYPE_CHECKING

from kappaloop.lazy import on_first_use

if TYPE_CHECKING:
    from kappaloop.exchange.formats import inference, model, pairing  # noqa: F401
else:
    __getattr__ = on_first_use(__name__)
