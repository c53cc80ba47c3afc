"""`init DIMENSION@NAME`: a challenger that starts as a copy of the dimension's judge."""

from itertools import chain, count
from pathlib import Path
from typing import Any

import tomlkit

from kappaloop.errors import InputError, Refused
from kappaloop.files.tables import read_text
from kappaloop.judges.kinds import judge_for
from kappaloop.loop.names import is_kept_for_former
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.rivals import require_not_promoted
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.challenger import CHALLENGER
from kappaloop.workspace.config import JudgeConfig
from kappaloop.workspace.dimension import Dimension, config_path
from kappaloop.workspace.judge_table import judge_table

_HEADING = "# A challenger. Its scale, inputs and policy are in {0}.\n\n"


def challenger_files(root: Path, asked: str, model: str | None) -> tuple[str, dict[str, str], str]:
    """Its name as the dimension spells it, the files to write, and what to do with them."""
    workspace = WorkspaceFiles(root)
    name, dimension = _named(workspace, asked)
    own, text = dimension.config.judge, read_text(root / config_path(dimension.name))
    document, files = tomlkit.parse(judge_table(text)), dict[str, str]()
    table: Any = document["judge"]
    advice = f"Change what you want to try in {config_path(name)}"
    if own.prompt:
        table["prompt"] = _unused(root, f"configs/prompts/{name}", ".md")
        files[table["prompt"]] = read_text(root / own.prompt)
        advice += f", or in {table['prompt']}"
    advice += "."
    if own.recorded:
        table["verdicts"] = _unused(root, f"gold/verdicts/{name}", ".csv")
        files[table["verdicts"]] = "id,label,explanation\n"
        advice += f" Put its verdicts in {table['verdicts']}, or point `verdicts` at their file."
    if model is not None:
        _require_usable(dimension, model)
        table["model"] = model
    files[config_path(name)] = _HEADING.format(config_path(dimension.name)) + document.as_string()
    return name, files, advice


def _named(workspace: WorkspaceFiles, asked: str) -> tuple[str, Dimension]:
    if not CHALLENGER.fullmatch(asked) or len(asked.encode()) > 200:
        raise InputError(
            f"{asked!r} cannot name a challenger. Write DIMENSION@NAME, with letters, digits, "
            "- and _ in the name, such as quality@mini."
        )
    first, _, last = asked.partition("@")
    [dimension] = workspace.select([first])
    name = f"{dimension}@{last}"
    if is_kept_for_former(name):
        raise InputError(f"names such as {name} are kept for former judges. Choose another.")
    if taken := [own for own in workspace.challengers if own.casefold() == name.casefold()]:
        raise Refused(f"{config_path(taken[0])} exists already. Choose another name.")
    require_not_promoted(DimensionView(workspace, name))
    return name, workspace.dimension(dimension)


def _require_usable(dimension: Dimension, model: str) -> None:
    own = dimension.config.judge
    if own.members:
        raise InputError("the judge is a panel. Leave --model out, and edit the members.")
    if not model.strip():
        raise InputError("--model is empty. Give the model's id.")
    judge = JudgeConfig.model_validate(own.model_dump(exclude_unset=True) | {"model": model})
    config = dimension.config.model_copy(update={"judge": judge})
    setup = dimension.setup.model_copy(update={"config": config})
    try:
        judge_for(Dimension(dimension.root, dimension.name, setup)).validate()
    except InputError as error:
        raise InputError(f"--model: {str(error).partition('.toml: ')[2]}") from None


def _unused(root: Path, stem: str, ending: str) -> str:
    """A file that an earlier challenger left may be another judge's by now."""
    paths = (f"{stem}{tag}{ending}" for tag in chain([""], (f"-{n}" for n in count(2))))
    return next(path for path in paths if not (root / path).exists())
