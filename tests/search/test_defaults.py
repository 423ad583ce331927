"""Every verb with its default settings, against the textbook algorithms, on a seeded graph.

Python needs a third of a second for each search, so the default engine begins to compile in mid-run. Which
engine then ends the search depends on the machine and the cache, and must make no difference.
"""

from collections import Counter
from functools import cache
from itertools import islice, pairwise
from random import Random

import pytest

import unmaze
from unmaze import Move, Problem
from unmaze.plain.backtracking import backtracking
from unmaze.plain.branch_and_bound import branch_and_bound
from unmaze.plain.breadth_first import breadth_first
from unmaze.plain.dijkstra import dijkstra
from unmaze.runtime.loop import TRIAL_SECONDS

SEED, LEAVES = 2024, 2**12


def moves(node):
    """A binary tree in which some moves lead to a cousin instead. The long loop makes Python slow."""
    if node >= LEAVES:
        return []
    noise = SEED + node
    for _ in range(1500):
        noise = noise * 48271 % 2147483647
    left = 2 * node - (noise % 16 == 0 and node & (node - 1) != 0)
    toll = 200 * (left >= LEAVES)  # so that a search by cost expands every inner node first
    return [Move(left, toll + 1 + noise // 16 % 3), Move(2 * node + 1, toll + 1 + noise // 64 % 3)]


def goal(node):
    return node > 1.9 * LEAVES and node % 3 == 0


def score(node):
    return node * 7919 % 1009


PROBLEM = Problem(1, moves, goal)


@cache
def priced(node):
    return [(move.state, move.cost) for move in moves(node)]


def children(node):
    return [child for child, _ in priced(node)]


def only(kind, steps):
    return [step[1:] for step in steps if step[0] == kind]


@cache
def paths(*path):
    """Each path from here to a goal, in the order of backtracking."""
    if goal(path[-1]):
        return [[*path]]
    return [whole for child in children(path[-1]) for whole in paths(*path, child)]


def cost_of(path):
    return sum(dict(priced(node))[child] for node, child in pairwise(path))


def solutions():
    return [node for node, _ in only("solution", backtracking([1], children, goal))]


def check_first():
    result = unmaze.first(PROBLEM)
    assert (result.solution, result.path) == (solutions()[0], paths(1)[0])
    return result


def check_solutions():
    stream = unmaze.solutions(PROBLEM)
    assert [*stream] == solutions()
    return stream


def check_count():
    result = unmaze.count(PROBLEM)
    assert result.count == len(solutions())
    assert result.nodes == len(only("step in", backtracking([1], children, goal)))
    return result


def check_count_by():
    result = unmaze.count(PROBLEM, by=score)
    assert result.counts == Counter(map(score, solutions()))
    return result


def check_best():
    result = unmaze.best(PROBLEM, maximize=score)
    record, _ = only("record", branch_and_bound([1], children, goal, score))[-1]
    assert result.value == score(record) == score(result.solution) and result.path in paths(1)
    return result


def check_estimate():
    result = unmaze.estimate(PROBLEM, SEED)
    value, low, high = result.count
    assert low <= value <= high and (low < high or value == len(solutions()))
    return result


def check_shortest():
    result = unmaze.shortest(PROBLEM)
    assert [(result.path[-1], result.length)] == only("solution", breadth_first([1], children, goal))
    assert result.path in paths(1)
    return result


def check_count_shortest():
    result = unmaze.count_shortest(PROBLEM)
    assert (result.count, result.length) == (len(paths(1)), len(paths(1)[0]) - 1)  # all are equally long
    return result


def check_count_paths():
    result = unmaze.count_paths(PROBLEM)
    assert result.count == len(solutions())
    return result


def check_sample():
    result, every = unmaze.sample(PROBLEM, seed=SEED), paths(1)
    assert (result.count, result.paths) == (len(every), [every[Random(SEED).randrange(len(every))]])
    return result


def check_explore():
    result = unmaze.explore(PROBLEM)
    depths = Counter(depth for _, depth in only("dequeue", breadth_first([1], children, lambda node: False)))
    assert result.layers == [*depths.values()]
    return result


def check_cheapest():
    result = unmaze.cheapest(PROBLEM)
    [(_, _, least)] = only("solution", dijkstra([1], priced, goal))
    assert result.cost == least == cost_of(result.path) and result.path in paths(1)
    return result


def check_cheapest_paths():
    result = unmaze.cheapest_paths(PROBLEM)
    [(_, _, least)] = only("solution", dijkstra([1], priced, goal))
    assert (result.cost, sorted(result)) == (least, sorted(p for p in paths(1) if cost_of(p) == least))
    return result


def check_distances():
    result = unmaze.distances(PROBLEM)
    taken = only("dequeue", dijkstra([1], priced, lambda node: False))
    assert dict(result) == {node: cost for node, _, cost in taken}
    return result


CHECKS = {name.removeprefix("check_"): check for name, check in globals().items() if name[:6] == "check_"}


@pytest.mark.parametrize("verb", CHECKS)
@pytest.mark.slow
def test_a_search_that_is_long_enough_to_compile(verb):
    result = CHECKS[verb]()
    has_begun_to_compile = result.overhead > 0
    assert has_begun_to_compile or result.seconds < 2 * TRIAL_SECONDS  # on a very fast machine


def test_a_trace():
    assert [*islice(unmaze.trace(PROBLEM), 500)] == [*islice(backtracking([1], children, goal), 500)]


def test_no_verb_is_left_out():
    assert {*filter(str.islower, unmaze.__all__)} - {*CHECKS} == {"trace", "html", "jit"}
