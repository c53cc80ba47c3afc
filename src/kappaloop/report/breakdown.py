"""Figures for each label, slice and rater, in the terminal."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from kappaloop.loop.policy import SLICE_GROUPS
from kappaloop.report.page import Page, one_line

if TYPE_CHECKING:
    from kappaloop.diagnosis.breakdown import Breakdown

_ROWS = 6


def render_breakdown(page: Page, found: "Breakdown", everything: bool = False) -> None:
    most = None if everything else _ROWS
    if found.judged:
        _labels(page, found)
        _slices(page, found, most)
    else:
        rows = [[" against ".join(map(_name, c.labels)), f"{c.items:,}"] for c in found.clashes]
        page.say(f"They split on {found.disagreeing:,} of {found.n:,} items that they share.")
        _table(page, ["labels that clash", "items"], rows, most)
    _raters(page, found, most)


def _labels(page: Page, found: "Breakdown") -> None:
    rows = [
        [_name(x.label), f"{x.n:,}", _figure(x.precision), _figure(x.recall), _figure(x.kappa)]
        for x in found.labels
    ]
    _table(page, ["label", "n", "precision", "recall", "κ against rest"], rows, None)
    if skew := found.skew:
        page.say(
            f'Gold is {skew.share:.0%} "{skew.label}", which makes κ harsh on the rarer labels\' '
            f"errors; Gwet's AC1 ({_figure(skew.ac1)}) and PABAK ({_figure(skew.pabak)}) expect "
            "less agreement by chance, and never gate."
        )


def _slices(page: Page, found: "Breakdown", most: int | None) -> None:
    for field, members in groupby(found.slices, lambda x: x.field):
        rows = [
            [
                _name(x.value or "(empty)"),
                f"{x.n:,}",
                f"{x.wrong:,}",
                _figure(x.kappa),
                " to ".join(map(_figure, x.interval)) if x.interval else "-",
                "thin" * x.thin,
            ]
            for x in members
        ]
        _table(page, [_name(f"slice: {field}"), "n", "wrong", "κ", "interval", ""], rows, most)
    if any(x.thin for x in found.slices):
        page.say(f"A thin slice has under {SLICE_GROUPS} groups, too few to rely on.", "dim")


def _raters(page: Page, found: "Breakdown", most: int | None) -> None:
    rows = [
        [
            " and ".join(one_line(rater, 14) for rater in pair.raters),
            f"{pair.n:,}",
            _figure(pair.kappa),
            *([" and ".join(map(_figure, pair.judge))] if pair.judge else []),
        ]
        for pair in found.raters
    ]
    judged = any(pair.judge for pair in found.raters)
    _table(page, ["raters", "n", "κ", *["judge's κ with each"] * judged], rows, most)
    if judged and not found.judged and not found.judge_beats_raters:
        page.say(
            "The judge agrees with the raters no better than they do with each other. Mend the "
            "rubric first; the judge may need work after that."
        )
    if found.judge_beats_raters:
        page.say(
            "The judge beats the raters: on these items it agrees with them more than they agree "
            "with each other. Clearer labels may raise κ more than another prompt would."
        )


def _table(page: Page, header: list[str], rows: Sequence[list[str]], most: int | None) -> None:
    if not rows:
        return
    page.gap()
    shown = rows[:most]
    page.table([header, *shown], "<>", ["title"])
    if len(shown) < len(rows):
        page.say(f"and {len(rows) - len(shown):,} more with --all", "dim")


def _name(text: str) -> str:
    return one_line(text, 30)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"
