"""The timeline as shapes. Places are as in `chart`."""

from collections.abc import Sequence
from datetime import datetime

from kappaloop.audit.report_timeline import Period


def time_axis(periods: Sequence[Period]) -> tuple[list[tuple[Period, float, float]], list[str]]:
    """Each period's left edge and width in percent, and the times at the start, middle and end."""
    start, whole = periods[0].start, periods[-1].end - periods[0].start

    def place(moment: datetime) -> float:
        return round(100 * ((moment - start) / whole), 3) if whole else 0

    spans = [(p, place(p.start), place(p.end) - place(p.start) if whole else 100) for p in periods]
    form = "%Y-%m-%d" if whole.days > 1 else "%m-%d %H:%M"
    return spans, [(start + whole * share).strftime(form) for share in (0, 0.5, 1)]
