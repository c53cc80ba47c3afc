"""docs/config.schema.json, for editors."""

import json
import tomllib

import pytest
from jsonschema import Draft202012Validator
from workbench import ROOT, cli

from kappaloop.exchange.schema import config_schema

SCHEMA = json.loads((ROOT / "docs/config.schema.json").read_text("utf-8"))


def test_the_schema_is_that_of_the_code():
    assert config_schema() == SCHEMA, "Run python -m kappaloop.exchange.schema"


def test_the_example_and_new_configs_are_valid(results, tmp_path):
    cli("init", "tone")
    cli("import", results, "--dimension", "quality")
    paths = [*ROOT.glob("configs/*.toml"), tmp_path / "configs/tone.toml"]
    for path in [*paths, tmp_path / "configs/quality.toml"]:
        Draft202012Validator(SCHEMA).validate(tomllib.loads(path.read_text("utf-8")))


@pytest.mark.parametrize(
    ("key", "value"), [("gate.treshold", 0.7), ("gate.threshold", 60), ("labels", ["yes"])]
)
def test_the_schema_refuses_what_the_reader_does(bench, key, value):
    bench.set(key, value)
    assert not Draft202012Validator(SCHEMA).is_valid(tomllib.loads(bench.config.read_text()))
    bench.run("calibrate", code=2)
