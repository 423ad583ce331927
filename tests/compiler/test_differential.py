"""The change from the interpreter to compiled code, on the default engine."""

import re

import pytest

import unmaze
from unmaze import Problem
from unmaze.compiler import (
    differential,
    stdlib,  # noqa: F401  (it fills the table that a test breaks)
)
from unmaze.compiler.types.base import IMPLEMENTATIONS

pytestmark = pytest.mark.usefixtures("short_trial")
TOP = 2**18


@pytest.fixture
def short_trial(compile_after, monkeypatch):
    compile_after(0)
    monkeypatch.setattr(differential, "SECONDS", 60)


def halves(n):
    return [2 * n, 2 * n + 1] * (n < TOP)


def count(problem, **options):
    return (result := unmaze.count(problem, **options)), result.count


def explore(problem, **options):
    return (result := unmaze.explore(problem, **options)), result.layers


@pytest.mark.parametrize(
    ("ask", "problem"),
    [
        (count, Problem(4, lambda n: halves(n) * (n.bit_count() < n.bit_length()), lambda n: n >= TOP)),
        (count, Problem(4, halves, lambda n: n.bit_count() == n.bit_length() or n >= TOP)),
        (explore, Problem(4, halves, key=lambda n: (n >> 1, n.bit_count()))),
    ],
    ids=["children", "goal", "key"],
)
def test_a_fault_in_the_compiler_leaves_the_search_in_python(ask, problem, monkeypatch):
    _, expected = ask(problem, engine="python")
    monkeypatch.setitem(IMPLEMENTATIONS, int.bit_count, IMPLEMENTATIONS[int.bit_length])
    result, answer = ask(problem, workers=1)
    assert (answer, result.engine) == (expected, "python")
    assert "a fault in unmaze" in result.fallback
    assert 4 <= int(re.search(r"at the state (\d+)", result.fallback)[1]) < 2 * TOP

    monkeypatch.setattr(differential, "compare", lambda *_: None)
    assert ask(problem, workers=1)[1] != expected


@pytest.mark.parametrize("engine", ["python", "native", "auto"])
@pytest.mark.parametrize("depth", [2, 16])
def test_a_global_that_the_reader_lowers_loses_no_solution(engine, depth):
    def moves(state):
        """A positive state is the cost of a plan, and a negative one a subtree with no plan in it."""
        if state == 0:
            return [child for child in (9, -depth, 1) if child < record]
        return [state + 1, state + 1] if state < -1 else []

    record, seen = 100, []
    for cost in unmaze.solutions(Problem(0, moves, lambda state: state > 0), engine=engine, workers=1):
        seen.append(record := min(record, cost))
    assert seen == [9, 1]


class Square:
    """A Latin square in the making, with no `__eq__`."""

    def __init__(self, candidates):
        self.candidates = candidates

    def copy(self):
        return Square({cell: digits.copy() for cell, digits in self.candidates.items()})

    def moves(self):
        cell = min(self.candidates)
        for digit in self.candidates[cell]:
            child = self.copy()
            del child.candidates[cell]
            for other, digits in child.candidates.items():
                if other[0] == cell[0] or other[1] == cell[1]:
                    digits.discard(digit)
            yield child


@pytest.mark.usefixtures("unoptimized")
def test_objects_that_come_in_a_sets_order_raise_no_alarm():
    cells = {(row, column): {*range(5)} if row else {column} for row in range(5) for column in range(5)}
    result = unmaze.count(Problem(Square(cells), Square.moves, lambda s: len(s.candidates) == 10), workers=1)
    assert (result.count, result.engine, result.fallback) == (552, "native", None)
