"""The traces and the pages of the searches that skip states, and the plot of an anytime search."""

import pickle
import re
from dataclasses import replace
from itertools import pairwise, product
from operator import le
from random import Random

import pytest
from pages import recordings

import unmaze
from unmaze import InputError, Move, Problem, Stopped
from unmaze.search.history import History, Standing


def knapsack(seed, has_goal=True, size=6):
    """A problem whose states are (items decided, weight, worth), and the arguments of `best`."""
    chance = Random(seed)
    items = [(chance.randint(1, 6), chance.randint(1, 9)) for _ in range(size)]

    def moves(state):
        at, weight, worth = state
        if at < size:
            yield at + 1, weight, worth
            if weight + items[at][0] <= 2 * size:
                yield at + 1, weight + items[at][0], worth + items[at][1]

    return Problem((0, 0, 0), moves, (lambda state: state[0] == size) if has_goal else None), {
        "maximize": lambda state: state[2],
        "bound": lambda state: state[2] + sum(worth for _, worth in items[state[0] :]),
        "dominance": lambda state: (state[0], (state[1],)),
    }


def trip(seed):
    """A problem with cycles, whose states are (town, time), and the arguments of `cheapest`."""
    chance = Random(seed)
    roads = [[[chance.randint(0, most) for most in (7, 9, 2)] for _ in range(3)] for _ in range(8)]

    def moves(state):
        town, time = state
        return [Move((to, time + hours), km + 1) for to, km, hours in roads[town] if time + hours < 6]

    return Problem((0, 0), moves, lambda state: state[0] == 7), {
        "heuristic": lambda state: int(state[0] != 7),
        "dominance": lambda state: (state[0], (state[1],)),
    }


def captions(recording, kind):
    return [caption for its_kind, caption in recording["captions"] if its_kind == kind]


@pytest.mark.parametrize("search", ["best", "best-first", "beam"])
def test_a_trace_finds_the_best_and_each_reason_is_true(search):
    kinds = set()
    for seed, has_goal, left_out in product(range(6), [True, False], ["", "bound", "dominance"]):
        problem, given = knapsack(seed, has_goal)
        given.pop(left_out, None)
        value = unmaze.best(problem, maximize=given["maximize"], engine="python").value
        steps = [*unmaze.trace(problem, search, **given)]
        assert [step.value for step in steps if step.kind == "record"][-1] == value
        for step in steps:
            kinds.add(step.kind)
            assert step.bound == given.get("bound", lambda state: None)(step.state)
            assert step.kind != "pruned" or step.bound <= step.record
            if step.kind == "dominated":
                (at, weight, worth), own = step.dominator, step.state
                assert at == own[0] and weight <= own[1] and worth >= own[2]
        if search == "best":
            real = unmaze.best(problem, **given, method="dfs", engine="python")
            assert real.nodes == sum(step.kind == "step in" for step in steps)
    assert kinds >= {"pruned", "dominated", "record"} and ("dropped" in kinds) == (search == "beam")


@pytest.mark.parametrize("search", ["cheapest", "beam"])
def test_a_trace_with_dominance_finds_the_least_cost(search):
    dominated = 0
    for problem, given in map(trip, range(30)):
        steps = [*unmaze.trace(problem, search, **given)]
        costs = [step.cost for step in steps if step.kind == "solution"]
        assert min(costs, default=None) == unmaze.cheapest(problem, engine="python").cost
        for step in (step for step in steps if step.kind == "dominated"):
            dominated += 1
            assert step.dominator[0] == step.state[0] and all(map(le, step.dominator, step.state))
    assert dominated


def test_a_beam_keeps_no_more_than_its_width():
    problem, given = knapsack(1)
    kept = [(it.width, it.depth) for it in unmaze.trace(problem, "beam", **given) if it.kind == "kept"]
    assert all(kept.count(layer) <= layer[0] for layer in kept) and kept.count((2, 3)) == 2


@pytest.mark.parametrize("search", ["best", "best-first", "beam"])
def test_a_trace_stops_at_its_limits(search):
    problem, given = knapsack(1)
    for limit in "max_depth", "max_nodes":
        with pytest.raises(Stopped, match=limit):
            [*unmaze.trace(problem, search, **given, **{limit: 3})]


def test_a_trace_refuses_what_its_search_cannot_use():
    problem, given = knapsack(1)
    with pytest.raises(InputError, match="dominance goes with"):
        unmaze.trace(problem, "bfs", dominance=given["dominance"])
    with pytest.raises(InputError, match="and not both"):
        unmaze.trace(problem, "beam", len, **given)
    with pytest.raises(InputError, match="none left out"):
        unmaze.html([*unmaze.trace(problem, **given)][2:])


@pytest.mark.parametrize(("method", "search"), [("dfs", "best"), ("auto", "best-first"), ("beam", "beam")])
def test_the_page_of_best_plays_its_own_method(method, search):
    problem, given = knapsack(1)
    result = unmaze.best(problem, **given, method=method, engine="python")
    replay, path = recordings(unmaze.html(result))
    assert (replay["search"], path["search"]) == (search, "path")
    assert captions(replay, "solved")[0].endswith(f"with a value of {result.value}")
    assert re.search(r"above \d+, which does not beat the record of \d+", captions(replay, "pruned")[0])
    assert "took turns" in unmaze.html(replace(result, _took_turns=True))
    assert "□ by (" in unmaze.trace(problem, search, **given)._repr_html_()


def test_a_replay_ends_at_an_error_that_the_search_did_not_meet():
    problem, given = knapsack(1)
    result = unmaze.best(problem, **given, method="dfs", engine="python")
    failing = given | {"bound": lambda state: 99 // (3 - state[0])}
    assert "raises ZeroDivisionError" in unmaze.html(replace(result, _functions=failing))


def test_a_result_whose_score_is_a_lambda_pickles_without_its_replay():
    result = unmaze.best(unmaze.Queens(4), maximize=lambda columns: columns[0], engine="python")
    copy = pickle.loads(pickle.dumps(result))
    assert copy.value == result.value and recordings(unmaze.html(copy)) == [None]
    assert recordings(unmaze.html(result))[0]["search"] == "best"


@pytest.mark.parametrize("method", ["astar", "beam"])
def test_a_page_stays_small_and_text_stays_text(method, monkeypatch):
    monkeypatch.setattr("unmaze.views.page.DATA_BYTES", 100_000)
    monkeypatch.setattr("unmaze.views.page.FIGURE_BYTES", 5_000)
    line = Problem(0, lambda n: [Move(n + 1, 2, "<é" * 150)], (60).__eq__)
    result = unmaze.cheapest(line, method=method, engine="python")
    page = unmaze.html(result, draw=lambda n: f"{n}\n" + "🐭<é" * 30)
    assert len(page.encode()) < 100_000 + len(unmaze.html([]).encode()) + 2_000 and "<é" not in page
    assert page.count("replay is cut after") == 2 and page.count("no room for these figures") == 1
    for recording in recordings(page):
        assert 5 < len(recording["nodes"]) == 1 + max(node for _, node in recording["steps"])


@pytest.mark.parametrize("method", ["dfs", "beam"])
def test_a_stopped_search_plots_its_best_and_its_bound(method):
    problem, given = knapsack(2, size=30)
    del given["dominance"]
    with pytest.raises(Stopped) as stop:
        unmaze.best(problem, **given, method=method, engine="python", max_nodes=8000)
    partial = stop.value.partial
    history = partial.best._history
    assert history[-1][1:] == (partial.best.value, partial.bound)
    for early, late in pairwise(history):
        assert early.seconds < late.seconds and early.bound >= late.bound
        assert early.best is None or early.best <= late.best
    longer = replace(partial.best, _history=(Standing(1e-6, None, 10**400), *history))
    assert f"bound: {partial.bound}" in longer._repr_html_()


def test_a_history_stays_small():
    history = History()
    for step in range(1, 20_000):
        history.seconds = step * 0.01
        history.note(-step, None)
    assert len(history.points) < 200 and history.points[0].best == -1 and history.points[-1].best == -19_999
