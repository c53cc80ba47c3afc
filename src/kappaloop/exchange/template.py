"""The config and prompt that a new dimension starts with."""

import json
from collections.abc import Sequence

from kappaloop.workspace.prompt import UNWRITTEN_RUBRIC

PROMPT = """\
# Role
You are a careful reviewer. Judge only what you are shown.

# Rubric
{rubric}
{labels}

# Examples

# Task
{fields}

Give the label that the rubric calls for.
"""

CONFIG = """\
# One dimension: one question, with its own labels, judge and state. Paths start at the workspace.

labels = {labels}  # the order matters when weights are set
# positive = {last}  # what `kappaloop gate` counts as a pass; set it before the freeze
weights = {weights}  # none | linear | quadratic
{inputs}  # what judge and raters see; default: the prompt's placeholders
# slices = ["topic"]  # item fields to break results down by
# group = "prompt_id"  # items that share this field are not independent

[judge]
{prompt}
# Verdicts that another tool recorded, with the columns id,label. Name the model that gave them.
model = {model}
verdicts = {verdicts}
# To have kappaloop call the model, delete `verdicts` and name the provider too:
# model = "openrouter:qwen/qwen3-32b"  # or openai:, anthropic:, azure:, bedrock:, vertex:, foundry:
# settings = {{ }}  # sent as written; recent Claude and reasoning models refuse `temperature`
# Or, in place of `verdicts`, have it run your own program:
# command = ["python", "judge.py"]  # reads items and writes {{"id": …, "label": …}}, as JSONL
# watch = ["judge.py"]  # files that are frozen with the judge

[gate]
# threshold = 0.6  # on the holdout, κ's lower bound must reach it
# min_items = 50  # the fewest independent holdout items
# min_agreement = 0.8
# min_coverage = 0.5  # lets the judge hand the items that it is least sure of to people
# holdout_share = 0.5  # small gold: 1 for an untuned judge's only look, 0 for a drawn look

[humans]
# single_rater = "why one rater is enough"  # otherwise two must share 20 items or more

[monitor]
# every_days = 31
"""


def verdicts_path(name: str) -> str:
    return f"gold/verdicts/{name}-v1.csv"


def prompt_path(name: str) -> str:
    return f"configs/prompts/{name}.md"


def prompt_text(labels: Sequence[str], inputs: Sequence[str]) -> str:
    return PROMPT.format(
        rubric=UNWRITTEN_RUBRIC,
        labels="\n".join(f"- {label}:" for label in labels),
        fields="\n\n".join(f"{name.capitalize()}: {{{{ {name} }}}}" for name in inputs),
    )


def config_text(
    name: str,
    labels: Sequence[str],
    *,
    weights: str = "none",
    model: str = "my-judge",
    inputs: Sequence[str] = (),
    prompt_id: str | None = None,
) -> str:
    """With `prompt_id` the prompt is kept elsewhere, and no prompt file is named."""
    return CONFIG.format(
        labels=_toml(list(labels)),
        last=_toml(labels[-1]),
        weights=_toml(weights),
        inputs=f"inputs = {_toml(list(inputs))}" if inputs else '# inputs = ["input", "output"]',
        prompt=f"prompt_id = {_toml(prompt_id)}"
        if prompt_id
        else f"prompt = {_toml(prompt_path(name))}",
        model=_toml(model),
        verdicts=_toml(verdicts_path(name)),
    )


def _toml(value: object) -> str:
    # JSON's strings and lists are TOML's too, except for this one character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
