import random
from collections import Counter

import pytest
from checkers import LAYERS, after_moves, rows_of

import unmaze
from unmaze import InputError, Sliding


def solved(rows, cols):
    return Sliding(rows_of([*range(1, rows * cols), 0], cols))


def shuffled(rng, rows, cols):
    return rows_of(rng.sample(range(rows * cols), rows * cols), cols)


@pytest.mark.parametrize("shape", LAYERS)
def test_published_layers(shape):
    for rows, cols in shape, shape[::-1]:
        assert unmaze.explore(solved(rows, cols), engine="native").layers == LAYERS[shape]


@pytest.mark.parametrize("seed", range(15))
def test_random_boards_and_goals_on_both_engines(seed):
    rng = random.Random(seed)
    rows, cols = [(2, 2), (2, 3), (3, 2), (2, 4), (4, 2)][seed % 5]
    goal = shuffled(rng, rows, cols)
    puzzle = Sliding(shuffled(rng, rows, cols), goal=goal)
    plain, native = (puzzle.solve("bfs", engine=engine) for engine in ("python", "native"))
    assert (plain.length, plain.layers) == (native.length, native.layers)
    assert unmaze.shortest(puzzle).length == plain.length
    assert (plain.length is None) == (plain.reason is not None)
    for result in plain, native:
        if result.moves is not None:
            assert rows_of(after_moves(puzzle.start, cols, result.moves), cols) == goal
            assert [
                after[before.index(0)] for before, after in zip(result.path, result.path[1:])
            ] == result.tiles


@pytest.mark.parametrize(
    ("board", "moves"), [("0", ""), ("0 1 2", "LL"), ("1 0 2 3/", "LL"), ("0/1/2", "UU"), ("2 0 1", None)]
)
def test_single_lines(board, moves):
    result = Sliding(board).solve()
    assert result.moves == moves
    assert moves is not None or result.reason.startswith("order")


def test_the_hardest_eight_puzzle():
    puzzle = Sliding("8 6 7/2 5 4/3 0 1")
    assert unmaze.shortest(puzzle).length == 31
    assert unmaze.count_shortest(puzzle).count == 40  # Reinefeld, 1993


def test_parity_is_known_at_once_and_proved_the_long_way():
    puzzle = Sliding("2 7 4 1/5 0 3 6")
    assert (puzzle.solve().nodes, puzzle.solve("bfs").nodes) == (1, 20160)
    assert unmaze.shortest(puzzle).path is None and unmaze.count_shortest(puzzle).count == 0


def test_a_space_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match="too large"):
        unmaze.explore(solved(4, 4))


@pytest.mark.parametrize(
    ("goal", "message"),
    [("middle", "'spiral' or a board"), ("1 2 0", "is 1x3"), ("1 1/2 0", "in the goal")],
)
def test_bad_goals(goal, message):
    with pytest.raises(InputError, match=message):
        Sliding("1 2/3 0", goal=goal)


def scrambled(rng, rows, cols, steps):
    """A puzzle with a random goal, some random moves away from it."""
    goal = shuffled(rng, rows, cols)
    puzzle = Sliding(goal)
    board, before = puzzle.start, None
    for _ in range(steps):
        board, before = rng.choice([b for b in puzzle.moves(board) if b != before] or [before]), board
    return Sliding(rows_of(board, cols), goal=goal), goal


def assert_solves(result, goal):
    puzzle = result.problem
    assert rows_of(after_moves(puzzle.start, puzzle.cols, result.moves), puzzle.cols) == goal
    assert rows_of(result.path[-1], puzzle.cols) == goal and len(result.path) == result.length + 1
    assert result.lower_bound <= result.length and result.optimal == (result.lower_bound == result.length)


@pytest.mark.parametrize("shape", [(2, 3), (3, 2), (3, 3), (4, 2)])
def test_the_census_from_any_board_agrees_with_the_interpreter(shape):
    for seed in range(1 if shape == (3, 3) else 3):
        puzzle = Sliding(shuffled(random.Random(seed), *shape))
        plain, native = (
            unmaze.explore(puzzle, engine="python"),
            unmaze.explore(puzzle, engine="native", workers=2),
        )
        assert plain.layers == native.layers
        assert plain.layers[-1] > 100 or set(plain.farthest) == set(native.farthest)


@pytest.mark.slow
def test_the_census_of_twelve_cells():
    census = unmaze.explore(solved(3, 4))
    assert (census.total, census.depth, census.layers[-4:]) == (239_500_800, 53, [5390, 1115, 86, 18])
    assert len(set(census.farthest)) == 18
    assert {unmaze.shortest(Sliding(rows_of(board, 4))).length for board in census.farthest[::8]} == {53}


def test_the_first_layers_of_a_space_that_cannot_fit(run):
    assert "2.62 TB" in run("slide", "explore", "4x4").err
    result = run("slide", "explore", "4x4", "--max-depth", 8, "--json")
    assert (result.status, result.records[0]["partial"]["layers"]) == (
        3,
        [1, 2, 4, 10, 24, 54, 107, 212, 446],
    )
    assert run("slide", "explore", "3x3", "--max-depth", 3, "--json").records[0]["partial"]["layers"] == [
        1,
        2,
        4,
        8,
    ]
    assert run("slide", "explore", "3x4", "--memory", "50MB").status == 3


def test_ida_on_a_large_board_and_its_limits():
    puzzle, goal = scrambled(random.Random(1), 5, 6, steps=30)
    best = puzzle.solve("ida", engine="native")
    assert_solves(best, goal)
    assert unmaze.shortest(puzzle, engine="python").length == best.length
    for problem, length in (puzzle, best.length), (Sliding("8 6 7/2 5 4/3 0 1"), 31):
        for engine in "python", "native":
            assert problem.solve("ida", max_depth=length, engine=engine).length == length
            with pytest.raises(unmaze.Stopped, match="max_depth"):
                problem.solve("ida", max_depth=length - 1, engine=engine)
    with pytest.raises(unmaze.Stopped, match="timeout"):
        unmaze.shortest(Sliding.generate(6, 6, seed=0)[0], timeout=0.3)


@pytest.mark.parametrize("rows", range(1, 9))
def test_quick_solves_every_rectangle(rows):
    for cols in range(1, 9):
        for seed in range(2):
            rng = random.Random(seed)
            goal = shuffled(rng, rows, cols)
            [puzzle] = Sliding.generate(rows, cols, seed=seed, goal=goal)
            assert_solves(
                puzzle.solve("quick", engine="native" if seed == 0 and cols == 2 + rows % 7 else "python"),
                goal,
            )


def test_quick_is_the_default_on_large_boards_and_makes_boards_on_demand(run):
    lengths = [puzzle.solve().length for puzzle in Sliding.generate(5, 5, count=2, seed=0)]
    assert sum(lengths) / 2 < 140
    [puzzle] = Sliding.generate(20, 23, seed=0)
    result = puzzle.solve()
    assert_solves(result, rows_of([*range(1, 460), 0], 23))
    assert not result.optimal and result.path[1:3] == [
        after_moves(puzzle.start, 23, result.moves[:k]) for k in (1, 2)
    ]
    out = run("slide", "solve", str(rows_of(puzzle.start, 23))).out
    assert out.count("\n") == 1 and "not proved" in out


@pytest.mark.parametrize(
    ("shape", "length", "existing"), [((3, 3), 30, 221), ((3, 3), 31, 2), ((2, 3), 5, 7), ((4, 4), 3, 10)]
)
def test_generate_gives_all_that_exist_and_no_more(shape, length, existing):
    puzzles = Sliding.generate(*shape, length=length, count=existing, seed=1)
    assert len({puzzle.start for puzzle in puzzles}) == existing
    assert {puzzle.solve().length for puzzle in puzzles} == {length}
    with pytest.raises(InputError, match=f"is {existing}$"):
        Sliding.generate(*shape, length=length, count=existing + 1)


def test_generate_is_uniform_and_repeatable(run):
    for shape, length, kinds in ((2, 2), None, 12), ((1, 4), None, 4), ((2, 3), 5, 7), ((3, 3), 3, 8):
        drawn = Counter(
            Sliding.generate(*shape, length=length, seed=seed)[0].start for seed in range(40 * kinds)
        )
        assert len(drawn) == kinds and 20 < min(drawn.values()) <= max(drawn.values()) < 62
    command = "slide", "generate", "4x4", "--length", 48, "--count", 2, "--seed", 5, "--goal", "first"
    boards = run(*command).out.splitlines()
    assert boards == [record["board"] for record in run(*command, "--json").records]
    assert [Sliding(board, goal="first").solve().length for board in boards] == [48, 48]
    for impossible in (
        ["2x2", "--count", 13],
        ["4x4", "--length", 81],
        ["5x5", "--length", 9],
        ["3x3", "--length", 32],
    ):
        assert run("slide", "generate", *impossible).status == 2


@pytest.mark.parametrize(
    ("moves", "status", "message"),
    [
        *[(moves, 0, "solved, in 3 moves") for moves in ["ULL", "u, l, l", "1 4 5", "145", "[1, 4, 5]"]],
        ("ULU", 1, "move 3 (U) is illegal"),
        ("1 5", 1, "move 2 (5) is illegal"),
        ("UL", 1, "leave 1 of the tiles"),
        ("DRR", 1, "moves of the blank"),
        ("ULX", 2, "'ULX' has 'X'"),
    ],
)
def test_check(run, moves, status, message):
    result = run("slide", "check", "0 2 3/1 4 5", moves)
    assert result.status == status and message in result.out + result.err


def test_generating_any_boards_obeys_the_limits():
    with pytest.raises(unmaze.Stopped, match="max_nodes"):
        Sliding.generate(4, 4, count=1000, max_nodes=10)


@pytest.mark.parametrize(("moves", "message"), [("left left", "'left' has 'e'"), ([4, 5.0], "'5.0' has '.'")])
def test_a_word_that_is_no_move_is_named(moves, message):
    with pytest.raises(InputError, match=message):
        Sliding("1 2 3/0 4 5").check(moves)


@pytest.mark.parametrize(
    "board",
    ["1 2 3/8 0 4/7 6 5", "1 2 3 4/12 13 14 5/11 0 15 6/10 9 8 7", "1 2/0 3/7 4/6 5", "1 2 0/", "1/2/0"],
)
def test_the_spiral_goal(board):
    assert Sliding(board, goal="spiral").solve().length == 0
