"""`solutions` gives what a plain generator gives, however the states reach Python."""

from functools import partial

import numpy as np
import pytest

import unmaze
from unmaze import Problem
from unmaze.runtime.options import Options
from unmaze.search import streaming
from unmaze.search.engines import backtracking


def plain(problem, state):
    if problem.goal(state):
        yield state
    else:
        for child in problem.moves(state):
            yield from plain(problem, child)


def streamed(problem, **options):
    run = backtracking(problem, "all", Options.of("solutions", {"engine": "native", **options}))
    return [*streaming.stream(run, problem)], run


def mark(state):
    """Parts with the same words and other types, and more of them than the memo has slots."""
    pairs, flags, n = state
    return [
        (pairs + ((n % 5000, k),), flags + (((n % 2 == 0, k == 1), 0.5 * k),), 3 * n + k) for k in range(3)
    ]


MARKS = Problem(((), (), 1), mark, lambda state: len(state[0]) == 9)


def test_shared_parts_keep_their_values_and_types():
    assert repr(streamed(MARKS, workers=2)[0]) == repr([*plain(MARKS, MARKS.start)])


def deoptimizing(exception):
    """Every leaf is left to Python, and so is one node that is no goal."""
    return Problem(
        1,
        lambda n: [2 * n, 2 * n + 1],
        lambda n: (n >= 1 << 13 or n == exception) and 1 << 2000 + n % 2 > 0 and n != exception,
    )


@pytest.mark.parametrize(("exception", "engine"), [(0, "native"), (2000, "python")])
def test_goals_that_are_left_to_python_are_confirmed_by_the_reader(exception, engine):
    problem = deoptimizing(exception)
    for workers in 1, 3:
        found, run = streamed(problem, workers=workers)
        assert found == [*plain(problem, 1)]
        assert (run.search.engine, run.search.count) == (engine, len(found))
        assert "big integer" in run.facts()["fallback"]


def test_a_goal_that_raises_does_so_after_the_solutions_before_it():
    problem = Problem(
        1, deoptimizing(0).moves, lambda n: n >= 1 << 13 and (1 << 2000 + n % 2) // (n - 12_000) != 0
    )
    found = []
    with pytest.raises(ZeroDivisionError):
        found.extend(unmaze.solutions(problem, engine="native"))
    assert found == [*range(1 << 13, 12_000)]


def test_no_solution_is_lost_or_repeated_as_the_engines_take_turns(monkeypatch):
    engines = []

    def judge(race):
        engines.append(race.run.search.engine)
        if len(engines) in (8, 24):
            race.run.fall_back(streaming.TOO_SLOW)
        elif len(engines) == 16:
            race.run.fallback = None
            race.run.go_native()

    monkeypatch.setattr(streaming.Race, "judge", judge)
    problem = Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= 1 << 20)
    assert streamed(problem, workers=2)[0] == [*range(1 << 20, 1 << 21)]
    assert engines[7:9] + engines[15:17] == ["native", "python", "python", "native"]


def test_the_interpreter_runs_nothing_ahead_of_the_reader():
    tested = []
    problem = Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: tested.append(n) or n >= 1 << 12)
    assert all(solution == tested[-1] for solution in unmaze.solutions(problem, engine="python"))
    assert len(tested) == (1 << 13) - 1


@pytest.mark.parametrize("length", [24, 5000])
def test_long_tuples_that_grow_shrink_and_change_anywhere(length):
    def moves(state):
        pairs, flags, n = state
        at = n * 7919 % len(pairs)
        changed = pairs[:at] + ((n, at),) + pairs[at + 1 :]
        return [
            (pairs + ((n, 0),) * 3, flags, 3 * n),
            (pairs[:-1], flags + (n % 2 == 0,) * 11, 3 * n + 1),
            (changed, flags, 3 * n + 2),
        ]

    problem = Problem((((0, 0),) * length, (), 1), moves, lambda state: state[2] >= 3**5)
    assert repr(streamed(problem)[0]) == repr([*plain(problem, problem.start)])


class Limits:
    default = 2

    def __init__(self):
        self.widths = [[2]]
        self.found = []

    def moves(self, state):
        return [state + (k,) for k in range(self.widths[0][0] + self.default - 2)]


class Slotted:
    __slots__ = ("width",)


def changing(way):
    """A problem, and a function with which the reader sets how many children a state has."""
    limits, slotted, table, array, banned, width = Limits(), Slotted(), {"width": 2}, np.array([2]), {2, 3}, 2
    slotted.width = globals()["WIDTH"] = 2

    def rebind(new):
        nonlocal width
        width = new

    def ban(new):
        banned.clear()
        banned.update(range(new, 4))

    def children(state, count):
        return [state + (k,) for k in range(count)]

    moves, change = {
        "global": (lambda s: children(s, WIDTH), partial(globals().__setitem__, "WIDTH")),  # noqa: F821
        "closure": (lambda s: children(s, width), rebind),
        "nested list": (limits.moves, partial(limits.widths[0].__setitem__, 0)),
        "new attribute": (limits.moves, partial(setattr, limits, "default")),
        "slot": (lambda s: children(s, slotted.width), partial(setattr, slotted, "width")),
        "dict": (lambda s: children(s, table["width"]), partial(table.__setitem__, "width")),
        "bound method": (
            lambda s, get=table.get: children(s, get("width")),
            partial(table.__setitem__, "width"),
        ),
        "array": (lambda s: children(s, array[0]), partial(array.__setitem__, 0)),
        "set": (lambda s: [s + (k,) for k in range(4) if k not in banned], ban),
    }[way]
    return Problem((), moves, lambda state: len(state) == 7), change


def read(problem, change, changes, **options):
    found, stream = [], unmaze.solutions(problem, **options)
    change(changes.get(0, 2))
    for solution in stream:
        found.append(solution)
        if len(found) in changes:
            change(changes[len(found)])
    return found


WAYS = ["global", "closure", "nested list", "new attribute", "slot", "dict", "bound method", "array", "set"]


@pytest.mark.parametrize("way", WAYS)
def test_a_change_by_the_reader_takes_effect_at_once(way, unoptimized):
    changes = {40: 3, 900: 1, 901: 3}
    wanted = read(*changing(way), changes, engine="python")
    assert read(*changing(way), changes, engine="native", workers=2) == wanted


@pytest.mark.parametrize("changes", [{0: 3}, {1: 3}, {127: 3}, {128: 3}], ids=str)
def test_a_change_may_come_at_any_time(changes, unoptimized):
    assert read(*changing("dict"), changes, engine="native") == read(
        *changing("dict"), changes, engine="python"
    )


def test_a_change_after_a_goal_that_was_left_to_python(unoptimized):
    def question():
        problem, change = changing("dict")
        goal = lambda s: len(s) == 7 and (s[2:] != (1, 0, 1, 0, 1) or 1 << 2000 + s[0] > 0)  # noqa: E731
        return Problem((), problem.moves, goal), change, {22: 3}

    assert read(*question(), engine="native") == read(*question(), engine="python")


def test_a_list_that_only_the_reader_names_may_change(unoptimized):
    limits = Limits()
    stream = unmaze.solutions(Problem((), limits.moves, lambda state: len(state) == 7), engine="native")
    for solution in stream:
        limits.found.append(solution)
    assert (len(limits.found), stream.engine, stream.fallback) == (128, "native", None)


def test_a_table_that_is_slow_to_compare_is_left_to_the_interpreter(unoptimized):
    table = [*range(200_000)]
    stream = unmaze.solutions(
        Problem(1, lambda n: [2 * n, 2 * n + table[1]], lambda n: n >= 2**14), engine="native"
    )
    assert ([*stream], stream.fallback) == ([*range(2**14, 2**15)], streaming.TOO_SLOW)
