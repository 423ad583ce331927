"""Beam search and A* with dominance, against brute force: the answers, and the bound at every stop."""

import heapq
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from math import inf, nan

import numpy as np
import pytest

import unmaze
from unmaze import InputError, Move, Problem, Stopped
from unmaze.graph.anytime import registry
from unmaze.graph.packed import rounds as threads
from unmaze.search import promises

pytestmark = pytest.mark.usefixtures("unoptimized")
ENGINES = ["python", "native"]
METHODS = ["auto", "astar", "beam"]


@pytest.fixture(autouse=True)
def short_audits(monkeypatch):
    monkeypatch.setattr(promises, "SECONDS", 0.001)


def noise(*numbers):
    mixed = 1
    for number in numbers:
        mixed = (mixed * 40503 + number * 2654435761 + 12345) % 1000003
    return mixed // 7


def int_or_float(number):
    return number if number % 2 else float(number)


# A tour with time windows. The seed and the size are in the state, so that all compile alike.


def visits(state):
    seed, size, left, here, time = state
    for stop in range(1, size):
        if left >> stop & 1:
            km = 1 + noise(seed, here, stop) % 20
            then = max(time + km, noise(seed, stop) % (6 * size))
            if then <= 6 * size + noise(stop, seed, 1) % (9 * size):
                yield Move((seed, size, left ^ 1 << stop, stop, then), km, stop)


def is_home(state):
    return state[2] == 0


def uneven(state):
    """It never overestimates, but it is not consistent."""
    return state[2].bit_count() * (noise(state[2], state[3]) % 2)


def earlier(state):
    return state[:4], (state[4],)


def tour(seed, size=8):
    return Problem((seed, size, 2**size - 2, 0, 0), visits, is_home)


# A walk with two resources, on a graph with cycles and free moves


def steps(state):
    seed, place, fuel, wear = state
    for turn in range(3):
        roll = noise(seed, place, turn)
        if fuel + roll % 3 <= 7 and wear + roll // 3 % 2 <= 4:
            yield Move((seed, roll % 41, fuel + roll % 3, wear + roll // 3 % 2), roll // 6 % 5 / 4)


def walk(seed):
    return Problem(starts=[(seed, 0, 0, 0), (seed, 1, 2, 0)], moves=steps, goal=lambda state: state[1] == 40)


def less_used(state):
    return state[1], (state[2] / 2, int_or_float(state[3]))


def brute_force(problem):
    queue, seen = [(0, start) for start in unmaze.problem.starts_of(problem)], set()
    while queue:
        cost, state = heapq.heappop(queue)
        if problem.goal(state):
            return cost
        if state not in seen:
            seen.add(state)
            for move in problem.moves(state):
                heapq.heappush(queue, (cost + move.cost, move.state))
    return None


def cost_along(problem, path):
    assert path[0] in unmaze.problem.starts_of(problem) and problem.goal(path[-1])
    return sum(min(m.cost for m in problem.moves(here) if m.state == there) for here, there in pairwise(path))


@pytest.fixture
def small_room(monkeypatch):
    """Small problems then select in mid-layer, as large ones do."""
    monkeypatch.setattr(registry, "LEAST_ROOM", 4)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("make", "heuristic", "dominance"), [(tour, uneven, earlier), (walk, None, less_used), (walk, None, None)]
)
def test_each_method_finds_the_least_cost(reused_programs, small_room, engine, make, heuristic, dominance):
    costs = []
    for seed in range(24 if engine == "python" else 8):
        costs.append(wanted := brute_force(problem := make(seed)))
        for method in METHODS if dominance else ["beam"]:
            found = unmaze.cheapest(problem, heuristic, method, dominance=dominance, engine=engine)
            assert (found.cost, found.optimal, found.engine) == (wanted, True, engine)
            assert wanted is None or cost_along(problem, found.path) == wanted
    assert len({*costs}) > 3


def test_dominance_saves_work():
    plain, pruned = (
        unmaze.cheapest(tour(1, 10), None, "astar", dominance=d, engine="python") for d in (None, earlier)
    )
    assert pruned.cost == plain.cost and pruned.nodes < 0.7 * plain.nodes
    assert pruned.labels == [state[3] for state in pruned.path[1:]]


def test_a_beam_keeps_the_same_nodes_on_any_engine_and_any_threads(reused_programs, small_room, monkeypatch):
    monkeypatch.setattr(threads, "CHUNK_SECONDS", 1e-5)
    for seed in [1]:
        runs = [
            unmaze.cheapest(tour(seed, 10), uneven, "beam", dominance=earlier, engine=engine, workers=workers)
            for engine, workers in [("python", 1), ("native", 1), ("native", 3)]
        ]
        assert runs[0].expanded > 1000 and len({(run.cost, run.expanded, *run.path) for run in runs}) == 1


def stops(ask, limits):
    for limit in limits:
        try:
            ask(max_nodes=limit)
        except Stopped as stop:
            yield stop.partial


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("dominance", [earlier, None])
def test_the_bound_never_passes_the_optimum_and_never_goes_back(reused_programs, engine, dominance):
    for seed in range(1, 5 if engine == "python" else 2):
        optimum = unmaze.cheapest(problem := tour(seed, 10), engine="python").cost
        for method in METHODS + ["ida"] * (dominance is None and engine == "python"):

            def ask(**limit):
                return unmaze.cheapest(problem, uneven, method, dominance=dominance, engine=engine, **limit)  # noqa: B023

            partials = [*stops(ask, [1, 10, 30, 100, 300, 1000])]
            bounds = [partial.cost for partial in partials]
            assert len(bounds) > 3 and bounds == sorted(bounds) and bounds[0] < bounds[-1]
            assert optimum is None or bounds[-1] <= optimum
            for best in filter(None, (partial.best for partial in partials)):
                assert not best.optimal and optimum <= best.cost == cost_along(problem, best.path)


def any_order(state):
    left, here = state
    for stop in range(40):
        if left >> stop & 1:
            yield Move((left ^ 1 << stop, stop), 1 + noise(here, stop) % 99)


LARGE = Problem((2**40 - 2, 0), any_order, lambda state: state[0] == 0)


@pytest.mark.parametrize("limit", [{"timeout": 0.15}, {"max_nodes": 3000}, {"memory": "200kB"}], ids=str)
def test_under_any_limit_the_default_method_has_a_plan_and_a_bound(limit):
    with pytest.raises(Stopped) as stop:
        unmaze.cheapest(LARGE, engine="python", **limit)
    partial = stop.value.partial
    assert [stop.value.reason] == [*limit] and 0 < partial.cost < partial.best.cost < 600
    assert cost_along(LARGE, partial.best.path) == partial.best.cost


@pytest.mark.parametrize("method", ["auto", "beam"])
def test_a_beam_that_can_grow_no_wider_is_stopped_with_its_best(reused_programs, method):
    with pytest.raises(Stopped, match="memory") as stop:
        unmaze.cheapest(LARGE, method=method, engine="native", memory="3MB")
    partial = stop.value.partial
    assert partial.best.engine == "native" and 0 < partial.cost < partial.best.cost < 300
    assert type(partial.cost) is int and partial.memory < 3.3e6


def test_progress_never_goes_back_when_the_engine_changes(short_trial, monkeypatch):
    monkeypatch.setattr(unmaze.runtime.progress, "CALLBACK_SECONDS", 0)
    monkeypatch.setattr(
        unmaze.runtime.tiering.TieredRun, "has_tried_enough", lambda run: run.search.nodes > 300
    )
    seen = []
    found = unmaze.cheapest(tour(1, 10), uneven, "beam", dominance=earlier, progress=seen.append)
    bounds, costs = [it.cost for it in seen], [it.best.cost if it.best else inf for it in seen]
    assert found.engine == "native" and bounds == sorted(bounds) and costs == sorted(costs, reverse=True)
    assert bounds[-1] == costs[-1] == found.cost


def test_a_beam_is_not_lost_on_a_path_without_end():
    problem = Problem(1, lambda n: [n + 1, 2 * n, -abs(n) - 1], lambda n: n == -23)
    assert unmaze.cheapest(problem, method="beam", engine="python").cost == unmaze.shortest(problem).length


def test_an_error_that_only_the_beam_meets_does_not_end_the_search():
    errors = []

    def moves(cell):
        if cell[0] > 150:
            errors.append(cell)
            raise ValueError(cell)
        return [(cell[0] + 1, cell[1]), (cell[0], cell[1] + 1)]

    problem = Problem((0, 0), moves, lambda it: it == (0, 140))
    assert unmaze.cheapest(problem, engine="python", max_nodes=25_000).cost == 140  # so the turns go by nodes
    assert errors


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("method", METHODS)
def test_max_depth_stops_only_a_search_that_it_leaves_open(reused_programs, engine, method):
    def ask(depth):
        return unmaze.cheapest(tour(1), uneven, method, dominance=earlier, engine=engine, max_depth=depth)

    assert ask(7).cost == brute_force(tour(1)) > 0
    with pytest.raises(Stopped, match="max_depth") as stop:
        ask(6)
    assert stop.value.partial.cost <= ask(7).cost


@pytest.mark.parametrize("unit", [2**60 + 1, Fraction(1, 3), Decimal("0.1"), 0.1, 2**46 + 1], ids=str)
def test_numbers_that_a_float_cannot_hold_are_exact(short_trial, unit):
    def moves(state):
        return [Move(move.state, move.cost * unit) for move in visits(state)]

    problem, wanted = Problem(tour(1, 10).start, moves, is_home), brute_force(tour(1, 10)) * unit
    found = unmaze.cheapest(problem, dominance=lambda it: (it[:4], (it[4] * unit,)), method="beam")
    assert found.cost == (pytest.approx(wanted) if unit == 0.1 else wanted) and type(found.cost) is type(unit)


@pytest.mark.parametrize("engine", ENGINES)
def test_with_dominance_states_need_no_equality_and_numpys_resources_are_exact(engine):
    def moves(state):
        if state[0] == 0:
            yield Move(np.array([1, 0]), 1)
            yield Move(np.array([1, 1]), 2)
        elif state[1]:
            yield np.array([2, 1])

    less = np.float32(2**24) if engine == "python" else 2.0**24  # a float32 is equal to 2**24 + 1 in NumPy

    def dominance(state):
        return int(state[0]), (less if state[1] else 2**24 + 1,)

    problem = Problem(np.array([0, 0]), moves, lambda state: state[0] == 2)
    found = unmaze.cheapest(problem, dominance=dominance, engine=engine)
    assert (found.cost, found.engine, found.fallback) == (3, engine, None)


def test_python_expands_the_nodes_that_fail_a_guard_and_rows_may_widen():
    def moves(state):
        trail, node, weight = state
        if node % 397 == 31:
            weight = len(str(weight).zfill(10**5))
        for turn in 1, 2, 7:
            yield Move(((*trail, turn), (node * 5 + turn) % 900, weight * 31 - turn), 1 + node * turn % 5)

    problem = Problem(((), 0, 1), moves, lambda state: state[1] == 537)
    arguments = {"dominance": lambda state: (state[1], (len(state[0]),)), "method": "beam"}
    python, native = (unmaze.cheapest(problem, engine=engine, **arguments) for engine in ENGINES)
    assert (native.engine, native.path, native.expanded) == ("native", python.path, python.expanded)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("dominance", "message"),
    [
        (lambda n: (n, (0,)) if n < 3 else n, "a pair .* gives 3 for 3"),
        (lambda n: (n, (nan if n == 3 else 0.5,)), "must be a number, but dominance gives nan for 3"),
        (lambda n: (n, (0,) * (1 + (n == 3))), r"gives \(0, 0\) for 3, and 1 resource for the start"),
        (lambda n: ([n], ()), r"hashable, but dominance gives \[0\] for 0"),
        (lambda n: (n, ("a",)), "gives 'a' for 0"),
    ],
)
def test_a_dominance_of_the_wrong_form_shows_the_state(engine, dominance, message):
    with pytest.raises(InputError, match=message):
        unmaze.cheapest(Problem(0, lambda n: [n + 1], lambda n: n == 9), dominance=dominance, engine=engine)


def test_wrong_arguments_are_refused(tmp_path):
    for call, message in [
        (lambda: unmaze.cheapest(tour(1), method="ida", dominance=earlier), "IDA"),
        (lambda: unmaze.cheapest(tour(1), method="dfs"), "'auto', 'astar', 'beam' or 'ida', not 'dfs'"),
        (lambda: unmaze.cheapest(tour(1), dominance=3), "dominance must be a function"),
        (lambda: unmaze.best(tour(1), minimize=len, method="beam", checkpoint=tmp_path / "c"), "checkpoint"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


# `best`, on a knapsack


def packings(state):
    seed, item, weight, value = state
    if item < 11:
        yield Move((seed, item + 1, weight, value), label="leave")
        if (more := weight + 1 + noise(seed, item) % 9) <= 20:
            yield Move((seed, item + 1, more, value + noise(item, seed, 1) % 13 - 2), label="take")


def worth(state):
    return state[3]


def at_most(state):
    return state[3] + 10 * (11 - state[1])


def lighter(state):
    return state[1], (state[2],)


def is_full(state):
    return state[1] > 8 and state[2] % 3 == 0


CASES = {
    "a tree": ({"goal": is_full}, {"maximize": worth, "bound": lambda it: at_most(it) if it[2] % 2 else inf}),
    "no bound": ({"goal": is_full}, {"minimize": lambda state: int_or_float(state[3])}),
    "no goal": ({}, {"maximize": worth, "bound": at_most, "dominance": lighter}),
    "a key": ({"key": lambda state: state[1:3]}, {"minimize": lambda state: state[3] / 2}),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("case", CASES)
def test_each_method_finds_the_best_value(reused_programs, small_room, engine, case):
    parts, asked = CASES[case]
    plain = {name: function for name, function in asked.items() if name.endswith("imize")}
    for seed in range(6 if engine == "python" else 3):
        wanted = unmaze.best(
            Problem((seed, 0, 0, 0), packings, parts.get("goal")), **plain, method="dfs"
        ).value
        for method in ["beam"] + ["auto"] * ("dominance" in asked):
            found = unmaze.best(
                Problem((seed, 0, 0, 0), packings, **parts), **asked, method=method, engine=engine
            )
            assert (found.value, type(found.value), found.engine) == (wanted, type(wanted), engine)
            assert (
                len(found.labels) == found.solution[1]
                and next(iter(plain.values()))(found.solution) == wanted
            )


@pytest.mark.parametrize("method", ["auto", "beam"])
def test_the_bound_on_a_score_never_passes_the_best_value_and_never_goes_back(method):
    for seed in range(4):
        problem, asked = Problem((seed, 0, 0, 0), packings), {"maximize": worth, "method": method}
        optimum = unmaze.best(problem, **asked).value
        partials = [
            *stops(
                lambda **limit: unmaze.best(problem, **asked, bound=at_most, dominance=lighter, **limit),  # noqa: B023
                [2, 5, 10, 20, 40, 80],
            )
        ]
        bounds = [partial.bound for partial in partials]
        assert bounds == sorted(bounds, reverse=True) and bounds[0] > bounds[-1] >= optimum
        assert all(it.best.value <= optimum and not it.best.optimal for it in partials)
        assert next(stops(lambda **limit: unmaze.best(problem, **asked, **limit), [5])).bound is None  # noqa: B023


@pytest.mark.parametrize("engine", ENGINES)
def test_a_beam_on_a_tree_needs_no_hashable_states_and_keeps_a_score_of_minus_infinity(engine):
    problem = Problem([], lambda path: [[*path, 0], [*path, 1]], lambda path: len(path) == 5)
    found = unmaze.best(problem, maximize=lambda _: -inf, bound=lambda _: -inf, method="beam", engine=engine)
    assert (found.value, len(found.solution)) == (-inf, 5)
