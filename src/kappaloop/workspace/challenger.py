"""A challenger's config: a [judge] table, which takes the place of its dimension's."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path, PurePath

from kappaloop.errors import InputError
from kappaloop.files.tables import read_text
from kappaloop.loop.names import dimension_of
from kappaloop.workspace.config import parse_config
from kappaloop.workspace.dimension import NAME, Dimension, config_path, dimension_from

CHALLENGER = re.compile(f"{NAME.pattern}@{NAME.pattern}")


def challenger_names(root: Path) -> list[str]:
    return sorted(path.stem for path in root.glob("configs/[!.]*@*.toml"))


def read_challenger(dimension: Dimension, name: str) -> Dimension:
    path, own = dimension.root / config_path(name), dimension.root / config_path(dimension.name)
    if not CHALLENGER.fullmatch(name):
        raise InputError.at(path, None, "use letters, digits, - and _ after the @. Rename it.")
    shared = tomllib.loads(read_text(own))
    del shared["judge"]
    text = read_text(path)
    with suppress(tomllib.TOMLDecodeError, RecursionError):  # Parsing it says what is wrong.
        if keys := [key for key in tomllib.loads(text) if key != "judge"]:
            problem = (
                f"a challenger has a [judge] table alone, and takes all else from {own.name}. "
                f"Remove `{keys[0]}`, or move it under [judge] if it is the judge's."
            )
            raise InputError.at(path, None, problem)
    config = parse_config(path, text, shared)
    challenger = dimension_from(dimension.root, name, config)
    if set(challenger.inputs) != set(dimension.inputs):
        fields = ", ".join(f"{{{{ {field} }}}}" for field in dimension.inputs) or "none"
        raise challenger.error(
            f"a challenger sees what the judge of {dimension_of(name)} sees, so its `prompt` "
            f"needs the same placeholders: {fields}. Correct the prompt."
        )
    ours, theirs = (PurePath(each.config.judge.verdicts or "") for each in (challenger, dimension))
    if ours != theirs and ours.name.casefold() == theirs.name.casefold():
        raise challenger.error(
            f"its verdict file is called {ours.name}, like the judge's. In a sample, that name is "
            "all that tells them apart. Rename the file."
        )
    return challenger
