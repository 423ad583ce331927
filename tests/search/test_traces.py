"""Traces, pages and estimates of problems whose moves have costs and labels, and that have many starts."""

import copy
import pickle
from fractions import Fraction
from itertools import pairwise
from math import inf
from random import Random

import pytest
from pages import NASTY, ROADS, SPELT_OUT, TRIP, Parsed, drives, pictures, recordings, steps

import unmaze
from unmaze import Event, InputError, Move, Problem, Queens, Sliding, Stopped
from unmaze.results import Partial
from unmaze.runtime import estimate
from unmaze.runtime.progress import summary

LOST = Problem(starts=["A", "E"], moves=drives, goal=lambda town: False)
LADDER = Problem(0, lambda n: [n + 1] * 10, lambda n: n == 5000)
SUMS = Problem(
    starts=[0, 2, 2], moves=lambda n: [Move(n + k, k, f"+{k}") for k in (1, 2) if n < 4], goal=(4).__eq__
)


def random_graph(seed):
    rng = Random(seed)
    edges = [[Move(rng.randrange(12), rng.choice([0, 1, 2, 7, inf])) for _ in range(3)] for _ in range(12)]
    return Problem(starts=rng.choices(range(11), k=2), moves=edges.__getitem__, goal=lambda n: n == 11)


@pytest.mark.parametrize("seed", range(40))
def test_a_trace_by_cost_is_the_search_of_cheapest(seed):
    problem, rng = random_graph(seed), Random(seed)
    exact = [unmaze.cheapest(Problem(n, problem.moves, problem.goal)).cost for n in range(12)]
    inconsistent = [inf if cost is None else rng.choice([0, cost]) for cost in exact].__getitem__
    for heuristic in None, inconsistent:
        result = unmaze.cheapest(problem, heuristic)
        events = [*unmaze.trace(problem, "cheapest", heuristic)]
        assert [event.cost for event in events if event.kind == "solution"] == [result.cost] * bool(
            result.path
        )
        assert sum(event.kind == "dequeue" for event in events) == result.expanded + bool(result.path)
        [recording] = recordings(unmaze.html(events))
        linked = (
            [node for kind, node in steps(recording) if kind in ("solution", "parent link")] if events else []
        )
        assert [int(recording["nodes"][node][1]) for node in linked[::-1]] == (result.path or [])

    aimless = Problem(starts=[0, 1], moves=problem.moves)
    taken = {
        event.state: event.cost for event in unmaze.trace(aimless, "cheapest") if event.kind == "dequeue"
    }
    assert taken == dict(unmaze.distances(aimless))


def test_an_event_with_a_cost_is_still_three_items():
    *_, last = unmaze.trace(TRIP, heuristic=lambda town: 0)
    for event in last, copy.copy(last), pickle.loads(pickle.dumps(last)):
        assert isinstance(event, Event) and (event, event.cost) == (("solution", "D", 3), 4.5)
    assert repr(last) == "Event(kind='solution', state='D', depth=3, cost=4.5)"
    assert next(unmaze.trace(TRIP, "bfs")).cost is None


def test_a_trace_by_cost_has_the_limits_and_checks_of_cheapest():
    with pytest.raises(Stopped) as stop:
        [*unmaze.trace(TRIP, "cheapest", max_depth=1)]
    assert (stop.value.reason, stop.value.partial.cost) == ("max_depth", 3)
    for search, heuristic, why in (
        ("bfs", len, "goes with"),
        (None, 3, "function"),
        (None, len, "overestimate"),
    ):
        with pytest.raises(InputError, match=why):
            [*unmaze.trace(TRIP, search, heuristic)]


def test_traces_take_moves_and_many_starts():
    events = [*unmaze.trace(SUMS)]
    assert [state for kind, state, depth in events if (kind, depth) == ("step in", 0)] == [0, 2, 2]
    assert sum(event.kind == "solution" for event in events) == unmaze.count(SUMS).count == 9
    assert [*unmaze.trace(TRIP, "bfs")][:5] == [
        ("enqueue", "A", 0),
        ("enqueue", "E", 0),
        ("already seen", "A", 0),
        ("dequeue", "A", 0),
        ("enqueue", "B", 1),
    ]


@pytest.mark.parametrize("search", ["backtrack", "bfs", "cheapest"])
def test_each_start_is_a_root_of_the_picture(search):
    [recording] = recordings(unmaze.html(trace := unmaze.trace(SUMS, search)))
    nodes = recording["nodes"]
    assert [label for parent, label in nodes if parent < 0] == ["0", "2", "2"]
    assert all(int(label) - int(nodes[parent][1]) in (1, 2) for parent, label in nodes if parent >= 0)
    places = [(text.get("x"), text.get("y")) for text in pictures(trace)[0].iterfind("{*}text")]
    assert len(set(places)) == len(nodes)


@pytest.mark.parametrize(
    ("ask", "headline", "searches"),
    [
        (
            lambda: unmaze.cheapest(TRIP),
            "a cost of 4.5, the least possible, in 3 moves",
            ["path", "cheapest"],
        ),
        (lambda: unmaze.cheapest(LOST), "no goal can be reached", ["cheapest"]),
        (lambda: unmaze.cheapest(Sliding("1 2/0 3")), "a cost of 1,", ["path", "cheapest"]),
        (lambda: unmaze.cheapest_paths(SUMS), "2 cheapest paths, at a cost of 2", ["path", "cheapest"]),
        (lambda: unmaze.cheapest_paths(LOST), "no goal can be reached", ["cheapest"]),
        (lambda: unmaze.distances(TRIP), "5 states, at a cost of at most 4.5", ["cheapest"]),
        (lambda: unmaze.count_paths(LADDER, engine="python"), "about 1.00e+5000 paths", ["bfs"]),
        (lambda: unmaze.shortest(LOST, "C"), "1 move", ["bfs", "path"]),
        (lambda: unmaze.shortest(SUMS, 4, lambda n: [n - 1, n - 2]), "1 move", ["path"]),
        (lambda: unmaze.cheapest(TRIP, method="ida"), "a cost of 4.5,", ["path"]),
        (lambda: unmaze.best(SUMS, minimize=float), "a value of 4, the best", ["best", "path"]),
        (lambda: unmaze.best(Queens(6), maximize=lambda columns: columns[0]), "a value of 4,", ["best"]),
        (lambda: unmaze.best(SUMS, maximize=lambda n: Fraction(n, 3)), "a value of 4/3,", ["best", "path"]),
        (lambda: unmaze.best(Queens(3), maximize=len), "no solution", ["best"]),
        (lambda: unmaze.count(SUMS, by=str), "9 solutions, with 1 value", ["backtrack"]),
        (lambda: unmaze.count(Problem(0, SUMS.moves), by=lambda n: n % 2 or None), "with 2 values", [None]),
        (lambda: unmaze.count(Queens(3), by=len), "0 solutions", ["backtrack"]),
        (lambda: unmaze.explore(TRIP), "5 states, at most 2 moves", ["bfs"]),
        (lambda: unmaze.first(SUMS), "4 moves", ["backtrack", "path"]),
    ],
)
def test_every_result_has_a_repr_a_picture_and_a_page(ask, headline, searches):
    result = ask()
    assert len(repr(result)) < 300 and headline in Parsed(result._repr_html_()).text and pictures(result)
    page = unmaze.html(result)
    assert headline in Parsed(page).text
    assert [recording and recording["search"] for recording in recordings(page)] == searches


def test_a_page_has_the_labels_and_costs_of_the_moves_taken():
    result = unmaze.cheapest(TRIP)
    path = recordings(unmaze.html(result))[0]
    assert path["costs"] == ["0", "1", "3", "4.5"]
    legs = [f"to {b}, at a cost of {ROADS[a][b]}" for a, b in pairwise(result.path)]
    legs[-1] += ": the goal is reached, in 3 moves"
    assert [caption for _, caption in path["captions"][1:]] == legs
    assert "to B →'B'to C →'C'" in Parsed(result._repr_html_()).text


def test_a_replay_goes_to_the_target_and_not_to_the_goal():
    search = recordings(unmaze.html(unmaze.shortest(TRIP, target="B")))[0]
    assert [search["nodes"][node][1] for kind, node in steps(search) if kind == "solution"] == ["'B'"]


def test_a_label_stays_text():
    result = unmaze.cheapest(Problem(0, lambda n: [Move(1, 2, NASTY)], bool))
    for text in unmaze.html(result), result._repr_html_():
        assert "img" not in Parsed(text).tags and "\x1b" not in text and SPELT_OUT in Parsed(text).text


@pytest.mark.slow
def test_an_estimate_takes_moves_and_many_starts(monkeypatch):
    monkeypatch.setattr(estimate, "EFFORT_SECONDS", 0.02)
    problem = Problem(starts=[30, 0, 9], moves=lambda n: [Move(n + 1, 5), n + 1], goal=lambda n: n == 32)
    guesses = [unmaze.estimate(problem, seed, engine="python").count.value for seed in range(20)]
    assert sum(guesses) / 20 == pytest.approx(2**32 + 2**23, rel=0.15)
    assert unmaze.estimate(SUMS).count == (9, 9, 9)


def test_the_bar_shows_the_cost_that_is_proved():
    assert summary(Partial(nodes=2000, seconds=1, cost=4766)).startswith("cost at least 4,766, 2,000 states")
    assert summary(Partial(nodes=1, seconds=1, best=unmaze.best(SUMS, maximize=abs))).startswith(
        "best so far 4,"
    )
