"""Branch and bound with dominance, the bound of a stopped search and the audits, against brute force."""

import time
from fractions import Fraction
from functools import cache
from itertools import count
from math import inf
from random import Random

import pytest

import unmaze
from unmaze import Cover, InputError, Move, Problem, Stopped
from unmaze.puzzles.cover.branching import MultiplicityBranching
from unmaze.puzzles.cover.replay import ReplayedBranching
from unmaze.runtime import watchdog
from unmaze.search import dominance_audit
from unmaze.tree import proved_bound

ENGINES = ["python", "native"]
ROOM = 40


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """Or a slow machine gives a looser bound."""
    monkeypatch.setattr(proved_bound, "MOST_SECONDS", 1.0)
    monkeypatch.setattr("unmaze.runtime.checkpoint.file.perf_counter", lambda: 0.0)  # so every step is noted


# A knapsack with two limits. A state is (seed, items left, weight, volume, value).


def item(state):
    number = (state[0] * 7919 + state[1] * 104729) ** 2 % 1000003
    return 1 + number % 13, 1 + number // 13 % 13, 1 + number // 169 % 20


def moves(state):
    seed, left, weight, volume, value = state
    more = item(state)
    yield Move((seed, left - 1, weight, volume, value), 20)
    if weight + more[0] <= ROOM and volume + more[1] <= ROOM:
        yield Move((seed, left - 1, weight + more[0], volume + more[1], value + more[2]), 20 - more[2])


def knapsack(seed, size=10):
    return Problem((seed, size, 0, 0, 0), moves, lambda state: state[1] == 0)


def value(state):
    return state[4]


def most(state):
    return state[4] + 20 * state[1]


def loads(state):
    return state[1], state[2:4]


@cache
def gain(state):
    """The most value that can still be added."""
    if state[1] == 0:
        return 0
    return max(move.state[4] + gain((*move.state[:4], 0)) for move in moves((*state[:4], 0)))


@pytest.fixture
def unaudited(monkeypatch):
    monkeypatch.setattr(dominance_audit, "seconds_to_audit", lambda options: 0)


def test_dominance_skips_the_same_states_in_both_engines(unoptimized, unaudited):
    for seed, size in [*zip(range(4), count(7)), (1, 18)]:
        problem, options = knapsack(seed, size), {"maximize": value, "dominance": loads, "method": "dfs"}
        python, native = (unmaze.best(problem, **options, engine=engine) for engine in ENGINES)
        assert python.value == native.value == gain(problem.start)
        assert (native.nodes, native.engine, native.fallback) == (python.nodes, "native", None)
    assert python.nodes < unmaze.count(problem).nodes / 2


@pytest.mark.parametrize(
    "dominance",
    [
        lambda s: (s[1], (s[2] + 2**80 * (s[1] < 5), s[3] / 2 if s[3] % 2 else s[3] // 2)),
        lambda s: (s[1], (s[2], s[3] + 0 * (s[2] == 9 and s[2] ** 9999))),
        lambda s: (s[1], (Fraction(s[2], 3), s[3])),
    ],
)
def test_resources_of_other_types_and_guards_that_fail(dominance, unoptimized, unaudited):
    options = {"minimize": lambda s: -s[4] / 10, "dominance": dominance, "method": "dfs"}
    problem = knapsack(3, 13)
    try:
        result = unmaze.best(problem, **options, engine="native")
    except InputError as refusal:
        assert "Fraction" in str(refusal)
        result = unmaze.best(problem, **options)
    assert result.value == -gain(problem.start) / 10


@pytest.mark.parametrize("engine", ENGINES)
def test_dominance_ends_cycles_and_honours_memory(engine, unoptimized):
    options = {"minimize": lambda s: s[1], "method": "dfs", "engine": engine}
    ring = Problem((0, 0), lambda s: [((s[0] + d) % 50, s[1] + 1) for d in (-1, 1)], lambda s: s[0] == 7)
    assert unmaze.best(ring, **options, dominance=lambda s: (s[0], ())).value == 7
    wide = Problem((1, 0), lambda s: [(2 * s[0] + d, s[1] + 1) for d in (0, 1)], lambda s: s[1] == 40)
    with pytest.raises(Stopped, match="memory"):
        unmaze.best(wide, **options, dominance=lambda s: (s[0] >> 4, (s[0], -s[0])), memory=2 << 20)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_bad_dominance_shows_the_state(engine, unoptimized):
    def dominance(state):
        fault, at = state
        if at == 3:
            if fault < 2:
                return ([at], (1,)) if fault else None
            return at, (inf - inf * at,) if fault == 2 else (1, 2)
        return at, (1,)

    for fault, message in enumerate(["a pair", "hashable", "a number", "equally many"]):
        problem = Problem((fault, 0), lambda s: [(s[0], s[1] + 1)], lambda s: s[1] == 5)
        with pytest.raises(InputError, match=rf"{message}.*\({fault}, 3\)"):
            unmaze.best(problem, maximize=sum, dominance=dominance, method="dfs", engine=engine)


# The bound of a stopped search


def stopped(problem, **options):
    with pytest.raises(Stopped) as stop:
        unmaze.best(problem, **{"maximize": value, "bound": most, "method": "dfs"} | options)
    return stop.value.partial


def test_the_bound_tightens_and_never_passes_the_optimum(unoptimized, unaudited):
    for seed in range(6):
        problem, dominance = knapsack(seed, 9), [loads, None][seed % 2]
        nodes = unmaze.best(problem, maximize=value, bound=most, method="dfs", dominance=dominance).nodes
        limits = [{"max_nodes": nodes * part // 8} for part in range(1, 8)] + [{"max_depth": 4}]
        *bounds, cut = (stopped(problem, dominance=dominance, **limit).bound for limit in limits)
        assert bounds == sorted(bounds, reverse=True) and most(problem.start) >= bounds[0] > bounds[-1]
        assert min(bounds[-1], cut) >= gain(problem.start)
        for limit, bound in zip(limits, [*bounds, cut] if seed == 0 else ()):
            assert stopped(problem, dominance=dominance, **limit, engine="native").bound == bound
    assert stopped(problem, bound=None, max_nodes=5).bound is None


def halves(state):
    needle, low, size = state
    slow = low == 5 << 12 and size == 64 and low**9999  # fails a guard
    return [(needle, low, size // 2), (needle, low + size // 2 + 0 * slow, size // 2)]


def haystack(needle, size):
    """A search in which only the states above one leaf have a bound as good as that leaf's value."""
    return {
        "problem": Problem((needle, 0, size), halves, lambda state: state[2] == 1),
        "maximize": lambda state: 10 * (state[0] == state[1]),
        "bound": lambda state: 10 + state[2] // 4 if 0 <= state[0] - state[1] < state[2] else 5,
    }


def test_no_open_state_is_lost_by_threads_a_guard_or_a_checkpoint(tmp_path, unoptimized):
    question = haystack(needle=(5 << 12) + 60, size=1 << 15)
    for nodes in 40_990, 41_030:  # in the subtree that is left to Python
        assert 10 <= stopped(**question, engine="native", workers=1, max_nodes=nodes).bound <= 26
    question = haystack((1 << 21) - 9, 1 << 22)
    assert 10 <= stopped(**question, engine="native", workers=2, max_nodes=1 << 20).bound < 1 << 20
    question, options = haystack(1000, 1024), {"checkpoint": tmp_path / "c", "max_nodes": 450}
    bounds = [stopped(**question, **options, engine=engine).bound for engine in ENGINES * 2]
    assert bounds[0] == 10 + 128 >= bounds[1] >= bounds[2] >= bounds[3] == 10 + 16


@pytest.mark.skipif(not watchdog.SIGNAL, reason="Windows cannot interrupt a sleep")
def test_a_step_that_is_interrupted_loses_no_open_state():
    def bound(state):
        if state == "slow":
            time.sleep(30)
        return {"start": 9, "slow": 8}.get(state, 1)

    tree = {"start": ["a", "b"], "a": ["slow"], "slow": ["best"]}
    problem = Problem("start", lambda state: tree.get(state, []), lambda state: state == "best")
    options = {"maximize": lambda state: 8, "bound": lambda state: 9 if state == "a" else bound(state)}
    assert stopped(problem, **options, engine="python", timeout=0.05).bound >= 8


# Covers


def random_cover(seed):
    random = Random(seed)
    options = [
        dict.fromkeys(random.sample("abcd", random.randint(1, 2))) | {"x": random.choice([None, 1, 1, 2])}
        if random.random() < 0.3
        else random.sample("abcd", random.randint(1, 2))
        for _ in range(10)
    ]
    times = {name: (low := random.randint(0, 2), low + random.randint(0, 2)) for name in "abc"}
    return Cover(options, primary="abcd", secondary="x", times=times)


def test_the_branching_that_compiles_gives_the_same_tree():
    for seed in range(60):
        table = random_cover(seed)._table
        plain, replayed, stack = MultiplicityBranching(table), ReplayedBranching(table), [()]
        while stack:
            chosen = stack.pop()
            for question in "choices", "is_solution", "is_open":
                assert getattr(plain, question)(chosen) == getattr(replayed, question)(chosen)
            stack += [(*chosen, option) for option in plain.choices(chosen)]


def test_a_rota_compiles(unoptimized):
    shifts = {(nurse, day): [nurse, day] for nurse in "ABC" for day in range(4)}
    rota = Cover(shifts, times=dict.fromkeys("ABC", (1, 3)) | dict.fromkeys(range(4), (1, 2)))
    prices = {shift: Random(at).randint(1, 9) for at, shift in enumerate(shifts)}

    def price(chosen):
        return sum(prices[shift] for shift in chosen)

    result = unmaze.best(rota, minimize=price, bound=price, method="dfs", engine="native")
    assert (result.engine, result.fallback) == ("native", None)
    assert result.value == min(map(price, solutions := [*unmaze.solutions(rota)]))
    assert result.solution in solutions and type(result.solution) is tuple
    partial = stopped(rota, maximize=None, minimize=price, bound=price, max_nodes=40, engine="native")
    assert 0 < partial.bound <= result.value


def test_dominance_loses_no_solution_of_a_cover_with_times():
    cover = Cover(["b", "a", "a"], times={"a": (0, 2)})
    assert unmaze.best(cover, maximize=len, dominance=lambda chosen: (tuple(chosen), ())).value == 3


# Broken promises


def ask(verb, method, problem, **options):
    if verb == "cheapest":
        return 20 * problem.start[1] - unmaze.cheapest(problem, method=method, **options).cost
    return unmaze.best(problem, maximize=value, method=method, **options).value


def weight_only(state):
    return state[1], (state[2] // 30,)


WAYS = [("cheapest", "astar"), ("cheapest", "beam"), ("best", "dfs"), ("best", "beam"), ("best", "auto")]


@pytest.mark.parametrize(("verb", "method"), WAYS)
def test_a_wrong_dominance_is_an_error_if_it_changes_the_answer(verb, method, unoptimized):
    caught = set()
    for seed in range(12):
        problem, engine = knapsack(seed, 8), ENGINES[seed % 2 and method == "dfs"]
        bound = {"bound": most} if method == "auto" else {}
        assert ask(verb, method, problem, dominance=loads, **bound, engine="python") == gain(problem.start)
        try:
            found = ask(verb, method, problem, dominance=weight_only, **bound, engine=engine)
        except InputError as error:
            assert "dominance is wrong" in str(error) and f"which ({seed}, " in str(error)
            caught.add(engine)
        else:
            assert found == gain(problem.start)
    assert len(caught) == 1 + (method == "dfs")


@pytest.mark.parametrize(("verb", "method"), WAYS)
def test_no_solution_because_of_dominance(verb, method):
    problem = Problem(0, lambda n: {0: [1, 2], 2: [3]}.get(n, []), lambda n: n == 3)
    options = {"maximize": lambda n: 0} if verb == "best" else {}
    with pytest.raises(InputError, match=r"dominance is wrong.*no solution.*through 2, which 1 dominates"):
        getattr(unmaze, verb)(problem, **options, method=method, dominance=lambda n: ((n + 1) // 2, (n,)))


@pytest.mark.parametrize("verb", ["cheapest", "best"])
def test_a_wrong_estimate_under_a_beam(verb):
    caught = 0
    for seed in range(25):
        problem = knapsack(seed, 7)
        wrong = (
            {"bound": lambda s: s[4] + s[1] * (20 if sum(s) % 3 else 2)}
            if verb == "best"
            else {"heuristic": lambda s: 0 if sum(s) % 3 else 18 * s[1]}
        )
        try:
            assert ask(verb, "beam", problem, **wrong, engine="python") == gain(problem.start)
        except InputError as error:
            caught += "bound is wrong" in str(error) or "heuristic" in str(error)
    assert caught > 3
