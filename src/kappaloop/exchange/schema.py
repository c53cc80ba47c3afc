"""The JSON Schema of a config. `python -m kappaloop.exchange.schema` prints it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from kappaloop.workspace.config import Config
from kappaloop.workspace.scale import MAX_LABELS


class _ForToml(GenerateJsonSchema):
    """TOML has no null: a key without a value is left out."""

    def nullable_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Any:
        found = super().default_schema(schema)
        return {key: value for key, value in found.items() if value is not None}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def config_schema() -> dict[str, Any]:
    schema = Config.model_json_schema(schema_generator=_ForToml)
    # What the reader checks in code, and a schema can say too.
    label = {"type": ["string", "number", "boolean"]}
    keys = schema["properties"]
    keys["labels"] |= {"items": label, "minItems": 2, "maxItems": MAX_LABELS, "uniqueItems": True}
    keys["positive"] = {
        "description": keys["positive"]["description"],
        "anyOf": [label, {"type": "array", "items": label, "minItems": 1}],
    }
    schema["$defs"]["JudgeConfig"] |= {
        "required": [],
        "anyOf": [
            *({"required": ["model", key]} for key in ("prompt", "prompt_id", "command")),
            {"required": ["members", "vote"]},
        ],
        "not": {
            "anyOf": [{"required": ["prompt", "prompt_id"]}, {"required": ["verdicts", "command"]}]
        },
    }
    return {"$schema": _ForToml.schema_dialect, **schema, "title": "A kappaloop dimension"}


if __name__ == "__main__":
    print(json.dumps(config_schema(), indent=2))
