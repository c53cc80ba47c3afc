"""The demo and the public data sets: in this process, and installed afresh from a wheel or git."""

import json
import os
import re
import shutil
import subprocess
from contextlib import chdir
from functools import partial
from pathlib import Path

import pytest
import tomlkit
from workbench import ROOT, SHARED, cli, needs_shared

UV = os.environ.get("UV") or shutil.which("uv")
STATES = "calibrate attribute fix recalibrate holdout-confirm frozen monitor degraded"


def run(*command, cwd, code=0):
    hidden = ("PYTHONPATH", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """A folder with a copy of the sources, and an environment of its own."""
    if not UV:
        pytest.skip("uv is absent")
    place = tmp_path_factory.mktemp("installed")
    for name in ("src", "configs", "gold"):
        shutil.copytree(ROOT / name, place / "clone" / name, ignore=lambda *_: ["__pycache__"])
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, place / "clone")
    run(UV, "venv", "--no-project", ".venv", cwd=place)
    return place


@pytest.fixture(scope="module")
def installed(place):
    run(UV, "build", "--wheel", "--out-dir", place, cwd=place / "clone")
    run(UV, "pip", "install", *place.glob("*.whl"), cwd=place)
    return shutil.which("kappaloop", path=os.pathsep.join(map(str, place.glob(".venv/*"))))


def in_this_process(*words, cwd, code=0):
    with chdir(cwd):
        done = cli(*words)
    assert done.code == code, done.text
    return done.out


@pytest.fixture(params=["checkout", pytest.param("wheel", marks=pytest.mark.slow)])
def kappaloop(request):
    """Runs a command, and returns what it printed."""
    if request.param == "checkout":
        return in_this_process
    return partial(run, request.getfixturevalue("installed"))


@pytest.mark.slow
def test_the_wheel_is_marked_as_typed(installed):
    assert list(Path(installed).parents[1].rglob("kappaloop/py.typed"))


def test_the_demo_prints_what_the_readme_quotes(kappaloop, tmp_path):
    shown = kappaloop("demo", cwd=tmp_path)
    assert set(re.findall(r"(?m)^  \w+: ([a-z-]+), may", shown)) == set(STATES.split())
    quoted = re.search(r"(?s)```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[1]
    assert not [line for line in quoted.splitlines() if line not in shown.splitlines()]
    (made,) = tmp_path.iterdir()
    assert "verifies" in kappaloop("audit", "verify", cwd=made)
    # The draw is random, so neither the figures nor a pass can be counted on.
    assert re.search(r"(?m)^    κ .* items, drawn from pool.jsonl", shown)
    assert "verifies" in kappaloop("audit", "verify", cwd=made / "drawn-look")


class Walk:
    def __init__(self, kappaloop, name, folder):
        self.kappaloop, self.folder = kappaloop, folder
        source = SHARED / "data" / name
        shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        self.expected = json.loads((source / "expected.json").read_text())

    def step(self, *words, state, code=0):
        printed = self.kappaloop(*words, "--json", cwd=self.folder, code=code)
        (found,) = json.loads(printed)["dimensions"].values()
        assert found["state"] == state
        return found

    def measure(self, command, state, code=0):
        found = self.step(*command.split(), state=state, code=code)["measurement"]
        expected = self.expected[command]
        assert (found["n"], found["confusion"]) == (expected["n"], expected["confusion"])
        assert found["kappa"] == pytest.approx(expected["kappa"], abs=0.001)
        assert found["interval"] == pytest.approx(expected["interval"], abs=0.02)
        return found

    def to_frozen(self, variable, **judge):
        first = self.measure("calibrate", "attribute", 1)
        self.step("attribute", state="fix")
        (path,) = self.folder.glob("configs/*.toml")
        config = tomlkit.parse(path.read_text())
        config["judge"].update(judge)
        path.write_text(tomlkit.dumps(config))
        assert self.step("fix", "--why", "better", state="recalibrate")["variables"] == [variable]
        self.measure("recalibrate", "holdout-confirm")
        self.measure("confirm", "frozen")
        return first


@pytest.mark.slow
@needs_shared
def test_llmbar(kappaloop, tmp_path):
    walk = Walk(kappaloop, "llmbar", tmp_path)
    verdicts = "gold/verdicts/gpt-4-metrics_reference-swapped.csv"
    walk.to_frozen("prompt", prompt_id="metrics_reference", verdicts=verdicts)
    walk.measure("monitor later/negation", "monitor")
    walk.measure("monitor later/constraint", "degraded", 1)


@pytest.mark.slow
@needs_shared
def test_xstest(kappaloop, tmp_path):
    walk = Walk(kappaloop, "xstest", tmp_path)
    first = walk.to_frozen("model", model="gpt-4", verdicts="gold/verdicts/gpt-4.csv")
    assert first["humans"]["value"] == pytest.approx(walk.expected["humans"], abs=0.001)
    walk.measure("monitor later/mistral", "degraded", 1)
    assert walk.step("status", state="degraded")["next"].startswith("kappaloop attribute")


@needs_shared
def test_hanna_stops_at_the_raters(kappaloop, tmp_path):
    walk = Walk(kappaloop, "hanna", tmp_path)
    found = json.loads(kappaloop("calibrate", "--json", cwd=tmp_path, code=1))["dimensions"]
    assert found.keys() == walk.expected.keys()
    for name, status in found.items():
        measured = status["measurement"]
        assert (status["state"], measured["kappa"]) == ("attribute", None)
        assert measured["humans"]["value"] == pytest.approx(walk.expected[name]["alpha"], abs=0.001)


@pytest.mark.slow
def test_an_install_from_a_git_url_runs_the_demo(installed, place, tmp_path):
    clone, who = place / "clone", ["-c", "user.name=tester", "-c", "user.email=t@example.com"]
    for words in (["init"], ["add", "."], [*who, "commit", "-m", "Sources"]):
        run("git", *words, cwd=clone)
    run(UV, "pip", "uninstall", "kappaloop", cwd=place)
    run(UV, "pip", "install", f"git+{clone.as_uri()}", cwd=place)
    assert "degraded, may not gate" in run(installed, "demo", cwd=tmp_path)
