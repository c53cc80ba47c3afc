"""How results show in a notebook. Their classes lie below `report`, so the methods go on here."""

from typing import Any

from kappaloop import report
from kappaloop.loop.measurement import Measurement
from kappaloop.session.results import Result


def _html(result: Measurement | Result) -> str:
    return report.notebook.to_html(result)


def _short(result: Measurement | Result) -> str:
    return report.notebook.to_line(result)


def install() -> None:
    kind: Any
    for kind in (Measurement, Result):
        kind._repr_html_, kind.__repr__ = _html, _short
