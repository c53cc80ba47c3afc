"""A judge that did not see what the raters saw gets no certificate, and keeps none."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from live_judge import BAD_INPUT, raises
from PIL import Image

from kappaloop.judges import model_judge, truncation

URL = "https://pictures.invalid/a.png"
PART = {"type": "image_url", "image_url": {"url": "https://pictures.invalid/7"}}


@pytest.fixture(autouse=True)
def picture(tmp_path):
    for name in ("a.png", "a.bmp"):
        Image.new("RGB", (2, 2)).save(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("output", f"{URL}?size=large"),
        ("output", f"![chart]({URL})"),
        ("output", "data:image/png;base64,AAAA"),
        ("output", "iVBORw0KGgo" + "A" * 60),
        ("output", ["a.png", "a.png"]),
        ("output", '["a.png", "a.png"]'),
        ("output", {"path": "a.png", "bytes": None}),
        ("output", [{"role": "user", "content": [{"type": "text", "text": "Is it?"}, PART]}]),
        ("output", "a.bmp"),
        ("image_url", "https://pictures.invalid/7"),
        ("screenshots", ["absent.png"]),
    ],
)
def test_an_image_that_would_go_as_text_is_refused(server, judge, name, value):
    with raises(BAD_INPUT, f"line 1: '{name}' holds an image.*images = \\[\\]"):
        judge(text=f"{{{{ {name} }}}}").ask_one(**{name: value})
    assert not server.calls
    judge(text=f"{{{{ {name} }}}}", top={"images": []}).ask_one(**{name: value})
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    "value",
    [
        f"Your chart is at {URL}",
        "https://pages.invalid/help",
        ["main.py", "logo.png"],
        {"results": [{"title": "A page", "thumbnail": URL}]},
    ],
)
def test_text_that_mentions_an_image_is_text(server, judge, value):
    judge().ask_one(output=value)
    assert len(server.calls) == 1


@pytest.mark.parametrize("example", ["![good](a.png)", "Good: a.png.", f'<img src="{URL}">', URL])
def test_an_image_in_the_prompt_is_refused(server, judge, example):
    with raises(BAD_INPUT, "prompt.md: the prompt has an image"):
        judge(text=f"# Examples\n{example}\n# Task\n{{{{ output }}}}").ask_one()
    judge(text=f"# Examples\n`{example}`\n# Task\n{{{{ output }}}}").ask_one()
    assert len(server.calls) == 1


def rewrite_items(bench, **fields):
    path = bench.root / "gold/items.jsonl"
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps(row | fields) + "\n" for row in rows))


@pytest.fixture
def with_urls(live):
    live.set("inputs", ["text", "photo"])
    rewrite_items(live, photo=URL)
    return live


@pytest.mark.slow
def test_a_certificate_given_without_the_images_asks_for_a_new_check(with_urls, server):
    with pytest.MonkeyPatch.context() as patch:  # As release 0.1.0 did.
        patch.setattr(model_judge, "unsent_image", lambda *_: None)
        with_urls.run("run")
    found = with_urls.json("check", code=1)
    assert found["state"] == "frozen" and "without the images" in found["reason"]
    assert "'photo' holds an image" in found["advice"]
    assert "holds an image" in with_urls.run("run").err
    with_urls.run("audit", "verify", code=0)
    Image.new("RGB", (2, 2)).save(with_urls.root / "a.png")
    rewrite_items(with_urls, photo="a.png")
    server.calls.clear()
    with_urls.run(*found["next"].split()[1:], code=0)
    assert all(call.images for call in server.calls)


def test_a_checkout_without_the_items_can_still_check(certified):
    (certified.root / "gold/items.jsonl").unlink()
    certified.run("check", "--without-items", code=0)


def test_a_program_may_fetch_its_own_images(with_urls):
    (with_urls.root / "judge.py").write_text(
        "import json, sys\nfor item in map(json.loads, sys.stdin):\n"
        " print(json.dumps({'id': item['id'], 'label': ['no', 'yes'][int(item['text'][-2]) % 2]}))"
    )
    with_urls.set("judge.command", [sys.executable, "-S", "judge.py"])
    with_urls.run("run", code=0)
    with_urls.run("check", code=0)


@pytest.mark.slow
def test_a_certificate_given_on_cut_prompts_is_void_at_the_next_run(live, server):
    live.prompt.write_text(live.prompt.read_text() + "Be fair. " * 2000)
    server.usage = (2050, 20)
    with pytest.MonkeyPatch.context() as patch:  # As release 0.1.0 did.
        patch.setattr(truncation, "_SMALLEST_CONTEXT", 10**6)
        live.run("run", code=0)
    said = live.run("run").text
    assert "read only part of the prompt for 40 verdicts; the certificate is void" in said
    assert "OLLAMA_CONTEXT_LENGTH" in said
    live.run("check", code=1)
    with closing(sqlite3.connect(live.root / "state/kappaloop.db")) as database:
        assert not database.execute("SELECT * FROM kappaloop_verdict").fetchall()
    server.usage = (6000, 20)
    live.run("run", code=0)
    live.run("audit", "verify", code=0)
