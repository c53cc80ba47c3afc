"""The report in Chromium, with hostile text in every field."""

import re
import tomllib

import pytest
from browser import chromium, page  # noqa: F401

pytestmark = pytest.mark.slow

FIELDS = (
    *("no", "yes", "id", "rater", "model", "field", "slice", "note", "why", "actor", "judge"),
    *("waiver", "prompt", "text", "explanation"),
)
# Boxes that reach past the window, and boxes that hide some of their own text.
OVERFLOWING = """() => [...document.querySelectorAll("body *")].filter(element => {
    const box = element.getBoundingClientRect();
    const clipped = element instanceof HTMLElement && getComputedStyle(element).overflowX == "clip"
        && element.scrollWidth > element.clientWidth + 1;
    return clipped || box.left < 0 || box.right > document.documentElement.clientWidth;
}).map(element => element.outerHTML.slice(0, 100))"""

# Text that leaves the window, its table cell or a box that clips, or that lies on other text.
CLIPPED = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const found = [], drawn = [], range = document.createRange();
    while (walker.nextNode()) {
        const node = walker.currentNode, text = node.data.trim();
        if (!text) continue;
        range.setStart(node, node.data.indexOf(text));
        range.setEnd(node, node.data.trimEnd().length);
        const cell = node.parentElement.closest("td, th, li, dt, dd, p, h4, pre, figure, body");
        const box = cell.getBoundingClientRect(), hanging = cell.matches(".diff p, pre, .text");
        for (const own of range.getClientRects()) {
            if (!own.width) continue;
            const outside = own.left < Math.max(box.left, 0) - 1 || own.top < box.top - 2
                || own.bottom > box.bottom + 2
                || own.right > Math.min(box.right, innerWidth) + (hanging ? 9 : 1);
            if (outside) found.push(text);
            if (!node.parentElement.closest("figure")) continue;
            if (drawn.some(other => other.left < own.right - 1 && own.left < other.right - 1
                && other.top < own.bottom - 3 && own.top < other.bottom - 3)) found.push(text);
            drawn.push(own);
        }
    }
    return found.map(text => text.slice(0, 60));
}"""
# Words of an ordinary length that a line ends in the middle of.
BROKEN = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const words = /(?<![a-z0-9])[a-z]{2,14}(?![a-z0-9])_?/gi;
    const found = [], range = document.createRange();
    while (walker.nextNode()) {
        for (const word of walker.currentNode.data.matchAll(words)) {
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) found.push(word[0]);
        }
    }
    return found;
}"""
A4 = {"width": 672, "height": 990}
"""Within its margins."""


@pytest.fixture
def report(hostile):
    hostile.run("audit", "report", code=0)
    return hostile.root / "kappaloop-report.html"


def test_hostile_text_is_shown_as_text_and_nothing_is_fetched(page, report):  # noqa: F811
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.on("dialog", lambda dialog: (messages.append(dialog.message), dialog.dismiss()))
    page.goto(report.as_uri())
    text = page.inner_text("body")
    assert [field for field in FIELDS if f"{field}:</style></title></svg>" not in text] == []
    assert "<b onclick=x>" in text
    assert page.title().startswith("Audit report: <i>clone")
    assert not re.search("[\x1b\u202e]", text)
    assert page.locator("script, i, [onerror], [onclick], a:not([href^='#'])").count() == 0
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [480] * 3
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert messages == []

    for width in (1280, 840, 390, 320):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(OVERFLOWING) == page.evaluate(CLIPPED) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_policy_would_stop_markup_that_got_through(page, report):  # noqa: F811
    (report.parent / "near.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    )
    added = '<script>document.title = "ran"</script><img id="near" src="near.svg"></body>'
    report.write_text(report.read_text("utf-8").replace("</body>", added), "utf-8")
    page.goto(report.as_uri())
    assert page.title() != "ran"
    assert page.evaluate("document.getElementById('near').naturalWidth") == 0


def test_a_dark_screen_still_prints_on_white_and_within_the_page(page, report):  # noqa: F811
    paper = "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    page.goto(report.as_uri())
    assert page.evaluate(paper) == "rgb(20, 24, 29)"
    page.emulate_media(media="print")
    page.set_viewport_size(A4)
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
    assert page.evaluate(OVERFLOWING) == page.evaluate(CLIPPED) == []


def test_long_labels_are_whole_on_a_phone_and_on_paper(page, eventful):  # noqa: F811
    labels = tomllib.loads(eventful.config.read_text())["labels"]
    eventful.run("audit", "report", code=0)
    page.goto((eventful.root / "kappaloop-report.html").as_uri())
    assert page.locator(".overview").bounding_box()["height"] < 400
    for link in page.locator("nav a").all():
        assert page.inner_text(link.get_attribute("href")).startswith(link.inner_text())
    phone, tablet = ({"width": width, "height": 640} for width in (320, 840))
    for media, size in (("screen", phone), ("screen", tablet), ("print", A4)):
        page.emulate_media(media=media)
        page.set_viewport_size(size)
        assert page.evaluate(OVERFLOWING) == page.evaluate(CLIPPED) == [], size
        assert page.evaluate(BROKEN) == [], size
        assert all(label in page.locator(".matrix").first.inner_text() for label in labels)
        assert not re.search(r"\w…", page.inner_text("body"))
    name = page.evaluate("getComputedStyle(document.querySelector('.dimension')).page")
    rules = page.evaluate("[...document.styleSheets[0].cssRules].map(rule => rule.cssText)")
    assert any(rule.startswith(f"@page {name} ") and '"quality"' in rule for rule in rules)

    page.evaluate("document.querySelector('.points li').style.maxHeight = '5px'")
    assert page.evaluate(CLIPPED) == ["v1", "calibration"]
