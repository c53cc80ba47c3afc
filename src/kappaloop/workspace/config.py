"""A dimension's TOML file, validated."""

import tomllib
from difflib import get_close_matches
from pathlib import Path, PurePath
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, Field, JsonValue, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from kappaloop.errors import InputError
from kappaloop.files.cells import spell
from kappaloop.files.tables import read_text
from kappaloop.loop.answers import Form
from kappaloop.loop.model import Model, later_field
from kappaloop.loop.policy import Count, Policy, Reason
from kappaloop.workspace.scale import Scale

MAX_MEMBERS = 25
_LARGEST = 1e15
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".r", ".ps1", ".jar")


class Source(Model):
    """Where verdicts come from: the judge, or one member of a panel."""

    model: Reason = Field(description="provider:id; with `verdicts` or `command`, any id.")
    prompt_id: Reason | None = Field(None, description="The name of a prompt kept elsewhere.")
    settings: dict[str, JsonValue] = Field({}, description="Sent to the provider, and frozen.")
    verdicts: str | None = Field(None, description="A file of verdicts recorded by another tool.")
    command: list[str] | None = Field(None, min_length=1, description="Your own program.")
    watch: list[str] = Field([], description="Files or folders that are frozen with the judge.")
    base_url: str | None = Field(None, description="An OpenAI-compatible server.")
    key_variable: str | None = later_field(
        description="The variable with the key for `base_url`. Default: KAPPALOOP_API_KEY."
    )

    @property
    def recorded(self) -> bool:
        return self.verdicts is not None

    @property
    def scripts(self) -> list[str]:
        """The words of `command` that name source code, which is watched without being listed."""
        return [word for word in self.command or [] if word.lower().endswith(_SCRIPTS)]


class JudgeConfig(Source):
    prompt: str | None = Field(None, description="The prompt's file.")
    same_family: Reason | None = Field(
        None, description="Why a judge of the generator's own family is acceptable."
    )
    timeout: float = Field(120, gt=0, description="Seconds to wait for one verdict.")
    concurrency: Count = Field(8, le=256, description="Calls in flight at once.")
    members: list[Source] = Field(
        [], max_length=MAX_MEMBERS, description="Makes the judge a panel, which shares one prompt."
    )
    vote: Literal["majority", "weighted"] | None = Field(
        None, description="How a panel decides. Weights are fitted on calibration."
    )
    claims: Reason | None = Field(
        None, description="The input that `panel` splits into claims. No verdict depends on it."
    )
    score: tuple[float, float] | None = later_field(
        description="[LOW, HIGH]: the judge answers with a number, higher for later labels."
    )
    cuts: list[float] | None = later_field(
        description="The score at which each label after the first starts. Default: fitted."
    )
    ask_confidence: bool = later_field(False, description="Ask a model how sure it is.")
    unsure: Reason | None = later_field(description="The answer by which the judge defers.")

    @field_validator("score", mode="before")
    @classmethod
    def _a_range(cls, value: object) -> object:
        ends = value if isinstance(value, list | tuple) else []
        numbers = len(ends) == 2 and all(type(end) in (int, float) for end in ends)
        if value is not None and not (numbers and -_LARGEST < ends[0] < ends[1] < _LARGEST):
            raise ValueError("must be the lowest score and then the highest, such as [0, 1]")
        return value

    @model_validator(mode="before")
    @classmethod
    def _name_panel(cls, raw: Any) -> Any:
        return {"model": "panel", **raw} if isinstance(raw, dict) and raw.get("members") else raw

    @model_validator(mode="after")
    def _whole_panel(self) -> Self:
        if not self.members:
            if self.vote or self.claims:
                raise ValueError("has `vote` or `claims`, which need [[judge.members]]. Add them")
            return self
        if len(self.members) < 2:
            raise ValueError("has one member. Add another, or move its keys up to [judge]")
        if self.vote is None:
            raise ValueError('needs `vote = "weighted"` or "majority", above the first member')
        if own := [
            key for key in ("verdicts", "command", "base_url", "key_variable") if getattr(self, key)
        ]:
            raise ValueError(f"is a panel, so `{own[0]}` belongs to a member. Move it there")
        if self.claims and any(self.filed):
            raise ValueError(
                "has `claims`, which a recorded member cannot judge. Remove one of them"
            )
        files = [PurePath(m.verdicts).name.casefold() for m in self.members if m.verdicts]
        if len(set(files)) < len(files):
            raise ValueError("has two members whose verdict files share a name. Rename one")
        alike = [own.model_dump(exclude={"verdicts", "key_variable"}) for own in self.sources]
        for number, source in enumerate(self.sources, 1):
            if (first := alike.index(alike[number - 1]) + 1) != number:
                raise ValueError(
                    f"has members {first} and {number} that are one judge. Remove one, or tell "
                    "them apart by `prompt_id`, or by `settings` such as a seed"
                )
            if problem := source._problem():
                raise ValueError(f"member {number} {problem}")
        return self

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if not self.members and (problem := self._problem()):
            raise ValueError(problem)
        return self

    def _problem(self) -> str | None:
        if self.prompt and self.prompt_id:
            return "has both `prompt` and `prompt_id`. Keep one"
        if self.verdicts and self.command:
            return "has both `verdicts` and `command`. Keep one"
        if not (self.prompt or self.prompt_id or self.command):
            return 'needs `prompt = "FILE"`, or `prompt_id = "NAME"` if kept elsewhere'
        return None

    @property
    def sources(self) -> "list[JudgeConfig]":
        """Each member as the judge that it would be alone. A judge that is no panel is its own."""
        return [
            self.model_copy(
                update=dict(member)
                | {"members": [], "vote": None, "claims": None}
                | {"settings": self.settings | member.settings, "watch": self.watch + member.watch}
                | ({"prompt": None} if member.prompt_id else {"prompt_id": self.prompt_id})
            )
            for member in self.members
        ] or [self]

    @property
    def names(self) -> list[str]:
        """What the members are called: by their models, numbered where they share one."""
        models = [member.model for member in self.members]
        return [f"{m} #{n}" if models.count(m) > 1 else m for n, m in enumerate(models, 1)]

    @property
    def filed(self) -> list[bool]:
        """For each source, whether its verdicts come from a file."""
        return [source.recorded for source in self.members or [self]]

    @property
    def needs_items(self) -> bool:
        """Verdicts that are all in files can be measured on ids alone."""
        return not all(self.filed)


class Config(Policy):
    inputs: list[str] | None = Field(
        None, description="What judge and raters see. Default: the prompt's placeholders."
    )
    images: list[str] | None = Field(
        None, description="The inputs that hold paths of images. Default: told by their endings."
    )
    generator: Reason | None = Field(None, description="The id of the model that is judged.")
    encoding: str = Field("utf-8-sig", description="The encoding of items, labels and verdicts.")
    judge: JudgeConfig

    @property
    def form(self) -> Form:
        return Form(self.judge.score, self.gate.min_coverage is not None, self.judge.unsure)

    @property
    def passing(self) -> list[str]:
        """The labels that count as a pass."""
        return [self.positive] if isinstance(self.positive, str) else list(self.positive or ())

    @model_validator(mode="before")
    @classmethod
    def _spell_labels(cls, raw: Any) -> Any:
        """Give every mention of a label its declared spelling."""
        if not isinstance(raw, dict) or not isinstance(raw.get("labels"), list):
            return raw
        scale = Scale([spell(label) for label in raw["labels"]])

        def declared(value: object, key: str) -> str:
            if (label := scale.match(value)) is None:
                raise ValueError(f"{key} names {value!r}, which is not one of {scale.labels}")
            return label

        raw = {**raw, "labels": list(scale.labels)}
        if (positive := raw.get("positive")) is not None:
            listed = positive if isinstance(positive, list) else [positive]
            named = {declared(label, "positive") for label in listed}
            if not 0 < len(named) < len(scale.labels):
                raise ValueError("positive must name at least one label, and leave one that fails")
            # One spelling for one meaning, so that neither order nor brackets void a certificate.
            passing = [label for label in scale.labels if label in named]
            raw["positive"] = passing if passing[1:] else passing[0]
        for key in ("mix", "min_recall"):
            if isinstance(gate := raw.get("gate"), dict) and isinstance(gate.get(key), dict):
                raw["gate"] = {**gate, key: {declared(k, key): v for k, v in gate[key].items()}}
        return raw

    @field_validator("weights", mode="before")
    @classmethod
    def _known_weights(cls, value: object) -> object:
        if isinstance(value, str) and value.lower() not in ("none", "linear", "quadratic"):
            raise ValueError('must be "none", "linear", "quadratic" or a matrix of costs')
        return value.lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        k = len(self.labels)
        if (mix := self.gate.mix) is not None and (
            len(mix) != k or abs(sum(mix.values()) - 1) > 0.011
        ):
            raise ValueError("mix needs a share for every label, and the shares must sum to 1")
        if not isinstance(costs := self.weights, str):
            if len(costs) != k or any(len(row) != k for row in costs):
                raise ValueError(f"weights must have {k} rows of {k} costs, in the labels' order")
            cells = [(i == j, cost) for i, row in enumerate(costs) for j, cost in enumerate(row)]
            if any(cost != 0 if diagonal else cost <= 0 for diagonal, cost in cells):
                raise ValueError("weights are costs: 0 on the diagonal, and above 0 elsewhere")
        if self.gate.slice_threshold is not None and not self.slices:
            raise ValueError('slice_threshold needs `slices = ["FIELD"]` at the top of the file')
        if self.monitor.fixed_corpus and self.judge.members and any(self.judge.filed):
            raise ValueError(
                "fixed_corpus asks the judge again, and a panel's recorded members cannot be "
                "asked. Make them live or command members, or monitor on samples"
            )
        if hidden := {"split", "weight"} & set(self.inputs or []):
            raise ValueError(f"inputs may not hold `{min(hidden)}`: the judge must not see it")
        return self

    @model_validator(mode="after")
    def _readable_answers(self) -> Self:
        judge, k = self.judge, len(self.labels)
        if judge.unsure and self.gate.min_coverage is None:
            raise ValueError(
                "`unsure` defers items, which needs `min_coverage` under [gate]. Add it"
            )
        if judge.unsure and Scale(self.labels).match(judge.unsure):
            raise ValueError(f"`unsure` is {judge.unsure!r}, which is a label. Choose another word")
        if judge.score is None:
            if judge.cuts is not None:
                raise ValueError("`cuts` needs `score = [LOW, HIGH]` under [judge]. Add it")
            return self
        if judge.vote == "weighted":
            raise ValueError('a panel takes the median of its scores. Set `vote = "majority"`')
        (low, high), cuts = judge.score, judge.cuts
        if cuts is not None and not (
            len(cuts) == k - 1 and cuts == sorted(set(cuts)) and low < cuts[0] <= cuts[-1] <= high
        ):
            raise ValueError(
                f"`cuts` needs one score between each label and the next, {k - 1} in all, rising "
                f"from above {low:g} to at most {high:g}. Correct it, or leave it out"
            )
        return self


def read_config(path: Path) -> Config:
    return parse_config(path, read_text(path))


def parse_config(path: Path, text: str, shared: dict[str, Any] | None = None) -> Config:
    """`shared` is all but the [judge] table, where that comes from another file."""
    try:
        return Config.model_validate({**(shared or {}), **tomllib.loads(text)})
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError.at(path, None, f"not valid TOML: {error}. Correct it.") from None
    except InputError as error:
        raise InputError.at(path, _line_of("labels", text), str(error)) from None
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the better clue.
        first = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        keys = [part for part in first["loc"] if isinstance(part, str)]
        line = _line_of(keys[-1], text) if keys else None
        raise InputError.at(path, line, _explain(first, keys)) from None


def _line_of(key: str, text: str) -> int | None:
    names = [line.split("=")[0].strip(" \t[]") for line in text.splitlines()]
    return names.index(key) + 1 if key in names else None


def _known_keys(model: type[BaseModel], table: str = "") -> list[tuple[str, str]]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append((table, name))
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys += _known_keys(kind, f"{table}.{name}".lstrip("."))
    return keys


def _explain(error: ErrorDetails, keys: list[str]) -> str:
    name = ".".join(keys)
    if error["type"] == "missing":
        return f"`{name}` is missing. Add it."
    if error["type"] != "extra_forbidden":
        cause = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
        return f"`{name}` {cause}." if name else f"{cause}."
    table, known = ".".join(keys[:-1]), _known_keys(Config)
    nearest = get_close_matches(keys[-1].lower(), [key for _, key in known], n=1, cutoff=0)[0]
    homes = [home for home, key in known if key == nearest]
    if table in homes:
        return f"unknown key `{name}`. The nearest known one is `{nearest}`."
    where = f"under [{homes[0]}]" if homes[0] else "at the top of the file, above any [table]"
    return f"unknown key `{name}`. The nearest known one is `{nearest}`, which goes {where}."
