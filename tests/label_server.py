"""`kappaloop label` as a process of its own, on a free port of loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from workbench import main


class LabelServer:
    """A fork of this process, where the imports are done, unless it is to start `anew`.

    A fork listens on loopback whatever its --host says. `prepare` is called in it first.
    """

    def __init__(self, root, arguments, errors, *, port=0, anew=False, prepare=None):
        words = ["-C", str(root), "label", *map(str, arguments), "--port", str(port), "--json"]
        self._errors, self.returncode, self._process = errors, None, None
        out, out_end = os.pipe()
        with errors.open("w", buffering=1) as err:
            if anew:
                command = [sys.executable, "-m", "kappaloop", *words]
                self._process = subprocess.Popen(command, stdout=out_end, stderr=err)
            self.pid = self._process.pid if anew else os.fork()
            if not self.pid:
                _run_in_fork(words, os.fdopen(out_end, "w", 1), err, prepare)
        os.close(out_end)
        self._out = os.fdopen(out)

    def listen(self):
        """Wait until it is listening, and read each person's link."""
        text = ""
        while not text.endswith("\n}\n"):
            line = self._out.readline()
            assert line, self.stderr
            text += line
        self.people = json.loads(text)["people"]
        self.links = {person["name"]: person["url"] for person in self.people}
        self.port = urlsplit(self.people[0]["url"]).port
        return self

    @property
    def stderr(self):
        return self._errors.read_text()

    def kill(self):
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def stop(self):
        """End it as a service manager would. Returns its exit code."""
        if self.returncode is None:
            os.kill(self.pid, signal.SIGTERM)
        return self.wait()

    def wait(self):
        if self.returncode is None:
            if self._process:
                self.returncode = self._process.wait()
            else:
                self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            self._out.close()
        return self.returncode


def _run_in_fork(words, out, err, prepare):
    code, create_server = 70, socket.create_server
    try:
        sys.stdout, sys.stderr = out, err
        socket.create_server = lambda address, **_: create_server(("127.0.0.1", address[1]))
        if prepare:
            prepare()
        main(words)
    except SystemExit as stop:
        code = stop.code or 0
    finally:
        os._exit(code)


@dataclass
class Response:
    status_code: int
    headers: HTTPMessage
    data: bytes

    @property
    def text(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)


class Client:
    """Sends to this port of loopback, whatever the headers say."""

    def __init__(self, port):
        self._port = port

    def get(self, path):
        return self.send("GET", path)

    def post(self, path, body, headers=None):
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self.send("POST", path, json.dumps(body), headers)

    def send(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=60)
        try:
            connection.request(method, path, body and body.encode(), headers or {})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()


class Servers(list):
    """Call it to start one more."""

    def __init__(self, root, folder):
        self._root, self._folder = root, folder

    def __call__(self, *arguments, **options):
        self.append(LabelServer(self._root, arguments, self._folder / f"{len(self)}", **options))
        return self[-1].listen()

    @property
    def warnings(self):
        """What they have all told the terminal."""
        return [line for server in self for line in server.stderr.splitlines()]


@pytest.fixture
def serve(bench):
    with tempfile.TemporaryDirectory() as folder:
        servers = Servers(bench.root, Path(folder))
        yield servers
        for server in servers:
            server.kill(), server.wait()
