"""Which kind of judge a config describes."""

from kappaloop.judges.command_judge import CommandJudge
from kappaloop.judges.fitted_judge import FittedJudge
from kappaloop.judges.model_judge import ModelJudge
from kappaloop.judges.panel_judge import PanelJudge
from kappaloop.judges.protocol import Judge
from kappaloop.judges.recorded_judge import RecordedJudge
from kappaloop.judges.single_judge import SingleJudge
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.dimension import Dimension


def judge_for(dimension: Dimension) -> Judge:
    judge = _answering(dimension)
    return judge if dimension.config.form.plain else FittedJudge(judge)


def _answering(dimension: Dimension) -> Judge:
    config = dimension.config.judge
    if not config.members:
        return _kind(config)(dimension)
    named = enumerate(zip(config.names, dimension.sources, strict=True))
    members = [_kind(own.config.judge)(own, name, index) for index, (name, own) in named]
    return PanelJudge(dimension, members)


def _kind(config: JudgeConfig) -> type[SingleJudge]:
    if config.recorded:
        return RecordedJudge
    return CommandJudge if config.command else ModelJudge
