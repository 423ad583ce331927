"""The verbs on a user's problem."""

import pickle
import random
from itertools import islice

import pytest

import unmaze
from unmaze import InputError, Problem, Stopped


def random_graph(seed, acyclic):
    rng = random.Random(seed)
    size = rng.randint(1, 14)
    edges = [
        [target for target in rng.choices(range(size), k=rng.randint(0, 4)) if target > node or not acyclic]
        for node in range(size)
    ]
    goals = set(rng.sample(range(size), rng.randint(0, min(size, 3))))
    return Problem(0, lambda node: edges[node], lambda node: node in goals)


def paths_by_recursion(problem, path):
    if problem.goal(path[-1]):
        return [path]
    return [
        found for child in problem.moves(path[-1]) for found in paths_by_recursion(problem, [*path, child])
    ]


def binary(depth):
    return Problem((), lambda bits: [(*bits, 0), (*bits, 1)], lambda bits: len(bits) == depth)


ENDLESS = Problem(1, lambda n: (2 * n, 2 * n + 1), lambda n: False)


@pytest.mark.parametrize("seed", range(60))
def test_backtracking_agrees_with_recursion(seed):
    problem = random_graph(seed, acyclic=True)
    paths = paths_by_recursion(problem, [0])
    assert unmaze.count(problem).count == len(paths)
    assert list(unmaze.solutions(problem)) == [path[-1] for path in paths]
    assert unmaze.first(problem).path == (paths[0] if paths else None)
    events = list(unmaze.trace(problem))
    assert [event.state for event in events if event.kind == "solution"] == [path[-1] for path in paths]
    kinds = [event.kind for event in events]
    assert kinds.count("step in") == kinds.count("step back") == unmaze.count(problem).nodes


@pytest.mark.parametrize("seed", range(60))
def test_breadth_first_agrees_with_listing_every_path(seed):
    problem = random_graph(seed, acyclic=False)
    paths, seen, layers, best = [[0]], {0}, [], []
    while paths:
        layers.append(len({path[-1] for path in paths}))
        best = best or [path for path in paths if problem.goal(path[-1])]
        paths = [[*path, child] for path in paths for child in problem.moves(path[-1]) if child not in seen]
        seen |= {path[-1] for path in paths}
    census = unmaze.explore(problem)
    assert (census.layers, census.total, census.depth) == (layers, len(seen), len(layers) - 1)
    assert len(census.farthest) == layers[-1]
    found, counted = unmaze.shortest(problem), unmaze.count_shortest(problem)
    assert found.path == (best[0] if best else None)
    assert found.length == counted.length == (len(best[0]) - 1 if best else None)
    assert found.layers == (layers[: len(best[0])] if best else layers)
    assert counted.count == len(best)
    traced = [event[1:] for event in unmaze.trace(problem, "bfs") if event.kind == "solution"]
    assert traced == [(path[-1], len(path) - 1) for path in best[:1]]


def test_a_key_merges_states_but_paths_keep_them():
    problem = Problem(
        [0], lambda path: [[*path, path[-1] + 1], [*path, path[-1] + 2]], lambda p: p[-1] == 4, key=max
    )
    assert unmaze.shortest(problem).path == [[0], [0, 2], [0, 2, 4]]
    with pytest.raises(InputError, match="use shortest"):
        unmaze.count(problem)


def test_counts_of_paths_have_no_limit_of_size():
    assert unmaze.count_shortest(Problem(0, lambda n: [n + 1] * 3, lambda n: n == 200)).count == 3**200


def test_a_hundred_thousand_steps_deep():
    line = Problem(0, lambda n: [n + 1], lambda n: n == 100_000)
    assert unmaze.first(line).path == unmaze.shortest(line).path == list(range(100_001))


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_cycle_is_reported(engine, monkeypatch):
    if engine == "python":
        monkeypatch.setattr("unmaze.tree.backtrack.CYCLE_DEPTH", 20_000)
    with pytest.raises(Stopped, match="cycle") as stop:
        unmaze.count(Problem(0, lambda n: [1 - n], lambda n: False), engine=engine)
    assert stop.value.reason == "max_depth"


def test_solutions_are_lazy_and_an_exception_arrives_in_its_turn():
    problem = Problem(0, lambda n: [1, 2, 3] if n == 0 else [1 // (n - 2)], lambda n: n in (1, 3))
    stream = unmaze.solutions(problem)
    assert next(stream) == 1
    with pytest.raises(ZeroDivisionError):
        next(stream)


def test_a_users_stop_iteration_is_not_taken_for_the_end():
    def goal(state):
        return next(iter(()))

    for verb in unmaze.count, unmaze.first, unmaze.shortest:
        with pytest.raises(StopIteration):
            verb(Problem(0, lambda n: [], goal))


@pytest.mark.parametrize(
    "verb", [unmaze.count, unmaze.first, unmaze.shortest, unmaze.count_shortest, unmaze.explore]
)
@pytest.mark.parametrize(("option", "value"), [("max_nodes", 50), ("timeout", 0.01), ("max_depth", 4)])
def test_limits_stop_every_verb(verb, option, value):
    with pytest.raises(Stopped) as stop:
        verb(ENDLESS, **{option: value})
    assert stop.value.reason == option
    partial = pickle.loads(pickle.dumps(stop.value)).partial
    layers = 1 if option == "timeout" else 3  # a slow machine gets no further
    assert partial.found == 0 or partial.layers[:layers] == [1, 2, 4][:layers]
    if option == "max_nodes":
        assert 50 <= partial.nodes <= 51


@pytest.mark.parametrize("search", ["backtrack", "bfs"])
def test_limits_stop_a_trace(search):
    for option in "max_nodes", "max_depth":
        with pytest.raises(Stopped, match=option):
            list(unmaze.trace(ENDLESS, search, **{option: 3}))


def test_a_limit_that_leaves_nothing_open_stops_nothing():
    assert unmaze.count(binary(3), max_depth=3, max_nodes=15).count == 8
    assert unmaze.shortest(binary(3), max_depth=3).length == 3
    assert unmaze.explore(Problem(0, lambda n: [(n + 1) % 3]), max_depth=2).layers == [1, 1, 1]
    assert unmaze.first(Problem(1, ENDLESS.moves, lambda n: n == 7), max_depth=2).path == [1, 3, 7]


def test_solutions_above_a_cut_come_before_the_stop():
    stream = unmaze.solutions(Problem(1, ENDLESS.moves, lambda n: n in (5, 6)), max_depth=3)
    assert list(islice(stream, 2)) == [5, 6]
    with pytest.raises(Stopped):
        next(stream)


def test_trace_tells_the_story():
    problem = Problem("a", lambda s: {"a": "bc", "b": "", "c": "a"}[s], lambda s: s == "c")
    assert [" ".join(map(str, event)) for event in unmaze.trace(problem)] == [
        *["step in a 0", "step in b 1", "dead end b 1", "step back b 1"],
        *["step in c 1", "solution c 1", "step back c 1", "step back a 0"],
    ]
    assert [" ".join(map(str, event)) for event in unmaze.trace(Problem("a", problem.moves))] == [
        *["enqueue a 0", "dequeue a 0", "enqueue b 1", "enqueue c 1"],
        *["dequeue b 1", "dequeue c 1", "already seen a 2"],
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Problem(0, None), "moves must be a function"),
        (lambda: Problem(0, list, 5), "goal must be a function"),
        (lambda: unmaze.count(8), "takes a Problem"),
        (lambda: unmaze.solutions(Problem(0, list)), "needs a goal"),
        (lambda: unmaze.explore(Problem([], list)), "not hashable"),
        (lambda: unmaze.count(unmaze.Sliding("1 2/3 0")), "use shortest"),
        (lambda: unmaze.count(ENDLESS, engine="fast"), "engine must be"),
        (lambda: unmaze.count(ENDLESS, timeout=float("nan")), "timeout must be"),
        (lambda: unmaze.count(ENDLESS, max_nodes=0), "at least 1"),
        (lambda: unmaze.solutions(ENDLESS, max_depth=1.5), "whole number"),
        (lambda: unmaze.trace(ENDLESS, "dfs"), "search must be"),
        (lambda: unmaze.trace(ENDLESS, engine="native"), "interpreter"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_parts_of_a_puzzle_cannot_be_replaced():
    with pytest.raises(InputError, match="make a Problem of its parts"):
        unmaze.Queens(6).goal = lambda columns: len(columns) == 3
