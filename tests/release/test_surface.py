"""A program written against any release still works: the surface may only grow."""

import copy
import json

import pytest
from release import surface

RELEASES = {
    path.stem: json.loads(path.read_text("utf-8"))
    for path in sorted(surface.RECORDS.glob("*.json"))
}
FIRST = RELEASES["0.1.0"]


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return surface.collect(tmp_path_factory.mktemp("surface"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "section"), [(name, part) for name, record in RELEASES.items() for part in record]
)
def test_nothing_of_a_release_is_lost(today, release, section):
    old = RELEASES[release]
    lost = surface.losses(section, old, surface.surface(*today, only=old["runs"]))
    if lost:
        pytest.fail("\n  ".join([f"Lost since {release}, in {section}:", *lost]), pytrace=False)


@pytest.mark.slow
def test_the_walks_reach_every_command_and_method(today):
    """Otherwise the next release would record a new command without what it prints."""
    now = surface.surface(*today)
    groups = {name.rpartition(" ")[0] for name in now["commands"]}
    assert set(now["commands"]) - groups == {f"kappaloop {name}" for name in now["json"]}
    assert set(now["signatures"]) - set(now["attributes"]) == {"Workspace.__init__"}


def after(keys, value):
    """The losses once the first release has this value at these keys. None removes it."""
    section = keys[0]
    new = table = {section: copy.deepcopy(FIRST[section])}
    for key in keys[:-1]:
        table = table[key]
    if value is None:
        del table[keys[-1]]
    else:
        table[keys[-1]] = value
    return surface.losses(section, FIRST, new)


GATE, FIX = ("commands", "kappaloop gate"), ("signatures", "Workspace.fix")
STATUS = ("json", "status")


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (GATE, None),
        (("commands", "kappaloop", "-h"), None),
        ((*GATE, "--new"), {"required": True}),
        ((*GATE, "--require-certified", "required"), True),
        ((*GATE, "--require-certified", "takes_value"), True),
        ((*GATE, "--require-certified", "default"), True),
        ((*GATE, "argument 2", "repeatable"), False),
        (("commands", "kappaloop audit report", "--format", "choices"), ["html"]),
        ((*FIX, "why"), None),
        ((*FIX, "new"), {"required": True}),
        ((*FIX, "several", "default"), True),
        (("signatures", "cohens_kappa", "judge", "kind"), "keyword_only"),
        (("signatures", "cohens_kappa", "judge", "place"), 1),
        (("exports", "KappaloopError"), None),
        (("config", "gate", "threshold", "default"), 0.7),
        (("config", "gate", "rule", "choices"), ["interval"]),
        (("config", "top level", "weights", "types"), ["string"]),
        ((*STATUS, "dimensions.*.may_gate"), None),
        ((*STATUS, "dimensions.*.may_gate"), ["string"]),
        ((*STATUS, "dimensions.*.may_gate"), ["boolean", "null"]),
        (("attributes", "Workspace.attribute", "dimensions.*.clusters"), None),
        (("http", "POST /<token>/label/show reply", "card.item"), None),
        (("runs", "recorded: check"), "exit 0"),
        (("runs", "recorded: $NO_COLOR"), "is ignored"),
    ],
    ids=str,
)
def test_a_break_is_named(keys, value):
    [line] = after(keys, value)
    assert all(key in line for key in keys[1:])


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (("commands", "kappaloop new"), {"argument 1": {"required": True}}),
        ((*GATE, "--new"), {"required": False}),
        ((*GATE, "--min-pass-rate", "required"), False),
        ((*GATE, "argument 1", "repeatable"), True),
        ((*FIX, "why", "kind"), "positional_or_keyword"),
        (("config", "gate", "rule", "choices"), ["interval", "bootstrap", "point", "new"]),
        ((*STATUS, "new"), ["string"]),
        ((*STATUS, "usage"), ["map"]),
        ((*STATUS, "dimensions.*.version"), ["string"]),
    ],
    ids=str,
)
def test_an_addition_passes(keys, value):
    assert after(keys, value) == []
