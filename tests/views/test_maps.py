"""`grid`, `draw` and the labels of moves, on a page and on a terminal."""

import numpy as np
import pytest
from pages import NASTY, SPELT_OUT, TRIP, Parsed, recordings, steps

import unmaze
from unmaze import InputError, Move, Problem
from unmaze.views.drawings import drawn

ROOM = ["S..#.", ".#...", "...#G"]
MAZE = f"""
from unmaze import Move
grid = {ROOM}
start = (0, 0)
def moves(cell):
    for name, row, col in ("down", cell[0] + 1, cell[1]), ("right", cell[0], cell[1] + 1):
        if row < 3 and col < 5 and grid[row][col] != "#":
            yield Move((row, col), label=name)
def goal(cell):
    return cell == (2, 4)
"""
exec(MAZE, names := {})
WALK = Problem(names["start"], names["moves"], names["goal"])


def field(side):
    def moves(cell):
        near = [(cell[0] + down, cell[1] + right) for down, right in [(1, 0), (0, 1), (-1, 0), (0, -1)]]
        return [(row, col) for row, col in near if 0 <= row < side and 0 <= col < side]

    return Problem((0, 0), moves, (side - 1, side - 1).__eq__), ["." * side] * side


def cells(recording, kind):
    return [recording["nodes"][node][2][1] for step, node in steps(recording) if step == kind]


@pytest.mark.parametrize(
    ("search", "kind"), [("bfs", "dequeue"), ("cheapest", "dequeue"), ("backtrack", "step in")]
)
def test_a_map_has_the_cells_of_the_trace_in_any_form_of_grid(search, kind):
    trace = unmaze.trace(WALK, search)
    forms = ROOM, "\n" + "\n".join(ROOM) + "\n", [*map(list, ROOM)], np.array([*map(list, ROOM)])
    [page] = {unmaze.html(trace, grid=form) for form in forms}
    assert cells(recordings(page)[0], kind) == [
        5 * row + col for step, (row, col), _ in trace if step == kind
    ]


def test_a_heuristic_is_compared_with_none():
    problem, grid = field(6)
    result = unmaze.cheapest(problem, lambda cell: 10 - sum(cell), engine="python")
    search, path = recordings(unmaze.html(result, grid=grid))
    assert search["tally"] == "The heuristic saves 69%: 11 states taken with it, and 36 without."
    assert len(cells(search["beside"], "dequeue")) == 36 and path["search"] == "path"


def test_a_map_outlasts_a_tree_and_is_cut_only_when_the_page_is_full(monkeypatch):
    problem, grid = field(66)  # over 20,000 events
    [whole] = recordings(unmaze.html(unmaze.trace(problem, "bfs"), grid=grid))
    assert sorted(cells(whole, "dequeue")) == [*range(66 * 66)] and not whole["isCut"]

    monkeypatch.setattr("unmaze.views.page.DATA_BYTES", 20_000)
    [cut] = recordings(unmaze.html(unmaze.trace(field(25)[0], "bfs"), grid=grid))
    assert cut["isCut"] and len(str(cut).replace(" ", "")) < 21_000
    taken = {divmod(cell, 66) for cell in cells(cut, "dequeue")}
    known = {divmod(node[2][1], 66) for node in cut["nodes"]}
    assert known >= {near for cell in taken for near in field(25)[0].moves(cell)} and len(taken) > 200


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"grid": ROOM[:2]}, r"\(2, 0\) is not on the grid, which has 2 rows and 5 columns"),
        ({"grid": ["S..#.", ".#", "...#G"]}, "row 1 has only 2 cells"),
        ({"grid": ["." * 301]}, "at most 300 rows and 300 columns"),
        *(({"grid": bad}, "must be the rows of a map") for bad in (3, "", [], [1, 2], np.zeros((2, 2, 2)))),
        ({"draw": "text"}, "draw must be a function"),
        ({"draw": lambda cell: None}, "not print it"),
        ({"draw": lambda cell: cell}, r"text or rows of cells, not \(0, 0\)"),
        ({"draw": lambda: ""}, "draw raised TypeError"),
    ],
)
def test_a_bad_grid_or_draw_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        unmaze.html(unmaze.trace(WALK, "bfs"), **arguments)


def test_a_state_must_begin_with_its_place():
    for start in (1, 2, "key"), ((1, 2), "key"):
        page = unmaze.html(unmaze.trace(Problem(start, lambda _: [])), grid=ROOM)
        assert cells(recordings(page)[0], "dequeue") == [7]
    with pytest.raises(InputError, match=r"must be \(row, col\) or begin with it"):
        unmaze.html(unmaze.trace(TRIP), grid=ROOM)


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        (["ab", "c"], "ab\nc"),
        ([("a", "b"), ("c", "d")], "ab\ncd"),
        (np.array([[1, 10], [2, 3]]), " 1 10\n 2  3"),
        ([["🐭", "."], [".", "#"]], "🐭 .\n . #"),
        ([["\n", "a"]], "\\n a"),
    ],
)
def test_the_cells_of_a_drawing_line_up(drawing, text):
    assert drawn(lambda state: drawing, None) == text


def test_draw_replaces_every_picture_of_a_state_and_only_on_its_own_page():
    result = unmaze.first(unmaze.Queens(4), engine="python")
    page = unmaze.html(result, draw=lambda columns: f"queens\n{len(columns)}")
    [recording] = recordings(page)
    assert recording["board"] is None and recording["nodes"][1][1] == "queens\n1"
    assert ">queens</text>" in page and recordings(unmaze.html(result))[0]["board"]


def test_rows_of_characters_are_a_drawing():
    page = unmaze.html(unmaze.trace(Problem((("a", "b"), ("c", "d")), lambda _: [])))
    assert recordings(page)[0]["nodes"] == [[-1, "ab\ncd"]]


def test_the_text_of_a_map_and_of_a_drawing_stays_text():
    result = unmaze.shortest(WALK, engine="python")
    grid = [[*row[:4], "<img>"] for row in ROOM]
    page = unmaze.html(result, grid=grid, draw=lambda cell: [[NASTY], [cell]])
    board = recordings(page)[0]["board"]
    assert "img" not in Parsed(page).tags + Parsed(board["ground"] + board["legend"]).tags
    assert SPELT_OUT in Parsed(page).text and "&lt;img&gt;" in board["legend"]


@pytest.mark.parametrize("search", ["backtrack", "bfs", "cheapest"])
def test_each_arrival_has_the_label_of_its_own_move(search):
    moves = [1, Move(1, 3, "a"), Move(2, 1), Move(1, 2, "b")]
    trace = unmaze.trace(Problem(0, lambda n: moves * (n == 0), lambda n: False), search)
    [recording] = recordings(unmaze.html(trace))
    assert (recording["moves"], recording["names"]) == ({"2": "a", "4": "b"}, {"2": "a: 1", "4": "b: 1"})
    assert "a: 1" in trace._repr_html_()
    assert [event.label for event in trace if event.label] == ["a", "b"]


@pytest.fixture
def ask(run, tmp_path):
    def ask(source, *words):
        (file := tmp_path / "maze.py").write_text(source)
        return run("run", file, *words, "--engine", "python")

    return ask


def test_a_command_paints_the_files_grid(ask, tmp_path):
    page = tmp_path / "page.html"
    assert ask(MAZE, "shortest", "--html", page).out == ask(MAZE, "shortest", "--ignore", "grid").out
    assert recordings(page.read_text("utf-8"))[0]["board"]["cols"] == 5
    printed = ask(MAZE, "shortest", "--trace", "--use", "grid").out
    assert "enqueue, depth 2, by right:\n(0, 2)\n**@#.\n:#...\no..#G\n" in printed
    assert printed.endswith("down: (2, 4)\n***#.\n.#***\n...#@\n")


def test_a_command_paints_the_path_of_the_state_that_is_taken_out_of_turn(ask):
    source = (
        MAZE.replace("label=name", "9 if name == 'down' else 1, name") + "dominance = lambda at: (at, (0,))"
    )
    printed = ask(source, "cheapest", "--trace", "--use", "grid").out
    assert "dequeue, depth 2, cost 2:\n(0, 2)\n**@#.\no#...\n" in printed


def test_the_cheapest_paths_have_their_labels(ask, monkeypatch):
    monkeypatch.setattr("unmaze.views.terminal.is_terminal", lambda: True)
    assert "down: (2, 4)" in ask(MAZE, "cheapest-paths", "--limit", 1).out
    assert "to D →" in unmaze.cheapest_paths(TRIP, engine="python")._repr_html_()


def test_a_command_uses_the_files_draw(ask):
    source = MAZE + "def draw(cell):\n    return [['row', cell[0]], ['col', cell[1]]]\n"
    assert ask(source, "first").out.startswith("row   2\ncol   4\n")
    assert ask(source + "draw(start)", "first").out.startswith("(2, 4)\n")


@pytest.mark.parametrize(
    "source",
    [
        MAZE.replace("grid", "room") + more
        for more in (
            "grid = 9",
            "grid = ['...'] * 3",
            "grid = ['.####'] * 3",
            "draw = 3",
            "def draw(cell): print(cell)",
            "def draw(deck): return deck.pop()",
            "def draw(cell, ax): return ''",
            "def draw(cell): print('drawn'); return exit()",
        )
    ],
    ids=lambda source: source.splitlines()[-1],
)
def test_a_name_that_does_not_fit_is_left_out_unless_it_is_asked_for(ask, tmp_path, source):
    page = tmp_path / "page.html"
    plain, done = ask(MAZE, "shortest"), ask(source, "shortest", "--html", page)
    assert (done.status, done.out) == (0, plain.out) and not recordings(page.read_text("utf-8"))[0]["board"]
    name = "grid" if "grid" in source else "draw"
    assert ask(source, "shortest", "--use", name).status == (0 if "####" in source else 2)
