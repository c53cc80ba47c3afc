import csv
import json
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from filelock import FileLock
from workbench import read_csv, write_csv

pytestmark = pytest.mark.slow


def stored(bench):
    return {(row["id"], row["rater"]): row["label"] for row in read_csv(bench.labels)}


def post(link, action, **body):
    request = Request(
        f"{link}/label/{action}", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)


def rate(name, link, saved, after=lambda: None):
    """Label until the queue ends or the server dies, noting what was shown as saved."""
    try:
        card = post(link, "show")["card"]
        while card:
            key = card["fields"][0]["text"].replace("secret-", "i"), name
            here = {"item": card["item"], "dimension": "quality"}
            if key[0].endswith("7x"):
                post(link, "answer", **here, label="no"), post(link, "undo")
            card = post(link, "answer", **here, label="yes", note='a, "note"')["card"]
            saved[key] = "yes"
            after()
    except HTTPError:
        raise
    except (OSError, HTTPException):
        return


def test_ten_raters_lose_no_label_when_the_server_is_killed(bench, unlabelled, serve):
    ids, saved, port, links = unlabelled(100), {}, 0, None
    names = [f"r{n}" for n in range(10)]
    for kill_at in (60, 180, None):
        process = serve("--rater", *names, "--overlap", "20", port=port)
        assert links in (None, process.links)
        links, port = process.links, process.port

        def after(process=process, kill_at=kill_at):
            if kill_at and len(saved) >= kill_at:
                process.kill()

        with ThreadPoolExecutor(10) as pool:
            list(
                pool.map(lambda n, links=links, after=after: rate(n, links[n], saved, after), names)
            )
        assert kill_at is None or (process.wait() == -9 and len(saved) < kill_at + 20)
        assert saved.items() <= stored(bench).items()
    assert {id_ for id_, _ in stored(bench)} == {*ids}
    assert len(stored(bench)) == len(read_csv(bench.labels)) == 80 + 20 * 10

    assert (process.stop(), process.stderr) == (0, "")
    assert bench.trail()[-1]["step"] == "label"
    files = b"".join(path.read_bytes() for path in bench.root.rglob("*") if path.is_file())
    assert not any(link.rpartition("/")[2].encode() in files for link in links.values())


def test_two_servers_and_an_import_at_once_lose_nothing(bench, unlabelled, serve, tmp_path):
    ids, saved = unlabelled(30), {}
    rows = [{"id": i, "dimension": "quality", "rater": "cy", "label": "no"} for i in ids]
    write_csv(tmp_path / "more.csv", rows)
    links = {
        name: serve("--rater", name, "--overlap", "all").links[name] for name in ("ann", "bob")
    }
    begun = threading.Event()
    with ThreadPoolExecutor(2) as pool:
        work = [pool.submit(rate, name, link, saved, begun.set) for name, link in links.items()]
        assert begun.wait(60)
        bench.run("import", tmp_path / "more.csv", code=0)
        [each.result() for each in work]
    assert len(saved) == 60
    assert stored(bench) == saved | {(id_, "cy"): "no" for id_ in ids}


def test_a_step_that_holds_the_record_delays_no_rater(bench, unlabelled, visit):
    unlabelled(3)
    (ann,) = visit("ann")
    with FileLock(bench.root / "state/kappaloop.db.mutex", timeout=0):
        ann.work(2), ann.post("undo")
    assert len(stored(bench)) == 1


def test_an_editor_that_saves_an_old_copy_loses_nothing(bench, unlabelled, visit, serve):
    unlabelled(9)
    (ann,) = visit("ann")
    first = ann.work(2)
    opened = bench.labels.read_text()
    later = ann.work(3)
    bench.labels.write_text(f"{opened}{first[0]},quality,by hand,no,\n")
    ann.post("show")
    assert stored(bench).keys() == {(i, "ann") for i in first + later} | {(first[0], "by hand")}
    assert "saved without 3 labels" in serve.warnings[0]


def test_a_label_undone_on_another_server_stays_undone(bench, unlabelled, visit):
    unlabelled(3)
    (ann,) = visit("ann")
    done = ann.work(2)
    visit("ann")[0].post("undo")
    ann.post("show")
    assert (list(stored(bench)), ann.id) == ([(done[0], "ann")], done[1])


def test_a_broken_file_is_not_added_to_or_quoted_to_a_rater(bench, unlabelled, visit, serve):
    ids = unlabelled(3)
    (ann,) = visit("ann")
    ann.work(1)
    sound = bench.labels.read_text()
    bench.labels.write_text(broken := f"{sound}{ids[0]},quality,bob,perhaps,\n")
    for _ in range(2):
        assert "perhaps" not in ann.act("answer", "yes", code=503).text
    assert "line 3: 'perhaps'" in serve.warnings[0]
    assert bench.labels.read_text() == broken
    bench.labels.write_text(sound)
    assert len(ann.work()) == 2


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            '\ufeffLabels\r\nRater;Label;ID;Dimension;Note;x\r\nbob;no;i0000x;other;"a\r\nb";1',
            "utf-8",
        ),
        ("id\tdimension\trater\tlabel\tnote\n\ni0000x\tother\tZoë\tno\t\n", "cp1252"),
        ("id,dimension,rater,label,note\r\ni0000x,other,bob,no,\r\n", "utf-16"),
    ],
)
def test_a_file_keeps_the_form_that_it_was_saved_in(bench, unlabelled, visit, text, encoding):
    unlabelled(3)
    if encoding != "utf-8":
        bench.set("encoding", encoding)
        for path in (bench.root / "gold/items.jsonl", bench.verdicts):
            path.write_text(path.read_text(), encoding)
    bench.labels.write_bytes(text.encode(encoding))
    (ann,) = visit("Zoë")
    first = ann.id
    ann.act("answer", "yes", note="=é;\t,")
    ann.work(1), ann.post("undo")
    lines = bench.labels.read_bytes().decode(encoding).removeprefix(text).strip().splitlines()
    [row] = csv.reader(lines, delimiter=next(each for each in ";\t," if each in text))
    assert {first, "quality", "Zoë", "yes"} <= {*row}
    assert visit("zoë")[0].post("undo").json["note"] == "=é; ,"
    assert bench.labels.read_bytes().decode(encoding).rstrip("\r\n") == text.rstrip("\r\n")


def test_a_note_widens_a_file_that_has_no_column_for_it(bench, unlabelled, visit):
    bench.add(2, raters=["ann"]), unlabelled(2)
    (ann,) = visit("ann")
    ann.act("answer", "yes", note="why"), ann.work()
    assert [row["note"] for row in read_csv(bench.labels)] == ["", "", "why", ""]


@pytest.mark.parametrize("end", ["killed", "disk full"])
def test_a_torn_row_is_cut_off(bench, visit, serve, end):
    bench.add(20)
    before = bench.labels.read_bytes()

    def leave_room_for_part_of_a_row():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if end == "killed" else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 19, -1))

    (rater,) = visit("c", prepare=leave_room_for_part_of_a_row)
    if end == "killed":
        with pytest.raises(ConnectionError):
            rater.act("answer", "yes")
        assert serve[0].wait() == -signal.SIGXFSZ
        assert bench.labels.read_bytes() == before + f"{rater.id},quality,c,ye".encode()
        visit("c")
    else:
        rater.act("answer", "yes", code=503)
        assert "cannot be written" in serve.warnings[0]
    assert bench.labels.read_bytes() == before
