"""What a step found besides its measurement, in the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from kappaloop.diagnosis.breakdown import Breakdown
from kappaloop.diagnosis.clusters import Cluster
from kappaloop.diagnosis.disagreements import Disagreement
from kappaloop.diagnosis.drift import Drift
from kappaloop.diagnosis.expert import ExpertNote, causes_of
from kappaloop.loop.wording import chance_text, count, figure, listing
from kappaloop.report.breakdown import render_breakdown
from kappaloop.report.coverage import render_fitting
from kappaloop.report.diff import render_diff
from kappaloop.report.forecast import forecast_text
from kappaloop.report.item_text import render_field
from kappaloop.report.page import Page, one_line
from kappaloop.report.weighing import render_weighing
from kappaloop.session.results import Status
from kappaloop.steps.results import StepResult, StepStatus

_TEXT = 200
_A_CELL = 3
_CELLS = 6


def render_chance(page: Page, status: Status) -> None:
    if isinstance(status, StepStatus) and status.chance is not None:
        page.say(f"Beforehand, the look had a {chance_text(status.chance)} chance of passing.")


def render_findings(page: Page, status: Status, everything: bool) -> None:
    if not isinstance(status, StepStatus):
        return
    if status.drawn_look:
        page.say(f"Going by calibration, a drawn look {forecast_text(status.drawn_look)}")
    if status.diff:
        page.gap()
        render_diff(page, status.diff, most=40)
    if status.panel:
        page.gap()
        render_weighing(page, status.panel)
    measured = next((e.measurement for e in status.steps if e.step.endswith("calibrate")), None)
    if status.fitting and measured and measured.confusion:
        page.gap()
        render_fitting(page, status.fitting, measured)
    if status.drift:
        _drift(page, status.drift)
    if not status.basis:
        return
    page.gap()
    page.say(status.basis)
    if (figures := status.breakdown) is None:
        return
    if figures.judged:
        _clusters(page, status.clusters, figures, {d.id: d for d in status.disagreements})
    _review(page, status.review, everything)
    render_breakdown(page, figures, everything)
    _disagreements(page, status.disagreements, figures.judged, everything)
    if figures.judged and not status.review and any(own.inputs for own in status.disagreements):
        page.say("An expert can answer each of these on a page: `label --review`.", "dim")
    page.gap()
    if status.deferring:
        page.say(status.deferring.sentence, "good")
        page.gap()


def render_ranking(page: Page, result: StepResult) -> None:
    """Which dimension disagrees most. `result` has them in that order."""
    rows = [["dimension", "between", "disagree", "", "top cause"]]
    for name, status in result.dimensions.items():
        if (figures := status.breakdown) and figures.n:
            top = next((c.cause for c in status.clusters), "none" if figures.judged else "rubric")
            between = "judge and gold" if figures.judged else "raters"
            share = f"{figures.disagreeing / figures.n:.0%}"
            rows.append([name, between, f"{figures.disagreeing:,} of {figures.n:,}", share, top])
    if len(rows) > 2:
        page.say(f"{rows[1][0]} disagrees most", "title")
        with page.indented():
            page.table(rows, "<<>><", ["dim"])
        page.line()


def _drift(page: Page, drift: Drift) -> None:
    page.gap()
    page.say(f"why the sample failed: {drift.summary}", "title", hang=2)
    answers = {True: "moved", False: "no sign", None: "cannot tell"}
    with page.indented():
        for name, shift in (("mix", drift.mix), ("judge", drift.judge), ("raters", drift.raters)):
            text = f"{name}: {answers[shift.moved]}. {shift.evidence}"
            page.say(text, "warn" if shift.moved else "plain", hang=2)
        if (anchors := drift.anchors) is None:
            return
        if anchors.changed:
            page.say(f"anchors with a new label: {listing(anchors.changed)}", hang=2)
        left_out = {
            "not yet labelled": anchors.unlabelled,
            "held out": anchors.held_out,
            "not in calibration at the freeze": anchors.unknown,
        }
        if text := ", ".join(f"{n:,} {why}" for why, n in left_out.items() if n):
            page.say(f"anchors left out: {text}", hang=2)


def _clusters(
    page: Page,
    clusters: Sequence[Cluster],
    figures: Breakdown,
    items: Mapping[str, Disagreement],
) -> None:
    if not figures.disagreeing:
        page.say("The judge agrees with gold on every one of them.")
        return
    wrong = count(figures.disagreeing, "disagreement")
    if not clusters:
        page.say(
            f"No cluster stands out among {wrong}: they look random, or are too few to show a "
            "pattern. No cause is proposed, so read them below."
        )
        return
    covered = len({id_ for cluster in clusters for id_ in cluster.ids})
    page.say(f"{covered:,} of {wrong} fall in {count(len(clusters), 'cluster')}.")
    for number, cluster in enumerate(clusters, 1):
        page.gap()
        page.say(f"{number}. {cluster.title}", "title", hang=3)
        with page.indented(3):
            page.say(
                f"{count(cluster.size, 'item')}; κ {figure(figures.kappa)} → "
                f"{figure(cluster.kappa_if_fixed)} if fixed; proposed cause: {cluster.cause}"
            )
            page.say(f"evidence: {cluster.evidence}", hang=2)
            page.say(f"fix: {cluster.fix}", hang=2)
            for item in (items[id_] for id_ in cluster.examples):
                page.say(f"example {item.id}: {_cell(item, judged=True)}", hang=2)
                _texts(page, item, 2 * page.width - 30)


def _review(page: Page, notes: Sequence[ExpertNote], everything: bool) -> None:
    if not notes:
        return
    page.gap()
    people = listing(sorted({own.rater for own in notes}))
    page.say(f"{people} reviewed {count(len(notes), 'item')}", "title")
    with page.indented():
        for cause, size in Counter(causes_of(notes).values()).most_common():
            page.say(f"{cause}: {count(size, 'item')}")
            own = [note for note in notes if note.cause == cause]
            with page.indented():
                for note in own if everything else own[:_A_CELL]:
                    text = one_line(f"{note.id}: {note.note}", None if everything else _TEXT)
                    page.say(text, "dim", hang=2)


def _disagreements(
    page: Page, found: Sequence[Disagreement], judged: bool, everything: bool
) -> None:
    cells = [(title, list(items)) for title, items in groupby(found, lambda d: _cell(d, judged))]
    cells.sort(key=lambda cell: -len(cell[1]))
    listed = 0
    for title, items in cells if everything else cells[:_CELLS]:
        page.gap()
        page.say(f"{title}: {count(len(items), 'item')}", "title")
        with page.indented():
            for item in items if everything else items[:_A_CELL]:
                ratings = ", ".join(f"{rater} {label}" for rater, label in item.ratings.items())
                page.say(f"{item.id} ({ratings or 'adjudicated'})", hang=4)
                _texts(page, item, None if everything else _TEXT)
                listed += 1
    if listed < len(found):
        page.gap()
        page.say(f"{len(found) - listed:,} more, in full: `attribute --show --all`.", "dim")


def _cell(item: Disagreement, judged: bool) -> str:
    if not judged:
        return f"raters split, gold {item.gold or 'tied'}"
    return f"gold {item.gold}, judge {item.verdict or 'unanswered'}"


def _texts(page: Page, item: Disagreement, most: int | None) -> None:
    with page.indented():
        for name, text in item.inputs.items():
            render_field(page, name, text, most, "dim")
        for rater, note in item.notes.items():
            page.say(one_line(f"note from {rater}: {note}", most), hang=2)
        if item.explanation:
            page.say(one_line(f"judge: {item.explanation}", most), hang=2)
