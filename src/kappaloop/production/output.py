"""Where `items` and `judge` may write."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError, KappaloopError
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.gold import ADJUDICATED, GOLD, ITEMS, LABELS, VERDICTS
from kappaloop.workspace.queues import ASKED

JSONL = (".jsonl", ".ndjson")


def jsonl_text(records: Iterable[Mapping[str, Any]]) -> str:
    """ASCII, so that no character of an item or a verdict can steer a terminal."""
    return "".join(json.dumps(record) + "\n" for record in records)


def require_output(
    workspace: WorkspaceFiles, output: Path, endings: Sequence[str], source: Path | None = None
) -> None:
    """Refuse, before any work is paid for, a file that cannot or must not be replaced."""
    target, root = output.resolve(), workspace.root.resolve()
    if output.suffix.lower() not in endings or target.is_dir():
        raise InputError.at(
            output, None, f"--output must be a file ending in {' or '.join(endings)}."
        )
    kept = {source.resolve()} if source else set()
    for name in (*workspace.names, *workspace.challengers):
        with suppress(KappaloopError):
            judge = workspace.judge(name)
            kept |= {(root / file.path).resolve() for file in judge.files(GOLD)}
            # A member's file may stand beside any items: a sample's, or those given to `judge`.
            beside = [
                str(target.parent.parent),
                *([str(source.resolve().parent)] if source else []),
            ]
            files = (file for place in beside for file in judge.files(place))
            kept |= {Path(file.path).resolve() for file in files if file.source.member}
    in_gold = target.is_relative_to((root / GOLD).resolve())
    if (
        target in kept
        or (in_gold and target.name.casefold() in (ITEMS, LABELS, ADJUDICATED, ASKED))
        or (in_gold and target.name.casefold() == VERDICTS and target.exists())
        or any(target.is_relative_to((root / own).resolve()) for own in ("configs", "state"))
    ):
        problem = "this is an input or a part of the record. Give --output another file."
        raise InputError.at(output, None, problem)
