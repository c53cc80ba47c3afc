"""How many labels it takes, and which items get them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kappaloop.api.base import Commands, StrPath

if TYPE_CHECKING:
    from kappaloop.labelling.plan import Plans
    from kappaloop.labelling.sample import Drawn


class SamplingCommands(Commands):
    def plan(
        self,
        *dimensions: str,
        kappa: float | None = None,
        prevalence: float | None = None,
        mix: Mapping[str, float] | None = None,
        threshold: float | None = None,
        weights: str | None = None,
        rule: str | None = None,
        holdout_share: float | None = None,
        chance: float = 0.8,
    ) -> "Plans":
        """How many labels the holdout and each month's sample need. It changes nothing.

        With `prevalence` or `mix` and no dimension, or where there is no workspace, the plan is
        from the arguments alone. Otherwise they replace what the workspace says.
        """
        from kappaloop.labelling.plan import plan
        from kappaloop.labelling.plan_assumptions import Assumed

        assumed = Assumed(kappa, prevalence, mix, threshold, weights, rule, holdout_share, chance)
        return plan(self.root, dimensions, assumed)

    def sample(
        self,
        pool: StrPath,
        *dimensions: str,
        size: int | None = None,
        name: str | None = None,
        seed: int = 0,
        verdicts: StrPath | None = None,
        verdict_field: str | None = None,
        oversample: str | None = None,
        share: float | None = None,
        cover: bool = False,
        top_up: bool = False,
        encoding: str = "utf-8-sig",
    ) -> "Drawn":
        """Draw unused items from a pool into gold, or into the sample `name`.

        `oversample` gives `share` of the draw to one verdict of the first dimension's judge.
        `top_up` brings a sample up to `size` items in all, by default `firm_items`.
        """
        from kappaloop.labelling.sample import Request, sample
        from kappaloop.session.step import writing
        from kappaloop.workspace.pool import Pool

        judged = None if verdicts is None else self._input(verdicts)
        source = Pool(self._input(pool), encoding, judged, verdict_field)
        request = Request(size, name, seed, oversample, share, cover, top_up)
        with writing(self.root) as workspace:
            return sample(workspace, dimensions, source, request)
