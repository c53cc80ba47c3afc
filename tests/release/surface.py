"""What a program can rely on in a release, and what a later one has lost of it.

To record a new release, run `release.record`. This writes the surface alone:

    PYTHONPATH=tests uv run python -m release.surface

Only public names are used here, so that moving a module needs no change to this file.
"""

import inspect
import json
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer
from release.surface_walks import walk

import kappaloop
from kappaloop.cli.commands import build

RECORDS = Path(__file__).parent / "surfaces"
SCHEMA = Path(__file__).parents[2] / "docs/config.schema.json"


def collect(folder):
    """Today's surface, in parts: one that is declared, then one for each run of the walks."""
    declared = {"commands": commands(), "config": config(), **python()}
    runs = {}
    for name, found in walk(folder).items():
        called = {key: signature(own) for key, own in found.pop("signatures", {}).items()}
        runs[name] = {**found, "signatures": called}
    return declared, runs


def surface(declared, runs, only=None):
    """The parts as one. A run that a release never made may show types that it never saw."""
    whole = {**json.loads(json.dumps(declared)), "runs": {}}
    for name, found in runs.items():
        if only is None or name in only:
            whole["runs"][name] = found["outcome"]
            whole["signatures"] |= found["signatures"]
            for section, owner, path, kind in found["shapes"]:
                paths = whole.setdefault(section, {}).setdefault(owner, {})
                paths[path] = sorted({*paths.get(path, ()), kind})
    return whole


def commands(command=None, name="kappaloop"):
    """Each spelling of a flag is its own entry. An argument is known by its place."""
    command = command or typer.main.get_command(build())
    context = typer.Context(command, **command.context_settings)
    own, place = {}, 0
    for param in command.get_params(context):
        facts = {
            "required": param.required,
            "takes_value": not getattr(param, "is_flag", False),
            "repeatable": param.multiple or param.nargs == -1,
            "default": _plain(param.default),
        }
        if get_origin(annotation := param.type_descriptor.annotation) is Literal:
            facts["choices"] = _plain(get_args(annotation))
        if param.param_type_name == "argument":
            place += 1
            own[f"argument {place}"] = facts | {"shown_as": param.metavar or param.name}
        else:
            own |= dict.fromkeys([*param.opts, *param.secondary_opts], facts)
    found = {name: own}
    for word, below in getattr(command, "commands", {}).items():
        found |= commands(below, f"{name} {word}")
    return found


def exported_callables():
    found = {name: getattr(kappaloop, name) for name in kappaloop.__all__}
    found = {name: own for name, own in found.items() if inspect.isfunction(own)}
    for name, own in inspect.getmembers(kappaloop.Workspace, callable):
        if not name.startswith("_") or name == "__init__":
            found[f"Workspace.{name}"] = own
    return found


def python():
    return {
        "exports": {name: _sort_of(getattr(kappaloop, name)) for name in kappaloop.__all__},
        "signatures": {name: signature(own) for name, own in exported_callables().items()},
    }


def _sort_of(value):
    if inspect.isclass(value):
        return "exception" if issubclass(value, Exception) else "class"
    return "function" if callable(value) else "value"


def signature(function):
    found = {}
    own = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, param in enumerate(own, 1):
        stars = {param.VAR_POSITIONAL: "*", param.VAR_KEYWORD: "**"}.get(param.kind)
        facts = {
            "kind": param.kind.name.lower(),
            "required": not stars and param.default is param.empty,
        }
        if param.kind < param.KEYWORD_ONLY:
            facts["place"] = place
        if param.default is not param.empty:
            facts["default"] = _plain(param.default)
        # No caller can spell the name of *args.
        found[stars or param.name] = facts | ({"shown_as": param.name} if stars else {})
    return found


def config():
    """From the published schema, which another test holds to the code."""
    schema, found = json.loads(SCHEMA.read_text("utf-8")), {}

    def forms(node):
        if "$ref" in node:
            return forms(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if isinstance(node.get("type"), list):
            return [node | {"type": each} for each in node["type"]]
        return (
            [form for each in node["anyOf"] for form in forms(each)] if "anyOf" in node else [node]
        )

    def table(node, name):
        found[name or "top level"] = own = {}
        for key, spec in node["properties"].items():
            every = forms(spec)
            own[key] = {
                "required": key in node.get("required", ()),
                "types": sorted({form.get("type", "any") for form in every} - {"null"}),
            }
            if choices := [choice for form in every for choice in form.get("enum", ())]:
                own[key]["choices"] = choices
            inner = [
                *every,
                *(f for form in every if "items" in form for f in forms(form["items"])),
            ]
            if below := next((form for form in inner if "properties" in form), None):
                table(below, f"{name}.{key}".lstrip("."))
            elif "default" in spec:
                own[key]["default"] = spec["default"]

    table(schema, "")
    return found


def _plain(value):
    return json.loads(json.dumps(value, default=str))


def losses(section, old, new):
    """A line for each thing in this section of `old` that a program can no longer rely on."""
    lost = []
    for owner, was in old[section].items():
        now = new.get(section, {}).get(owner)
        if now is None:
            lost.append(f"{owner} is gone")
        elif section in ("commands", "signatures", "config"):
            lost += [f"{owner}: {line}" for line in _inputs(was, now)]
        elif isinstance(was, dict):
            lost += [f"{owner}: {line}" for line in _outputs(was, now)]
        elif was != now:
            lost.append(f"{owner} was {was!r}, and is now {now!r}")
    return lost


def _inputs(old, new):
    for name, facts in new.items():
        if facts["required"] and name not in old:
            yield f"{name} is new and required"
    for name, facts in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        for fact, was in facts.items():
            if not _still_accepts(fact, was, now := new[name].get(fact), facts):
                yield f"{name}: {fact} was {was!r}, and is now {now!r}"


def _still_accepts(fact, was, now, facts):
    match fact:
        case "shown_as":
            return True
        case "required":
            return was or not now
        case "repeatable":
            return now or not was
        case "choices" | "types":
            return now is None or set(was) <= set(now)
        case "kind":
            return now == was or (was.endswith("_only") and now == "positional_or_keyword")
        case "default":
            return now == was or facts["required"]
    return now == was


def _outputs(old, new):
    for path, was in old.items():
        if path not in new:
            yield f"{path} is gone"
            continue
        # Where only null was seen, the type is unknown. To stop being null harms no reader.
        known, now = set(was) - {"null"}, set(new[path])
        if known and not known <= now <= set(was):
            yield f"{path} was {' or '.join(was)}, and is now {' or '.join(new[path])}"


def dumps(value, depth=0):
    """One fact a line, so that a diff of two releases is easy to read."""
    if not (isinstance(value, dict) and value and depth < 3):
        return json.dumps(value, sort_keys=True)
    lines = [f"{json.dumps(key)}: {dumps(value[key], depth + 1)}" for key in sorted(value)]
    return "{\n" + ",\n".join(" " * (depth + 1) + line for line in lines) + f"\n{' ' * depth}}}"


if __name__ == "__main__":
    record = RECORDS / f"{version('kappaloop')}.json"
    if record.exists():
        raise SystemExit(f"{record.name} exists, and a release's record never changes.")
    with tempfile.TemporaryDirectory() as scratch:
        record.write_text(dumps(surface(*collect(Path(scratch)))) + "\n", "utf-8")
