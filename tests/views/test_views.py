"""What notebooks and pages are given."""

import re
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest
from pages import NASTY, SPELT_OUT, Parsed, pictures, recordings, steps

import unmaze
from unmaze import Cover, Event, InputError, Move, Problem, Queens, Sliding
from unmaze.views.changes import changes, cut_at, name_of
from unmaze.views.page import PAGE
from unmaze.views.text import statistics

PUZZLE = Sliding("4 1 3/0 2 5")
DOUBLING = Problem(1, lambda n: [n + 1, 2 * n] if n < 10 else [], lambda n: n == 10)
NO_WAY = Problem(0, lambda n: [n + 1] * (n < 3), lambda n: False)


RESULTS = [
    (lambda: unmaze.first(Queens(8, placed=[(3, 3)], blocked=[(0, 0)])), "8 queens: a solution"),
    (lambda: unmaze.first(Queens(3)), "no solution"),
    (lambda: unmaze.first(Queens(100_000)), "100,000 queens: a solution"),
    (lambda: unmaze.first(DOUBLING), "9 moves from the start"),
    (lambda: unmaze.first(Problem(None, lambda _: [], lambda _: True)), "0 moves from the start"),
    (lambda: unmaze.first(Cover(["ab", "c"])), "a b"),
    (lambda: unmaze.first(Cover([])), "nothing chosen"),
    (lambda: unmaze.count(Queens(2)), "0 solutions"),
    (lambda: unmaze.count(Queens(8)), "92 solutions"),
    (lambda: unmaze.estimate(Queens(8), seed=0), "19 times in 20"),
    (lambda: unmaze.estimate(NO_WAY, seed=0), "19 times in 20"),
    (lambda: unmaze.shortest(PUZZLE), "4 moves, the fewest possible"),
    (lambda: unmaze.shortest(Sliding("2 1/3 0")), "no goal can be reached"),
    (lambda: unmaze.shortest(NO_WAY), "no goal can be reached"),
    (lambda: unmaze.count_shortest(DOUBLING), "2 shortest paths, of 4 moves"),
    (lambda: unmaze.count_shortest(NO_WAY), "no goal can be reached"),
    (lambda: unmaze.explore(PUZZLE), "360 states, at most 21 moves away"),
    (lambda: Sliding("1 0").solve(), "0 moves"),
    (lambda: Sliding("2 1/3 0").solve(), "no solution (parity"),
    (lambda: Sliding.generate(12, 12, seed=0)[0].solve(), "not proved the fewest"),
]


@pytest.mark.parametrize(("ask", "headline"), RESULTS)
def test_every_result_has_a_short_repr_a_picture_and_a_page(ask, headline):
    result = ask()
    assert len(repr(result)) < 300
    assert headline in Parsed(result._repr_html_()).text and pictures(result)
    assert headline.split(": ")[-1] in Parsed(unmaze.html(result)).text


def test_a_count_of_thousands_of_digits_is_shown():
    result = unmaze.count_shortest(Problem(0, lambda n: [n + 1] * 10, lambda n: n == 5000), engine="python")
    assert "count=1.000e+5000" in repr(result) and "about 1.00e+5000 shortest" in result._repr_html_()


def test_queens_stand_where_the_solution_says():
    result = unmaze.first(Queens(6))
    [board] = pictures(result)
    places = [group.get("transform") for group in board if group.get("transform")]
    assert places == [f"translate({40 * col} {40 * row})" for row, col in enumerate(result.solution)]


def test_the_chart_has_a_bar_for_each_layer():
    result = unmaze.explore(PUZZLE)
    heights = [float(bar.get("height")) for bar in pictures(result)[0].iterfind(".//{*}rect")]
    assert heights == pytest.approx([120 * size / max(result.layers) for size in result.layers], abs=0.1)


def test_a_trace_is_drawn_whole_and_not_used_up():
    trace = unmaze.trace(Queens(4))
    assert next(trace) == Event("step in", (), 0)
    words = Parsed(trace._repr_html_().split("<svg")[1]).text
    assert (words.count("✗"), words.count("◆")) == (4, 2)
    assert len(recordings(unmaze.html(trace))[0]["nodes"]) == 17
    assert next(trace) == Event("step in", (0,), 1)


@pytest.mark.parametrize("search", ["backtrack", "bfs"])
def test_a_page_holds_the_trace_and_each_node_hangs_from_its_parent(search):
    events = [*unmaze.trace(DOUBLING, search)]
    [recording] = recordings(unmaze.html(events))
    states = [int(label) for _, label in recording["nodes"]]
    told = [(kind, states[node]) for kind, node in steps(recording)]
    assert told[: len(events)] == [event[:2] for event in events]
    way_back = [("parent link", state) for state in (5, 4, 2, 1)]
    assert told[len(events) :] == [*way_back, ("solved", 10)] * (search == "bfs")
    assert all(int(label) in DOUBLING.moves(states[parent]) for parent, label in recording["nodes"][1:])


def test_a_replay_keeps_to_the_depth_that_found_the_answer():
    problem = Problem("", lambda word: [word + "a", word + "b"], lambda word: word == "ba")
    [recording] = recordings(unmaze.html(unmaze.first(problem, max_depth=2)))
    kind, node = steps(recording)[-1]
    assert (kind, recording["nodes"][node][1]) == ("solution", "'ba'")


@pytest.mark.parametrize("verb", [unmaze.shortest, unmaze.count_shortest])
def test_a_replay_expands_only_the_states_that_the_search_did(verb):
    roads = {"A": "BC", "B": "D", "C": "E"}
    result = verb(Problem("A", roads.__getitem__, lambda town: town == "E"))
    recording = recordings(unmaze.html(result))[0]
    assert len(recording["nodes"]) == result.nodes == 5 and ("solution", 4) in steps(recording)


def test_a_drawn_state_is_shown_whole_and_named_by_what_changed():
    maze = "\n".join(["." * 30] * 20 + ["@.G"])
    problem = Problem(maze, lambda drawn: [drawn.replace("@.", ".@")], lambda drawn: "@G" in drawn)
    assert recordings(unmaze.html(unmaze.first(problem)))[0]["nodes"][1][1] == maze.replace("@.", ".@")
    assert "</title>.@G ◆" in unmaze.trace(problem)._repr_html_()

    endless = unmaze.html(unmaze.trace(Problem(maze * 15, lambda drawn: [drawn], lambda _: False)))
    assert len(endless) < 6_000_000 and "The replay is cut" in endless


@pytest.mark.parametrize(
    ("before", "after", "marked", "name"),
    [
        ("#@#\n# #", "# #\n#@#", [" ", "@"], "#@#"),
        ("🧱🐭 \n🧱", "🧱 🐭\n🧱\n🧱", [" 🐭", "🧱"], "🧱 🐭"),
        ("." * 70 + "@.\n", "." * 71 + "@\n", [".@"], "…" + "." * 16 + "@"),
        ("(1, 20, 3)", "(1, 2.5, 3)", ["2.5"], "(1, 2.5, 3)"),
        ("'Arad'", "'Sibiu'", [], "'Sibiu'"),
    ],
)
def test_what_a_move_changed_is_marked_and_names_the_state(before, after, marked, name):
    parts = cut_at(after, spans := changes(before, after))
    assert ("".join(parts), parts[1::2], name_of(after, spans)) == (after, marked, name)


def test_rows_of_text_and_a_repr_of_many_lines_are_drawings_too():
    class Maze:
        def __repr__(self):
            return "\n".join(["#" * 90] * 60)

    for state, lines in (Maze(), repr(Maze()).split()), (("#@#",) * 3, ["('#@#',", " '#@#',", " '#@#')"]):
        [card] = pictures(unmaze.first(Problem(state, list, bool)))
        assert [line.text for line in card.iterfind("{*}text")] == lines


def test_the_last_step_says_why_it_ends():
    def ending(shown):
        recording = recordings(unmaze.html(shown))[-1]
        return ": ".join(recording["captions"][recording["steps"][-1][0]])

    assert ending(unmaze.shortest(NO_WAY)).endswith("is empty, so the search ends: no goal can be reached")
    assert ending(unmaze.cheapest(NO_WAY)).endswith("no goal can be reached")
    assert ending(unmaze.explore(DOUBLING)).endswith("every state that can be reached has been taken")
    assert ending(unmaze.trace(DOUBLING, "bfs")).endswith("from the start, are a shortest path, of 4 moves")
    assert ending(unmaze.shortest(DOUBLING)).endswith("the goal is reached, in 4 moves")
    assert ending(unmaze.shortest(DOUBLING, 1)) == "solved: the goal is reached, in 0 moves"
    assert ending(islice(unmaze.trace(DOUBLING, "bfs"), 2)).endswith("and the steps end here")
    assert "empty" not in ending(unmaze.trace(NO_WAY, "bfs", max_depth=1))


def test_only_an_answer_is_said_to_be_whole(run, tmp_path, monkeypatch):
    monkeypatch.setattr("unmaze.views.replay.PAGE", PAGE._replace(steps=3))
    page = unmaze.html(unmaze.shortest(DOUBLING))
    for part in "3 steps", "2 moves":
        assert f"The answer is whole: only the replay is cut after its first {part}." in page
    assert "solved" not in dict(steps(recordings(page)[1]))
    run("queens", "count", 9, "--max-nodes", 50, "--html", tmp_path / "page.html")
    assert "answer is whole" not in (tmp_path / "page.html").read_text("utf-8")


def test_a_search_for_comparison_may_fail_where_the_users_did_not():
    roads = {"A": [Move("far", 9), Move("B")]}
    [_, search] = recordings(unmaze.html(unmaze.cheapest(Problem("A", roads.__getitem__, "B".__eq__))))
    assert (search["search"], search["beside"], search["tally"]) == ("cheapest", None, "")


def test_a_short_time_has_no_exponent():
    result = replace(unmaze.first(DOUBLING), seconds=4.26e-05)
    assert "time: 0.043 ms" in result._repr_html_() and "time: 0.0000426 s" in statistics(result)


def test_a_long_trace_is_cut_and_says_so():
    trace = unmaze.trace(Queens(12))
    page = unmaze.html(trace)
    assert len(recordings(page)[0]["steps"]) == PAGE.steps and "cut after its first 20,000 steps" in page
    assert "cut after its first 600 steps" in trace._repr_html_()
    assert "stopped by max_nodes" in unmaze.html(unmaze.trace(Queens(8), max_nodes=9))
    assert "cut after" not in unmaze.html(unmaze.trace(Queens(8)))


def test_only_a_result_or_a_whole_trace_makes_a_page(tmp_path):
    events = [*unmaze.trace(Queens(4))]
    for wrong in Queens(4), [1], events[1:], [event for event in events if event.kind != "step back"]:
        with pytest.raises(InputError):
            unmaze.html(wrong)
    with pytest.raises(InputError, match="cannot write"):
        unmaze.html(events, tmp_path)
    page = unmaze.html(islice(events, 3), tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == page


def test_a_users_text_stays_text():
    class State:
        def __repr__(self):
            return NASTY

    problems = [Problem(start, lambda _: [], lambda _: True) for start in (State(), NASTY + "\n")]
    for problem in *problems, Cover([[NASTY]]):
        for shown in unmaze.first(problem), unmaze.explore(problem), unmaze.trace(problem):
            page, cell = unmaze.html(shown, title=NASTY), shown._repr_html_()
            assert Parsed(page).tags.count("script") == 2 and pictures(shown)
            for text in page, cell:
                assert "img" not in Parsed(text).tags and b"\x1b" not in text.encode()
                assert SPELT_OUT in Parsed(text).text
            assert Parsed(page._repr_html_()).tags == ["iframe"]


@pytest.mark.parametrize("verb", ["solve", "list", "count"])
def test_the_page_for_eight_queens_is_small_and_needs_nothing_else(run, tmp_path, verb):
    file = tmp_path / "page.html"
    assert run("queens", verb, 8, "--html", file).out == run("queens", verb, 8).out
    page = file.read_text("utf-8")
    assert len(page.encode()) < 200_000
    assert set(re.findall(r'\w+://[^"\\]*|src=|@import', page)) <= {"http://www.w3.org/2000/svg"}
    assert len(recordings(page)[0]["nodes"]) == (114 if verb == "solve" else 2057)


@pytest.mark.parametrize(
    ("command", "status", "searches", "words"),
    [
        ("queens count 9 --max-nodes 50", 3, ["backtrack"], "stopped by max_nodes after"),
        ("queens solve 9 --max-nodes 5 --trace", 3, ["backtrack"], "stopped by max_nodes after"),
        ("queens count 6 --estimate", 0, [None], "an estimate"),
        ("queens list 3", 1, ["backtrack"], "0 solutions listed"),
        ("slide solve 4,1,3/0,2,5", 0, ["path"], "4 moves"),
        ("slide solve 4,1,3/0,2,5 --method bfs --json", 0, ["bfs", "path"], "4 moves"),
        ("slide solve 2,1/3,0", 1, [None], "parity"),
        ("slide solve 8,6,7/2,5,4/3,0,1 --max-nodes 9", 3, [None], "8 6 7/2 5 4/3 0 1"),
        ("slide explore 2x2", 0, ["bfs"], "12 states"),
        ("slide generate 3x3 --count 4", 0, [None], "4 boards"),
    ],
)
def test_commands_write_pages(run, tmp_path, command, status, searches, words):
    assert run(*command.split(), "--html", tmp_path / "page.html").status == status
    page = (tmp_path / "page.html").read_text("utf-8")
    assert [recording and recording["search"] for recording in recordings(page)] == searches
    assert words in page


def test_the_page_of_a_users_file_is_named_after_it(run, tmp_path):
    run(
        "run",
        Path(__file__).parents[2] / "examples/problems/romania.py",
        "shortest",
        "--html",
        tmp_path / "a",
    )
    assert "<title>romania.py: shortest</title>" in (tmp_path / "a").read_text("utf-8")


def test_a_file_of_boards_has_a_chapter_each_until_the_page_is_full(run, tmp_path):
    (tmp_path / "boards").write_text("1 2/0 3\n" * 101)
    run("slide", "solve", "--file", tmp_path / "boards", "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert len(recordings(page)) == 100 and "line 100: the solution" in page and "The page is full" in page


def test_a_bad_board_of_a_file_is_named_on_the_page(run, tmp_path):
    (tmp_path / "boards").write_text("1 2/0 3\n1 1/0 3\n")
    run("slide", "solve", "--file", tmp_path / "boards", "--html", tmp_path / "page.html")
    assert "line 2: invalid" in (tmp_path / "page.html").read_text("utf-8")


def test_a_page_that_cannot_be_saved_is_refused_before_the_search(run, tmp_path):
    (board := tmp_path / "board").write_text("1 2/0 3")
    for page, why in (board, "write over"), (tmp_path, "a folder"), (board / "a", "not exist"), ("-", "name"):
        result = run("slide", "solve", "--file", board, "--html", page)
        assert (result.status, result.out) == (2, "") and why in result.err
    command = [sys.executable, "-m", "unmaze", "slide", "solve", "-", "--html", board]
    with board.open() as piped:
        assert b"write over" in subprocess.run(command, stdin=piped, capture_output=True).stderr
    assert board.read_text() == "1 2/0 3"


def test_a_page_that_a_closed_pipe_cuts_off_is_reported(tmp_path):
    command = [sys.executable, "-m", "unmaze", "queens", "list", "14", "--html", tmp_path / "page.html"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"is not written" in process.stderr.read()


@pytest.mark.slow
def test_the_tutorial_runs_on_a_real_kernel(tmp_path):
    # Wine lacks a library of Windows that these need.
    nbformat, nbclient = (
        pytest.importorskip(name, exc_type=ImportError) for name in ("nbformat", "nbclient")
    )
    notebook = nbformat.read(Path(__file__).parents[2] / "examples" / "tutorial.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"]
    assert all("svg" in data["text/html"] and len(data["text/plain"]) < 400 for data in shown)
    assert "6 moves, the fewest possible" in shown[-2]["text/html"]
