"""Chromium and Firefox. A test module imports the fixtures that it uses:

from browser import chromium, page  # noqa: F401
"""

import os
import shutil

import pytest


@pytest.fixture(scope="module")
def chromium():
    path = _program("chromium", "chromium-browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A fresh tab. An uncaught error in its scripts fails the test."""
    context = chromium.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(30_000)
    tab, errors = context.new_page(), []
    tab.on("pageerror", lambda error: errors.append(str(error)))
    yield tab
    context.close()
    assert not errors


@pytest.fixture
def firefox():
    """Firefox under Selenium, since Playwright drives only its own build."""
    program, driver = _program("firefox-esr", "firefox"), _program("geckodriver")
    from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService

    options = FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with Firefox(options, FirefoxService(driver)) as browser:
        browser.set_window_size(1280, 800)
        yield browser


def violations(page):
    """What axe-core finds wrong with the page's accessibility."""
    from axe_playwright_python.sync_playwright import Axe

    page.evaluate("document.getAnimations().forEach((each) => each.finish())")
    found = Axe().run(page).response["violations"]
    return [(rule["id"], [node["target"] for node in rule["nodes"]]) for rule in found]


def _program(*names):
    """In CI a missing one is a failure, so that no check is lost."""
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        reason = f"{names[0]} is not on PATH; .ci/run shows how to install it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return path
