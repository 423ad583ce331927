import random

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


@pytest.mark.parametrize("seed", range(40))
def test_random_boards_and_goals_on_both_engines(seed):
    rng = random.Random(seed)
    rows, cols = rng.choice([(2, 2), (2, 3), (3, 2), (2, 4), (4, 2)])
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
    [("middle", "'last', 'first' or a board"), ("1 2 0", "is 1x3"), ("1 1/2 0", "in the goal")],
)
def test_bad_goals(goal, message):
    with pytest.raises(InputError, match=message):
        Sliding("1 2/3 0", goal=goal)
