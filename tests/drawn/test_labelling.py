"""An open look on the labelling page, in sheets and through `import`."""

import openpyxl
import pytest
from label_server import Client, Servers
from workbench import other, read_csv, write_csv

slow = pytest.mark.slow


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


@slow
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


@slow
def test_stopping_the_page_records_the_count(opened, serve):
    server = serve("--rater", "a")
    rater = Rater(server, "a", opened)
    for _ in range(5):
        rater.answer()
    assert server.stop() == 0
    assert opened.trail()[-1]["standing"]["look"]["labelled"] == 5


@slow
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
