"""States that come back from compiled code: they share what Python's share, with attributes in its order."""

import copy
from collections import defaultdict, deque
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

import unmaze
from unmaze import Problem
from unmaze.model.copies import is_copy

pytestmark = pytest.mark.usefixtures("unoptimized")


class Piece:
    def __init__(self, n):
        self.n = n


@dataclass
class Tile:
    n: int


OLDER = [0], {1: [2]}, {3}, deque([4]), defaultdict(int), Piece(5), Tile(6), np.arange(2)


def sharing(value, known=()):
    """For each part that can change, which of the `known` it is, or else where it was first met."""
    numbers, pending = {id(thing): at for at, thing in enumerate(known)}, [value]
    for part in pending:
        if isinstance(part, dict | Piece | Tile):
            pending += (part if isinstance(part, dict) else vars(part)).values()
        elif isinstance(part, tuple | list | deque):
            pending += part
    changeable = (part for part in pending if not isinstance(part, int | tuple | None))
    return [numbers.setdefault(id(part), len(numbers)) for part in changeable]


def solutions(problem):
    found = []
    for engine in "native", "python":
        found.append([*(stream := unmaze.solutions(problem, engine=engine, workers=1))])
        assert (stream.engine, stream.fallback) == (engine, None)
    return found


def new_things(n):
    return [n], [0], {n: 1}, {n}, deque([n]), Piece(n), Tile(n), np.arange(n)


def twice(state):
    for n in 1, 2:
        things = new_things(n)
        yield things, things if n == 1 else new_things(n), [things[0]] * 2, [[0] for _ in range(2)]


def with_older(state):
    yield OLDER, state, OLDER[1][1], [OLDER[0], [0.5], list(OLDER[0])], OLDER[-1][:], copy.copy(OLDER[-2])


def with_rows(state):
    for at in range(3):
        yield [[*row, 1] if r == at else row for r, row in enumerate(state)]


@pytest.mark.parametrize(
    "problem",
    [
        Problem(None, twice, bool),
        Problem(None, lambda state: with_older(OLDER[0]), bool),
        Problem([[0], *[[]] * 2], with_rows, lambda rows: sum(map(len, rows)) == 3),
    ],
    ids=["within", "globals", "start"],
)
def test_a_solution_shares_what_pythons_does(problem):
    older = [*OLDER, OLDER[1][1], *(problem.start or ())]
    ours, pythons = ([sharing(state, older) for state in found] for found in solutions(problem))
    assert ours == pythons


@pytest.mark.parametrize(
    ("start", "moves"),
    [
        (None, lambda _: twice(None)),
        (None, lambda _: with_older(OLDER[0])),
        ([[0], *[[1]] * 2], with_rows),
    ],
    ids=["within", "globals", "start"],
)
def test_a_state_of_a_graph_shares_what_pythons_does(start, moves):
    def carry(state):
        """The parts go through rows several times, while another field grows wider."""
        parts, way, depth = state
        if not depth:
            return [(child, at, 1) for at, child in enumerate(moves(start))]
        return [(parts, way, depth * 50)] * (depth < 10**6)

    problem = Problem((None, 0, 0), carry, key=lambda state: state[1:])
    ours, pythons = (unmaze.explore(problem, engine=engine) for engine in ("native", "python"))
    assert (ours.engine, ours.fallback) == ("native", None)
    older = [*OLDER, OLDER[1][1], *(start or ())]
    assert [sharing(s, older) for s in ours.farthest] == [sharing(s, older) for s in pythons.farthest]
    assert is_copy(ours.farthest, pythons.farthest)


def add_pieces(pieces):
    return [(*pieces, Piece(len(pieces))), (*pieces, *(pieces[:1] or [OLDER[5]]))] * (len(pieces) < 3)


def test_solutions_share_the_objects_that_equal_only_themselves():
    ours, pythons = solutions(Problem((), add_pieces, lambda pieces: len(pieces) == 3))
    assert sharing(ours, OLDER) == sharing(pythons, OLDER)


def test_a_graph_keeps_the_objects_that_equal_only_themselves():
    problem = Problem((), add_pieces, key=lambda pieces: tuple(piece.n for piece in pieces))
    ours, pythons = (unmaze.explore(problem, engine=engine).farthest for engine in ("native", "python"))
    assert sharing(ours, OLDER) == sharing(pythons, OLDER)


def test_a_fraction_does_not_take_the_place_of_a_tuple():
    half = Fraction(1, 2)
    problem = Problem(None, lambda _: [((n, 1), half, (n, 1)) for n in range(3000)], bool)
    ours, pythons = solutions(problem)
    assert ours == pythons


class Base:
    def __init__(self, n):
        self.n = n

    def __eq__(self, other):
        return vars(self) == vars(other)

    def __hash__(self):
        return self.n


class Extended(Base):
    def __init__(self, n):
        super().__init__(n)
        self.extra = 1

    def moves(self):
        return [Extended(self.n + 1)]


class Updated(Extended):
    def moves(self):
        child = Updated.__new__(Updated)
        child.__dict__.update(self.__dict__)
        child.n += 1
        return [child]


class Branching(Extended):
    def __init__(self, n):
        if n % 3:
            self.z, self.n = 0, n
        else:
            self.n, self.z = n, 0
        self.a = 0

    def moves(self):
        return [Branching(self.n + 1), copy.deepcopy(Branching(self.n + 2))]


class Marked(Extended):
    """Python would tell equal ones apart only by the order, so it keeps the first."""

    __hash__ = Base.__hash__

    def __eq__(self, other):
        return self.n == other.n and self.extra == other.extra

    def moves(self):
        child = Marked.__new__(Marked)
        child.extra, child.n = 1, self.n + 2
        return [Marked(self.n + 1), *[child] * (self.n > 1)]


@pytest.mark.parametrize("cls", [Extended, Updated, Branching, Marked])
def test_attributes_keep_their_order(cls):
    ours, pythons = solutions(Problem(cls(0), cls.moves, lambda state: state.n > 4))
    assert [[*vars(state).items()] for state in ours] == [[*vars(state).items()] for state in pythons]


@pytest.mark.parametrize("cls", [Branching, Marked])
def test_attributes_keep_their_order_in_a_graph(cls):
    problem = Problem(cls(0), lambda state: state.moves() * (state.n < 7))
    ours, pythons = (unmaze.distances(problem, engine=engine) for engine in ("native", "python"))
    assert (ours.engine, ours.fallback) == ("native", None)
    assert [[*vars(state).items()] for state in ours] == [[*vars(state).items()] for state in pythons]
