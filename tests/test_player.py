"""The player, in headless Chromium. `UNMAZE_BROWSER` names one, and then nothing is skipped."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from test_traces import TRIP

import unmaze
from unmaze import Problem, Queens, Sliding

BROWSERS = "chromium", "chromium-browser", "google-chrome"
BROWSER = os.environ.get("UNMAZE_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
PUZZLE = Sliding("4 1 3/0 2 5")

pytestmark = pytest.mark.skipif(not BROWSER, reason="no Chromium on PATH: install it, or set UNMAZE_BROWSER")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a page, offline. It must raise no error and ask for nothing else."""
    troubles = []

    def open_page(shown, title=None, **device):
        unmaze.html(shown, file := tmp_path / "page.html", title=title)
        page = browser.new_page(offline=True, **device)
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda request: request.url == file.as_uri() or troubles.append(request))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert troubles == []


def pieces(page, rows, cols):
    """The cell in which each piece is seen, by where it is on the screen."""
    script = """(pieces, [rows, cols]) => pieces.flatMap(piece => {
        const own = piece.getBoundingClientRect(), all = piece.ownerSVGElement.getBoundingClientRect();
        const row = Math.floor((own.y + own.height / 2 - all.y) / all.height * rows);
        const col = Math.floor((own.x + own.width / 2 - all.x) / all.width * cols);
        return own.width ? [[Number(piece.dataset.piece), row * cols + col]] : [];
    })"""
    return dict(page.locator("#state .piece").evaluate_all(script, [rows, cols]))


def columns(page, n):
    return tuple(cell - row * n for row, cell in sorted(pieces(page, n, n).items()))


def tiles(page):
    page.evaluate("Promise.all(document.getAnimations().map(animation => animation.finished))")
    at = {cell: tile for tile, cell in pieces(page, 2, 3).items()}
    return tuple(at.get(cell, 0) for cell in range(6))


def counters(page):
    return dict(zip(*(page.locator(f"#counters {part}").all_inner_texts() for part in ("dt", "dd"))))


def marks(page, name):
    return page.locator(f"#tree .{name}").get_attribute("d").count("M")


def position(page):
    return int(page.input_value("#slider"))


def test_the_board_follows_the_search_forward_and_back(opened):
    events = [*unmaze.trace(Queens(4))]
    boards = [state[:-1] if kind == "step back" else state for kind, state, _ in events]
    page = opened(unmaze.trace(Queens(4)))
    for event, board in zip(events, boards):
        assert (page.inner_text("#kind"), columns(page, 4)) == (event.kind, board)
        page.keyboard.press("ArrowRight")
    assert counters(page) == {"nodes": "17", "depth": "0", "dead ends": "4", "solutions": "2"}
    assert [marks(page, name) for name in ("links", "dead-ends", "solutions")] == [16, 4, 2]
    for board in boards[-2:-8:-1]:
        page.click("#back")
        assert columns(page, 4) == board
    page.locator("#slider").fill("3")
    assert (columns(page, 4), marks(page, "links"), marks(page, "dead-ends")) == ((0, 2), 2, 1)


def test_play_pause_speed_and_keys(opened):
    page = opened(unmaze.first(Queens(8)))
    page.click("#play")
    page.wait_for_function("slider.value >= 2")
    page.keyboard.press("Space")
    paused = position(page)
    page.wait_for_timeout(500)
    assert (position(page), page.inner_text("#play")) == (paused, "Play")
    page.click("#step")
    page.keyboard.press("ArrowLeft")
    assert position(page) == paused
    page.select_option("#speed", "100")
    page.keyboard.press("+")
    assert page.input_value("#speed") == "1000"
    page.keyboard.press("Space")
    expect(page.locator("#kind")).to_have_text("solution")
    assert columns(page, 8) == (0, 4, 7, 5, 2, 6, 1, 3) and counters(page)["nodes"] == "114"
    page.keyboard.press("Home")
    assert columns(page, 8) == ()
    page.click("#end")
    page.locator("#tree").click(position={"x": page.locator("#tree").bounding_box()["width"] / 2, "y": 5})
    assert position(page) == 0


def test_the_queue_grows_repeats_are_struck_out_and_links_lead_back(opened):
    events, path = [*unmaze.trace(PUZZLE)], unmaze.shortest(PUZZLE).path
    page, waiting = opened(unmaze.trace(PUZZLE)), 0
    for kind, state, _ in events:
        waiting += (kind == "enqueue") - (kind == "dequeue")
        assert page.locator("#queue .board").count() == marks(page, "waiting") == waiting
        if kind == "already seen":
            expect(page.locator("#neighbours li").last).to_have_class("struck")
        elif kind == "dequeue":
            assert tiles(page) == state
        page.keyboard.press("ArrowRight")
    for links, state in enumerate(path[-2::-1], 1):
        assert (page.inner_text("#kind"), tiles(page), marks(page, "trail")) == ("parent link", state, links)
        page.keyboard.press("ArrowRight")
    assert page.locator("#tree .layer").all_text_contents()[:4] == ["1", "2", "3", "5"]


def test_tiles_slide_along_the_solution(opened):
    result = unmaze.shortest(PUZZLE)
    page = opened(result)
    assert tiles(page) == PUZZLE.start
    page.evaluate("slides = 0; addEventListener('transitionrun', () => slides++)")
    for state in result.path[1:]:
        page.click("#step")
        assert tiles(page) == state
    assert page.evaluate("slides") == result.length
    page.select_option("#chapter", "breadth-first search")
    expect(page.locator("#queue")).to_be_visible()


@pytest.mark.parametrize("shown", [unmaze.trace(PUZZLE), unmaze.first(Queens(8)), PUZZLE.solve()], ids=repr)
def test_it_fits_a_phone_in_the_dark(opened, shown):
    page = opened(shown, viewport={"width": 360, "height": 640}, color_scheme="dark", is_mobile=True)
    page.click("#end")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#play")).to_be_in_viewport(ratio=1)
    expect(page.locator("#state")).to_be_in_viewport(ratio=1)
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 21, 19)")


@pytest.mark.parametrize("search", ["backtrack", "bfs"])
def test_a_users_text_stays_text(opened, search):
    nasty = "</script><img src=x onerror='document.title=1'><!--<script>"
    problem = Problem("", lambda state: [nasty + "\n\x1b[2J"], bool)
    page = opened(unmaze.trace(problem, search), title=nasty)
    while page.inner_text("#kind") != "solution":
        page.click("#step")
    assert page.title() == page.inner_text("h1") == nasty
    assert page.inner_text("#state") == nasty + "\n\\x1b[2J" and page.locator("img").count() == 0


def test_it_plays_inside_a_notebook(browser):
    page = browser.new_page(offline=True)
    page.set_content(unmaze.html(unmaze.first(Queens(4)))._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("#end").click()
    expect(frame.locator("#kind")).to_have_text("solution")


def test_the_queue_is_in_order_of_cost_and_a_path_adds_up(opened):
    page = opened(unmaze.cheapest(TRIP))
    page.click("#step")
    assert (page.inner_text("#meaning"), counters(page)["cost"]) == ("to B, at a cost of 1", "1")
    page.select_option("#chapter", "the search by cost")
    waiting = {}
    for event in unmaze.trace(TRIP, "cheapest"):
        if event.kind == "enqueue":
            waiting[event.state] = event.cost
        elif event.kind == "dequeue":
            del waiting[event.state]
        assert [*map(float, page.locator("#queue .cost").all_inner_texts())] == sorted(waiting.values())
        page.keyboard.press("ArrowRight")
    page.click("#end")
    assert (page.inner_text("#state"), marks(page, "trail")) == ("'A'", 3)
