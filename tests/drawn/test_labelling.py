"""An open look on the labelling page, in sheets and through `import`."""

import subprocess
import sys
import threading

import openpyxl
import pytest
from browser import chromium, page  # noqa: F401
from label_server import Client, Servers
from workbench import other, read_csv, write_csv

pytestmark = pytest.mark.slow

# ruff: noqa: F811


@pytest.fixture
def serve(fresh, tmp_path):
    servers = Servers(fresh.root, tmp_path)
    yield servers
    for server in servers:
        server.kill(), server.wait()


class Rater:
    def __init__(self, server, name, bench):
        self.client, self.bench, self.seen, self.ids = Client(server.port), bench, [], []
        self.base = f"/{server.links[name].split('/')[-1]}/label/"
        self.post("show")

    def post(self, action, **body):
        response = self.client.post(self.base + action, body)
        self.seen.append(response.text)
        if response.status_code == 200:
            self.card = response.json["card"]
        return response

    def answer(self, wrong=False):
        self.ids.append(id_ := self.card["fields"][0]["text"].removeprefix("secret-"))
        label = other(self.bench.truth[id_]) if wrong else self.bench.truth[id_]
        return self.post("answer", item=self.card["item"], dimension="quality", label=label)


def test_the_page_draws_more_without_a_pause_and_ends_with_the_look(opened, serve):
    server = serve("--rater", "a")
    rater = Rater(server, "a", opened)
    while rater.card:
        assert rater.answer(wrong=len(rater.ids) in (3, 9, 15, 21, 27, 33, 39)).status_code == 200
    found = opened.json("status")
    assert found["may_gate"]
    assert len(rater.ids) == found["look"]["labelled"] > 50
    assert rater.ids == opened.drawn()[: len(rater.ids)]
    assert [entry["step"] for entry in opened.trail()][-2:] == ["look", "confirm"]
    told = " ".join(rater.seen)
    assert not any(word in told for word in ("weight", "verdict", "likely", "passed"))
    assert server.wait() == 0
    assert opened.verified()


def test_two_raters_share_every_other_item_and_a_kill_loses_no_label(opened, serve):
    server = serve("--rater", "a", "b")
    raters = [Rater(server, name, opened) for name in "ab"]
    for _ in range(10):
        for rater in raters:
            rater.answer()
    server.kill(), server.wait()
    assert len(read_csv(opened.look_labels)) == 20
    server, before = serve("--rater", "a", "b"), raters
    raters = [Rater(server, name, opened) for name in "ab"]
    while working := [rater for rater in raters if rater.card]:
        for rater in working:
            if rater.answer().status_code != 200:
                rater.post("show")
    first, second = ({*old.ids, *new.ids} for old, new in zip(before, raters, strict=True))
    assert 20 <= len(first & second) <= 30
    assert opened.json("check", code=0)["look"]["labelled"] == 50


def test_stopping_the_page_records_the_count(opened, serve):
    server = serve("--rater", "a")
    rater = Rater(server, "a", opened)
    for _ in range(5):
        rater.answer()
    assert server.stop() == 0
    assert opened.trail()[-1]["standing"]["look"]["labelled"] == 5


def test_sheets_go_out_and_come_back_to_the_look(opened):
    sheets = opened.run("label", "--rater", "a", "--export", "--json", code=0).json
    path = sheets["people"][0]["file"]
    book = openpyxl.load_workbook(path)
    tab = next(tab for tab in book if any("row key" in row for row in tab.values))
    header = next(row for row in tab.values if "row key" in row)
    for row in tab.iter_rows():
        if text := next((c.value for c in row if str(c.value).startswith("secret-")), None):
            row[header.index("label: quality")].value = opened.truth[text.removeprefix("secret-")]
    book.save(path)
    imported = opened.run("import", path, "--json", code=0).json
    assert (imported["next"], imported["advice"]) == ("kappaloop confirm quality", [])
    assert opened.json("confirm", code=0)["look"]["status"] == "passed"


def test_a_table_of_labels_on_drawn_items_goes_to_the_look_and_not_to_gold(opened):
    gold, path = opened.labels.read_bytes(), opened.root / "returned.csv"
    rows = [{"id": id_, "rater": "a", "label": opened.truth[id_]} for id_ in opened.drawn()[:30]]
    write_csv(path, [*rows, {"id": "stranger", "rater": "a", "label": "no"}])
    assert "of the open look" in opened.run("import", path, code=2).text
    write_csv(path, rows)
    opened.run("import", path, code=0)
    assert opened.labels.read_bytes() == gold
    assert (opened.look["labelled"], opened.look["waiting"]) == (30, 20)


def words(text):
    return " ".join(text.split())


def tie(bench, ids):
    bench.label(ids, rater="b", wrong=ids)


def decide(bench, ids):
    rows = [{"id": id_, "dimension": "quality", "label": bench.truth[id_]} for id_ in ids]
    write_csv(bench.root / bench.folder / "adjudicated.csv", rows)


def label_until(bench, work, *arguments, stop_at=None):
    """All that `label` prints, with `work` done once it serves. Without `stop_at`, it must end."""
    command = [sys.executable, "-m", "kappaloop", "-C", bench.root, "label", *arguments]
    output, text = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}, ""
    with subprocess.Popen([*command, "--port", "0"], encoding="utf-8", **output) as process:
        (deadline := threading.Timer(120, process.kill)).start()
        for line in process.stdout:
            text += line
            if work and "http://" in line:
                work = work()
            if stop_at and stop_at in words(text):
                stop_at = process.terminate()
    deadline.cancel()
    assert process.returncode == 0, text
    return words(text)


def test_a_challengers_look_ends_with_its_own_kappa_and_next_step(ready):
    ready.run("init", "quality@new", "--model", "another", code=0)
    right = {row["id"]: row["label"] for row in read_csv(ready.labels)}
    verdicts = [{"id": id_, "label": label} for id_, label in right.items()]
    write_csv(ready.root / "gold/verdicts/quality@new.csv", verdicts)
    ready.run("calibrate", "quality@new", code=0)
    found = ready.run(*ready.pool(), "quality@new", "--json", code=1).json
    folder = found["dimensions"]["quality@new"]["look"]["folder"]
    ids = [item["id"] for item in ready.items(folder)]
    rows = [{"id": i, "dimension": "quality", "rater": "a", "label": ready.truth[i]} for i in ids]

    def work():
        write_csv(ready.root / folder / "labels.csv", rows)

    text = label_until(ready, work, "quality@new", "--rater", "a")
    assert "quality@new (v1): frozen, a certified challenger" in text and "κ 1.00" in text
    assert text.rpartition("next: ")[2].count("promote quality@new") == 1


def test_an_adjudicator_alone_draws_nothing_and_hears_when_raters_are_needed(opened):
    ids = opened.drawn()
    opened.label(wrong=ids[5::9])
    tie(opened, ids[2:5])
    assert "open, with 50 items labelled; 3 ties hold up the count" in opened.run("confirm").text

    def work():
        assert opened.drawn() == ids
        decide(opened, ids[2:5])

    text = label_until(opened, work, "--adjudicator", "lead", stop_at="needs raters now")
    assert "tied on 3 items. The count waits for lead to decide." in text
    assert "needs raters now" in text and "label quality --rater a b --adjudicator lead`" in text
    assert f"The look drew {len(opened.drawn()) - 50} more items." in text


def test_sheets_say_what_was_drawn_and_promise_no_page(opened):
    opened.label()
    tie(opened, opened.drawn()[:2])
    notes = " ".join(opened.run("label", "--rater", "a", "--export", "--json").json["notes"])
    assert "drew 20 more items" in notes and "page" not in notes
    assert "tied on 2 items" in notes and "`kappaloop label quality --adjudicator NAME`" in notes


def test_a_share_keeps_its_size_whoever_takes_the_next_item(opened, serve):
    server = serve("--rater", "a", "b")
    first, rater = [own["to_label"] for own in server.people], Rater(server, "a", opened)
    for _ in range(6):
        screen = rater.answer().json
        assert screen["done"] + screen["left"] == first[0]
    assert Rater(server, "b", opened).post("show").json["left"] == first[1]
    server.kill(), server.wait()
    sheets = opened.run("label", "--rater", "a", "b", "--export", "--json").json["people"]
    again = [own["to_label"] for own in serve("--rater", "a", "b").people]
    assert [own["to_label"] for own in sheets] == again == [first[0] - 6, first[1]]


def test_a_program_judge_is_not_said_to_keep_its_prompt_elsewhere(ready):
    for key, value in (("prompt", None), ("verdicts", None), ("command", ["true"])):
        ready.set(f"judge.{key}", value)
    ready.set("inputs", ["text"])
    notes = ready.run("label", "--rater", "c", "--export", "--json", code=0).json["notes"]
    assert "quality: its judge has no prompt, so give raters the rubric yourself." in notes


def test_every_open_page_says_when_its_server_has_gone_or_the_look_has_ended(opened, serve, page):
    opened.label(opened.drawn()[:49])
    server = serve("--rater", "a", "--adjudicator", "lead")
    tabs = [page, page.context.new_page(), page.context.new_page()]
    for tab, name in zip(tabs, ("a", "a", "lead"), strict=True):
        tab.goto(server.links[name])
        tab.wait_for_selector("body[aria-busy=false]")
    server.kill(), server.wait()
    page.wait_for_selector("#gone:has-text('The server has stopped')")
    server = serve("--rater", "a", "--adjudicator", "lead", port=server.port)
    page.wait_for_selector("#gone", state="hidden")
    page.click(f"#choices [value={opened.truth[opened.drawn()[49]]}]")
    assert server.wait() == 0
    for tab in tabs:
        assert words(tab.inner_text("main")) == (
            "Labelling has finished "
            "Thank you. No more labels are needed, and you can close this tab."
        )
        assert tab.is_hidden("#gone") and tab.is_hidden("#error")
