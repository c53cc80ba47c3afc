"""The manual's commands run, and print what it says that they print."""

import io
import json
import os
import re
import runpy
import secrets
import shlex
import sys
from itertools import count
from pathlib import Path

import pytest
import walk_files
from label_server import Client, Servers
from loopback import Loopback, verdict
from PIL import Image
from workbench import ROOT, cli

PAGES = [ROOT / "README.md", ROOT / "gold/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCKS = re.compile(r"(?s)(?:`([\w/.]+)`:\n\n)?```(\w+)\n(.*?)```")
slow = pytest.mark.slow


def pixel(image):
    return Image.open(io.BytesIO(image)).getpixel((0, 0))


class Rater:
    """Gives the true label on the labelling page."""

    def __init__(self, server, name, truth):
        self.client, self.truth = Client(server.port), truth
        self.token = server.links[name].split("/")[-1]
        self.card = None

    def answer(self):
        """Label the item that is shown. Returns whether there was one."""
        card = self.card or self.client.post(f"/{self.token}/label/show", {}).json["card"]
        if not card:
            return False
        if number := re.search(r"order (\d+)", json.dumps(card)):
            n = int(number[1])
        else:
            image = self.client.get(f"/{self.token}/images/{card['item']}/{card['dimension']}/0")
            _, high, low = pixel(image.data)
            n = high * 256 + low
        body = {"item": card["item"], "dimension": card["dimension"], "label": self.truth[n]}
        response = self.client.post(f"/{self.token}/label/answer", body)
        # The other rater may have ended the look since this item was shown.
        assert response.status_code in (200, 409), response.text
        self.card = response.json.get("card")
        return True


class Reader:
    """Does what a page shows: runs `console` blocks, applies a `diff`, and writes named files."""

    def __init__(self, truth, servers):
        self.truth, self.servers, self.commands = truth, servers, 0

    def follow(self, page):
        for file, kind, block in BLOCKS.findall(page.read_text("utf-8")):
            if kind == "console":
                for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block):
                    self.run(command, shown)
            elif kind == "diff":
                path = Path(block.split()[1])
                for old, new in re.findall(r"(?m)^-(?!--)(.*)\n\+(.*)", block):
                    assert old in path.read_text()
                    path.write_text(path.read_text().replace(old, new))
            elif file:
                Path(file).write_text(block, "utf-8")

    def run(self, command, shown):
        _, *words = shlex.split(command, comments=True)
        self.commands += 1
        if words[0] == "label":
            self.label(words[1:])
            return
        run = cli(*words)
        assert run.code == int(command.endswith("# exits 1")), f"{command}\n{run.text}"
        for line in shown.splitlines():
            assert " ".join(line.split()) in run.text, f"{command}\n{run.out}"

    def label(self, arguments):
        server = self.servers(*arguments)
        names = [person["name"] for person in server.people if person["role"] == "rater"]
        raters = [Rater(server, name, self.truth) for name in names]
        while sum(rater.answer() for rater in raters):
            pass
        assert server.stop() == 0, server.stderr


@pytest.fixture
def servers(tmp_path, monkeypatch):
    """Work in an empty folder, with this Python, a simulated vision model and fixed draws."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    seeds = count()
    monkeypatch.setattr(secrets, "token_hex", lambda size=32: f"{next(seeds):0{2 * size}x}")
    started = Servers(Path.cwd(), tmp_path)
    with Loopback(
        lambda call: verdict("damaged" if pixel(call.images[0])[0] else "intact")
    ) as model:
        model.point(monkeypatch)
        yield started
    for server in started:
        server.kill(), server.wait()


@pytest.mark.parametrize(
    ("page", "files", "commands"),
    [
        ("README.md", walk_files.cases, 1),
        ("docs/walks/labelled-cases.md", walk_files.cases, 10),
        pytest.param("docs/walks/photos.md", walk_files.photos, 14, marks=slow),
        pytest.param("docs/walks/transcripts.md", walk_files.transcripts, 12, marks=slow),
    ],
)
def test_a_reader_can_follow_it(page, files, commands, servers):
    reader = Reader(files(), servers)
    reader.follow(ROOT / page)
    assert reader.commands == commands


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "Run `uv run python docs/generate.py`."


def test_every_link_leads_somewhere_and_every_page_is_linked():
    reached = {
        (page.parent / target).resolve()
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    }
    assert not [path for path in reached if not path.exists()]
    assert set(PAGES[1:]) <= reached


def test_every_link_to_a_heading_finds_it():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    assert not [
        f"{page.name}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8")
        )
        if anchor not in anchors(page.parent / (target or page.name))
    ]
