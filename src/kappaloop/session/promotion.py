"""Whether a challenger can be promoted now. The step and its advice both ask here."""

from pathlib import Path
from shlex import quote

from kappaloop.errors import Refused
from kappaloop.loop.names import dimension_of, former_name
from kappaloop.loop.promotion import require_certified
from kappaloop.loop.wording import listing
from kappaloop.record.failing_samples import require_held
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import open_look
from kappaloop.session.rivals import rival_trails
from kappaloop.session.samples import empty_verdict_files, unmeasured
from kappaloop.workspace.dimension import config_path
from kappaloop.workspace.gold import VERDICTS

WHY = "WHY THIS JUDGE"


def require_promotable(challenger: DimensionView) -> None:
    name, workspace = challenger.name, challenger.workspace
    dimension = DimensionView(workspace, dimension_of(name))
    require_certified(name, challenger.standing, challenger.unnoticed, workspace.now.date())
    others = (entry for trail in rival_trails(challenger) for entry in trail.entries)
    require_held(challenger.objects, name, dimension.standing, challenger.lineage, others)
    if challenger.standing.judge == dimension.standing.judge:
        raise Refused(f"{name} is the same judge as the one that {dimension.name} has already.")
    if open_look(dimension.standing):
        raise Refused(
            f"{dimension.name} has an open look. End it first, with "
            f"`kappaloop confirm {dimension.name} --abandon`."
        )
    _require_samples_taken(challenger)
    former = former_name(dimension.name, dimension.standing.version)
    if former.casefold() in map(str.casefold, workspace.challengers):
        raise Refused(
            f"{config_path(former)} is the name that the former judge will take, and it is in "
            "use. Rename that challenger."
        )


def _require_samples_taken(challenger: DimensionView) -> None:
    """No sample is skipped by a promotion, and none is left with the former judge's verdicts."""
    workspace, name = challenger.workspace, challenger.name
    for folder in unmeasured(challenger):
        gold, sample = workspace.gold(name, folder), Path(folder).name
        labelled = gold.rows and not gold.unlabelled
        files = empty_verdict_files(challenger, folder)
        if files and (labelled or (workspace.root / folder / VERDICTS).exists()):
            raise Refused(f"{name} has no verdicts on sample {sample}. Add {listing(files)}.")
        if labelled:
            raise Refused(
                f"{name} must first hold on sample {sample}. "
                f"Run `kappaloop monitor {quote(sample)} {name}`."
            )


def advice(challenger: DimensionView) -> tuple[str, str]:
    """For a certified challenger with no sample waiting."""
    name, dimension = challenger.name, dimension_of(challenger.name)
    try:
        require_promotable(challenger)
    except Refused as refusal:
        return str(refusal), f"kappaloop status {dimension}"
    return (
        f"It gates nothing until it is promoted. Meanwhile `kappaloop run {dimension}` measures "
        "it on each sample.",
        f'kappaloop promote {name} --why "{WHY}"',
    )
