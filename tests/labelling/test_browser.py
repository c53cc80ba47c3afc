import json
import os
import random
import re
import signal
from collections import Counter

import chats
import pytest
from browser import chromium, firefox, page, violations  # noqa: F401
from PIL import Image
from selenium.webdriver import Keys
from workbench import Bench, add_csv, other, read_csv, write_csv

pytestmark = pytest.mark.slow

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
    page.goto("about:blank")  # The last rater's page goes on asking whether its server is there.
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
    bodies = ((r, "" if r.status == 204 else r.text()) for r in responses if r.status != 302)
    return [(r.url, f"{r.headers}\n{body}") for r, body in bodies]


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


def labels(bench, file="labels.csv"):
    path = bench.root / "gold" / file
    return [(row["label"], row.get("note")) for row in read_csv(path)] if path.exists() else []


def drop_next_reply(page):
    """The server gets the next request that changes something, and the page hears nothing."""

    def drop(route):
        route.fetch()
        route.abort()

    page.route(re.compile("/(answer|undo|decide|skip)$"), drop, times=1)


def test_typing_and_double_clicks_run_no_second_command(bench, unlabelled, serve, page):
    unlabelled(6)
    enter(page, serve("--rater", "ann").links["ann"])
    press(page, "1"), press(page, "n")
    for line, key in (("one", "Shift+Enter"), ("undo 1", "Enter"), ("2 us", "Escape")):
        page.keyboard.type(line), page.keyboard.press(key)
    assert page.input_value("#note") == "one\nundo 1\n2 us"
    page.dblclick("#choices button[value=no]", delay=150)
    page.evaluate(SETTLED)
    assert labels(bench) == [("no", ""), ("no", "one undo 1 2 us")]
    assert page.inner_text("#status") == "Saved your answer “no” for quality"
    page.dblclick("#undo", delay=150)
    page.evaluate(SETTLED)
    assert "Took back your answer “no”, with the note “one undo" in page.inner_text("#notice")
    assert labels(bench) == [("no", "")]
    page.keyboard.type("bu2")  # Words, with the focus outside the box.
    page.evaluate(SETTLED)
    assert labels(bench) == [("no", "")]


def test_a_note_outlives_a_skip_a_reload_and_going_back(bench, unlabelled, serve, page):
    unlabelled(2)
    first = enter(page, serve("--rater", "ann").links["ann"])
    page.fill("#note", "unsent")
    assert enter(page, page.url) == first
    second = press(page, "s")
    assert page.input_value("#note") == ""
    press(page, "1"), press(page, "Enter"), press(page, "l")
    assert press(page, "Enter") == second
    assert press(page, "2") == first
    press(page, "1")
    assert labels(bench) == [("yes", ""), ("no", "unsent")]


def test_numbers_are_typed_in_full_on_any_keyboard(bench, unlabelled, serve, page):
    unlabelled(6)
    bench.set("labels", [str(n) for n in range(11)]), bench.set("positive", None)
    enter(page, serve("--rater", "ann").links["ann"])
    for key in ("1", "0", "1", "Enter", "1", "5", "0"):
        press(page, key)
    assert labels(bench) == [("10", ""), ("1", ""), ("0", "")]
    keyboard = page.context.new_cdp_session(page)
    # Russian U, Arabic 7 and French 2.
    for key, code in (("\u0433", "KeyU"), ("\u0667", "Digit7"), ("é", "Digit2")):
        keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})
        page.evaluate(SETTLED)
    assert [label for label, _ in labels(bench)] == ["10", "1", "7", "2"]


def test_a_hung_server_shows_progress_and_then_an_error(bench, unlabelled, serve, page):
    unlabelled(3)
    server = serve("--rater", "ann")
    page.clock.install()
    first = enter(page, server.links["ann"])
    os.kill(server.pid, signal.SIGSTOP)
    page.keyboard.press("1")
    page.clock.run_for(3000)
    assert re.fullmatch(r"Waiting for the server… \d+ s", page.inner_text("#waiting"))
    page.clock.run_for(20_000)
    assert page.evaluate(SETTLED) == first
    assert "may not be saved" in page.inner_text("#error") and page.is_hidden("#waiting")
    os.kill(server.pid, signal.SIGCONT)
    assert press(page, "1") != first
    assert labels(bench) == [("no", "")]


def test_the_adjudicators_counts_reasons_and_flags(bench, serve, page):
    first, second = bench.add(2)
    bench.flip(bench.labels, first, rater="a")
    server = serve("--rater", "cy", "--adjudicator", "cy", "--overlap", "all")
    page.clock.install()
    enter(page, server.people[1]["url"])
    assert page.inner_text("#end-title") == "1 split held back"
    assert "0 of 1 split decided" in page.inner_text("#count")
    add_csv(
        bench.labels,
        [{"id": i, "dimension": "quality", "rater": "cy", "label": "no"} for i in (first, second)],
    )
    page.clock.run_for(5000)
    page.get_by_text("Split 1 of 2").wait_for()

    press(page, "1"), press(page, "Control+Enter")
    assert "Say why" in page.inner_text("#error")
    page.keyboard.type("just my reason")  # Typing on after a complaint.
    press(page, "Escape"), press(page, "j"), press(page, "k")
    drop_next_reply(page)
    press(page, "Enter"), press(page, "Enter")
    assert labels(bench, "adjudicated.csv") == [("no", "just my reason")]
    press(page, "k"), press(page, "2")
    assert page.input_value("#note") == ""
    page.keyboard.type("changed"), press(page, "Control+Enter")
    assert labels(bench, "adjudicated.csv") == [("yes", "changed")]

    write_csv(bench.labels, [{**row, "label": "no"} for row in read_csv(bench.labels)])
    page.clock.run_for(5000)
    page.get_by_text("The raters all agree against 1 decision").wait_for()
    press(page, "l"), press(page, "Enter")
    assert "Overrides the raters" in page.inner_text("#flag"), page.inner_text("body")
    press(page, "w")
    assert labels(bench, "adjudicated.csv") == []


def test_random_keys_reloads_and_dropped_replies_lose_no_saved_answer(
    bench, unlabelled, serve, page
):
    """The file may change only for the item that a key was about, and as the page says it did."""

    def on_file():
        rows = read_csv(bench.labels) if bench.labels.exists() else []
        assert len(rows) == len({row["id"] for row in rows})
        return {row["id"]: (row["label"], row["note"]) for row in rows}

    unlabelled(40)
    server, chance, seen = serve("--rater", "ann"), random.Random(16), Counter()
    text, earlier = enter(page, server.links["ann"]), []
    for _ in range(150):
        move = chance.choice([*"111222uus", "note", "back", "reload", "drop"])
        before, id_ = on_file(), "i" + re.search(r"secret-(\w+)", text)[1]
        note = " ".join(page.input_value("#note").split())
        if move == "drop":
            drop_next_reply(page)
        elif move == "reload":
            text = enter(page, page.url)
        elif move == "note":
            press(page, "n"), page.keyboard.type("u\n1"), press(page, "Escape")
        elif move == "back":
            for key in ("l", *"j" * chance.randrange(3), "Enter"):
                text = press(page, key)
        else:
            text = press(page, move)
        after = on_file()
        status, error = page.evaluate(
            "['status', 'error'].map(id => document.getElementById(id).textContent)"
        )
        answered = {**before, id_: ({"1": "no", "2": "yes"}.get(move), note)}
        if move in "12":
            assert after == answered if status else after in (before, answered)
            earlier += [before] * (after != before)
        elif move == "u" and after != before:
            assert after == earlier.pop()
        else:
            assert after == before
        seen[move, after != before, error[:10]] += 1
    assert seen["u", True, ""] > 5 and len(after) > 15
    assert {"The server", "Not saved:"} <= {error for _, _, error in seen}


@pytest.fixture
def transcripts(bench):
    """Long chats, a long rubric, a tie, and a judge to review."""
    bench.add(24, 12, split="calibration")
    bench.write_items([{**i, "text": chats.openai(i["text"], calls=8)} for i in bench.items()])
    bench.edit_prompt(line="| case | label |\n|---|---|\n| `sum` | no |\n\n" + "- A rule.\n" * 60)
    bench.run("calibrate", code=1)
    bench.flip(bench.labels, "i0020x", rater="a")
    harm = Bench(bench.root, "harm")
    harm.set("labels", ["harmless", "questionable", "unacceptable"]), harm.set("positive", None)
    return bench


LAYOUT = """() => {
  const box = (id) => document.getElementById(id).getBoundingClientRect();
  const inSight = (id) => box(id).top >= 0 && box(id).bottom <= innerHeight;
  scrollTo(0, scrollY + box("item").top + 400);
  document.getElementById("side").scrollTop = 1e4;
  const panel = document.querySelector(".answer").getBoundingClientRect();
  const broken = [...document.querySelectorAll("#choices bdi")].filter((label) => {
    const range = new Range();
    range.selectNodeContents(label);
    return range.getClientRects().length > label.textContent.split(" ").length;
  });
  return {
    overflows: document.documentElement.scrollWidth > innerWidth,
    asked: inSight("question") && inSight("choices"),
    broken: broken.length,
    room: (panel.left > box("item").right ? innerHeight : panel.top) > 0.6 * innerHeight,
  };
}"""


def test_each_page_is_readable_and_accessible(transcripts, serve, page):
    links = serve(
        "--rater", "a-rater-with-a-long-name", "--adjudicator", "lead", "--overlap", "all"
    ).links
    rater, lead = links.values()
    for link in (f"{lead}/review/", f"{lead}/", rater):
        page.set_viewport_size({"width": 1280, "height": 800})
        text = enter(page, link)
        assert violations(page) == []
        for width, height in ((390, 664), (844, 390), (1280, 600)):
            page.set_viewport_size({"width": width, "height": height})
            readable = {"overflows": False, "asked": True, "broken": 0, "room": True}
            assert page.evaluate(LAYOUT) == readable, (link, width)

    assert "calls find_payments (call_7)" in text and "**" not in text
    assert page.locator("#item td").count() == 6
    assert page.inner_text("#step") == "question 1 of 2"
    assert '"role": "assistant"' in press(page, "t")
    page.emulate_media(color_scheme="dark")
    press(page, "t"), press(page, "1"), press(page, "l")
    assert violations(page) == []
    press(page, "Enter")
    assert violations(page) == []


def test_the_main_path_in_firefox(transcripts, serve, firefox):
    def settle():
        return firefox.execute_script(f"return ({SETTLED})()")

    def type_(*keys):
        for each in keys:
            firefox.switch_to.active_element.send_keys(each)
            settle()

    bench, save = transcripts, Keys.CONTROL + Keys.ENTER
    links = serve("quality", "--rater", "c", "--adjudicator", "lead", "--overlap", "all").links
    firefox.get(f"{links['lead']}/")
    assert "result of find_payments" in settle()
    type_("1", "By the rubric", save)
    assert labels(bench, "adjudicated.csv") == [("no", "By the rubric")]
    firefox.get(f"{links['lead']}/review/")
    settle(), type_("1", "Too kind", save)
    assert [row["note"] for row in read_csv(bench.root / "gold/review.csv")] == ["Too kind"]
    firefox.get(links["c"])
    settle(), type_("n", "use\nu", Keys.ESCAPE, "1", "2", "2", "u", "l", "j", Keys.ENTER, "2")
    assert labels(bench)[48:] == [("yes", ""), ("yes", "use u")]
