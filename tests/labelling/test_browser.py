import json
import re

import pytest
from browser import chromium, page  # noqa: F401
from PIL import Image
from workbench import other, read_csv, write_csv

# ruff: noqa: F811

SCREEN = {"card", "note", "done", "left", "skipped", "spare", "can_undo"}
SCREEN |= {"state", "label", "step", "steps", "undo", "undone"}
CARD = {"item", "dimension", "question", "rubric", "rubric_markup", "fields", "choices"}
KEY = {"no": "1", "yes": "2"}
SETTLED = """() => new Promise((resolve) => {
  const [work, item] = ["work", "item"].map((id) => document.getElementById(id));
  const look = () => document.body.getAttribute("aria-busy") === "false"
    && (resolve(work.hidden ? "" : item.innerText), watcher.disconnect());
  const watcher = new MutationObserver(look);
  watcher.observe(document.body, { attributes: true });
  look();
})"""


def press(page, key):
    """Returns the item that is on the screen afterwards."""
    page.keyboard.press(key)
    return page.evaluate(SETTLED)


def enter(page, link):
    page.goto(link)
    return page.evaluate(SETTLED)


def truth(text):
    return "yes" if int(re.search(r"answer (\d+)", text)[1]) % 2 else "no"


def rate(page, link, name, slips):
    """Label a whole share by keyboard. Returns the body of each response, with its address."""
    responses = []
    page.on("requestfinished", note := lambda request: responses.append(request.response()))
    first = enter(page, link)
    press(page, KEY[other(truth(first))])
    assert press(page, "u") == first
    text = press(page, "s")
    for count in range(1000):
        if not text and page.inner_text("#end-title") != "Nearly there":
            break
        if not text:
            text = press(page, "Enter")
            assert text == first
        label = truth(text)
        if count < 12:
            press(page, "n")
            page.keyboard.type(f"{name} 1s")
            press(page, "Escape")
            label = other(label) if slips and count % 3 == 0 else label
        text = press(page, KEY[label])
    assert page.inner_text("#status").startswith("Saved")
    page.remove_listener("requestfinished", note)
    return [(r.url, f"{r.headers}\n{r.text()}") for r in responses if r.status != 302]


@pytest.mark.slow
def test_two_raters_and_an_adjudicator_take_a_pool_to_a_frozen_judge(bench, serve, page, tmp_path):
    pool = [
        {
            "id": f"prod-{n}",
            "text": f"Simulated answer {n}",
            "judged": f"JUDGE-SAID-{truth(f'answer {n}')}",
            "split": "holdout" if n % 3 else "calibration",
        }
        for n in range(400)
    ]
    (tmp_path / "pool.jsonl").write_text("".join(json.dumps(item) + "\n" for item in pool))
    verdicts = [
        {"id": i["id"], "label": truth(i["text"]), "explanation": i["judged"]} for i in pool
    ]
    write_csv(bench.verdicts, verdicts)
    bench.run("sample", tmp_path / "pool.jsonl", "--size", 120, code=0)
    process = serve("--rater", "rater-one", "rater-two", "--adjudicator", "lead", anew=True)
    links = process.links

    for name, colleague in (("rater-one", "rater-two"), ("rater-two", "rater-one")):
        responses = rate(page, links[name], name, slips=name == "rater-two")
        assert len(responses) > 75
        for url, body in responses:
            assert url.startswith(links[name])
            hidden = f"JUDGE-SAID|verdict|holdout|calibration|prod-|{colleague}"
            assert not re.search(hidden, body, re.IGNORECASE), url
            if re.search(r"/label/\w+$", url):
                screen = json.loads(body.partition("\n")[2])
                assert screen.keys() == SCREEN
                assert screen["card"] is None or screen["card"].keys() == CARD
    assert "tied" in bench.run("calibrate", code=2).text

    text, decided = enter(page, links["lead"]), 0
    assert "rater-two 1s" in page.inner_text("#opinions")
    assert re.search(r"κ 0\.\d\d.*30 shared items", page.inner_text("#agreement"), re.DOTALL)
    while text:
        press(page, KEY[truth(text)])
        page.keyboard.type("By the rubric")
        text, decided = press(page, "Control+Enter"), decided + 1
    assert page.inner_text("#end-title") == "Every split is decided"
    rows = read_csv(bench.root / "gold/adjudicated.csv")
    assert [(row["rater"], row["note"]) for row in rows] == [("lead", "By the rubric")] * decided
    assert process.stop() == 0

    status = bench.json("run", code=0)
    assert status["state"] == "frozen"
    assert status["certificate"]["raters"] == {"rater-one": 75, "rater-two": 75}
    assert status["certificate"]["adjudicated"] == decided
    bench.run("audit", "verify", code=0)


def test_hostile_text_stays_text_and_pairs_sit_side_by_side(bench, unlabelled, serve, page):
    hostile = "<img src=x onerror=alert(1)><script>alert(1)</script> {{ 7*7 }} " + "w" * 300
    Image.new("RGB", (40, 30), "teal").save(bench.root / "a.png")
    unlabelled(2, text=hostile, answer_a="left\n" * 200, answer_b="right", photo="a.png")
    bench.set("inputs", ["text", "answer_a", "answer_b", "photo"])
    bench.set("labels", ["<b>no</b>", "yes"])
    bench.edit_prompt(line=(rubric := hostile.replace("{{ 7*7 }} ", "")))
    process = serve("--rater", "ann")
    links = process.links
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    assert hostile in enter(page, links["ann"])
    assert rubric in page.inner_text("#rubric")
    assert "<b>no</b>" in page.inner_text("#choices")
    assert page.locator("#item, #rubric, #choices").locator("script, b, img").count() == 1
    assert page.evaluate("document.querySelector('main img').decode().then(() => true)")
    left, right = (each.bounding_box() for each in page.locator(".paired").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    assert not complaints

    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#choices").bounding_box()["y"] < 600

    process.kill(), process.wait()
    press(page, "2")
    assert not page.inner_text("#status") and "may not be saved" in page.inner_text("#error")


def test_voiding_a_certificate_takes_a_second_key(frozen, serve, page):
    enter(page, serve("--rater", "a").links["a"])
    press(page, "l"), press(page, "Enter")
    changed = KEY[other(page.get_attribute("#choices [aria-pressed=true]", "value"))]
    for key, code in (("Escape", 0), ("y", 1)):
        page.keyboard.press(changed)
        page.wait_for_selector("dialog[open]")
        assert "certificate" in page.inner_text("#warning")
        press(page, key)
        frozen.run("check", code=code)
