"""A stand-in for GitHub: a bare repository, and a runner for the workflows' own shell steps.

On the runner's PATH, `pip` and `gh` keep notes in files. `kappaloop` hands its arguments to this
process, which has the imports warm and the clock under the test's control.
"""

import contextlib
import json
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import yaml
from workbench import cli

KAPPALOOP = """
import json, os, socket, sys
with socket.create_connection(("127.0.0.1", int(os.environ["SHIM_PORT"]))) as connection:
    connection.sendall(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    code, out, err = json.load(connection.makefile())
sys.stdout.buffer.write(out.encode())
sys.stderr.buffer.write(err.encode())
sys.exit(code)
"""
PIP = """
echo "$*" >> "$HUB/installs"
printf '#!/bin/sh\\nexec "%s" -SI "%s" "$@"\\n' "$PYTHON" "$HUB/shim.py" > "$RUNNER_TEMP/kappaloop"
chmod +x "$RUNNER_TEMP/kappaloop"
"""
GH = """
test -n "$GH_TOKEN"
case "$1 $2 ${3:-}" in
  "auth setup-git ") ;;
  "issue list --state") jq -s -r "${*: -1}" "$HUB/open" ;;
  "issue create --title")
    jq -n -c --arg title "$4" '{number: 7, title: $title}' >> "$HUB/open"
    jq -R -s '["create", .]' -c "$6" >> "$HUB/posts" ;;
  "issue comment 7") jq -R -s '["comment", .]' -c "$5" >> "$HUB/posts" ;;
  *) exit 64 ;;
esac
"""


@dataclass
class Job:
    failed: list[str] = field(default_factory=list)
    log: str = ""
    summary: str = ""


class Hub:
    """`workspace` is a person's clone, and `folder` the workspace's place in the repository."""

    def __init__(self, home, folder="."):
        self.home, self.remote, self.clone = home, home / "remote.git", home / "clone"
        self.workspace, self.runs = self.clone / folder, 0
        self.context = {"vars.KAPPALOOP_SOURCE": "./vendor/kappaloop", "github.token": "token"}
        self.before = {}  # What happens elsewhere just before a step, by its name.
        (home / "bin").mkdir(parents=True)
        (home / "shim.py").write_text(KAPPALOOP)
        for name, text in {"pip": PIP, "gh": GH}.items():
            (home / "bin" / name).write_text(f"#!/usr/bin/env bash\nset -eu{text}")
            (home / "bin" / name).chmod(0o755)
        for name in ("installs", "posts"):
            (home / name).touch()
        self.close_issues()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
        self.git("init", "--bare", "--initial-branch=main", self.remote, cwd=home)
        self.git("clone", self.remote, self.clone, cwd=home)
        self.git("symbolic-ref", "HEAD", "refs/heads/main")
        self.git("config", "user.name", "tester")
        self.git("config", "user.email", "tester@example.invalid")

    def git(self, *arguments, cwd=None):
        done = subprocess.run(
            ["git", *arguments], cwd=cwd or self.clone, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def push(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Work")
        self.git("push", "origin", "HEAD")

    def pull(self):
        self.git("pull", "--ff-only", "origin", "main")

    def fresh(self, branch="main"):
        path = Path(tempfile.mkdtemp(dir=self.home))
        self.git("clone", "--branch", branch, self.remote, path)
        return path

    @property
    def posts(self):
        return [json.loads(line) for line in (self.home / "posts").read_text().splitlines()]

    def close_issues(self):
        (self.home / "open").write_text('{"number": 1, "title": "kappaloop: another matter"}\n')

    def run(self, name, branch="main"):
        """Run a workflow in a fresh clone, as GitHub would."""
        top, temp, job = self.fresh(branch), Path(tempfile.mkdtemp(dir=self.home)), Job()
        (path,) = top.glob(f".github/workflows/kappaloop-{name}*.yml")
        workflow = yaml.safe_load(path.read_text())
        self.runs += 1
        self.context["github.event.pull_request.base.sha"] = self.git(
            "rev-parse", "main", cwd=self.remote
        )
        env = self.env | {
            "PATH": os.pathsep.join([str(temp), str(self.home / "bin"), self.env["PATH"]]),
            "HUB": str(self.home),
            "PYTHON": sys.executable,
            "RUNNER_TEMP": str(temp),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_REF": f"refs/heads/{branch}",
            "GITHUB_RUN_ID": str(self.runs),
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_REPOSITORY": "team/product",
            "GITHUB_SERVER_URL": "https://github.invalid",
        }
        (temp / "summary").touch()
        (steps,) = (each["steps"] for each in workflow["jobs"].values())
        for step in steps:
            due = {
                None: not job.failed,
                "${{ failure() }}": job.failed,
                "${{ always() }}": True,
                "${{ !cancelled() }}": True,
            }[step.get("if")]
            if "run" not in step or not due:
                continue
            self.before.pop(step["name"], lambda: None)()
            own = {key: self._value(text) for key, text in step.get("env", {}).items()}
            folder = (workflow["defaults"]["run"] | step)["working-directory"]
            code, log = _shell(step["run"], top / folder, env | own)
            job.log += log
            job.failed += [step["name"]] * bool(code)
        job.summary = (temp / "summary").read_text()
        return job

    def _value(self, text):
        def look_up(found):
            names = found[1].split(" || ")
            optional = all(name.startswith(("secrets.", "vars.")) for name in names)
            values = [self.context.get(name) if optional else self.context[name] for name in names]
            return next(filter(None, values), "")

        return re.sub(r"\$\{\{ (.*?) \}\}", look_up, text)


def _shell(script, cwd, env):
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    with socket.create_server(("127.0.0.1", 0)) as server, tempfile.TemporaryFile() as log:
        env = env | {"SHIM_PORT": str(server.getsockname()[1])}
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log)
        while process.poll() is None:
            if select.select([server], [], [], 0.005)[0]:
                _answer(server.accept()[0])
        log.seek(0)
        return process.returncode, log.read().decode()


def _answer(connection):
    with connection, connection.makefile() as lines:
        arguments, cwd, env = json.loads(lines.readline())
        with contextlib.chdir(cwd), mock.patch.dict(os.environ, env, clear=True):
            result = cli(*arguments)
        connection.sendall(json.dumps([result.code, result.out, result.err]).encode())
