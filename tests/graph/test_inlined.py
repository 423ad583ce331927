"""The interpreter's inlined loops against the general algorithms, on seeded random graphs."""

import gc
import itertools
import math
import re
from collections import Counter
from fractions import Fraction
from random import Random

import pytest

import unmaze
from unmaze import InputError, Move, Problem, Stopped
from unmaze.errors import Limit
from unmaze.graph import interpreted
from unmaze.graph.best_first import BestFirst
from unmaze.graph.breadth import Breadth
from unmaze.graph.inlined import InlinedBestFirst, InlinedBreadth, InlinedPaths
from unmaze.graph.interpreted import InterpretedSpace
from unmaze.graph.path_counting import AllPaths
from unmaze.graph.paths import route_to_goal
from unmaze.graph.space import finished

SIZE = 30
PRICES = [None], [0, 1, 2, 7], [0.1, 0.2, 0.3, math.inf], [None, True, 2.5, Fraction(1, 3)]


@pytest.fixture(autouse=True)
def pausing_among_children(monkeypatch):
    monkeypatch.setattr(interpreted, "MANY_CHILDREN", 2)


def graph(seed):
    """A problem, and a count of its calls. Its moves go to the next layer, forward, or anywhere."""
    chance, calls = Random(seed), Counter()
    prices, shape, has_key = PRICES[seed % 4], seed % 3, seed % 5 == 0

    def move(node):
        target = chance.choice(
            [range(node // 3 * 3 + 3, node // 3 * 3 + 6), range(node + 1, node + 9), range(SIZE)][shape]
        )
        state, price = (target, node * has_key), chance.choice(prices)
        return state if price is None else Move(state, price, chance.random())

    edges = [[move(node) for _ in range(chance.randrange(4) * (node < SIZE))] for node in range(SIZE + 9)]
    goals = chance.sample(range(SIZE), 3)
    return calls, Problem(
        starts=[(chance.randrange(3), 0) for _ in range(3)],
        moves=lambda state: calls.update([("moves", state)]) or edges[state[0]],
        goal=lambda state: calls.update([("goal", state)]) or state[0] in goals,
        key=(lambda state: state[0]) if has_key else None,
    )


def outcomes(seed, algorithms, arguments, answer):
    """For each algorithm: its answer or error, its states in order, and the calls that it made."""
    for algorithm in algorithms:
        calls, problem = graph(seed)
        search = algorithm(InterpretedSpace(problem), *arguments(problem))
        try:
            finished(search.run())
        except (InputError, Limit) as error:
            yield re.sub(r"\(.*\) is", "it is", str(error))
        else:
            yield calls.copy(), search.space.table, answer(search)


@pytest.mark.parametrize("question", ["shortest", "explore"])
def test_breadth_first_search(question):
    def answer(search):
        return search.layers, search.answer, route_to_goal(search)

    for seed in range(120):
        general, inlined = outcomes(seed, (Breadth, InlinedBreadth), lambda _: (question, None), answer)
        assert inlined == general


@pytest.mark.parametrize("has_goal", [False, True])
@pytest.mark.parametrize("guesses", [None, [0, 3, -1], [0.0, 0.25, math.inf, -0.5, 1]], ids=str)
def test_best_first_search(has_goal, guesses):
    def arguments(problem):
        heuristic = guesses and (lambda state: guesses[sum(state) % len(guesses)])
        return problem.goal if has_goal else None, None, heuristic

    def answer(search):
        return repr(search.cost), search.link, search.goals, search.expanded, search.frontier(9)

    for seed in range(120):
        general, inlined = outcomes(seed, (BestFirst, InlinedBestFirst), arguments, answer)
        assert inlined == general


@pytest.mark.parametrize("max_depth", [None, 5])
def test_counting_paths(max_depth):
    kinds = set()
    for seed in range(240):
        general, inlined = outcomes(
            seed, (AllPaths, InlinedPaths), lambda _: [max_depth], lambda s: (s.total, s.is_layered)
        )
        assert inlined == general
        kinds.add(general if isinstance(general, str) else general[-1][1])
    assert len(kinds) == 3 + bool(max_depth)


def test_the_state_that_is_shown_is_on_a_cycle_that_leads_to_a_goal():
    edges = [[1, 2], [1], [3], [4], [3, 5], [6], []]
    with pytest.raises(InputError, match=r"[34] is on a cycle"):
        unmaze.count_paths(Problem(0, edges.__getitem__, lambda n: n == 6))


VERBS = unmaze.shortest, unmaze.explore, unmaze.cheapest, unmaze.count_paths


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("children", [itertools.count, itertools.repeat])
def test_memory_stops_a_search_among_endless_children(verb, children):
    with pytest.raises(Stopped, match="may use 300 kB"):
        verb(Problem(0, lambda n: children(1), bool), memory="300kB", engine="python")


@pytest.mark.parametrize("verb", VERBS)
def test_moves_runs_to_its_end_before_any_child_is_looked_at(verb):
    def moves(n):
        running.append(n)
        yield from [2 * n, 2 * n + 1] * (n < 8)
        running.pop()

    running = []
    key = lambda n: pytest.fail("moves is under way") if running else n  # noqa: E731
    verb(Problem(1, moves, lambda n: n == 15, key=key), engine="python")


def test_a_stop_among_endless_children_proves_only_the_cost_of_their_parent():
    fan = Problem(0, lambda n: itertools.repeat(3) if n else [1, Move(2, 50)], lambda n: n == 3)
    with pytest.raises(Stopped) as stop:
        unmaze.cheapest(fan, memory="300kB", engine="python")
    assert stop.value.partial.cost == 1


def test_a_stop_among_children_proves_only_the_cost_of_their_parent():
    fan = Problem(0, lambda n: [Move(k, 99 - k) for k in range(1, 99)], lambda n: n == 98)
    with pytest.raises(Stopped) as stop:
        unmaze.cheapest(fan, max_nodes=9)
    assert stop.value.partial.cost == 0


@pytest.mark.parametrize("verb", [unmaze.shortest, unmaze.cheapest, unmaze.count_paths, unmaze.count])
def test_a_search_leaves_no_work_for_the_garbage_collector(verb):
    problem, thresholds = Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n > 7), gc.get_threshold()
    verb(problem, engine="python")
    gc.collect()
    verb(problem, engine="python")
    assert (gc.collect(), gc.get_threshold()) == (0, thresholds)
