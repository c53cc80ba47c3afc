import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
import yaml
from workbench import cli


def git_init(path):
    subprocess.run(["git", "init", "--quiet", path], check=True)
    return path


def read_workflows(top):
    paths = sorted((top / ".github/workflows").iterdir())
    return {path.name: yaml.safe_load(path.read_text()) for path in paths}


@pytest.mark.parametrize(
    ("arguments", "labels"),
    [([], ["no", "yes"]), (["tone", "--labels", "1,2,3", "--weights", "linear"], ["1", "2", "3"])],
)
def test_the_hints_lead_to_a_certificate_and_a_gate(tmp_path, monkeypatch, arguments, labels):
    monkeypatch.chdir(tmp_path)
    started = cli("init", *arguments, "--json").json
    size = int(re.search(r"\d+", started["advice"][0])[0])
    for advice in started["advice"][:3]:
        path, example = re.search(r"(gold/\S+\w).*?: (.*)", advice).groups()
        raters = ["rater-a", "rater-b"] if "two raters" in advice else [""]
        with (tmp_path / path).open("a") as file:
            for n, rater in ((n, rater) for n in range(size) for rater in raters):
                if path.endswith(".jsonl"):
                    fields = {key: f"{key} {n}" for key in json.loads(example)}
                    print(json.dumps({**fields, "id": str(n)}), file=file)
                else:
                    swap = {labels[-1]: labels[n % len(labels)], "rater-a": rater}
                    cells = [swap.get(cell, cell) for cell in example.split(",")[1:]]
                    print(n, *cells, sep=",", file=file)
    config = tmp_path / re.search(r"configs/\w+\.toml", started["advice"][3])[0]
    config.write_text(config.read_text().replace("# positive", "positive"))
    command = started["next"]
    for state in ("holdout-confirm", "frozen"):
        (found,) = cli(*shlex.split(command)[1:], "--json").json["dimensions"].values()
        assert (found["state"], found["measurement"]["kappa"]) == (state, 1)
        command = found["next"]
    assert cli("gate", next(tmp_path.glob("gold/verdicts/*")), "--min-pass-rate", 0.9).code == 1


@pytest.mark.parametrize(
    "arguments",
    [["../x"], ["a", "A"], ["x" * 300], ["--ci", "jenkins"], ["--labels", "a"], ["--weights", "x"]],
)
def test_bad_arguments_write_nothing(tmp_path, arguments):
    assert cli("-C", tmp_path, "init", *arguments).code == 2
    assert not list(tmp_path.iterdir())


def test_ci_in_an_existing_workspace_adds_only_workflows_and_keeps_edits(frozen):
    git_init(frozen.root)
    written = frozen.run("init", "--ci", "github", "--json", code=0).json["written"]
    assert written == [f".github/workflows/kappaloop-{name}.yml" for name in ("check", "monthly")]
    (frozen.root / written[0]).write_text("mine")
    assert "is kept" in frozen.run("init", "--ci", "github", code=0).out
    assert (frozen.root / written[0]).read_text() == "mine"
    frozen.run("check", code=0)
    assert "exists already" in frozen.run("init", "Quality", code=2).err


def test_a_folder_that_a_workflow_would_evaluate_is_refused(tmp_path):
    root = git_init(tmp_path) / "${{ secrets.KEY }}"
    assert "cannot name this folder" in cli("-C", root, "init", "--ci", "github").err
    assert [path.name for path in tmp_path.iterdir()] == [".git"]


@pytest.fixture
def repository(tmp_path):
    """Two workspaces: one at the top, and one in a subfolder."""
    for root in (git_init(tmp_path), tmp_path / "evals/my judges"):
        assert cli("-C", root, "init", "--ci", "github").code == 0
    return tmp_path


def test_workflows_ask_for_little_and_put_no_expression_in_a_script(repository):
    found = read_workflows(repository)
    assert len({workflow["name"] for workflow in found.values()}) == 4
    for name, workflow in found.items():
        (job,) = workflow["jobs"].values()
        wanted = (
            {"contents": "read"} if "check" in name else {"contents": "write", "issues": "write"}
        )
        assert job.get("permissions", workflow["permissions"]) == wanted
        folder = "evals/my judges" if "evals" in name else "."
        assert workflow["defaults"]["run"]["working-directory"] == folder
        assert job["steps"][0]["with"]["persist-credentials"] is False
        assert not any("${{" in step.get("run", "") for step in job["steps"])


def test_workflows_pass_actionlint(repository):
    if not (shutil.which("actionlint") or os.environ.get("CI")):
        pytest.skip("actionlint is not on PATH")
    linted = subprocess.run(["actionlint"], cwd=repository, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
