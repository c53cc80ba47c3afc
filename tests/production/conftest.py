import json

import pytest
from loopback import Loopback, verdict
from remembered import frozen, remembered_intervals  # noqa: F401


def number_of(call):
    return int(call.data["text"].removeprefix("secret-").rstrip("x"))


def right(call):
    """The simulated raters' own rule: odd numbers are yes."""
    return verdict("yes" if number_of(call) % 2 else "no")


@pytest.fixture
def server(monkeypatch):
    with Loopback(right) as server:
        server.point(monkeypatch)
        yield server


@pytest.fixture
def quick(server, fake_judge):
    """The server's verdicts without HTTP, for tests that are not about the calls themselves."""
    server.answer_for(fake_judge)


@pytest.fixture
def live(bench, server):
    """A live judge that has not been measured."""
    bench.set("judge.verdicts", None)
    bench.set("judge.model", "openai:gpt-4o-2024-08-06")
    return bench


@pytest.fixture
def traffic(tmp_path):
    """Writes a file of production items, one for each number."""

    def write(numbers, name="traffic.jsonl", **fields):
        items = [{"id": f"p{n}", "text": f"secret-{n}x", **fields} for n in numbers]
        (tmp_path / name).write_text("".join(json.dumps(item) + "\n" for item in items))
        return tmp_path / name

    return write
