import json
import socket
import subprocess

import pytest
from PIL import Image


def test_only_a_persons_own_link_opens_their_view(unlabelled, visit):
    unlabelled(3)
    ann, cy = visit("ann", adjudicator="cy")
    client = ann.client
    for path in ("", "/label/", "/splits/", "/assets/page.css"):
        assert client.get(f"/{'a' * 32}{path}").status_code == 404
    assert client.get("/").status_code == 404
    assert client.get(f"/{ann.token}").headers["Location"] == ann.base
    assert client.get(f"/{ann.token}/splits/").status_code == 403
    assert client.post(f"/{ann.token}/splits/show", {}).status_code == 403
    assert client.post(f"/{cy.token}/label/show", {}).status_code == 403
    assert client.get(f"/{ann.token}/assets/views.py").status_code == 404
    assert "default-src 'none'" in client.get(ann.base).headers["Content-Security-Policy"]
    (bob,) = visit("bob")
    assert bob.client.get(ann.base).status_code == 404


@pytest.mark.parametrize(
    ("served", "headers", "code"),
    [
        ("127.0.0.1", {"Host": "127.0.0.1:1", "Origin": "http://127.0.0.1:1"}, 200),
        ("127.0.0.1", {"Host": "[::1]:1"}, 200),
        ("127.0.0.1", {"Host": "other.example"}, 403),
        ("127.0.0.1", {"Host": "localhost.other.example"}, 403),
        ("127.0.0.1", {"Host": "192.0.2.1"}, 403),
        ("127.0.0.1", {"Origin": "http://other.example"}, 403),
        ("127.0.0.1", {"Origin": "http://localhost:2"}, 403),
        ("127.0.0.1", {"Origin": "null"}, 403),
        ("lab.example", {"Host": "LAB.example:1"}, 200),
        ("lab.example", {"Host": "192.0.2.1:1"}, 200),
        ("lab.example", {"Host": "other.example"}, 403),
    ],
)
def test_host_and_origin_are_checked(unlabelled, visit, served, headers, code):
    unlabelled(1)
    (ann,) = visit("ann", host=served)
    headers = {"Host": "localhost"} | headers
    assert ann.client.post(f"{ann.base}show", {}, headers=headers).status_code == code


def test_any_host_but_loopback_gets_a_warning(unlabelled, serve):
    def warns(host):
        return "reached from other machines" in serve("--rater", "ann", "--host", host).stderr

    unlabelled(1)
    assert [warns(host) for host in ("127.0.0.1", "::1", "localhost")] == [False] * 3
    assert [warns(host) for host in ("0.0.0.0", "", "lab.example")] == [True] * 3


def test_a_bad_request_saves_nothing(bench, unlabelled, visit):
    unlabelled(1)
    (ann,) = visit("ann")
    ann.act("answer", "maybe", code=409)
    ann.act("answer", "yes", code=409, note="x" * 4001)
    ann.act("answer", "yes", code=400, rater="bob")
    ann.post("answer", code=409, item=ann.id, dimension="quality", label="yes")
    ann.post("undo", code=409)
    assert ann.client.send("POST", f"{ann.base}answer", "label=yes").status_code == 415
    assert not bench.labels.exists()


def test_only_images_that_are_inputs_are_served(bench, unlabelled, visit):
    for name in ("shown.png", "other.png"):
        Image.new("RGB", (4, 4)).save(bench.root / name)
    unlabelled(1, photo="shown.png", fake="gold/verdicts/quality.csv", other="other.png")
    bench.set("inputs", ["text", "photo", "fake"])
    bench.set("images", ["photo", "fake", "other"])
    (ann,) = visit("ann")
    found = [
        ann.client.get(f"/{ann.token}/images/{ann.card['item']}/quality/{n}") for n in range(4)
    ]
    assert [response.status_code for response in found] == [404, 200, 404, 404]
    assert (found[1].headers["Content-Type"], found[1].data) == (
        "image/png",
        (bench.root / "shown.png").read_bytes(),
    )
    assert "shown.png" not in json.dumps(ann.screen)
    assert ann.client.get(f"/{'a' * 32}/images/{ann.card['item']}/quality/1").status_code == 404


def test_an_item_with_a_lost_image_holds_nobody_up(bench, unlabelled, visit, serve):
    unlabelled(40)
    last = visit("ann", "bob", overlap=20)
    alone = sorted({*last[0].work()} - {*last[1].work()})[0]
    bench.labels.unlink()
    bench.edit_item(alone, text="gone.png")
    assert len(visit("ann", "bob", overlap=20)[0].work()) == 29
    assert "names no file" in serve.warnings[0]


def test_git_ignores_the_secret_and_deleting_it_revokes_links(bench, unlabelled, visit):
    unlabelled(1)
    (ann,) = visit("ann")
    secret = bench.root / "state/kappaloop.db.secret"
    assert secret.stat().st_mode & 0o077 == 0
    subprocess.run(["git", "init", "-q"], cwd=bench.root, check=True)
    subprocess.run(["git", "check-ignore", "-q", secret], cwd=bench.root, check=True)
    secret.unlink()
    assert visit("ann")[0].token != ann.token


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nobody is named"),
        (["--rater", "=1+1"], "cannot be a rater's name"),
        (["qualty", "--rater", "ann"], "The nearest is 'quality'"),
        (["--rater", "ann", "--overlap", "5"], "from 20 up"),
        (["--rater", "ann", "--overlap", "101%"], "from 20 up"),
        (["--rater", "ann", "--sample", "june"], "there is no sample"),
        (["--adjudicator", "cy", "--export"], "sheets are for raters"),
        (["--export"], "--rater NAME"),
    ],
)
def test_bad_arguments_are_explained(bench, unlabelled, arguments, message):
    unlabelled(1)
    assert message in bench.run("label", *arguments, code=2).text


def test_a_workspace_that_cannot_be_labelled_blind_is_refused(bench, unlabelled):
    assert "kappaloop sample POOL" in bench.run("label", "--rater", "ann", code=2).text
    unlabelled(1, verdict="yes")
    bench.prompt.write_text("Is it right?")
    assert "would see every field" in bench.run("label", "--rater", "ann", code=2).text


def test_a_port_in_use_is_explained(bench, unlabelled):
    unlabelled(1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = bench.run("label", "--rater", "ann", "--port", taken.getsockname()[1], code=2)
    assert "Give another --port" in run.text
