"""Tests use the command line and the public API, so that private code can change under them."""

import ast
import re
from fnmatch import fnmatch
from pathlib import Path

import kappaloop

TESTS = Path(__file__).parent

# The private modules that a file may use. Each exception is for code that no command can reach
# cheaply or exactly enough.
ALLOWED = {
    # Numerics, checked against other libraries and by simulation.
    "stats/*": ["stats.*"],
    "stats/test_allocation.py": ["labelling.allocation", "labelling.designs"],
    "stats/test_unevenness.py": ["loop.rows", "loop.unevenness"],
    "diagnosis/test_clusters.py": ["diagnosis.clusters", "stats.agreement"],
    # Pure functions of text.
    "improve/panel/test_similar.py": ["improve.panel.similar"],
    "improve/suggest/test_prompt_edit.py": ["improve.prompt_edit", "workspace.prompt"],
    "report/test_markdown.py": ["report.markdown"],
    # The generator of the config's schema, an import cut off by Ctrl-C, and colliding hashes.
    "files/test_schema.py": ["exchange.schema"],
    "files/test_terminal.py": ["cli.app", "cli.commands"],
    "workspace/test_imports.py": ["exchange.formats.coding"],
    # The tree of commands and flags.
    "release/surface.py": ["cli.commands"],
    "release/test_help.py": ["cli.commands"],
    # Every pair of a state and a step.
    "loop/test_states.py": ["loop.states"],
    # Where a call would go, with no call made.
    "judges/test_default_hosts.py": ["judges.endpoint", "workspace.config"],
    # Making a record as the first release would have, with a check that it lacked turned off.
    "judges/test_misreadings.py": ["judges.model_judge", "judges.truncation"],
    # Helpers that save time: a judge in this process, shorter waits, and each interval once.
    "fake_judge.py": ["*"],
    "judges/conftest.py": ["judges.calls"],
    "judges/test_batches.py": ["judges.batches"],
    "remembered.py": ["stats.interval"],
}


def private_names(source):
    """Each private name that the source imports, patches by name, or has a subprocess import."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Call) and re.search(
            "setattr|import_module", ast.unparse(node.func)
        ):
            found |= {str(arg.value) for arg in node.args[:1] if isinstance(arg, ast.Constant)}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            found |= {*re.findall(r"\b(?:from|import) (?:\w+, )*(kappaloop\.[\w.]+)", node.value)}
    names = {name.removeprefix("kappaloop.") for name in found if name.startswith("kappaloop.")}
    return names - {*kappaloop.__all__, "pytest_plugin"}


def covers(module, name):
    return fnmatch(name, module) or name.startswith(f"{module}.")


def test_private_modules_are_used_only_where_listed():
    unlisted = {}
    for path in sorted({*TESTS.rglob("*.py")} - {Path(__file__)}):
        file = path.relative_to(TESTS).as_posix()
        allowed = [own for key in ALLOWED if fnmatch(file, key) for own in ALLOWED[key]]
        for name in private_names(path.read_text("utf-8")):
            if not any(covers(module, name) for module in allowed):
                unlisted.setdefault(file, []).append(name)
    assert unlisted == {}


def test_each_way_of_reaching_private_code_is_seen():
    source = """
import kappaloop.a
from kappaloop import Workspace, b
from kappaloop.c import d
monkeypatch.setattr("kappaloop.e.f", 1)
script = "import sys, kappaloop.g"
database = "state/kappaloop.db"
"""
    assert private_names(source) == {"a", "b", "c.d", "e.f", "g"}
