"""Where compiled code meets what Python might not, the interpreter settles it."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from types import FunctionType

import pytest

import unmaze
from unmaze import InputError, Problem, Stopped
from unmaze.compiler.program import Program
from unmaze.graph.packed.space import PackedSpace
from unmaze.tree import backtrack
from unmaze.tree.native.walk import NativeWalk

pytestmark = pytest.mark.usefixtures("unoptimized")
TREE = Problem(1, lambda n: [2 * n, 2 * n + 1] * (n < 4096), lambda n: n >= 4096 and n % 3 == 0)
QUESTIONS = {
    "count": lambda **options: unmaze.count(TREE, **options).count,
    "solutions": lambda **options: [*unmaze.solutions(TREE, **options)],
    "best": lambda **options: unmaze.best(TREE, maximize=abs, **options).path,
    "explore": lambda **options: unmaze.explore(TREE, **options).layers,
    "cheapest": lambda **options: unmaze.cheapest(TREE, **options).cost,
}


def broken(method, from_call):
    calls = iter(range(from_call))

    def fails_later(*arguments, **keywords):
        if next(calls, None) is None:
            raise AssertionError("a fault")
        return method(*arguments, **keywords)

    as_our_own = {"__name__": "unmaze.faulty"}
    return FunctionType(fails_later.__code__, as_our_own, closure=fails_later.__closure__)


@pytest.mark.parametrize("verb", QUESTIONS)
@pytest.mark.parametrize("is_late", [False, True])
def test_a_fault_of_the_compiler_never_reaches_the_default_engine(verb, is_late, compile_after, monkeypatch):
    compile_after(-1)
    faults = [(NativeWalk, "act_on", 9), (PackedSpace, "review", 0)] if is_late else [(Program, "index", 0)]
    for cls, name, call in faults:
        monkeypatch.setattr(cls, name, broken(getattr(cls, name), call))
    assert QUESTIONS[verb]() == QUESTIONS[verb](engine="python")


def test_a_fault_is_told(compile_after, monkeypatch):
    compile_after(-1)
    monkeypatch.setattr(Program, "index", broken(Program.index, 0))
    assert "a fault in unmaze (AssertionError" in unmaze.count(TREE).fallback
    with pytest.raises(InputError, match="does not compile: a fault in unmaze"):
        unmaze.count(TREE, engine="native")


def outcome(ask):
    try:
        return ask()
    except Stopped as stop:
        return stop.reason
    except KeyError as error:
        return error.args


def test_a_cycle_that_only_the_order_of_a_set_meets(monkeypatch):
    monkeypatch.setattr(backtrack, "CYCLE_DEPTH", 3000)
    problem = Problem(3, lambda n: {n, n - 1}, lambda n: n == 0)
    result = unmaze.first(problem, engine="native", workers=1)
    assert (result.path, result.engine) == ([3, 2, 1, 0], "python")
    assert [*islice(unmaze.solutions(problem, engine="native"), 5)] == [0] * 5


NEXT = {0: {1}}
"""It has no other key."""


@pytest.mark.parametrize("verb", [unmaze.first, unmaze.count, unmaze.shortest, unmaze.explore])
def test_an_exception_that_the_order_of_a_set_decides(verb):
    problem = Problem(0, lambda n: {n + 3, n + 2, n + 1} if n < 1 else NEXT[n + 9], lambda n: n == 1)
    fields = lambda result: getattr(result, "path", None)  # noqa: E731
    python, native = (outcome(lambda: fields(verb(problem, engine=e))) for e in ("python", "native"))  # noqa: B023
    assert native == python


def test_solutions_before_an_exception_are_neither_lost_nor_repeated():
    problem = Problem(
        0, lambda n: {n + 5, n + 2, n + 4, n + 3, n + 1} if n < 1 else NEXT[n], lambda n: n not in (0, 4)
    )
    found = []
    with pytest.raises(KeyError):
        found.extend(unmaze.solutions(problem, engine="native"))
    assert {1, 2, 3} <= {*found} and len({*found}) == len(found)


def test_a_tie_by_cost_does_not_decide_an_exception():
    problem = Problem(0, lambda n: [*range(1, 40)] if n == 0 else NEXT[n + 9], lambda n: n == 1)
    assert unmaze.cheapest(problem, engine="native").path == [0, 1]


PAIRS = Problem((), lambda s: [s + (k,) for k in range(5)], lambda s: len(s) == 7)


@pytest.mark.parametrize(
    "by",
    [
        lambda s: s[0] > 0 and s[1] % 2,
        lambda s: (s[3] + s[0] + 2) % 5 or None,
        lambda s: (s[0] - 2) * 0.0 if s[1] else s[2] * 0.5,
        lambda s: None if s[2] == 3 and s[0] == 1 and 1 << 2000 + s[1] else (s[0] * 3 + 1) % 5 or "none",
    ],
)
def test_values_of_by_are_in_the_order_and_of_the_types_that_python_meets(by):
    wanted = [*Counter(map(by, unmaze.solutions(PAIRS, engine="python"))).items()]
    with suppress(TypeError):
        wanted = sorted(wanted)
    assert repr([*unmaze.count(PAIRS, by=by, engine="native", workers=2).counts.items()]) == repr(wanted)


class Token:
    def __init__(self, number):
        self.number = number


def test_values_of_by_that_are_equal_only_to_themselves_are_never_merged(compile_after):
    compile_after(-1)
    result = unmaze.count(TREE, by=lambda n: (Token(n % 2),))
    assert {*result.counts.values()} == {1} and "no __eq__" in result.fallback


def test_a_stopped_search_has_found_what_the_interpreter_found_before_compiling(compile_after):
    compile_after(0)
    problem = Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= 2**40)
    with pytest.raises(Stopped) as stop:
        unmaze.best(problem, minimize=abs, bound=lambda n: n, max_nodes=300_000)
    assert stop.value.partial.best.engine == "native" and stop.value.partial.found >= 1
