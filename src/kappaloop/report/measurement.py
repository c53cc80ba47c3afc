"""A measurement in the terminal."""

from kappaloop.loop.conditions import Condition
from kappaloop.loop.measurement import Measurement, band
from kappaloop.loop.wording import count, figure
from kappaloop.report.coverage import coverage_text
from kappaloop.report.page import Page, Style, one_line


def workspace(found: Measurement) -> str:
    """What this κ means for the user. It never outruns the gate."""
    kappa = found.kappa
    if kappa is None:
        return "No agreement beyond chance can be shown."
    if found.interval and found.interval[1] < 0:
        return "Worse than chance: the labels look reversed."
    if kappa < 0:
        return "No better than chance. Unless the labels are reversed, reject this judge."
    if kappa < 0.4 and not found.passed:
        return "Reject this judge."
    if kappa < 0.6:
        return "Rework this judge." if not found.passed else "It meets a low bar. Spot-check it."
    if not found.passed:
        return "The gate is not passed, so do not rely on this judge."
    if found.side == "calibration":
        return "Promising, but only the holdout is evidence."
    if found.side not in ("holdout", "sample"):
        return "Promising, if the judge was not tuned on these items. This is no certificate."
    low = found.interval[0] if found.interval else -1
    needs = next((c.needs for c in found.conditions if c.key in ("kappa", "lower_bound")), 1)
    if low < max(needs, 0.6):
        return f"It passes, but on these items κ could be as low as {low:.2f}. Spot-check it."
    return "It can stand in for the raters." if kappa > 0.8 else "Use it with spot checks."


def band_range(low: float, high: float) -> str:
    """The names for both ends of the interval, since κ may be anywhere in it."""
    return " to ".join(dict.fromkeys(str(band(end)) for end in (low, high)))


def weighting(found: Measurement) -> str:
    return "unweighted" if found.weights == "none" else f"{found.weights} weights"


def agreement_name(found: Measurement) -> str:
    """With weights a near miss earns part credit, so the figure is not the matrix's diagonal."""
    return "raw agreement" if found.weights == "none" else "weighted agreement"


def condition_cells(condition: Condition, found: Measurement) -> list[str]:
    """Result, name, value and bound. A near miss gets the digits that show it."""
    value, needs = condition.value, condition.needs
    whole = needs > 1 or condition.key == "groups"
    digits = 0 if whole else 2
    while (
        not condition.passed and value is not None and round(value, digits) >= needs and digits < 9
    ):
        digits += 1
    result = "pass" if condition.passed else "FAIL"
    weighted = found.weights != "none" and condition.key in ("agreement", "slice_agreement")
    ungrouped = condition.key == "groups" and found.groups == found.n
    return [
        result,
        "items" if ungrouped else "weighted " * weighted + condition.name,
        figure(value, digits),
        f"needs {needs:g}",
    ]


def render_measurement(page: Page, found: Measurement) -> None:
    if found.confusion is not None:
        low, high = found.interval or (-1, 1)
        words = f": {band_range(low, high)}" if found.band else ""
        page.say(
            f"κ {figure(found.kappa)} ({weighting(found)}), {(found.confidence or 0) * 100:g}% "
            f"interval {low:.2f} to {high:.2f}{words}. {workspace(found)}"
        )
        groups = f" in {count(found.groups or 0, 'group')}" if found.groups != found.n else ""
        page.say(
            f"n {found.n:,}{groups}; {agreement_name(found)} {figure(found.agreement)}, "
            f"by chance {figure(found.chance)}; {found.unanswered:,} unanswered"
            + (", each counted as the label farthest from gold" if found.unanswered else "")
        )
    if found.coverage is not None:
        page.say(coverage_text(found), hang=2)
    if humans := found.humans:
        name = "Cohen's κ" if humans.coefficient == "kappa" else "Krippendorff's α"
        shared = count(humans.n, "shared item")
        both = ", counting calibration" * (found.side == "holdout")
        page.say(f"raters: {name} {figure(humans.value)} on {shared}{both}")
    else:
        page.say("raters: one, so their own agreement is unknown")
    if found.confusion is not None:
        page.gap()
        _matrix(page, found.labels, found.confusion)
    if found.conditions:
        page.gap()
        styles: list[Style] = ["plain" if c.passed else "bad" for c in found.conditions]
        page.table([condition_cells(c, found) for c in found.conditions], "<<><", styles)
    for note in found.notes:
        page.say(note, "warn")


def _matrix(page: Page, labels: list[str], counts: list[list[int]]) -> None:
    """The margins are the two label distributions. Where space is short, labels get numbers."""
    names = [one_line(label, 16) for label in labels]
    numbers = [f"#{place}" for place in range(1, len(labels) + 1)]
    numbered = [f"{n} {one_line(label, 30)}" for n, label in zip(numbers, labels, strict=True)]
    forms = [(names, names)] * (len(set(names)) == len(names)) + [(numbered, numbers)]
    for sides, tops in forms:
        if page.fits(rows := _cells(sides, tops, counts)):
            page.table(rows, "<>", ["dim"])
            return
    wrong = [(n, g, j) for g, row in enumerate(counts) for j, n in enumerate(row) if n and g != j]
    page.say(
        f"The matrix of {len(labels)} labels is too wide to show. --json has it."
        + " The commonest errors:" * bool(wrong)
    )
    worst = sorted(wrong, key=lambda cell: -cell[0])[:10]
    errors = [[one_line(labels[g], 30), one_line(labels[j], 30), n] for n, g, j in worst]
    if errors:
        page.table([["gold", "judge", "items"], *errors], "<<>", ["dim"])


def _cells(sides: list[str], tops: list[str], counts: list[list[int]]) -> list[list[object]]:
    n = sum(map(sum, counts)) or 1
    columns = [sum(column) for column in zip(*counts, strict=True)]
    return [
        ["gold \\ judge", *tops, "all", ""],
        *(
            [name, *row, sum(row), f"{sum(row) / n:.0%}"]
            for name, row in zip(sides, counts, strict=True)
        ),
        ["all", *columns, sum(columns), ""],
        ["", *(f"{total / n:.0%}" for total in columns), "", ""],
    ]
