"""When unanswered calls are an outage or a wrong setting, and say nothing about the judge."""

FEWEST_CALLS = 20
LATEST_CALLS = 200
"""A longer run is judged by its latest calls, so that it stops before it has paid for them all."""


def mostly_unanswered(calls: int, unanswered: int) -> bool:
    return calls > 0 and unanswered * 10 >= calls * 9


def is_outage(calls: int, unanswered: int) -> bool:
    """Both counts are of new calls: cached and recorded verdicts are no part of a run."""
    return calls >= FEWEST_CALLS and mostly_unanswered(calls, unanswered)
