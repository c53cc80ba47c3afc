"""Several judges side by side in the terminal, for `compare` and `agree`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kappaloop.loop.wording import chance_text, figure
from kappaloop.report.page import Page, Style

if TYPE_CHECKING:
    from kappaloop.loop.ranking import Ranked, Ranking

Column = tuple[str, Callable[["Ranked"], str]]
UNKNOWN = "–"


def choice_text(ranking: "Ranking", kind: str) -> str:
    judges = {judge.name: judge for judge in ranking.judges}
    if ranking.choice is None:
        return f"no {kind} is likely to pass"
    if judges[ranking.choice].cost is None:
        return f"{ranking.choice} is the best {kind} that is likely to pass"
    return f"{ranking.choice} is the cheapest {kind} that is likely to pass"


def render_ranking(page: Page, ranking: "Ranking", prefix: str = "") -> None:
    """One table, or two where the page is too narrow. A challenger is called by its @NAME."""

    def table(columns: list[Column]) -> list[list[str]]:
        rows = (
            [
                f"@{j.name.removeprefix(prefix)}"
                if prefix and j.name.startswith(prefix)
                else j.name,
                *(cell(j) for _, cell in columns),
            ]
            for j in ranking.judges
        )
        return [["judge", *(title for title, _ in columns)], *rows]

    agreement, practice = columns_of(ranking)
    styles: list[Style] = ["good" if j.name == ranking.choice else "plain" for j in ranking.judges]
    whole = table(agreement + practice)
    for rows in [whole] if page.fits(whole) else [table(agreement), table(practice)]:
        page.gap()
        page.table(rows, "<>", ["dim", *styles])
    page.gap()
    page.say(legend(ranking), "dim")


def columns_of(ranking: "Ranking") -> tuple[list[Column], list[Column]]:
    """How each judge agrees, and what using it is like. An empty column is left out."""
    judges = ranking.judges

    def paired(value: Callable[["Ranked"], int]) -> Callable[["Ranked"], str]:
        return lambda j: "" if j.name == ranking.reference else f"{value(j):,}"

    agreement: list[Column] = [
        ("κ", _kappa),
        ("difference", _difference),
        ("fixed", paired(lambda j: j.fixed)),
        ("broken", paired(lambda j: j.broken)),
    ]
    practice: list[tuple[Column, bool]] = [
        (("unanswered", lambda j: f"{j.unanswered:,}"), True),
        (("coverage", lambda j: f"{j.coverage:.0%}"), any(j.coverage < 1 for j in judges)),
        (("cost", lambda j: dollars(j.cost)), any(j.cost is not None for j in judges)),
        (("time", lambda j: _duration(j.seconds)), any(j.seconds is not None for j in judges)),
        (("chance", _chance), any(j.chance is not None for j in judges)),
    ]
    return agreement, [column for column, shown in practice if shown]


def legend(ranking: "Ranking") -> str:
    titles = {title for title, _ in columns_of(ranking)[1]}
    priced = " and ".join(title for title in ("cost", "time") if title in titles)
    return " ".join(
        filter(
            None,
            [
                f"Intervals are {100 * ranking.confidence:g}%. The difference, and the items fixed "
                f"and broken, are against {ranking.reference}.",
                "They count only the items that both keep." * ("coverage" in titles),
                priced and f"The {priced} {'are' if ' ' in priced else 'is'} for 1,000 items.",
                "The chance is that of passing a look." * ("chance" in titles),
            ],
        )
    )


def dollars(cost: float | None) -> str:
    return UNKNOWN if cost is None else f"${cost:,.{2 if cost >= 0.1 or not cost else 4}f}"


def _kappa(judge: "Ranked") -> str:
    low, high = judge.interval or (-1, 1)
    return f"{figure(judge.kappa)} [{low:.2f}, {high:.2f}]"


def _difference(judge: "Ranked") -> str:
    if (found := judge.difference) is None:
        return ""
    return f"{found.change:+.2f} [{found.interval[0]:+.2f}, {found.interval[1]:+.2f}]"


def _chance(judge: "Ranked") -> str:
    return UNKNOWN if judge.chance is None else chance_text(judge.chance)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
