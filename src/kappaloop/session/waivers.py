"""A certificate's waivers, from the record alone. `confirm` and `audit verify` both ask here."""

from collections.abc import Sequence
from dataclasses import dataclass

from kappaloop.judges.protocol import Judge
from kappaloop.loop.dealt import edits
from kappaloop.loop.gate import point, to_pairs, without_mix
from kappaloop.loop.policy import loosenings
from kappaloop.loop.rows import HOLDOUT, Row, count_groups, on
from kappaloop.loop.unevenness import ENOUGH_GROUPS, too_uneven
from kappaloop.loop.waivers import (
    Waiver,
    of_labels,
    of_policy,
    on_items,
    unexplained_weights,
    waiver,
)
from kappaloop.loop.wording import count, figure, listing
from kappaloop.record.entry import Entry
from kappaloop.record.events import Changed, Confirmed, Vouched
from kappaloop.record.objects import Objects
from kappaloop.workspace.dimension import Setup
from kappaloop.workspace.gold import GOLD


@dataclass(frozen=True)
class LookEvidence:
    """All that a look's waivers follow from."""

    objects: Objects
    judge: Judge
    rows: Sequence[Row]
    details: Confirmed
    earlier: Sequence[Entry]
    """The dimension's entries before the look."""
    drawn: Sequence[Row]
    """Every item that `sample` drew, with the weight that it wrote."""

    def of_evidence(self) -> list[Waiver]:
        config, holdout = self.judge.dimension.config, on(HOLDOUT, self.rows)
        dealt = self.objects.rows(self.details.dealt) if self.details.dealt else []
        family = config.judge.same_family
        uneven = self._dealt and too_uneven(self.rows, count_groups(holdout))
        return [
            *of_policy(config),
            *of_labels(config, self.rows),
            *edits(dealt, self.rows),
            *on_items("no_identity", sum(not row.copy_keys for row in holdout)),
            *waiver("uneven", uneven, ENOUGH_GROUPS),
            *self._of_mix(holdout),
            *waiver("outside", self.judge.files(GOLD)),
            *waiver("forced", self.details.anyway),
            *waiver("same_family", family, config.generator, family),
        ]

    def of_history(self) -> list[Waiver]:
        setup, entries = self.judge.dimension.setup, self.earlier
        snapshots = [(e, e.standing.snapshot.setup) for e in entries if e.standing.snapshot]
        first = self.objects.get(Setup, snapshots[0][1]) if snapshots else setup
        loosened = loosenings(first.config, setup.config)
        vouched_for = {
            source.judge_fingerprint
            for entry, digest in snapshots
            if entry.event(Vouched).same_verdicts
            for source in self.objects.get(Setup, digest).sources
        }
        own = {source.judge_fingerprint for source in setup.sources}
        moved = sum(entry.event(Changed).toward_judge for entry in entries)
        return [
            *on_items("own_weights", unexplained_weights(self._dealt, self.drawn)),
            *waiver("vouched", self.details.same_verdicts or own & vouched_for),
            *waiver("loosened", loosened, listing(loosened)),
            *waiver("moved", moved, count(moved, "gold label")),
        ]

    @property
    def _dealt(self) -> list[Row]:
        """The holdout, unless it was drawn: then its weights and groups are the draw's own."""
        return [] if self.details.draw else on(HOLDOUT, self.rows)

    def _of_mix(self, holdout: Sequence[Row]) -> list[Waiver]:
        config = self.judge.dimension.config
        if not config.gate.mix:
            return []
        pairs = to_pairs(config, holdout)
        mixed, own = point(config, pairs)[0], point(without_mix(config), pairs)[0]
        return waiver("mix", round(mixed or 0, 2) > round(own or 0, 2), figure(mixed), figure(own))
