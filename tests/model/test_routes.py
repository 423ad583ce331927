"""A result's path holds Python's own states, and its labels are those of the moves that were taken."""

import pickle
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count, pairwise

import numpy as np
import pytest

import unmaze
from unmaze import InputError, Move, Problem, Stopped

pytestmark = pytest.mark.usefixtures("unoptimized")
ENGINES = ["python", "native"]
VERBS = {
    "first": unmaze.first,
    "shortest": unmaze.shortest,
    "cheapest": unmaze.cheapest,
    "ida": partial(unmaze.cheapest, method="ida"),
    "best": partial(unmaze.best, maximize=lambda state: 0),
}


class Plain:
    def __init__(self, n):
        self.n = n


@dataclass
class Board:
    cells: np.ndarray


def climbs(state):
    return [Move(Plain(state.n + k), k * k, label=k) for k in (1, 2) if state.n + k <= 3]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("verb", VERBS)
def test_states_that_are_equal_only_to_themselves(verb, engine):
    problem = Problem(Plain(0), climbs, lambda state: state.n == 3)
    result = VERBS[verb](problem, engine=engine)
    assert result.labels == ([1, 2] if verb == "shortest" else [1, 1, 1])
    assert result.path[0] is problem.start and result.path[-1].n == 3
    assert "<html" in unmaze.html(result)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("verb", ["first", "best"])
def test_states_whose_equality_raises(verb, engine):
    start = Board(np.zeros(2, int))
    problem = Problem(start, lambda s: [Move(Board(s.cells + 1), label="up")], lambda s: s.cells[0] == 2)
    assert VERBS[verb](problem, engine=engine).labels == ["up", "up"]


@pytest.mark.parametrize("verb", VERBS)
def test_the_interpreter_keeps_the_moves_that_it_took(verb):
    """No second call of `moves` would give these again."""
    serials = count()
    problem = Problem((0, -1), lambda s: [Move((s[0] + 1, n := next(serials)), label=n)], lambda s: s[0] == 3)
    result = VERBS[verb](problem, engine="python")
    assert result.labels == [serial for _, serial in result.path[1:]]


@pytest.mark.parametrize("verb", VERBS)
def test_the_states_of_a_path_share_their_objects(verb):
    problem = Problem((), lambda s: [s + (Plain(len(s)),)], lambda s: len(s) == 3)
    path = VERBS[verb](problem, engine="native").path
    assert [[piece.n for piece in set(b) - set(a)] for a, b in pairwise(path)] == [[0], [1], [2]]


LEFT, RIGHT = Plain(0), Plain(0)


@pytest.mark.parametrize("verb", VERBS)
def test_older_objects_that_look_alike_are_told_apart(verb):
    def moves(state):
        return [Move((LEFT,), label="left"), Move((RIGHT,), label="right")] if not state else []

    result = VERBS[verb](Problem((), moves, lambda s: len(s) == 1 and s[0] is RIGHT), engine="native")
    assert (result.labels, result.path[-1][0], result.engine) == (["right"], RIGHT, "native")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_cheaper_way_that_is_found_later_gives_the_label(engine):
    roads = {0: [Move(2, 5, "far"), Move(1, 1, "in"), Move(3, 9, "dear")], 1: [Move(2, 1, "out")]}
    roads |= {2: [Move(3, 3, "slow"), Move(3, 2, "quick")], 3: []}
    result = unmaze.cheapest(Problem(0, lambda n: roads[n], lambda n: n == 3), engine=engine)
    assert (result.cost, result.labels) == (4, ["in", "out", "quick"])


def digging():
    @cache
    def rock(n):
        return 1 if n == 0 else (rock(n - 1) * 7 + 3) % 11

    def moves(n):
        if n == 0:
            yield Move(2000, 50_000, label="lift")
        if n != 1999:
            yield Move(n + 1, 1 + rock(n), label="dig")

    return Problem(0, moves, lambda n: n == 2001)


@pytest.mark.parametrize("verb", ["cheapest", "first"])
def test_the_interpreter_settles_a_replay_that_finds_the_users_cache_empty(verb):
    problem = digging()
    if verb == "first":
        problem = Problem(0, lambda n, moves=problem.moves: [*moves(n)][::-1], problem.goal)
    assert VERBS[verb](problem, engine="native").labels == ["lift", "dig"]


def test_a_stopped_search_has_the_labels_of_its_best():
    problem = Problem(1, lambda n: [Move(2 * n + bit, label=bit) for bit in (0, 1)], lambda n: n >= 2**30)
    for engine in ENGINES:
        with pytest.raises(Stopped) as stop:
            unmaze.best(problem, maximize=abs, max_nodes=5000, engine=engine)
        best = stop.value.partial.best
        assert int("".join(map(str, [1, *best.labels])), 2) == best.value and not best.optimal
        assert "the best so far" in (page := unmaze.html(best)) and "the best possible" not in page


def test_a_key_that_hides_a_cost_is_an_error():
    def moves(state):
        node, toll = state
        return {0: [Move((2, 0), 5), Move((1, 0), 1)], 1: [Move((2, 50), 1)], 2: [Move((3, 0), 1 + toll)]}[
            node
        ]

    with pytest.raises(InputError, match="same future"):
        unmaze.cheapest(Problem((0, 0), moves, lambda state: state[0] == 3, key=lambda state: state[0]))


@pytest.mark.parametrize("engine", ENGINES)
def test_paths_that_tie_each_have_their_own_states(engine):
    def moves(word):
        return [Move(word + "c", 2), word + "a", word + "b"]

    words = Problem("", moves, lambda word: len(word) == 2, key=len)
    assert sorted(path[-1] for path in unmaze.cheapest_paths(words, engine=engine)) == [
        "aa",
        "ab",
        "ba",
        "bb",
    ]


@dataclass(frozen=True)
class Stop:
    place: int
    by: str = field(compare=False)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_path_shows_which_of_two_equal_states_was_cheaper(engine):
    fares = {"taxi": 5, "bus": 1}
    problem = Problem(
        Stop(0, ""), lambda s: [Move(Stop(1, by), fares[by]) for by in fares] if not s.place else []
    )
    table = unmaze.distances(problem, engine=engine)
    assert table.path(Stop(1, ""))[-1].by == "bus"
    fares.clear()
    assert table.path(Stop(1, "")) == [Stop(0, ""), Stop(1, "")]


def flips(stack):
    return [stack[:k][::-1] + stack[k:] for k in range(2, 6)]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_table_of_distances_can_be_pickled_and_compiles_as_a_heuristic(engine):
    table = unmaze.distances(Problem((0, 1, 2, 3, 4), flips), engine=engine)
    copy, start = pickle.loads(pickle.dumps(table)), (0, 2, 4, 1, 3)
    assert (copy, copy.path(start), copy.at(2)) == (table, table.path(start), table.at(2))
    problem = Problem(start, flips, lambda stack: stack == (0, 1, 2, 3, 4))
    tables = [table, copy]
    for heuristic in (table.get, lambda s: tables[s[0] % 2][s] if s in table else len(table)):
        result = unmaze.cheapest(problem, heuristic, engine="native")
        assert (result.cost, result.expanded, result.engine) == (table[start], table[start], "native")


def test_a_long_state_whose_fields_happen_to_be_alike_is_found():
    def moves(board):
        a, b, c, d, e, f, g, h, i = board
        yield i, a or "x", b, c, d, e, f, g, h

    problem = Problem(("x",) * 6 + (None,) * 3, moves)
    plain, packed = (unmaze.distances(problem, engine=engine) for engine in ENGINES)
    assert [packed[state] for state in plain] == [*plain.values()] and ("y",) * 9 not in packed
