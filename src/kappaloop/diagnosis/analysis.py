"""Why the judge disagrees, from the items that may be shown. Nothing here writes or asks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kappaloop.diagnosis.breakdown import Breakdown, of_judge, of_raters
from kappaloop.diagnosis.clusters import Case, Cluster, find_clusters
from kappaloop.diagnosis.disagreements import Evidence, evidence
from kappaloop.loop.answers import kept
from kappaloop.loop.causes import FOR_PROGRAM
from kappaloop.loop.gate import costs, farthest, to_pairs
from kappaloop.loop.policy import Policy
from kappaloop.loop.rounds import latest_rows
from kappaloop.loop.rows import Row, group_numbers
from kappaloop.loop.visibility import is_held_out
from kappaloop.record.entry import Entry
from kappaloop.record.events import Monitored
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.dimension import Setup

_EARLIER_VERSIONS = 8


def clusters_of(view: DimensionView, found: Evidence | None = None) -> list[Cluster]:
    """The ranked clusters of the latest evidence. Pass `found` if it is already at hand."""
    found = found or evidence(view)
    if found is None or not (rows := found.judged):
        return []
    config = found.config
    cases = to_cases(config, rows, found.inputs, found.explanations, _earlier(view, found))
    ordered = config.ordered
    clusters = find_clusters(cases, config.labels, costs(config), ordered=ordered, mix=config.mix)
    fixes = {} if view.judge.follows_prompt else FOR_PROGRAM
    return [replace(c, fix=fixes.get(c.cause, c.fix)) for c in clusters]


def breakdown_of(view: DimensionView, found: Evidence | None = None) -> Breakdown | None:
    """Figures for each label, slice and rater. None where no item may be read."""
    found = found or evidence(view)
    if found is None or found.entry.evidence is None:
        return None
    if found.raters_failed:
        sides = view.workspace.record.sides()
        stored = view.objects.rows(found.entry.evidence.rows)
        rows = [row for row in latest_rows(stored) if not is_held_out(sides, row.id)]
        return of_raters(found.config, rows, {row.id for row in found.rows})
    return of_judge(found.config, found.judged) if found.judged else None


def to_cases(
    policy: Policy,
    rows: Sequence[Row],
    inputs: Mapping[str, Mapping[str, str]],
    explanations: Mapping[str, str],
    earlier: Sequence[Mapping[str, Row]] = (),
) -> list[Case]:
    """`earlier` has each older version's rows by id, oldest first."""
    code, worst = {label: i for i, label in enumerate(policy.labels)}, farthest(policy)
    pairs = to_pairs(policy, rows)
    columns = zip(rows, pairs.gold.tolist(), pairs.judge.tolist(), group_numbers(rows), strict=True)
    return [
        Case(
            id=row.id,
            gold=gold,
            verdict=verdict,
            unanswered=not row.verdict,
            ratings=tuple(code[label] for label in row.ratings.values()),
            inputs=inputs.get(row.id, {}),
            explanation=explanations.get(row.id, ""),
            slices=dict(zip(policy.slices, row.slices, strict=True)),
            group=str(group),
            weight=row.weight,
            earlier=tuple(
                code.get(str(old.verdict), worst[gold])
                for version in earlier
                if (old := version.get(row.id)) and same_item(old, row)
            ),
        )
        for row, gold, verdict, group in columns
    ]


def same_item(one: Row, other: Row) -> bool:
    return one.item == other.item or bool(one.content and one.content == other.content)


def measures_judge(entry: Entry) -> bool:
    return bool(entry.evidence and entry.measurement and entry.measurement.confusion is not None)


def _earlier(view: DimensionView, found: Evidence) -> list[dict[str, Row]]:
    """The last verdicts of each other version on the same scale."""
    latest = {
        entry.standing.scope: entry.evidence
        for entry in view.lineage
        if measures_judge(entry)
        and not isinstance(entry.details, Monitored)
        and entry.standing.scope != found.entry.standing.scope
    }
    return [
        {row.id: row for row in kept(view.objects.rows(stored.rows)) if row.verdict is not None}
        for stored in list(latest.values())[-_EARLIER_VERSIONS:]
        if stored and view.objects.get(Setup, stored.setup).config.labels == found.config.labels
    ]
