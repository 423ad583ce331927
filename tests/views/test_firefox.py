"""The player, in headless Firefox. These tests run only if `UNMAZE_FIREFOX` names one."""

import os

import pytest
from firefox import started, wait_for
from pages import HIDDEN, TRIP

import unmaze
from unmaze import Cover

FIREFOX = os.environ.get("UNMAZE_FIREFOX")
SCREENS = (1280, 600), (1920, 1080), (390, 664)
TILING = Cover([[(row, 0), (row, 1)] for row in (0, 1)] + [[(0, col), (1, col)] for col in (0, 1)])

pytestmark = pytest.mark.skipif(not FIREFOX, reason="set UNMAZE_FIREFOX to the path of a Firefox")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with started(FIREFOX, tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


def test_pages_play_keep_their_place_and_fit_each_screen(browser, tmp_path):
    cases = {
        "#state .ground rect, #previous": unmaze.count(TILING),
        "pre, li": unmaze.trace(TRIP, "cheapest"),
    }
    for parts, shown in cases.items():
        unmaze.html(shown, file := tmp_path / "page.html")
        browser.open(file.as_uri(), *SCREENS[0])
        browser.click("#step")
        browser.press("n")
        step = browser.evaluate("document.getElementById('slider').value")
        wait_for(lambda step=step: browser.evaluate("location.hash") == f"#view=1&steps={step}")
        address = browser.evaluate("location.href")
        for width, height in SCREENS:
            browser.open(address, width, height)
            assert browser.evaluate("document.getElementById('kind').textContent") == "solution"
            always = "h1, #caption, #tree, nav > button, #slider, #below"
            assert browser.evaluate(f"({HIDDEN})(arguments[0])", f"{always}, {parts}") == []
            assert browser.evaluate("document.documentElement.scrollWidth") <= width
