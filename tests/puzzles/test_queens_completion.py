"""Hard, huge and saved queens problems."""

import random
from itertools import islice

import pytest
from checkers import is_queens_solution, queens_by_brute_force
from puzzle_cases import random_queens

import unmaze
from unmaze import InputError, Queens
from unmaze.puzzles.queens.local_search import staircase


@pytest.mark.parametrize("n", [100, 200])
def test_listing_a_large_board_takes_no_wrong_turn(n):
    listed = set(islice(unmaze.solutions(Queens(n), max_nodes=10**7, workers=1), 5))
    assert len(listed) == 5 and all(is_queens_solution(columns, n) for columns in listed)


def test_a_cut_above_the_last_row_ends_the_search():
    with pytest.raises(unmaze.Stopped, match="max_depth"):
        unmaze.first(Queens(100), max_depth=5, max_nodes=10**6)


def test_the_search_by_lines_against_brute_force(monkeypatch):
    monkeypatch.setattr("unmaze.puzzles.queens.jobs.is_better_as_cover", lambda queens, want: True)
    for seed in range(150):
        queens = random_queens(seed, 7)
        expected = queens_by_brute_force(queens.n, queens.placed, queens.blocked, queens.unique)
        assert sorted(unmaze.solutions(queens, engine="native")) == expected, queens
        assert unmaze.count(queens, engine="native").count == len(expected), queens
        assert unmaze.first(queens, engine="native").solution in (expected or [None]), queens


def test_the_pattern_solves_every_size():
    assert all(is_queens_solution(staircase(n), n) for n in range(4, 200))


@pytest.mark.parametrize("seed", range(12))
def test_large_boards_are_completed(seed):
    rng = random.Random(seed)
    n = rng.choice([21, 45, 60, 150, 1000])
    hidden = list(enumerate(staircase(n)))
    placed = rng.sample(hidden, rng.choice([0, 2, n // 2, n - 15]))
    blocked = {(rng.randrange(n), rng.randrange(n)) for _ in range(rng.choice([0, 5 * n]))} - set(hidden)
    assert is_queens_solution(
        unmaze.first(Queens(n, placed=placed, blocked=blocked)).solution, n, placed, blocked
    )


def test_only_a_complete_search_says_that_there_is_none():
    crowded = Queens(50, blocked=[(row, col) for row in (47, 48, 49) for col in range(2, 50)])
    result = unmaze.first(crowded)
    assert (result.solution, result.engine) == (None, "native")


def test_a_huge_board_is_printed_as_columns(run):
    assert is_queens_solution([*map(int, run("queens", "solve", 100_002).out.split())], 100_002)
    assert run("queens", "solve", 100_002, "--format", "board").status == 2
    assert run("queens", "list", 100_002).status == 3


def read(tmp_path, text):
    (tmp_path / "queens").write_bytes(text.encode())
    queens = Queens.read(tmp_path / "queens")
    return queens.n, queens.placed, queens.blocked


@pytest.mark.parametrize(
    "text",
    [
        "letting n = 4\nletting blocks = [[1,1],\n[4,4],\n]\nletting init = [[0,1]]",
        "\ufefflanguage ESSENCE' 1.0\r\n$ a note\r\nletting init be [ [0, 1] ] $ one\r\n"
        "letting blocks=[[1,1],[4,4]] letting n be 4",
        "x Q . .\n. . . .\n. . . .\n. . . x\n",
        "# my board\n\n#Q..\r\n....\r\n....\r\n...#",
        "n = 4\nblocks = [[1,1],[4,4]]\ninit = [[0,1]]",
        "n = 4\nnumdiags = 2\ndiags = [[0, 1], [6, 1]]\ninit = [[0,1]]",
        '{"n": 4, "blocks": [[0, 0], [3, 3]], "placed": [[0, 1]]}',
        '{"name": "mine", "board": ["xQ..", "....", "....", "...x"]}',
        'My board,,,\n4,,,\n"x","1","0","0"\n0,0,0,0\n,,,\n0,0,0,0\n0,0,0,x\n,,,',
        "x,1.0,0.0,0.0\n0.0,0.0,0.0,0.0\n0.0,0.0,0.0,0.0\n0.0,0.0,0.0,x",
        "x,TRUE,FALSE,FALSE\nFALSE,FALSE,FALSE,FALSE\nFALSE,FALSE,FALSE,FALSE\nFALSE,FALSE,FALSE,x",
        "x;Q;;\n;;;\n;;;\n;;;x",
        "[['x', 'Q', '.', '.'], ['.', '.', '.', '.'], ['.', '.', '.', '.'], ['.', '.', '.', 'x']]",
    ],
)
def test_every_form_gives_the_same_problem(tmp_path, text):
    assert read(tmp_path, text) == (4, ((0, 1),), ((0, 0), (3, 3)))


@pytest.mark.parametrize("flags", ["--json", "--stats", "--format columns --stats"])
def test_a_solution_reads_back_with_what_is_printed_beside_it(run, tmp_path, flags):
    text = run("queens", "solve", 4, *flags.split()).out
    assert read(tmp_path, text) == (4, ((0, 1), (1, 3), (2, 0), (3, 2)), ())


def test_excluded_diagonals(tmp_path):
    squares = [(row, col) for row in range(5) for col in range(5)]
    for at in range(9):
        assert read(tmp_path, f"n = 5\ndiags = [[{at}, 1]]")[2] == tuple(s for s in squares if sum(s) == at)
        falling = tuple((row, col) for row, col in squares if row - col == at - 4)
        assert read(tmp_path, f"n = 5\ndiags = [[{at}, 0]]")[2] == falling


@pytest.mark.parametrize("text", [".#..\n...#\n#...\n..#.", "x...\n.x..\n..x.\n...x"])
def test_blocks_that_cannot_be_meant_as_queens(tmp_path, text):
    _, placed, blocked = read(tmp_path, text)
    assert (placed, len(blocked)) == ((), 4)


@pytest.mark.parametrize("style", ["board", "binary", "columns"])
def test_the_commands_own_output_reads_back(run, tmp_path, style):
    (file := tmp_path / "board").write_text(run("queens", "solve", 12, "--at", "5,5", "--format", style).out)
    assert run("queens", "list", "--file", file, "--format", style).out == file.read_text()
    assert "has 12 rows" in run("queens", "solve", 9, "--file", file).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("XQXX\nXXXX\nXXXX\nXXXX", "no square is open"),
        (".X..\n...X\nX...\n..X.", "write Q for a queen, or # for a block"),
        (",,Q,", "has 4 squares"),
        ("0,0\n0,0\n#REF!,1", "line 3: 'R' is not"),
        ('{"n": 4, "queens": "1 3 0 2"}', "not 'queens'"),
        ("Q . .\n. .\n. . .", "line 2 has 2 squares"),
        ("Q .\n. K", "line 2: 'K' is not"),
        ("Q .\n. Q", "attack each other"),
        ("letting blocks = []", "must give the size"),
        ("letting n = 4\nletting blocks = [[0,1]]", r"line 2: \[0, 1\] is off the board"),
        ("letting n = 4\nletting blocks = [[1,1],[2", "line 2: blocks must be a list"),
        ("letting n = 4\n\nletting rooks = [[1,0]]", "line 3: expected n, blocks, init or diags"),
        ("n = 4\nnumdiags = 2\ndiags = [[1,0]]", "line 2: numdiags must be"),
        ("n = 4\ndiags = [[7,0]]", "diags runs from 0 to 6"),
        ('{"n": 4, "walls": [[0, 1]]}', "not 'walls'"),
        ('{"n": 4, "forbidden": "0,1"}', "not 'forbidden'"),
        ('{"n": 4, "n": 5}', "same key twice"),
        ('{"solution": [1, 3, 0, 2]}\n{"solution": [2, 0, 3, 1]}', "several boards"),
        ("5\n. . .\n. . .\n. . .", "gives the size 5"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
