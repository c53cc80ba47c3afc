"""A labelling page, in this process or as the real command, and people who use it."""

import json
import os
import signal
import subprocess
import sys

import pytest
from remembered import frozen, remembered_intervals  # noqa: F401

from kappaloop.cli.app import main
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.web.app import create_app
from kappaloop.web.server import people_at


class Visitor:
    """One person's link. `seen` has every response that they got."""

    def __init__(self, app, person):
        self.client, self.token, self.seen = app.test_client(), person.token, []
        self.base = f"/{person.token}/{'label' if person.role == 'rater' else 'splits'}/"
        self.screen = self.post("show").json

    def post(self, action, code=200, **body):
        response = self.client.post(self.base + action, json=body)
        assert response.status_code == code, response.text
        self.seen.append(response.text)
        if code == 200:
            self.screen = response.json
        return response

    @property
    def card(self):
        return (self.screen.get("split") or self.screen).get("card")

    @property
    def id(self):
        """The id of the bench item on the screen, told from its text."""
        return self.card["fields"][0]["text"].replace("secret-", "i")

    @property
    def truth(self):
        return "yes" if int(self.id[1:-1]) % 2 else "no"

    def act(self, action, label="", code=200, **body):
        here = {"item": self.card["item"], "dimension": self.card["dimension"]}
        return self.post(action, code, **here, label=label, **body)

    def work(self, most=10**9):
        """Answer rightly until the queue is empty. Returns the ids, in order."""
        ids = []
        while self.card and len(ids) < most:
            ids.append(self.id)
            self.act("answer", self.truth)
        return ids


class Forked:
    """The command line in a fork of this process, where the imports are done. Like a `Popen`."""

    def __init__(self, arguments):
        (out, out_end), (err, err_end), self.returncode = os.pipe(), os.pipe(), None
        if not (pid := os.fork()):
            code = 70
            try:
                sys.stdout, sys.stderr = os.fdopen(out_end, "w", 1), os.fdopen(err_end, "w", 1)
                main(arguments)
            except SystemExit as stop:
                code = stop.code or 0
            finally:
                os._exit(code)
        os.close(out_end), os.close(err_end)
        self.pid, self.stdout, self.stderr = pid, os.fdopen(out), os.fdopen(err)

    def terminate(self):
        os.kill(self.pid, signal.SIGTERM)

    def kill(self):
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self):
        if self.returncode is None:
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.returncode


@pytest.fixture
def unlabelled(bench):
    """Add items that nobody has labelled."""

    def add(count, **options):
        folder = bench.root / (
            f"gold/samples/{options['sample']}" if "sample" in options else "gold"
        )
        labels = folder / "labels.csv"
        before = labels.read_bytes() if labels.exists() else None
        ids = bench.add(count, **options)
        labels.unlink() if before is None else labels.write_bytes(before)
        return ids

    return add


@pytest.fixture
def told():
    """What the terminal was told."""
    return []


@pytest.fixture
def visit(bench, told):
    """Start a session, and return its raters and then its adjudicator."""

    def start(*raters, adjudicator=None, host="127.0.0.1", **options):
        desk = LabellingSession(bench.root, [], raters, tell=told.append, **options)
        people = people_at(desk, adjudicator)
        app = create_app(desk, people, host)
        return [Visitor(app, person) for person in people]

    return start


@pytest.fixture
def serve(bench):
    """Run `kappaloop label` on a free port. Returns the process, and each person's link."""
    started = []

    def start(*arguments, port=0, anew=False):
        words = ["-C", str(bench.root), "label", *arguments, "--port", str(port), "--json"]
        if anew or not hasattr(os, "fork"):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = subprocess.Popen([sys.executable, "-m", "kappaloop", *words], **pipes)
        else:
            process = Forked(words)
        started.append(process)
        text = ""
        while not text.endswith("\n}\n"):
            line = process.stdout.readline()
            assert line, process.stderr.read()
            text += line
        return process, {person["name"]: person["url"] for person in json.loads(text)["people"]}

    yield start
    for process in started:
        process.kill(), process.wait()
        process.stdout.close(), process.stderr.close()
