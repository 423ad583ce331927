"""The default engine, while it compiles: what it answers, what it spends, and what it says of itself."""

import gc
import os
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import count
from math import inf

import pytest

import unmaze
from unmaze import Problem
from unmaze.compiler import differential, pauses
from unmaze.compiler.backend import llvm, loader, optimizer
from unmaze.compiler.frontend import routines
from unmaze.compiler.marshalling import constants
from unmaze.graph.packed import store
from unmaze.runtime import loop, profile, progress, series, tiering

pytestmark = pytest.mark.usefixtures("short_trial")
TOP = 2**14
WEIGHTS = {n: n % 5 for n in range(4 * TOP)}


def halves(n):
    return [2 * n, 2 * n + 1] * (n < TOP)


TREE = Problem(1, halves, lambda n: n >= TOP and WEIGHTS[n] == 1)
QUESTIONS = {
    "count": lambda **options: unmaze.count(TREE, **options).count,
    "solutions": lambda **options: [*unmaze.solutions(TREE, **options)],
    "best": lambda **options: unmaze.best(TREE, maximize=abs, **options).value,
    "shortest": lambda **options: unmaze.shortest(TREE, **options).path,
    "cheapest": lambda **options: unmaze.cheapest(TREE, **options).cost,
    "count_paths": lambda **options: unmaze.count_paths(TREE, **options).count,
}


@pytest.fixture
def short_trial(compile_after):
    compile_after(0)


@pytest.fixture
def no_allowance(short_trial, monkeypatch):
    """The interpreter does all the search, from within the compiler's first pause."""
    monkeypatch.setattr(tiering, "ALLOWANCE", -1000)


@pytest.mark.parametrize("verb", QUESTIONS)
def test_the_interpreter_answers_while_compiling_waits(verb, no_allowance, monkeypatch):
    monkeypatch.setattr(constants.Constants, "type_of", lambda *_: pytest.fail("a value was read"))
    assert QUESTIONS[verb]() == QUESTIONS[verb](engine="python")
    assert gc.isenabled()


def test_errors_and_limits_get_out_of_a_pause(no_allowance):
    with pytest.raises(KeyError, match="-1"):
        unmaze.count(Problem(1, halves, lambda n: WEIGHTS[-(n == 2 * TOP - 1)]))
    with pytest.raises(unmaze.Stopped, match="20,000 nodes"):
        unmaze.explore(TREE, max_nodes=20_000)
    assert gc.isenabled()


def test_a_table_that_would_take_too_long_is_not_read_but_a_refusal_is_found(monkeypatch):
    monkeypatch.setattr(tiering, "FREE_READING", 1000)
    monkeypatch.setattr(constants, "ITEM_SECONDS", 0.1)
    assert len(WEIGHTS) > constants.LARGE
    assert unmaze.count(TREE).engine == "python"
    assert "a call to id" in unmaze.count(Problem(1, halves, lambda n: WEIGHTS[n] > id(n))).fallback


def wide_tree(top):
    return Problem(1, lambda n: [2 * n, 2 * n + 1], lambda n: n >= top)


@pytest.mark.parametrize("works", [True, False])
def test_quick_code_is_replaced_while_it_runs(works, monkeypatch, tmp_path):
    """If the subprocess fails, this process optimizes the code."""
    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(loader, "HOT_SECONDS", 0)
    monkeypatch.setattr(loader, "POLL_SECONDS", 0)
    monkeypatch.setattr(optimizer, "SECONDS_PER_CHARACTER", 0)
    monkeypatch.setattr(optimizer, "RUNNING", [])
    if not works:
        monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    optimized, machine_code, poll = [], llvm.machine_code, optimizer.Optimizer.poll

    def patient_poll(self, seconds):
        if self.process:
            self.process.wait()
        return poll(self, seconds)

    monkeypatch.setattr(optimizer.Optimizer, "poll", patient_poll)
    monkeypatch.setattr(
        llvm, "machine_code", lambda text, how: optimized.append(how) or machine_code(text, how)
    )
    result = unmaze.count(wide_tree(2**18))
    assert (result.count, result.engine) == (2**18, "native")
    assert optimized == ([False] if works else [False, True])
    assert {file.suffix for file in tmp_path.glob("programs/*")} >= {".o", ".quick"}
    assert not (works and [*tmp_path.glob("programs/*.ll")])


def test_deep_recursion_gets_optimized_code_with_smaller_frames(monkeypatch, tmp_path):
    def depth(n):
        return n and depth(n - 1) + sum(k * k % 7 for k in range(n % 5) if k != n) // 100 + 1

    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(routines, "MOST_STACK", 120_000)
    result = unmaze.count(Problem(1, halves, lambda n: n >= TOP and depth(n % 400) % 2 == 0))
    assert (result.count, result.engine, result.fallback) == (TOP // 2, "native", None)


def test_a_call_that_was_long_has_a_short_trial_until_it_is_short(monkeypatch, tmp_path):
    def engine_for(trial):
        monkeypatch.setattr(tiering, "CALLS", count())
        monkeypatch.setattr(series, "SERIES", {})
        monkeypatch.setattr(loop, "TRIAL_SECONDS", trial)
        return unmaze.count(wide_tree(TOP)).engine

    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(profile, "SHORT_TRIAL", 0)
    assert engine_for(1000) == "python"
    monkeypatch.setattr(profile, "LONG", 0)
    assert [engine_for(1000) for _ in range(2)] == ["python", "native"]
    monkeypatch.setattr(profile, "LONG", 1000)
    assert [engine_for(1000) for _ in range(2)] == ["native", "python"]


def test_a_refusal_is_remembered_until_the_program_may_have_changed(monkeypatch, tmp_path):
    def attempt():
        monkeypatch.setattr(tiering, "CALLS", count())
        monkeypatch.setattr(series, "SERIES", {})
        result = unmaze.count(Problem(1, lambda n: halves(n) * bool(id(n)), lambda n: n >= TOP))
        assert result.count == TOP and "a call to id" in result.fallback
        return result.overhead > 0

    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(profile, "SHORT_TRIAL", -1)
    monkeypatch.setattr(tiering, "PATIENCE", inf)
    assert [attempt(), attempt(), attempt()] == [True, False, False]
    monkeypatch.setenv("LEVEL", "hard")
    assert [attempt(), attempt()] == [True, False]
    monkeypatch.setattr(tiering, "PATIENCE", 0)
    assert attempt()


def test_compiling_in_the_middle_of_a_step_is_not_search_time(monkeypatch):
    """The clock jumps by an hour whenever an operation on the table is compiled."""
    hours, table_step = [], store.table_step
    monkeypatch.setattr(store, "table_step", lambda *name: hours.append(3600) or table_step(*name))
    for module in loop, store:
        monkeypatch.setattr(module, "perf_counter", lambda: time.perf_counter() + sum(hours))
    result = unmaze.explore(TREE, engine="native")
    assert result.seconds < 3600 <= sum(hours) <= result.overhead < sum(hours) + 3600


def test_overhead_is_shown(run):
    assert unmaze.count(TREE, engine="python").overhead == 0
    assert "\noverhead: " in run("queens", "count", 6, "--engine", "python", "--stats").out
    assert run("queens", "count", 6, "--engine", "python", "--json").records[0]["overhead"] == 0


def test_a_side_effect_that_shows_late_happens_as_often_as_in_python():
    def moves(n):
        (log if n % 5000 == 4999 else []).append(n)
        return halves(n)

    problem, logs = Problem(1, moves, lambda n: n >= TOP), []
    for engine in "python", "auto":
        logs.append(log := [0])
        result = unmaze.count(problem, engine=engine)
    assert (logs[1], result.count, result.engine) == (logs[0], TOP, "python")
    assert "a side effect" in result.fallback


@pytest.mark.parametrize("verb", [unmaze.count, unmaze.explore])
@pytest.mark.parametrize("way", ["setdefault", "defaultdict", "either set"])
def test_compiled_code_does_not_start_again_after_a_side_effect(verb, way):
    def problem():
        seen = {"setdefault": {}, "defaultdict": defaultdict(int), "either set": set()}[way]
        mark = {
            "setdefault": lambda n: seen.setdefault(n, True),
            "defaultdict": lambda n: seen[n],
            "either set": lambda n: (seen if n < 8 else set()).add(n),
        }[way]

        def moves(n):
            if n in seen:
                return []
            mark(n)
            return halves(n)

        return Problem(1, moves, lambda n: n >= TOP)

    assert verb(problem()).nodes == 2 * TOP - 1


@pytest.fixture
def short_steps(monkeypatch):
    """Both engines take many steps, and the trial is kept however far behind it is."""
    nodes_left = tiering.TieredRun.nodes_left
    monkeypatch.setattr(tiering.TieredRun, "nodes_left", lambda run: min(nodes_left(run), 500))
    monkeypatch.setattr(tiering, "FAR_AHEAD", inf)


@pytest.mark.parametrize("may_have_effects", [False, True])
def test_the_trial_waits_once_compiled_code_may_have_effects(may_have_effects, short_steps, monkeypatch):
    """Each step of compiled code makes a pause, as compiling again would, and has no allowance for it."""
    step, trial_nodes = loop.Run.step, set()

    def step_after_a_pause(run):
        if run.trial and run.search.engine == "native":
            run.search.notes.may_have_effects = may_have_effects
            trial_nodes.add(run.trial.nodes)
            answers = iter([False, False])
            run.can_afford = lambda: next(answers, True)
            with run.charging():
                pauses.pauses().before(0)
            trial_nodes.add(run.trial.nodes)
        step(run)

    monkeypatch.setattr(loop.Run, "step", step_after_a_pause)
    monkeypatch.setattr(tiering.TieredRun, "trial_is_quicker", lambda *_: False)
    assert unmaze.count(wide_tree(TOP), workers=1).count == TOP
    assert trial_nodes and (len(trial_nodes) == 1) == may_have_effects


@pytest.mark.parametrize("may_have_effects", [False, True])
def test_a_quicker_trial_takes_no_turns_with_such_code(may_have_effects, short_steps, monkeypatch):
    """It takes over for good, at the first step at which it seems quicker."""
    turns, interpret = [], tiering.TieredRun.interpret

    def trial_is_quicker(run, trial, native):
        native.notes.may_have_effects = may_have_effects
        return native.nodes > trial.nodes

    monkeypatch.setattr(tiering.TieredRun, "trial_is_quicker", trial_is_quicker)
    monkeypatch.setattr(tiering.TieredRun, "interpret", lambda *given: turns.append(1) or interpret(*given))
    result = unmaze.count(wide_tree(TOP), workers=1)
    assert (result.count, not turns) == (TOP, may_have_effects)
    assert (result.fallback == tiering.NO_QUICKER) == may_have_effects


def test_the_engine_is_python_if_most_nodes_are_left_to_it():
    def goal(n):
        try:
            return n >= TOP or 1 // (n - 3) > 1
        except ZeroDivisionError as error:
            return not error.args

    problem = Problem(1, lambda n: [3, 3, 4] if n == 1 else halves(n), goal)
    python = unmaze.count(problem, engine="python")
    stream = unmaze.solutions(problem, engine="native", workers=2)
    assert [*stream] == [*unmaze.solutions(problem, engine="python")]
    for result in stream, unmaze.count(problem, engine="native"):
        assert (result.engine, result.nodes) == ("python", python.nodes)
        assert "left to Python" in result.fallback
    stream = unmaze.solutions(Problem(1, halves, lambda n: n >= TOP), engine="native")
    assert (len([*stream]), stream.engine, stream.fallback) == (TOP, "native", None)


@pytest.mark.parametrize(
    ("is_terminal", "seconds", "setting", "times"),
    [(True, 0, None, 1), (False, 0, None, 0), (True, 1000, None, 0), (True, 0, False, 0)],
)
def test_a_long_search_that_falls_back_says_so_once(
    is_terminal, seconds, setting, times, monkeypatch, capsys
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "QUIET_SECONDS", seconds)
    problem = Problem(1, lambda n: halves(n) * bool(id(n)), lambda n: False)
    for ask in unmaze.explore, unmaze.count, lambda *given, **options: [*unmaze.solutions(*given, **options)]:
        ask(problem, progress=setting)
        assert capsys.readouterr().err.count("Python does much of this search") == times


@pytest.mark.parametrize("cls", [dict, partial(defaultdict, lambda: 0.5)], ids=["memo", "defaultdict"])
def test_a_table_may_grow_during_a_pause(cls, monkeypatch):
    """By a value that is not of the type that it was found to hold."""
    marks, infer = cls({0: 1}), constants.Constants.infer

    def infer_and_grow(self, values, *depth):
        found = infer(self, values, *depth)
        if values and values[0] is marks and pauses.pauses() is not pauses.NEVER:
            marks[1], pauses.pauses().taken = 0.5, 1
        return found

    def read(key):
        return marks[key]

    def recall(key):
        return (marks if key < 2 else {}).setdefault(key, 0.5) if key not in marks else marks[key]

    monkeypatch.setattr(constants.Constants, "infer", infer_and_grow)
    monkeypatch.setattr(differential, "compare", lambda *_: None)
    look_up = recall if cls is dict else read
    result = unmaze.count(Problem(1, halves, lambda n: n >= TOP and look_up(int(n >= 2 * TOP - 10)) == 0.5))
    assert (result.count, result.engine) == (10, "python" if cls is dict else "native")


FORKED = """
import atexit, math, sys, unmaze
from unmaze.runtime import forking, loop, tiering

forking.usable_cores, loop.TRIAL_SECONDS, tiering.USUAL_COST = lambda: 2, 0, 0
tiering.TieredRun.pause_until = lambda run, is_enough: None
print("buffered", end=" ")
atexit.register(print, "end")
for moves in lambda n: [2 * n, 2 * n + 1], lambda n: [2 * n, 2 * n + 1] * bool(id(n)):
    result = unmaze.count(unmaze.Problem(1, moves, lambda n: n >= 2**15))
    print(result.count, result.engine, "a call to id" in str(result.fallback), end=" ")
print("unmaze.compiler.pipeline" in sys.modules, end=" ")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a process copied")
def test_a_copy_of_the_process_compiles_and_leaves_no_trace(tmp_path):
    (script := tmp_path / "script.py").write_text(FORKED)
    printed = subprocess.check_output(
        [sys.executable, script], env=os.environ | {"UNMAZE_CACHE": str(tmp_path)}
    )
    assert printed == b"buffered 32768 native False 32768 python True False end\n"
