"""The interface of `jit`, and its choice of an engine for each call."""

import functools
import gc
import inspect
import pickle
import re
import sys
import threading
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import pytest
import transparent
from checkers import python

import unmaze
from unmaze import InputError, Problem, jit
from unmaze.calls import budget, dispatcher, programs
from unmaze.calls.programs import Programs
from unmaze.search.snapshot import Snapshot

pytestmark = pytest.mark.usefixtures("unoptimized")
native = jit(engine="native")


@jit
def double(n: int, factor: int = 2) -> int:
    """Twice as much."""
    return factor * n


@pytest.fixture
def attempts(monkeypatch):
    """The name of the function, for each call that is offered to the compiler."""
    names, prepare = [], Programs.for_call

    def noted(self, *arguments):
        names.append(self.function.__name__)
        return prepare(self, *arguments)

    monkeypatch.setattr(Programs, "for_call", noted)
    return names


def test_it_looks_like_the_plain_function():
    plain = double.__wrapped__
    assert inspect.isfunction(double) and double.__doc__ == "Twice as much."
    for look in inspect.signature, inspect.getfullargspec, inspect.getsource, inspect.getfile:
        assert look(double) == look(plain)
    assert (double.__name__, double.__qualname__, double.__module__) == ("double", "double", __name__)
    assert pickle.loads(pickle.dumps(double)) is double


@pytest.mark.parametrize(
    "thing", [len, int, 3, "native", None, functools.partial(double), functools.cache(abs)]
)
def test_what_is_no_python_function_is_an_error(thing):
    with pytest.raises(InputError, match="a function that is written in Python"):
        jit(thing)


def test_an_unknown_engine_is_an_error():
    with pytest.raises(InputError, match="engine"):
        jit(engine="fast")


def test_every_kind_of_parameter_and_the_same_errors():
    source = """
        @jit
        def f(a, /, b, c=3, *rest, d, e=5):
            return a, b, c, rest, d, e
        @jit
        def g(x, **more):
            return x
    """
    good = "f(1, d=4, b=2)", "f(1, 2, 3, 4, d=5, e=6)", "g(x=1)"
    bad = "f()", "f(1, 2)", "f(a=1, b=2, d=3)", "f(1, 2, b=2, d=3)", "g(1, 2)", "f(1, 2, d=3, z=4)"
    assert isinstance(transparent.check(source, *good, *bad), TypeError)


def test_defaults_that_are_changed_later():
    source = """
        @jit
        def inner(a=1, *, b=2):
            return a + b
        @jit
        def outer():
            return inner()
    """
    changes = "inner.__defaults__ = (10,)", "inner.__kwdefaults__['b'] = 20"
    steps = [step for change in changes for step in (change, "inner(), outer()")]
    assert transparent.check(source, "outer()", *steps) == (30, 30)


def test_a_stored_program_is_not_used_after_an_attribute_changes(reused_programs):
    source = "@jit\ndef f(n):\n    return n + f.step\n"
    transparent.compare(source, "f.step = 1", "f(1)", "f.step = 2", "f(1)")


def test_methods_of_every_kind():
    source = """
        from typing import NamedTuple
        class Point(NamedTuple):
            x: int
            @jit
            def method(self, n): return self.x + n
            @staticmethod
            @jit
            def below(n): return n + 1
            @jit
            @staticmethod
            def above(n): return n + 2
            @classmethod
            @jit
            def made(cls, n): return cls(n)
            @jit
            @classmethod
            def doubled(cls, n): return cls(2 * n)
    """
    step = "Point(1).method(2), Point.below(1), Point(0).above(1), Point.made(4), Point(0).doubled(4)"
    assert transparent.check(source, step) == (3, 2, 3, (4,), (8,))
    point = transparent.load(inspect.cleandoc(source), jit=lambda function: function).Point(1)
    bound = native(point.method)
    assert (bound(2), bound.engine, bound.__self__) == (3, "native", point)


@pytest.mark.parametrize("order", [(jit, functools.cache), (functools.cache, jit)])
def test_above_and_below_a_cache(order):
    def square(n):
        return n * n

    square = order[0](order[1](square))
    assert square.engine is None
    assert [square(3), square(3), square(4)] == [9, 9, 16]
    assert (square.engine, square.fallback, square.cache_info()[:2]) == ("native", None, (1, 2))


def test_the_python_engine_is_the_plain_code(attempts):
    function = jit(double, engine="python")
    assert (function(2), function.engine, function.fallback, attempts) == (4, "python", None, [])


def test_a_refusal_is_told_once_and_tried_once(attempts, capsys, monkeypatch):
    calls = []

    def names(n):
        calls.append(n)
        return [*locals()][:1]

    with pytest.raises(InputError, match=r"(?s)does not compile.*locals"):
        native(names)(0)
    assert not calls
    assert jit(names)(0) == names(0) and not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    function = jit(names)
    assert [function(n) for n in range(50)] == [names(0)] * 50
    assert function.engine == "python" and "locals" in function.fallback
    assert capsys.readouterr().err.count("Python runs") == 1
    assert attempts == ["names"] * 3


def test_a_refusal_is_remembered_while_nothing_changes(reused_programs, monkeypatch):
    source = "def f(items):\n    if not LOOKS:\n        return 0\n    locals()\n    globals()\n"
    compiled, attempts = Programs.compiled, []
    monkeypatch.setattr(Programs, "compiled", lambda *given: attempts.append(1) or compiled(*given))

    def run(looks=True, items=(1,), source=source):
        attempts.clear()
        function = jit(transparent.load(source, LOOKS=looks).f)
        function([*items])
        return function.fallback, bool(attempts)

    reason, is_tried = run()
    assert is_tried and "to locals" in reason and "to globals" not in reason
    assert run() == (reason, False)
    assert run(items=[{}]) == (reason, True)
    assert run(source=source.replace("0", "1"))[1]
    with pytest.raises(InputError, match="to globals"):
        native(transparent.load(source, LOOKS=True).f)([1])
    monkeypatch.setattr(programs, "REFUSAL_SECONDS", 0)
    assert run() == (reason, True)
    monkeypatch.setattr(programs, "REFUSAL_SECONDS", 600)
    assert run(looks=False) == (None, True)


def test_a_refusal_holds_only_for_the_same_classes_of_arguments():
    function = jit(lambda thing: len(thing))
    assert (function(memoryview(b"ab")), function.engine) == (2, "python")
    assert (function((1, 2, 3)), function.engine, function.fallback) == (3, "native", None)


def test_the_interpreter_recurses_as_deep_as_ever():
    source = """
        import sys
        @jit
        def down(n):
            globals()["deepest"] = n
            down(n + 1)
        @jit
        def lift(limit):
            sys.setrecursionlimit(locals()["limit"])
    """
    limit, depths = sys.getrecursionlimit(), []
    for decorator in lambda function: function, jit:
        module = transparent.load(inspect.cleandoc(source), jit=decorator)
        with pytest.raises(RecursionError) as raised:
            module.down(0)
        depths.append(module.deepest)
    assert depths[0] == depths[1] and sys.getrecursionlimit() == limit
    assert traceback.format_tb(raised.tb, 2)[1].endswith("in down\n    @jit\n")
    try:
        module.lift(limit + 100)
        assert sys.getrecursionlimit() == limit + 100
    finally:
        sys.setrecursionlimit(limit)


def test_short_calls_go_to_the_interpreter_for_a_while(attempts, reused_programs, monkeypatch):
    now = [1000.0]

    def clock():
        now[0] += 1e-3 * (sys._getframe(1).f_code.co_name == "call")
        return now[0]

    monkeypatch.setattr(dispatcher, "perf_counter", clock)
    monkeypatch.setattr(budget, "perf_counter", clock)
    monkeypatch.setattr(dispatcher, "SPEED_UP", 0)
    monkeypatch.setattr(dispatcher, "SHORTEST_PAUSE", 100)
    function = jit(lambda n: n + 1)
    assert sum(map(function, range(1000))) == 500500
    assert budget.FREE_CALLS < len(attempts) < 30 and function.fallback == dispatcher.TOO_SHORT
    assert function.__code__ is function.__wrapped__.__code__
    now[0] += 1
    [timer] = (thread for thread in threading.enumerate() if getattr(thread, "interval", 0) > 99)
    timer.function()
    assert (function(1), function.engine) == (2, "native")


def test_an_inner_function_that_is_decorated_many_times(attempts, monkeypatch):
    def outer(n):
        @jit
        def inner(m):
            return n + m

        return inner(1), weakref.ref(inner)

    monkeypatch.setattr(dispatcher, "MOST_LOST_BY_DEFINITION", 0)
    monkeypatch.setattr(dispatcher, "SPEED_UP", 0)
    monkeypatch.setattr(budget, "SHARE", 1e-9)
    threads = threading.active_count()
    sums, functions = zip(*map(outer, range(200)))
    gc.collect()
    assert sums == (*range(1, 201),) and len(attempts) == budget.FREE_CALLS + 1
    assert not any(function() for function in functions) and threading.active_count() <= threads


def test_calls_from_several_threads(reused_programs):
    @native
    def power(n):
        return 2**n  # a large one fails a guard, so a thread takes the trampoline out and puts it back

    exponents = [5000 if n == 7 else n for n in range(24)]
    with ThreadPoolExecutor(4) as threads:
        assert [*threads.map(power, exponents)] == [2**n for n in exponents]
    assert (power(3), power.engine) == (8, "native")


def test_decorating_imports_nothing_heavy():
    code = "import sys, unmaze; unmaze.jit(lambda: 1); print({'numpy', 'llvmlite'} & sys.modules.keys())"
    assert python("-c", code).stdout.strip() == "set()"


def test_cloudpickle_sends_the_plain_function():
    source = "STEP = 5\n@jit\ndef f(n, m=1):\n    return f(n - 1) + STEP if n else m\n"
    module = transparent.load(source, jit=native)
    assert module.f(2) == 11
    del sys.modules[module.__name__]
    copy = pickle.loads(cloudpickle.dumps(module.f))
    assert copy.__globals__["f"] is copy is not module.f and copy(2) == 11
    assert copy.__code__.co_code == module.f.__wrapped__.__code__.co_code


# Decorated functions in a `Problem`

PROBLEM = """
import dataclasses, functools
SIZES = [3]
@dataclasses.dataclass(frozen=True)
class Walk:
    steps: tuple
    @jit
    def longer(self, step):
        return Walk((*self.steps, step))
@jit
@functools.cache
def above(n):
    return n + SIZES[0]
@functools.cache
@jit
def below(n, less=1):
    return above(n) - less
@jit
def moves(walk):
    if len(walk.steps) < 4:
        for step in range(below(len(walk.steps))):
            yield walk.longer(step)
@jit
def goal(walk):
    return len(walk.steps) == 4
start = Walk(())
"""


def problem_with(decorator, source=PROBLEM):
    module = transparent.load(source, jit=decorator)
    return Problem(module.start, module.moves, module.goal), module


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_verb_sees_the_plain_functions(engine, attempts):
    problem, module = problem_with(jit)
    result = unmaze.count(problem, engine=engine)
    assert (result.count, result.engine, result.fallback, attempts) == (120, engine, None, [])
    module.goal(module.start)
    assert attempts == ["goal"]


def test_a_side_effect_in_a_decorated_helper_is_noticed():
    source = PROBLEM.replace("        return Walk(", "        SIZES.append(step)\n        return Walk(")
    (problem, module), (plain_problem, plain) = problem_with(jit, source), problem_with(lambda f: f, source)
    assert unmaze.count(problem, engine="native").count == unmaze.count(plain_problem, engine="python").count
    assert module.SIZES == plain.SIZES


def test_a_snapshot_sees_through_decorators():
    problem, module = problem_with(jit, PROBLEM + "@jit\ndef peek(walk):\n    return vars(walk), goal\n")
    snapshot = Snapshot([problem, module.peek])
    unmaze.count(problem, engine="python")
    assert not snapshot.has_changed()
    module.SIZES[0] += 1
    assert snapshot.has_changed()


def test_a_checkpoint_does_not_tell_decorated_functions_from_plain_ones(tmp_path):
    def count(decorator, source=PROBLEM, **options):
        problem, _ = problem_with(decorator, source)
        return unmaze.count(problem, engine="python", checkpoint=tmp_path / "saved", **options).count

    with pytest.raises(unmaze.Stopped):
        count(jit, re.sub(" *@jit\n", "", PROBLEM), max_nodes=20)
    with pytest.raises(InputError, match="above"):
        count(jit, PROBLEM.replace("n + SIZES", "n * SIZES"))
    assert count(jit) == 120


def test_the_command_runs_a_file_with_decorated_functions(run, tmp_path, attempts):
    (file := tmp_path / "walks.py").write_text(f"from unmaze import jit\n{PROBLEM}assert not goal(start)\n")
    [record] = run("run", file, "count", "--json").records
    assert (record["count"], attempts) == (120, ["goal"])
