"""What a drawn look is likely to take, as `plan` and `confirm` both say it."""

from kappaloop.loop.wording import chance_text, count
from kappaloop.session.results import LookCost


def forecast_text(cost: LookCost) -> str:
    """The rest of a sentence whose subject is the look."""
    spread = f" (4 in 5 end within {cost.at_most:,})" * (cost.at_most > cost.likely)
    return (
        f"takes about {count(cost.likely, 'item')}{spread}, and has a {chance_text(cost.chance)} "
        "chance of passing. It takes more if raters slip, or the judge does worse than on "
        "calibration."
    )
