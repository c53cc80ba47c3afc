"""A labelling page, and people who use it."""

import socket

import pytest
from label_server import Client, serve  # noqa: F401
from remembered import frozen, remembered_intervals  # noqa: F401
from workbench import Bench


class Visitor:
    """One person's link. `seen` has every response that they got."""

    def __init__(self, server, person):
        self.client, self.token, self.seen = Client(server.port), person["url"].split("/")[-1], []
        self.base = f"/{self.token}/{'label' if person['role'] == 'rater' else 'splits'}/"
        self.screen = self.post("show").json

    def post(self, action, code=200, **body):
        response = self.client.post(self.base + action, body)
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


@pytest.fixture(scope="session", autouse=True)
def _imports_done(tmp_path_factory):
    """Each fork would load the server's modules again. This loads them, and stops at the port."""
    bench = Bench(tmp_path_factory.mktemp("imports"))
    bench.add(1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bench.run("label", "--rater", "ann", "--port", taken.getsockname()[1], code=2)


@pytest.fixture
def visit(serve):  # noqa: F811
    """Start a server with these flags, and return its raters and then its adjudicator."""

    def start(*raters, prepare=None, **flags):
        words = [word for rater in raters for word in ("--rater", rater)]
        words += [f"--{flag}={value}" for flag, value in flags.items()]
        server = serve(*words, prepare=prepare)
        return [Visitor(server, person) for person in server.people]

    return start
