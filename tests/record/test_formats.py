"""The stored formats do not follow the code's own names, words and fields."""

import json
import shutil
import subprocess
import sys

import pytest
from records import Checkout, Rewrite
from workbench import ROOT

import kappaloop


@pytest.fixture
def edited_release(tmp_path):
    """Runs a copy of kappaloop in which some source has been replaced."""

    def run(root, edits, *commands):
        copy = shutil.copytree(kappaloop.__path__[0], tmp_path / "later/kappaloop")
        for file, old, new in edits:
            text = (copy / file).read_text()
            assert old in text
            (copy / file).write_text(text.replace(old, new, 1))
        script = (
            "import kappaloop, json, sys\n"
            "assert 'later' in kappaloop.__file__\n"
            "w = kappaloop.Workspace(sys.argv[1])\n"
            f"print(json.dumps([r.model_dump(mode='json') for r in [{', '.join(commands)}]]))"
        )
        done = subprocess.run(
            [sys.executable, "-c", script, root], cwd=copy.parent, capture_output=True, text=True
        )
        assert not done.returncode, done.stderr
        return json.loads(done.stdout)

    return run


def test_a_new_field_or_new_wording_changes_nothing_that_is_stored(frozen, edited_release):
    before = frozen.prompt.read_text()
    frozen.edit_prompt()
    frozen.run("fix", "--why", "An edit", code=0)
    frozen.prompt.write_text(before)
    edits = [
        ("loop/rows.py", "\n    @property\n", '    later: str = ""\n\n    @property\n'),
        ("loop/conditions.py", '"lower_bound": "κ\'s lower bound"', '"lower_bound": "low end"'),
    ]
    commands = "w.recalibrate()", "w.confirm()", "w.audit_verify()"
    _, confirmed, verified = edited_release(frozen.root, edits, *commands)
    status = confirmed["dimensions"]["quality"]
    assert "which stands" in status["steps"][0]["summary"]
    assert status["certificate"]["looks"] == 1
    assert status["measurement"]["conditions"][-1]["name"] == "low end"
    assert verified["verified"]
    frozen.run("audit", "verify", code=0)


def test_objects_keep_the_kinds_of_the_first_release(frozen):
    def kinds(root):
        return {json.loads(path.read_text())["kind"] for path in root.glob("state/objects/*")}

    assert {"setup", "measurement", "certificate", "rows", "sides"} <= kinds(frozen.root)
    assert kinds(frozen.root) <= kinds(ROOT)


def test_each_entry_states_its_rules_and_later_ones_ask_for_an_upgrade(frozen):
    (rules,) = {entry["rules"] for entry in frozen.trail()}
    rewrite = Rewrite(Checkout(frozen.root))
    rewrite.entries[-1]["rules"] = rules + 1
    rewrite.save()
    assert "Upgrade kappaloop" in frozen.run("check", code=2).text
