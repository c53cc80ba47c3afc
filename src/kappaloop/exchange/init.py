"""`init`: start a workspace, or add a dimension or workflows to one. It never overwrites a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.exchange import template
from kappaloop.exchange.challenger import challenger_files
from kappaloop.exchange.workflows import repository_of, workflows
from kappaloop.files.writing import csv_text, write_atomic
from kappaloop.loop.model import Model
from kappaloop.loop.names import dimension_of, is_challenger
from kappaloop.loop.policy import Gate
from kappaloop.workspace.dimension import NAME, dimension_names
from kappaloop.workspace.gold import ITEMS, LABELS
from kappaloop.workspace.scale import Scale

DEFAULT = "quality"


class Started(Model):
    written: list[str]
    advice: list[str]
    next: str
    exit_code: int = 0


def init(
    root: Path,
    names: Sequence[str],
    labels: Sequence[str],
    weights: str,
    ci: str | None = None,
    model: str | None = None,
) -> Started:
    if any(map(is_challenger, names)):
        if len(names) > 1 or ci or (list(labels), weights) != (["no", "yes"], "none"):
            raise InputError(
                "a challenger has its dimension's scale. Start one at a time, with no option but "
                "--model."
            )
        name, files, step = challenger_files(root, names[0], model)
        command = f"kappaloop compare {dimension_of(name)}"
        return Started(written=write_new(root, files), advice=[step], next=command)
    if model is not None:
        raise InputError("--model is for a challenger: `kappaloop init DIMENSION@NAME --model ID`.")
    if weights not in ("none", "linear", "quadratic"):
        raise InputError(f"--weights is {weights!r}. Choose none, linear or quadratic.")
    if ci not in (None, "github"):
        raise InputError(f"--ci is {ci!r}. Choose github; docs/ci.md shows what another would run.")
    scale, existing = Scale([label.strip() for label in labels]), dimension_names(root)
    names = list(dict.fromkeys(names or ([] if ci and existing else [DEFAULT])))
    files, advice = dict[str, str](), list[str]()
    if names:
        _require_new(names, existing)
        files |= _dimensions(names, scale.labels, weights)
        advice += _first_steps(names[0], scale.labels)
    if ci:
        jobs = workflows(root)
        files |= jobs
        advice += _ci_steps(root, [path for path in jobs if (root / path).exists()])
    command = "kappaloop calibrate" if names else "kappaloop check"
    return Started(written=write_new(root, files), advice=advice, next=command)


def _require_new(names: Sequence[str], existing: Sequence[str]) -> None:
    taken = {name.casefold(): name for name in existing}
    for name in names:
        if not NAME.fullmatch(name) or len(name.encode()) > 100:
            raise InputError(
                f"{name!r} cannot name a dimension. Use up to 100 letters, digits, - and _. "
                "To start in another folder, run `kappaloop -C DIR init`."
            )
        if (first := taken.setdefault(name.casefold(), name)) in existing:
            raise Refused(
                f"configs/{first}.toml exists already. Add another dimension with "
                "`kappaloop init NAME`, or see what is due with `kappaloop status`."
            )
        if first != name:
            raise InputError(f"{first!r} and {name!r} are the same dimension. Name it once.")


def _dimensions(names: Sequence[str], labels: Sequence[str], weights: str) -> dict[str, str]:
    files = {f"gold/{ITEMS}": "", f"gold/{LABELS}": "id,dimension,rater,label\n"}
    for name in names:
        files |= {
            template.prompt_path(name): template.prompt_text(labels, ["input", "output"]),
            template.verdicts_path(name): "id,label,explanation\n",
            f"configs/{name}.toml": template.config_text(name, labels, weights=weights),
        }
    return files


def _first_steps(name: str, labels: Sequence[str]) -> list[str]:
    gate = Gate()
    size = round(gate.min_items / gate.holdout_share)

    def row(*cells: str) -> str:
        return csv_text(cells, []).strip()

    return [
        f"Put {size} or more items in gold/{ITEMS} (`kappaloop plan` says how many, and "
        '`kappaloop sample` draws them), one a line: {"id": "1", "input": "…", "output": "…"}',
        "Have two raters label them, with every label in use, on the page of `kappaloop label` or "
        f"in gold/{LABELS}: {row('1', name, 'rater-a', labels[-1])}",
        f"Put the judge's verdict on each in {template.verdicts_path(name)}: "
        f"{row('1', labels[-1], 'because …')}",
        f"Write the rubric in {template.prompt_path(name)}. In configs/{name}.toml, name the model "
        "and, if the judge is to gate a build, set `positive`. That file also shows how to have "
        "kappaloop call the model, in place of step 3.",
    ]


def _ci_steps(root: Path, kept: Sequence[str]) -> list[str]:
    steps = [f"{path} exists, and is kept. Delete it to have it written anew." for path in kept]
    if repository_of(root) is None:
        steps.append("Run `git init` in the workspace: the workflows take it for the repository.")
    return [
        *steps,
        "Set the repository variable KAPPALOOP_SOURCE to a path or git URL of kappaloop, which is "
        "not on PyPI: `gh variable set KAPPALOOP_SOURCE`.",
        "For a live judge, add its provider's key as a repository secret. For posts to a chat, add "
        "the secret KAPPALOOP_WEBHOOK_URL.",
        "Commit the workflows with configs/, gold/, state/ and any images that items name.",
    ]


def write_new(root: Path, files: Mapping[str, str]) -> list[str]:
    """Write those of the files that do not exist, and name them."""
    new = [path for path in files if not (root / path).resolve().exists()]
    for path in new:
        write_atomic(root / path, files[path])
    return new
