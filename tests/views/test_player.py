"""The player, in headless Chromium. `UNMAZE_BROWSER` names one, and then nothing is skipped."""

import math
import os
import shutil

import pytest
from pages import HIDDEN, TRIP
from playwright.sync_api import expect, sync_playwright
from test_pruning import knapsack

import unmaze
from unmaze import Move, Problem, Queens, Sliding
from unmaze.views.page import PAGE

BROWSERS = "chromium", "chromium-browser", "google-chrome"
BROWSER = os.environ.get("UNMAZE_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
PUZZLE = Sliding("4 1 3/0 2 5")
ROOM = "\n".join(["#" * 60, *["#" + " " * 58 + "#"] * 22, "#🐭" + " " * 57 + "#", "#" * 60])
PROJECTOR, PHONE = {"width": 1280, "height": 600}, {"width": 390, "height": 664}

pytestmark = pytest.mark.skipif(not BROWSER, reason="no Chromium on PATH: install it, or set UNMAZE_BROWSER")


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER).new_page(offline=True)


@pytest.fixture
def opened(tab, tmp_path):
    """Open a page, offline. It must raise no error and ask for nothing else."""
    file, troubles = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: troubles.append(error),
        "request": lambda request: request.url == file.as_uri() or troubles.append(request),
    }

    def open_page(shown, title=None, **look):
        unmaze.html(shown, file, title=title, **look)
        tab.set_viewport_size(PROJECTOR)
        tab.goto(file.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert troubles == []


def walks(room):
    here = room.index("🐭")
    for there in here + 1, here - 61, here - 1:
        if room[there] == " ":
            emptied = room.replace("🐭", " ")
            yield emptied[:there] + "🐭" + emptied[there + 1 :]


def grid_walk():
    """A heuristic that leads straight to the goal, and a queue that is too long to show."""

    def moves(cell):
        return [Move((cell[0] + x, cell[1] + y), 2) for x, y in [(1, 0), (0, 1), (-1, 0), (0, -1)]]

    return Problem((0, 0), moves, (5, 0).__eq__), lambda cell: 2 * (abs(5 - cell[0]) + abs(cell[1]))


def pieces(page, rows, cols, board="#state"):
    """The cell in which each piece is seen, by where it is on the screen."""
    script = """async ([selector, rows, cols]) => {
        await Promise.all(document.getAnimations().map(animation => animation.finished));
        const board = document.querySelector(selector);
        const all = board.querySelector(".ground rect").getBoundingClientRect();
        return [...board.querySelectorAll(".piece")].flatMap(piece => {
            const own = piece.getBoundingClientRect();
            const row = Math.floor((own.y + own.height / 2 - all.y) / all.height * rows);
            const col = Math.floor((own.x + own.width / 2 - all.x) / all.width * cols);
            return own.width ? [[Number(piece.dataset.piece), row * cols + col]] : [];
        });
    }"""
    return dict(page.evaluate(script, [board, rows, cols]))


def columns(page, n):
    return tuple(cell - row * n for row, cell in sorted(pieces(page, n, n).items()))


def tiles(page, board="#state"):
    at = {cell: tile for tile, cell in pieces(page, 2, 3, board).items()}
    return tuple(at.get(cell, 0) for cell in range(6))


def texts(page, selector):
    return page.evaluate("all => [...document.querySelectorAll(all)].map(part => part.textContent)", selector)


def counters(page):
    return dict(zip(texts(page, "#counters dt"), texts(page, "#counters dd")))


def marks(page, name):
    return page.evaluate(f"tree.querySelector('.{name}').getAttribute('d')").count("M")


def position(page):
    return int(page.input_value("#slider"))


def test_the_board_follows_the_search_forward_and_back(opened):
    events = [*unmaze.trace(Queens(4))]
    boards = [state[:-1] if kind == "step back" else state for kind, state, _ in events]
    page = opened(unmaze.trace(Queens(4)))
    for event, board in zip(events, boards):
        assert (*texts(page, "#kind"), columns(page, 4)) == (event.kind, board)
        page.keyboard.press("ArrowRight")
    assert counters(page) == {"nodes": "17", "depth": "0", "dead ends": "4", "solutions": "2"}
    assert [marks(page, name) for name in ("links", "dead-ends", "solutions")] == [16, 4, 2]
    for board in boards[-2:-5:-1]:
        page.click("#back")
        assert columns(page, 4) == board
    assert "".join(texts(page, "#state .coordinates text")) == "00112233"
    page.locator("#slider").fill("3")
    assert (columns(page, 4), marks(page, "links"), marks(page, "dead-ends")) == ((0, 2), 2, 1)


def test_play_pause_speed_and_keys(opened):
    page = opened(unmaze.first(Queens(8)))
    page.dblclick("#play")
    page.wait_for_function("slider.value >= 2")
    page.keyboard.press("Space")
    paused = position(page)
    page.wait_for_timeout(400)
    assert (position(page), page.inner_text("#play")) == (paused, "Play")
    page.dblclick("#step")
    page.keyboard.press("ArrowLeft")
    assert (position(page), page.evaluate("String(getSelection())")) == (paused + 1, "")
    page.select_option("#speed", "100")
    page.keyboard.press("+")
    assert page.input_value("#speed") == "1000"
    page.keyboard.press("Space")
    expect(page.locator("#kind")).to_have_text("solution")
    assert columns(page, 8) == (0, 4, 7, 5, 2, 6, 1, 3) and counters(page)["nodes"] == "114"
    page.keyboard.press("Home")
    assert columns(page, 8) == ()
    page.press("#step", "Space")
    page.press("#speed", "Space")
    page.keyboard.press("Escape")
    assert (position(page), page.inner_text("#play")) == (1, "Play")


def test_picture_and_caption_agree_in_breadth_first_search(opened):
    events, path = [*unmaze.trace(PUZZLE)], unmaze.shortest(PUZZLE).path
    page, queue, taken = opened(unmaze.trace(PUZZLE)), [], None
    for kind, state, _ in events[:20]:  # these include each kind of step, and the later ones only take time
        assert (*texts(page, "#kind"), tiles(page)) == (kind, state)
        if kind == "dequeue":
            taken = queue.pop(0)
        elif kind != "solution" and taken:
            assert tiles(page, "#parent") == taken
            assert texts(page, "#nearby .note")[-1] == ("queued" if kind == "enqueue" else "✕ seen")
        queue += [state] * (kind == "enqueue")
        assert len(texts(page, "#queue .board")) == marks(page, "waiting") == len(queue)
        page.keyboard.press("ArrowRight")
    page.locator("#slider").fill(str(len(events)))
    for links, state in enumerate(path[-2::-1], 1):
        assert (*texts(page, "#kind"), tiles(page), marks(page, "trail")) == ("parent link", state, links)
        page.keyboard.press("ArrowRight")
    assert [tiles(page, f"#nearby li:nth-child({at})") for at in range(1, 6)] == [*path]
    assert texts(page, "#tree .layer")[:4] == ["1", "2", "3", "5"]
    goal = page.locator("#tree .solutions").bounding_box()
    page.mouse.dblclick(goal["x"] + goal["width"] / 2, goal["y"] + goal["height"] / 2)
    assert tiles(page) == path[-1]


def test_tiles_slide_along_the_solution(opened):
    result = unmaze.shortest(PUZZLE)
    page = opened(result)
    assert tiles(page) == PUZZLE.start
    page.evaluate("slides = 0; addEventListener('transitionrun', () => slides++)")
    for state in result.path[1:]:
        page.keyboard.press("PageDown")
        assert tiles(page) == state
    assert page.evaluate("slides") == result.length and "the puzzle is solved" in page.inner_text("#caption")
    page.select_option("#chapter", "breadth-first search")
    expect(page.locator("#queue")).to_be_visible()


@pytest.mark.parametrize(
    ("ask", "parts"),
    [
        (lambda: unmaze.first(Queens(8)), "#state .ground rect, #tree"),
        (lambda: PUZZLE.solve(), "#state .ground rect, #nearby li"),
        (
            lambda: unmaze.trace(Sliding("8 6 7/2 5 4/3 0 1"), max_nodes=200),
            ".ground rect, #tree, li, .notice",
        ),
        (lambda: unmaze.trace(Problem(ROOM, walks), max_nodes=30), "pre, #tree, li"),
        (lambda: unmaze.trace(grid_walk()[0], "cheapest", max_nodes=40), "pre, #tree, li, #tally"),
        (lambda: unmaze.trace(Problem((), lambda row: [row + (*range(40),)]), max_depth=3), "#state pre"),
    ],
    ids=["queens", "path", "boards", "maze", "costs", "long lines"],
)
def test_all_is_seen_together_on_a_projector_and_on_a_phone(opened, ask, parts):
    page = opened(ask())
    page.keyboard.press("End")
    for screen in PROJECTOR, PHONE:
        page.set_viewport_size(screen)
        page.evaluate("new Promise(requestAnimationFrame)")
        if screen == PHONE and page.locator(".large-drawing").count():
            parts = "#state pre, #tree"  # the drawing takes the place of its parent and of the queue
        assert all(texts(page, part) for part in parts.split(", "))
        assert (
            page.evaluate(
                HIDDEN, f"h1, #caption, #counters dd, nav > button, #below, #speed, #slider, {parts}"
            )
            == []
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
        assert page.locator("#state").bounding_box()["height"] >= 80


def test_a_maze_keeps_its_rows_and_its_walker_is_marked(opened):
    page = opened(unmaze.trace(Problem(ROOM, walks), max_depth=1))
    page.locator("#slider").fill("2")
    assert texts(page, "#state mark") == texts(page, "#queue mark") == [" 🐭"]
    assert texts(page, "#parent mark") == ["🐭 "] and texts(page, "#state") == [next(walks(ROOM))]
    lines = "pre => pre.offsetHeight / parseFloat(getComputedStyle(pre).lineHeight)"
    assert round(page.locator("#state pre").evaluate(lines)) == 25


@pytest.mark.parametrize("search", ["backtrack", "cheapest"])
def test_a_users_text_stays_text(opened, search):
    nasty = "</script><img src=x onerror='document.title=1'><!--<script>"
    problem = Problem("", lambda state: [nasty + "\n\x1b[2J"], bool)
    page = opened(unmaze.trace(problem, search), title=nasty)
    while page.inner_text("#kind") != "solution":
        page.keyboard.press("ArrowRight")
        assert page.locator("img").count() == 0
    assert page.title() == page.inner_text("h1") == nasty
    assert page.inner_text("#state") == nasty + "\n\\x1b[2J"


def test_it_plays_inside_a_notebook_in_the_dark(tab):
    tab.goto("about:blank")
    tab.emulate_media(color_scheme="dark")
    tab.set_content(unmaze.html(unmaze.first(Queens(4)))._repr_html_())
    frame = tab.frame_locator("iframe")
    frame.locator("#end").click()
    expect(frame.locator("#kind")).to_have_text("solution")
    expect(frame.locator("body")).to_have_css("background-color", "rgb(22, 21, 19)")


def test_the_queue_is_in_order_of_cost_and_a_path_adds_up(opened):
    page = opened(unmaze.cheapest(TRIP))
    page.keyboard.press("ArrowRight")
    assert (page.inner_text("#meaning"), counters(page)["cost"]) == ("to B, at a cost of 1", "1")
    page.select_option("#chapter", "the search by cost")
    waiting = {}
    for event in unmaze.trace(TRIP, "cheapest"):
        if event.kind == "enqueue":
            assert ("cheaper way" in texts(page, "#meaning")[0]) == (event.state in waiting)
            waiting[event.state] = event.cost
        elif event.kind == "dequeue":
            del waiting[event.state]
        notes = [
            f"to {town} · " * (town in "BCD") + f"{waiting[town]:g}"
            for town in sorted(waiting, key=waiting.get)
        ]
        assert texts(page, "#queue .note") == notes
        page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    assert (page.inner_text("#state"), marks(page, "trail")) == ("'D'", 3) and counters(page)["depth"] == "3"


def test_breadth_firsts_queue_keeps_pace_and_both_its_ends_are_seen(opened):
    problem, heuristic = grid_walk()
    page, queue, queues = opened(unmaze.trace(problem, heuristic=heuristic)), [], []
    page.set_viewport_size(PHONE)
    for kind, state, _ in unmaze.trace(problem, "bfs"):
        queue = queue[kind == "dequeue" :] + [repr(state)] * (kind == "enqueue")
        queues += [queue] * (kind == "dequeue")
    turns = [
        at for at, event in enumerate(unmaze.trace(problem, heuristic=heuristic)) if event.kind == "dequeue"
    ]
    for at, queue in zip(turns[1:], queues[1:]):
        page.locator("#slider").fill(str(at))
        shown, more = (
            texts(page, "#beside pre"),
            [int(gap.split()[0]) for gap in texts(page, "#beside .more")],
        )
        assert (shown[0], shown[-1], len(shown) + sum(more)) == (queue[0], queue[-1], len(queue))
    blind = unmaze.cheapest(problem).expanded + 1
    tally = f"6 with the heuristic, {blind} without it, {len(queues)} breadth-first"
    assert more and page.inner_text("#tally").endswith(tally)


def test_next_and_previous_solution_go_on_in_the_gallery_after_a_cut_replay(opened, monkeypatch):
    monkeypatch.setattr("unmaze.views.replay.PAGE", PAGE._replace(steps=170))
    page, boards = opened(unmaze.count(Queens(6))), [*unmaze.solutions(Queens(6))]
    assert page.is_disabled("#previous")
    for board, chapter in zip(boards, ["backtracking"] * 2 + ["the gallery"] * 2, strict=True):
        page.keyboard.press("n")
        assert (*texts(page, "#kind, :checked"), columns(page, 6)) == (chapter, "solution", "3 / s", board)
    assert page.is_disabled("#next")
    page.click("#previous")
    assert columns(page, 6) == boards[-2]


def test_the_place_is_kept_and_arrows_step_after_a_click_on_a_menu(opened):
    page = opened(unmaze.shortest(PUZZLE))
    page.click("#speed")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    assert (position(page), page.input_value("#speed")) == (1, "3")
    page.select_option("#chapter", index=1)
    page.locator("#slider").fill("7")
    page.wait_for_function("location.hash == '#view=2&steps=1,7'")
    page.reload()
    assert (page.input_value("#chapter"), position(page)) == ("breadth-first search", 7)
    page.select_option("#chapter", index=0)
    assert position(page) == 1
    page.evaluate("location.hash = 'view=99&steps=x,99999'")
    expect(page.locator("#kind")).to_have_text("solved")
    page.click("#below")
    expect(page.locator("#keys")).to_be_in_viewport()


def test_on_a_phone_fractional_costs_are_rounded_and_short_states_keep_to_one_line(opened):
    def moves(cell):
        ways = [(1, 0, 1), (0, 1, 1), (1, 1, 2**0.5)]
        return [Move((cell[0] + x, cell[1] + y), cost) for x, y, cost in ways]

    problem = Problem((10, 10), moves, (13, 12).__eq__)
    page = opened(unmaze.trace(problem, heuristic=lambda cell: math.dist(cell, (13, 12))))
    assert texts(page, "#queue .note") == ["0+⌊3.61⌋=3"]
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#meaning").endswith("3.60555127546 to go, which the queue counts as 3")
    page.set_viewport_size(PHONE)
    page.locator("#slider").fill("4")
    assert "1.41+2.24=3.65" in texts(page, "#queue .note")
    page.keyboard.press("End")
    assert page.eval_on_selector_all(".note", "all => all.every(it => it.scrollWidth <= it.clientWidth)")
    assert page.eval_on_selector_all("pre", "all => all.every(it => it.offsetHeight < 2 * rem())")


@pytest.mark.parametrize("method", ["dfs", "auto", "beam"])
def test_a_dominated_state_stands_beside_the_one_that_beats_it(opened, method):
    problem, given = knapsack(1)
    result = unmaze.best(problem, **given, method=method, engine="python")
    steps = [*unmaze.trace(problem, result._search, **given)]
    at = next(at for at, step in enumerate(steps) if step.kind == "dominated")
    page = opened(result, grid=["." * 13] * 7 if method == "auto" else None)
    page.set_viewport_size(PHONE)
    page.evaluate("at => goTo(at)", at)
    shown = [page.inner_text(part) for part in ("#parent", "#state")]
    assert shown == [str(steps[at].dominator), str(steps[at].state)]
    assert f"≤{steps[at].bound}" in page.inner_text("#counters")
    picture = ".map" if method == "auto" else "#tree"
    assert page.evaluate(HIDDEN, f"#states pre, {picture}, nav button:not([hidden])") == []
    page.keyboard.press("End")
    assert page.inner_text("#state") == str(result.solution)


def test_two_searches_are_painted_on_a_map_that_fits_a_phone(opened):
    def moves(cell):
        return [Move((10, col), label="walk") for col in (cell[1] - 1, cell[1] + 1) if 0 <= col < 41]

    trace = unmaze.trace(Problem((10, 20), moves, (10, 23).__eq__), heuristic=lambda cell: abs(23 - cell[1]))
    page = opened(trace, grid=["." * 41] * 21)
    page.set_viewport_size(PHONE)
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    row = """() => [...document.querySelectorAll(".map canvas")].map(canvas => {
        const { data } = canvas.getContext("2d").getImageData(17, 10, 7, 1);
        return [0, 1, 2, 3, 4, 5, 6].map(col => ({ 0: ".", 120: ":", 225: "o" })[data[4 * col + 3]]).join("");
    })"""
    assert page.evaluate(row) == ["..o:::o", ".o:::o."]
    assert texts(page, "#meaning")[0].startswith("walk → (10, 22)")
    assert texts(page, ".saving") == ["The heuristic saves 42%: 4 states taken with it, and 7 without."]
    assert page.evaluate(HIDDEN, ".map, .saving, #play") == []
    assert page.locator(".map").first.bounding_box()["width"] > 280
    page.keyboard.press("End")
    assert texts(page, ".maps figcaption") == ["With heuristic: 4 taken", "Without it: 7 taken"]


def test_a_large_drawing_takes_the_width_of_a_phone_and_labels_show_in_the_queue(opened):
    page = opened(unmaze.trace(TRIP, "bfs"), draw=lambda town: [town * 41] * 21)
    page.keyboard.press("End")
    assert any(note.startswith("to D · ") for note in texts(page, "#nearby .note"))
    page.set_viewport_size(PHONE)
    page.keyboard.press("Home")
    assert page.locator("#state pre").bounding_box()["width"] > 300
