"""What the report says of a dimension's other judges. It makes no call."""

from dataclasses import dataclass, field

from kappaloop.improve.compare import known_ranking
from kappaloop.loop.ranking import Ranking
from kappaloop.loop.states import PROMOTE
from kappaloop.record.entry import Entry
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.results import Status
from kappaloop.session.status import inspect


@dataclass(frozen=True)
class Rivals:
    promotions: list[Entry] = field(default_factory=list)
    challengers: dict[str, Status] = field(default_factory=dict)
    ranking: Ranking | None = None
    threshold: float = 0

    @property
    def unranked(self) -> list[str]:
        ranked = {judge.name for judge in self.ranking.judges} if self.ranking else set()
        return [name for name in self.challengers if name not in ranked]


def rivals_of(view: DimensionView, *, ranked: bool) -> Rivals:
    workspace, names = view.workspace, view.workspace.challengers_of(view.name)
    ranking = known_ranking(workspace, view.name) if ranked and names else None
    return Rivals(
        promotions=[entry for entry in view.trail.entries if entry.step == PROMOTE],
        challengers={name: inspect(workspace, name, thorough=False)[0] for name in names},
        ranking=ranking,
        threshold=view.dimension.config.gate.threshold if ranking else 0,
    )
