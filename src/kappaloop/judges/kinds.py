"""Which kind of judge a config describes."""

from kappaloop import judges
from kappaloop.judges.protocol import Judge
from kappaloop.judges.single_judge import SingleJudge
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.dimension import Dimension


def judge_for(dimension: Dimension) -> Judge:
    judge = _answering(dimension)
    return judge if dimension.config.form.plain else judges.fitted_judge.FittedJudge(judge)


def _answering(dimension: Dimension) -> Judge:
    config = dimension.config.judge
    if not config.members:
        return _kind(config)(dimension)
    named = enumerate(zip(config.names, dimension.sources, strict=True))
    members = [_kind(own.config.judge)(own, name, index) for index, (name, own) in named]
    return judges.panel_judge.PanelJudge(dimension, members)


def _kind(config: JudgeConfig) -> type[SingleJudge]:
    if config.recorded:
        return judges.recorded_judge.RecordedJudge
    return judges.command_judge.CommandJudge if config.command else judges.model_judge.ModelJudge
