"""The fast searches of both engines, against the textbook algorithms, on seeded random graphs."""

import operator
from functools import cache
from math import inf
from random import Random

import pytest

import unmaze
from unmaze import InputError, Move, Problem
from unmaze.plain.a_star import a_star
from unmaze.plain.a_star_with_dominance import a_star_with_dominance
from unmaze.plain.backtracking import backtracking
from unmaze.plain.beam_search import beam_search
from unmaze.plain.branch_and_bound import branch_and_bound
from unmaze.plain.breadth_first import breadth_first
from unmaze.plain.dijkstra import dijkstra

pytestmark = pytest.mark.usefixtures("unoptimized")
SIZE = 14
CASES = [("python", range(60)), ("native", range(2))]


def graph(seed, is_acyclic):
    """A problem, its children, and its children with their costs."""
    chance = Random(seed)
    targets = [range(node + 1 if is_acyclic else 0, SIZE + 1) for node in range(SIZE)]
    edges = [[(chance.choice(some), chance.randint(1, 9)) for _ in range(3)] for some in targets] + [[]]
    problem = Problem(0, lambda node: [Move(*edge) for edge in edges[node]], lambda node: node in (9, 12))
    return problem, lambda node: [target for target, _ in edges[node]], edges.__getitem__


def only(kind, steps):
    return [step[1:] for step in steps if step[0] == kind]


@pytest.mark.parametrize(("engine", "seeds"), CASES)
def test_backtracking(engine, seeds):
    for problem, children, _ in (graph(seed, is_acyclic=True) for seed in seeds):
        steps = [*backtracking([0], children, problem.goal)]
        assert [*unmaze.solutions(problem, engine=engine)] == [state for state, _ in only("solution", steps)]
        assert unmaze.count(problem, engine=engine).nodes == len(only("step in", steps))
        assert [*unmaze.trace(problem)] == steps


@pytest.mark.parametrize(("engine", "seeds"), CASES)
def test_breadth_first(engine, seeds):
    for problem, children, _ in (graph(seed, is_acyclic=False) for seed in seeds):
        steps, found = [*breadth_first([0], children, problem.goal)], unmaze.shortest(problem, engine=engine)
        assert only("solution", steps) == ([(found.path[-1], found.length)] if found.path else [])
        assert [*unmaze.trace(problem, "bfs")] == steps


@pytest.mark.parametrize(("engine", "seeds"), CASES)
def test_dijkstra_and_a_star(engine, seeds):
    for problem, _, priced in (graph(seed, is_acyclic=False) for seed in seeds):
        taken = only("dequeue", dijkstra([0], priced, lambda node: False))
        assert dict(unmaze.distances(problem, engine=engine)) == {node: cost for node, _, cost in taken}
        heuristic = lambda node: int(node not in (9, 12))  # noqa: E731
        least = unmaze.cheapest(problem, heuristic, engine=engine).cost
        for steps in dijkstra([0], priced, problem.goal), a_star([0], priced, problem.goal, heuristic):
            assert [cost for _, _, cost in only("solution", steps)] == [least] * (least is not None)


@pytest.mark.parametrize(("engine", "seeds"), CASES)
@pytest.mark.parametrize("has_goal", [True, False])
def test_branch_and_bound(engine, seeds, has_goal):
    def score(node):
        return node * 5 % 7 + node

    for problem, children, _ in (graph(seed, is_acyclic=True) for seed in seeds):
        problem = problem if has_goal else Problem(0, problem.moves)
        steps = [*branch_and_bound([0], children, problem.goal, score, abs, operator.lt)]
        found = unmaze.best(problem, minimize=score, bound=lambda node: node, engine=engine, workers=1)
        assert found.solution == next((state for state, _ in only("record", steps)[::-1]), None)
        assert found.nodes == len(only("step in", steps))
        assert [*unmaze.trace(problem, "best", minimize=score, bound=abs)] == steps


def timed_graph(seed):
    """The moves of a graph with cycles and free moves, whose edges take time and close. Earlier is better."""
    chance = Random(seed)
    edges = [[[chance.randint(0, most) for most in (7, 9, 2, 12)] for _ in range(4)] for _ in range(8)]

    def priced(state):
        node, time = state
        return [((to, time + 1 + delay), cost) for to, cost, delay, closes in edges[node] if time <= closes]

    return priced, min(cost for some in edges for to, cost, _, _ in some + [[7, 9, 0, 0]] if to == 7)


@pytest.mark.parametrize(("engine", "seeds"), [("python", range(80)), ("native", range(1))])
def test_beam_search_and_dominance(engine, seeds):
    def goal(state):
        return state[0] == 7

    def earlier(state):
        return state[0], (state[1],)

    kinds = set()
    for priced, last_step in map(timed_graph, seeds):

        @cache
        def brute_force(state):
            costs = (cost + brute_force(child) for child, cost in priced(state))  # noqa: B023
            return 0 if goal(state) else min(costs, default=inf)

        least = [brute_force((0, 0))] * (brute_force((0, 0)) < inf)
        given = [(0, 0)], priced, goal, lambda state: 0 if goal(state) else last_step  # noqa: B023
        for steps in [*beam_search(*given)], [*beam_search(*given, earlier)]:
            records = [cost for _, _, cost in only("record", steps)]
            assert records[-1:] == least and records == sorted({*records}, reverse=True)
            kinds |= {step[0] for step in steps}
        assert [cost for _, _, cost in only("solution", a_star_with_dominance(*given, earlier))] == least
        problem = Problem((0, 0), lambda state: [Move(*move) for move in priced(state)], goal)  # noqa: B023
        for method in "beam", "astar":
            found = unmaze.cheapest(problem, given[3], method, dominance=earlier, engine=engine)
            assert found.cost == next(iter(least), None)
    assert engine == "native" or kinds == {
        "new pass",
        "kept",
        "pruned",
        "dominated",
        "dropped",
        "solution",
        "record",
    }


def test_a_trace_of_best_can_be_played():
    steps = unmaze.trace(unmaze.Queens(5), maximize=lambda columns: -columns[0], bound=lambda c: -sum(c[:1]))
    page = unmaze.html(steps)
    assert "becomes the record" in page and "the branch is cut" in page
    with pytest.raises(InputError, match="goes with the search 'best'"):
        unmaze.trace(unmaze.Queens(5), "bfs", maximize=sum)
