"""Each graph algorithm against brute force, on seeded random graphs and on both spaces."""

import math
from collections import Counter
from itertools import filterfalse, pairwise
from math import inf

import pytest

import unmaze
from unmaze import InputError, Move, Problem, Queens, Sliding, Stopped
from unmaze.graph import layered

pytestmark = pytest.mark.usefixtures("unoptimized")
ENGINES = ["python", "native"]
SIZE = 9


def graph(seed, prices, is_acyclic=False):
    def edges(node):
        for turn in range(3):
            number = ((seed * 97 + node) * 31 + turn) ** 3 % 1009
            if number % 7 and (number % SIZE > node or not is_acyclic):
                yield Move(number % SIZE, prices[number // SIZE % len(prices)], turn)

    return Problem(starts=[0, seed % 3], moves=edges, goal=lambda node: node == 8 or node == 4 + seed % 9)


def simple_paths(problem, ends=True):
    """Each as (cost, states), and once for each choice among parallel moves."""

    def onward(cost, path):
        yield cost, path
        if not (ends and problem.goal(path[-1])):
            for move in problem.moves(path[-1]):
                if move.state not in path and move.cost != inf:
                    yield from onward(cost + move.cost, [*path, move.state])

    return [found for start in {problem.start, *problem._other_starts} for found in onward(0, [start])]


def routes(problem):
    return [(cost, path) for cost, path in simple_paths(problem) if problem.goal(path[-1])]


def cases(*prices, **shape):
    for engine, seeds in ("python", range(40)), ("native", (1, 5)):
        for seed in seeds:
            yield engine, graph(seed, prices, **shape)


PRICES = [(1, 2, 5), (0, 0, 3), (0.25, 1.5, inf, 2.0), (1, 2**70, 3 << 69), (1, 2.5)]


@pytest.mark.parametrize("prices", PRICES, ids=str)
@pytest.mark.parametrize("method", ["auto", "ida"])
def test_cheapest(prices, method):
    for engine, problem in cases(*prices):
        least = min((cost for cost, _ in routes(problem)), default=None)
        left = [
            min((cost for cost, _ in routes(Problem(node, problem.moves, problem.goal))), default=inf)
            for node in range(SIZE)
        ]
        inconsistent = [cost if node % 2 else 0 for node, cost in enumerate(left)]
        for heuristic in [None] * (engine == "python") + [lambda node: inconsistent[node]]:  # noqa: B023
            result = unmaze.cheapest(problem, heuristic, method, engine=engine)
            assert (result.cost, result.engine, result.fallback) == (least, engine, None)
            if least is not None:
                taken = [
                    next(move for move in problem.moves(node) if move.label == label)
                    for node, label in zip(result.path, result.labels)
                ]
                assert [move.state for move in taken] == result.path[1:] and problem.goal(result.path[-1])
                assert repr(sum(move.cost for move in taken)) == repr(result.cost)


@pytest.mark.parametrize("prices", [(1, 2), (0.5, 1.0, inf)], ids=str)
def test_cheapest_paths_and_distances(prices):
    for engine, problem in cases(*prices):
        least = min((cost for cost, _ in routes(problem)), default=None)
        paths = sorted(path for cost, path in routes(problem) if cost == least)
        result = unmaze.cheapest_paths(problem, engine=engine)
        assert (result.cost, result.count, sorted(result)) == (least, len(paths), paths)
        assert result.states == {node for path in paths for node in path}

        far = {path[-1]: cost for cost, path in sorted(simple_paths(problem, ends=False), reverse=True)}
        result = unmaze.distances(problem, engine=engine)
        assert dict(result) == far and SIZE not in result and "0" not in result
        for node, cost in far.items():
            assert (cost, result.path(node)) in simple_paths(problem, ends=False) and node in result.at(cost)


def test_count_paths_is_what_count_gives():
    for engine, problem in cases(1, inf, is_acyclic=True):
        distinct = Problem(
            starts={problem.start, *problem._other_starts}, moves=problem.moves, goal=problem.goal
        )
        assert unmaze.count_paths(problem, engine=engine).count == unmaze.count(distinct).count


def test_from_both_ends():
    for engine, problem in cases(1):
        before = [
            [n for n in range(SIZE) for move in problem.moves(n) if move.state == node]
            for node in range(SIZE)
        ]
        lengths = [len(path) - 1 for _, path in simple_paths(problem, ends=False) if path[-1] == 7]
        for backward in None, lambda node: before[node]:  # noqa: B023
            result = unmaze.shortest(problem, target=7, backward=backward, engine=engine)
            assert result.length == min(lengths, default=None)
            assert all(a in before[b] for a, b in pairwise(result.path or ()))


def lattice(point):
    return [(point[0] + 1, point[1])] * (point[0] < 90) + [(point[0], point[1] + 1)] * (point[1] < 90)


@pytest.mark.parametrize("engine", ENGINES)
def test_counts_of_any_size(engine):
    problem = Problem((0, 0), lattice, lambda point: point == (90, 90))
    assert unmaze.count_paths(problem, engine=engine).count == math.comb(180, 90)
    ties = unmaze.cheapest_paths(problem, engine=engine)
    assert (ties.count, len(next(iter(ties)))) == (math.comb(180, 90), 181)


@pytest.mark.parametrize("engine", ENGINES)
def test_only_a_cycle_on_the_way_to_a_goal_is_an_error(engine):
    edges = [[1, 3], [2], [1], []]
    for goal, count in (lambda n: n == 3, 1), (lambda n: n == 2, 1), (lambda n: n == 9, 0):
        assert unmaze.count_paths(Problem(0, lambda n: edges[n], goal), engine=engine).count == count
    ring = Problem(0, lambda n: [Move(1 - n, 0), Move(2, 1)], lambda n: n == 2)
    for verb in unmaze.count_paths, unmaze.cheapest_paths:
        with pytest.raises(InputError, match=r"[01] is on a cycle"):
            verb(ring, engine=engine)
    assert unmaze.cheapest(ring, method="ida", engine=engine).cost == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_a_state_that_fails_a_guard_is_expanded_by_python_alone(engine):
    def moves(n):
        return [Move(n + 1, 2), Move(n + 2, 3 + (n == 5000 and (n + 1) ** 999 % 2))]

    result = unmaze.cheapest(Problem(0, moves, lambda n: n == 10_000), engine=engine)
    assert (result.cost, result.engine, result.fallback) == (15_001, engine, None)


def test_ida_with_costs_that_all_differ_is_not_quadratic():
    def moves(n):
        return [Move(child, 1 + child * child % 10007 / 10007) for child in (2 * n, 2 * n + 1)]

    problem = Problem(1, moves, lambda n: n >= 2**12 and n % 1000 == 0)
    plain, ida = (unmaze.cheapest(problem, method=method, engine="python") for method in ("auto", "ida"))
    assert ida.cost == plain.cost and ida.expanded < 30 * plain.expanded


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("method", ["auto", "ida"])
def test_a_stop_gives_the_cost_that_is_proved(engine, method):
    endless = Problem(1, lambda n: [Move(2 * n, 2), Move(2 * n + 1, 3)], lambda n: n < 0)
    with pytest.raises(Stopped) as stop:
        unmaze.cheapest(endless, method=method, engine=engine, max_nodes=3000)
    assert 10 < stop.value.partial.cost < 40


@pytest.mark.parametrize("method", ["auto", "ida"])
@pytest.mark.parametrize("cost", [-1, math.nan, "1", None])
def test_bad_costs_show_the_move(cost, method):
    with pytest.raises(InputError, match=r"from 0 to 1 \('up'\) costs"):
        unmaze.cheapest(Problem(0, lambda n: [Move(1, cost, "up")], bool), method=method)


@pytest.mark.parametrize("method", ["auto", "ida"])
def test_a_heuristic_above_0_at_the_goal_is_an_error(method):
    with pytest.raises(InputError, match="never overestimate"):
        unmaze.cheapest(Problem(0, lambda n: [1], bool), lambda n: 1, method)


def test_puzzles_answer_the_new_verbs():
    board = Sliding("4 1 3/7 2 6/0 5 8")
    assert unmaze.cheapest(board).cost == unmaze.cheapest(board, lambda tiles: 0, "ida").cost == 6
    assert unmaze.cheapest_paths(board).count == unmaze.count_shortest(board).count
    assert len(unmaze.distances(Sliding("1 2 3/4 5 0"))) == 360
    assert unmaze.count_paths(Queens(6)).count == 4
    assert unmaze.cheapest(Sliding("2 1/3 0")).cost is None


def broken_profile(state):
    """Dominoes on a board 10 wide. The last move, after a long way, may lead back to the start."""
    cell, covered, back = state
    if covered & 1:
        yield cell + 1, covered >> 1, back
    elif cell < 200:
        yield cell + 1, covered >> 1 | 1 << 9, back
        if cell % 10 < 9 and not covered & 2:
            yield cell + 1, covered >> 1 | 1, back
    if back and cell == 150 and covered == 0:
        yield back, 0, back


def test_old_layers_are_forgotten_unless_a_state_comes_again(unoptimized, monkeypatch):
    monkeypatch.setattr(layered, "KEPT", 1 << 11)

    def by_layers(start):
        layer, found = {start: 1}, 0
        while layer:
            found += sum(ways for state, ways in layer.items() if is_end(state))
            following = Counter()
            for state in filterfalse(is_end, layer):
                for child in broken_profile(state):
                    following[child] += layer[state]
            layer = following
        return found

    def is_end(state):
        return state[:2] == (200, 0)

    def ask(back):
        return unmaze.count_paths(
            Problem((0, 0, back), broken_profile, is_end), engine="native", memory="200MB"
        )

    assert ask(0).count == by_layers((0, 0, 0))
    assert ask(190).count == ask(0).count + by_layers((190, 0, 0)) * paths_to(150)
    with pytest.raises(InputError, match="on a cycle"):
        ask(10)


def paths_to(cell):
    return unmaze.count_paths(Problem((0, 0, 0), broken_profile, lambda s: s[:2] == (cell, 0))).count


def field(point):
    """Many ties, moves that cost nothing, and more states than one bucket or table holds."""
    row, col = point
    for r, c in (row + 1, col), (row, col + 1), (row - 1, col), (row, col - 1):
        if 0 <= r < 150 and 0 <= c < 150:
            yield Move((r, c), (r * r + c * 7) % 5 % 3)


def test_wide_frontiers_agree_on_both_spaces():
    problem = Problem((0, 0), field, lambda point: point == (149, 149))
    plain, packed = (unmaze.distances(problem, engine=engine) for engine in ENGINES)
    assert dict(plain.items()) == dict(packed.items())
    back = unmaze.distances(Problem((149, 149), field), engine="python")
    left = [[max(back[r, c] - 2, 0) * (r % 3 > 0) for c in range(150)] for r in range(150)]
    found = unmaze.cheapest(problem, lambda point: left[point[0]][point[1]], engine="native")
    assert found.cost == plain[149, 149]
