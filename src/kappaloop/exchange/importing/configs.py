"""The config of a dimension that an import starts, or adds a waiver to."""

import tomllib
from collections import Counter

import tomlkit

from kappaloop.errors import Refused
from kappaloop.exchange import template
from kappaloop.exchange.agreement import named_weights
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.fields import related
from kappaloop.exchange.formats.inference import doubt, infer_scale
from kappaloop.exchange.formats.model import Range
from kappaloop.exchange.formats.scores import by_score, order_note
from kappaloop.exchange.importing.edits import Edits
from kappaloop.exchange.importing.items import Items
from kappaloop.exchange.importing.sources import Part, Request
from kappaloop.files.tables import listed, read_text
from kappaloop.loop.rows import MODEL_RATER
from kappaloop.workspace.config import Config
from kappaloop.workspace.scale import Scale


def new_config(
    edits: Edits, name: str, part: Part, items: Items, request: Request, group: str | None
) -> Config:
    """`group` is the field of groups, where the files or --group name one."""
    weights, marks = named_weights(request.weights), part.ratings + part.adjudications
    if request.options.labels:
        scale = Scale(request.options.labels)
    else:
        judged = Counter(mark.label for mark in part.verdicts if not request.options.score)
        scale = infer_scale({mark.label for mark in marks}, judged, weights != "none")
        edits.notes += doubt(scale.labels)
        if request.options.score:
            said = {mark.id: mark.label for mark in part.verdicts}
            scale = by_score(scale, ((mark.id, mark.label) for mark in marks), said)
            edits.notes.append(f"{name}: {order_note(scale.labels)}")
    ids = list(dict.fromkeys(mark.id for mark in marks))
    inputs = items.inputs(ids)
    # With no verdicts there is no prompt yet either, so the user gets one to fill in.
    drafted = bool(inputs) and not part.verdicts and all(map(str.isidentifier, inputs))
    if drafted and not (edits.root / template.prompt_path(name)).exists():
        prompt = template.prompt_text(scale.labels, inputs)
        edits.files[template.prompt_path(name)] = prompt.encode()
    model, prompt_id = _model(part), None if drafted else "v1"
    text = template.config_text(
        name, scale.labels, weights=weights, model=model, inputs=inputs, prompt_id=prompt_id
    )
    document = tomlkit.parse(text)
    if request.options.score:
        _set_score(document, request.options.score)
    records = [items.now.get(id_, {}) for id_ in ids]
    fields = dict.fromkeys(field for record in records for field in record)
    if group := group or next((own for own in sorted(fields) if names.key(own) == "group"), None):
        document["group"] = group
    elif shared := related(ids, {own: [r.get(own) for r in records] for own in fields}, inputs):
        edits.advice.append(
            f'{name}: {shared}: set group = "{shared.field}" in configs/{name}.toml before '
            "`calibrate`."
        )
    text = tomlkit.dumps(document)
    edits.files[f"configs/{name}.toml"] = text.encode()
    seen = f"inputs {listed(inputs)}" if inputs else "no inputs, so copies cannot be noticed"
    edits.advice.append(
        f"Check configs/{name}.toml: labels {listed(scale.labels)}; {seen}; model {model!r}."
    )
    if unseen := [own for own in fields if own not in (*inputs, group, "split", "weight")]:
        edits.advice.append(
            f"{name}: raters and judge will not see {listed(unseen)}. Add any that they need to "
            "`inputs`."
        )
    return Config.model_validate(tomllib.loads(text))


def with_score(edits: Edits, name: str, config: Config, score: Range, measured: bool) -> Config:
    """--score on a dimension that exists. It may be set until the judge has been measured."""
    if config.judge.score == score:
        return config
    file = f"configs/{name}.toml"
    if measured or config.judge.score:
        raise Refused(
            f"{file} does not read scores from {score[0]:g} to {score[1]:g}. Set `score` under "
            "[judge] there, or leave --score out."
        )
    document = tomlkit.parse(read_text(edits.root / file))
    _set_score(document, score)
    edits.files[file] = tomlkit.dumps(document).encode()
    return Config.model_validate(document.unwrap())


def _set_score(document: tomlkit.TOMLDocument, score: Range) -> None:
    ends = [int(end) if end.is_integer() else end for end in score]
    document.setdefault("judge", tomlkit.table())["score"] = ends


def _model(part: Part) -> str:
    """A column's heading, such as `judge` or `judge_tone`, names no model."""
    if not part.verdicts:
        return "unnamed"
    mark = part.verdicts[0]
    name = mark.rater.removeprefix(MODEL_RATER)
    marked = names.JUDGE_OF.fullmatch(names.key(name))
    plain = {"", *names.JUDGE, *names.LABELS}
    heading = names.key(name) in plain or (marked and names.key(mark.dimension) in marked.groups())
    return "unnamed" if heading else name


def require_group(name: str, config: Config, group: str) -> None:
    """Without it, related items would count as independent evidence."""
    if config.group is None:
        raise Refused(
            f"these items come in groups, and configs/{name}.toml has none. Add the line "
            f'group = "{group}" at its top, then run this again.'
        )


def require_same(name: str, config: Config, request: Request) -> None:
    labels, scale = request.options.labels, Scale(config.labels)
    if (labels and list(map(scale.match, labels)) != config.labels) or (
        request.weights and named_weights(request.weights) != config.weighting
    ):
        raise Refused(
            f"configs/{name}.toml has the labels {listed(config.labels)} and the weights "
            f"{config.weighting}. Leave --labels and --weights out, or edit that file."
        )


def waive(edits: Edits, name: str, reason: str) -> None:
    file = f"configs/{name}.toml"
    text = edits.files[file].decode() if file in edits.files else read_text(edits.root / file)
    document = tomlkit.parse(text)
    document.setdefault("humans", tomlkit.table())["single_rater"] = reason
    edits.files[file] = tomlkit.dumps(document).encode()
    edits.counts[name]["waivers"] += 1
