"""Memory, Ctrl-C, progress and estimates."""

import contextlib
import itertools
import os
import re
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from checkers import python

import unmaze
from unmaze import InputError, Problem, Queens, Stopped
from unmaze.runtime import watchdog
from unmaze.runtime.memory import address_space_left, mean_size
from unmaze.runtime.options import Options
from unmaze.tree import best

ENDLESS = Problem((1, 0), lambda s: [(2 * s[0], s[1] + 1), (2 * s[0] + 1, s[1] + 1)], lambda s: False)
GROWING = Problem((), lambda path: [(*path, 0), (*path, 1)], lambda path: False)


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize(("verb", "problem"), [(unmaze.explore, ENDLESS), (unmaze.count, GROWING)])
def test_memory_stops_a_search(engine, verb, problem):
    with pytest.raises(Stopped, match="may use 20 MB") as stop:
        verb(problem, engine=engine, memory="20MB", timeout=60)
    assert stop.value.reason == "memory"
    assert stop.value.partial.nodes > 300


def many_children(n):
    return itertools.count(1)


def swelling(n):
    """Its first states are small."""
    return [n + (0,) * (1 if len(n) < 9 else 999) + (k,) for k in range(3)] if len(n) < 9000 else []


GREEDY = {
    "children, breadth first": lambda **o: unmaze.explore(Problem(0, many_children), **o),
    "children, by cost": lambda **o: unmaze.distances(Problem(0, many_children), **o),
    "children, in a tree": lambda **o: unmaze.count(Problem(0, many_children, bool), **o),
    "a few huge children": lambda **o: unmaze.count(
        Problem(0, lambda n: map(bytes, [10**5] * 200), bool), **o
    ),
    "views of arrays": lambda **o: unmaze.explore(Problem(0, lambda n: [np.ones(9999)[::2]], key=id), **o),
    "states": lambda **o: unmaze.explore(Problem((), swelling), **o),
    "keys": lambda **o: unmaze.explore(Problem(0, lambda n: [2 * n + 1, 2 * n + 2], key=spelt_out), **o),
    "by": lambda **o: unmaze.count(
        Problem(0, lambda n: [3 * n + 1, 3 * n + 2] * (n < 10**9)), by=spelt_out, **o
    ),
    "best": lambda **o: unmaze.best(
        Problem(0, lambda n: [3 * n + 1, 3 * n + 2] * (n < 10**9), key=spelt_out), maximize=abs, **o
    ),
}


def spelt_out(n):
    return tuple(range(n, n + 200))


@pytest.mark.parametrize("search", GREEDY)
@pytest.mark.slow
def test_the_interpreter_keeps_near_its_memory(search):
    tracemalloc.start()
    try:
        with pytest.raises(Stopped, match="may use 4 MB"):
            GREEDY[search](memory="4MB", engine="python")
        assert tracemalloc.get_traced_memory()[1] < 6e6
    finally:
        tracemalloc.stop()


def test_compiled_code_stops_at_a_state_with_too_many_children():
    with pytest.raises(Stopped, match="may use 20 MB"):
        unmaze.explore(Problem(0, lambda n: range(1, 10**8)), memory="20MB", engine="native")


def spin(state):
    while True:
        with contextlib.suppress(Exception):
            state += 0


def swallow(state):
    with contextlib.suppress(BaseException):
        spin(state)
    return []


def from_three(stuck):
    return Problem(0, lambda n: [n + 1] if n < 3 else stuck(n), lambda n: False)


STUCK = {
    "a loop": lambda **o: unmaze.count(from_three(spin), **o),
    "a compiled loop": lambda **o: unmaze.explore(from_three(spin), engine="native", **o),
    "a sleep": lambda **o: [*unmaze.solutions(from_three(lambda n: time.sleep(999)), **o)],
    "a regular expression": lambda **o: unmaze.first(from_three(lambda n: re.match("(a*)*b", "a" * 99)), **o),
    "a built-in goal": lambda **o: unmaze.first(Problem("a" * 99, list, re.compile("(a*)*b").match), **o),
    "a built-in heuristic": lambda **o: unmaze.cheapest(
        Problem("a" * 99, list, bool), re.compile("(a*)*b").match, "ida", **o
    ),
    "the key of a target": lambda **o: unmaze.shortest(Problem(0, list, key=spin), target=1, **o),
    "a bare except": lambda **o: unmaze.shortest(from_three(swallow), **o),
    "the heuristic of the start": lambda **o: unmaze.cheapest(ENDLESS, lambda state: spin(0), **o),
    "a trace": lambda **o: [*unmaze.trace(from_three(spin), **o)],
    "another thread": lambda **o: ThreadPoolExecutor().submit(unmaze.count, from_three(spin), **o).result(),
}


@pytest.mark.parametrize("where", STUCK)
@pytest.mark.slow
def test_timeout_ends_a_function_that_never_returns(where, monkeypatch):
    if not watchdog.SIGNAL and where.startswith(("a sleep", "a regular", "a built-in")):
        pytest.skip("only a signal interrupts a function in C, and this system has no timer that sends one")
    monkeypatch.setattr(watchdog, "GRACE_SECONDS", 0.05)
    with pytest.raises(Stopped) as stop:
        STUCK[where](timeout=0.05)
    assert stop.value.reason == "timeout"
    assert not watchdog.SIGNAL or signal.getsignal(watchdog.SIGNAL) == signal.SIG_DFL


def test_timeout_never_interrupts_the_reader_of_solutions(monkeypatch):
    monkeypatch.setattr(watchdog, "GRACE_SECONDS", 0.01)
    stream = unmaze.solutions(Problem(0, lambda n: [1, 2], bool), timeout=0.05)
    next(stream)
    time.sleep(0.4)
    stream.close()
    assert not any(thread.name == "unmaze" for thread in threading.enumerate())


def test_a_record_at_each_step_of_a_long_path_copies_the_path_once(monkeypatch):
    copies = []
    monkeypatch.setattr(
        best, "path_down_to", lambda last, copy=best.path_down_to: copies.append(0) or copy(last)
    )
    result = unmaze.best(Problem(0, lambda n: [n + 1] * (n < 30_000)), maximize=abs, engine="python")
    assert (result.path, len(copies)) == ([*range(30_001)], 1)


@pytest.mark.parametrize("given", [{}, {"placed": [(0, 7)]}, {"blocked": [(0, 1)]}])
def test_memory_stops_a_huge_board_before_it_is_built(given):
    tracemalloc.start()
    try:
        with pytest.raises(Stopped, match="may use 100 MB"):
            unmaze.first(Queens(5_000_000, **given), memory="100MB")
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


UNDER_ULIMIT = """
import resource, unmaze
resource.setrlimit(resource.RLIMIT_AS, (150 << 20, 150 << 20))
try:
    unmaze.{}(unmaze.Problem((), lambda s: [s + (0,) * 99, s + (1,)], lambda s: False), {})
except unmaze.Stopped as stop:
    print(stop.reason)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("verb", ["explore", "count"])
@pytest.mark.parametrize("options", ["", "memory='1TB'", "engine='native'"])
@pytest.mark.slow
def test_a_limit_on_the_address_space_stops_a_search(verb, options):
    done = python("-c", UNDER_ULIMIT.format(verb, options))
    assert (done.stdout, done.stderr) == ("memory\n", "")


@pytest.mark.skipif(address_space_left() < 2**60, reason="under `ulimit -v`, a MemoryError stops the search")
def test_a_memory_error_of_the_users_own_comes_through():
    with pytest.raises(MemoryError):
        unmaze.explore(Problem(0, lambda n: [bytes(1 << 60)]), engine="python")


def test_shared_parts_of_states_are_counted_once():
    chain = Problem((0, None), lambda s: [(s[0] + 1, s)], lambda s: s[0] == 30_000, key=lambda s: s[0])
    assert unmaze.shortest(chain, engine="python", memory="30MB").length == 30_000


def test_a_state_that_refers_to_itself_is_counted_once():
    state = [bytes(10_000)]
    state.append(state)
    assert 10_000 < mean_size([state]) < 11_000


@pytest.mark.parametrize(
    ("text", "size"), [("2GB", 2 * 10**9), ("1.5 MiB", 3 << 19), ("64k", 64_000), (1e6, 10**6), ("12", 12)]
)
def test_sizes(text, size):
    assert Options.of("count", {"memory": text}).memory == size


@pytest.mark.parametrize(
    ("verb", "options", "message"),
    [
        (unmaze.count, {"memory": "plenty"}, "such as 500MB"),
        (unmaze.count, {"workers": 0}, "at least 1"),
        (unmaze.count, {"progress": "yes"}, "True, False or a function"),
        (unmaze.count, {"checkpoint_every": 5}, "needs a checkpoint"),
        (unmaze.count, {"client": "tcp://127.0.0.1:1"}, "a Dask client"),
        (unmaze.first, {"checkpoint": "file"}, "first cannot honour the option checkpoint"),
        (unmaze.trace, {"workers": 2}, "cannot honour"),
        (unmaze.estimate, {"seed": "x"}, "whole number"),
    ],
)
def test_bad_options(verb, options, message):
    with pytest.raises(InputError, match=message):
        verb(Queens(4), **options)


def test_a_callback_sees_the_figures_grow():
    seen = []
    result = unmaze.count(Queens(16), progress=seen.append, workers=1)
    assert (seen[-1].found, seen[-1].nodes, seen[-1].share) == (result.count, result.nodes, 1)
    assert seen[0].share < 0.9 and [figures.share for figures in seen] == sorted(
        figures.share for figures in seen
    )
    result = unmaze.explore(Problem(0, lambda n: [(n + 1) % 5]), progress=seen.append)
    assert seen[-1].layers == result.layers


@pytest.mark.parametrize(
    ("command", "shown"),
    [("queens count 22", b" left"), ("slide solve 0,2,1,3/4,5,6,7/8,9,10,11 --method bfs", b" states")],
)
@pytest.mark.slow
def test_a_terminal_gets_a_bar_and_ctrl_c_ends_the_search(command, shown):
    ours, theirs = pytest.importorskip("pty").openpty()
    arguments, environment = (
        [sys.executable, "-m", "unmaze", *command.split()],
        os.environ | {"TERM": "xterm", "COLUMNS": "120"},
    )
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=theirs, env=environment) as process:
        os.close(theirs)
        screen = b""
        while shown not in screen:
            screen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert (process.wait(timeout=10), process.stdout.read()) == (130, b"")
    os.close(ours)


def test_a_pipe_gets_no_bar(run):
    assert run("queens", "count", 22, "--timeout", 1.2).err.count("\n") == 1


def test_a_small_tree_is_estimated_exactly():
    guess = unmaze.estimate(Queens(6), engine="python")
    assert (guess.count, guess.total_nodes) == ((4, 4, 4), (153, 153, 153))


def test_estimates_are_repeatable_and_their_ranges_hold(monkeypatch):
    monkeypatch.setattr("unmaze.runtime.estimate.EFFORT_SECONDS", 0.02)
    monkeypatch.setattr("unmaze.runtime.estimate.VISITS", 1500)
    queens = Queens(15, blocked=[(0, 0)])
    truth = unmaze.count(queens)
    guesses = [unmaze.estimate(queens, seed, engine="native", workers=1) for seed in [*range(12), 0]]
    assert guesses[0].count == guesses[-1].count != guesses[1].count
    assert sum(guess.count.low <= truth.count <= guess.count.high for guess in guesses) >= 10
    assert all(truth.nodes / 2 < guess.total_nodes.value < truth.nodes * 2 for guess in guesses)
    assert all(guess.count.high < 4 * guess.count.low for guess in guesses)


def test_an_estimate_that_meets_no_solution_does_not_claim_none(monkeypatch):
    monkeypatch.setattr("unmaze.runtime.estimate.EFFORT_SECONDS", 0.05)
    needle = Problem(1, lambda n: [2 * n, 2 * n + 1] * (n < 2**40), lambda n: n == 2**41 - 12345)
    guess = unmaze.estimate(needle, 1, engine="native")
    assert guess.count.value == 0 < guess.count.high
    assert guess.total_nodes.value == pytest.approx(2**41, rel=0.01)


@pytest.mark.slow
def test_the_command_line_estimates(run):
    [record] = run("queens", "count", 23, "--estimate", "--seed", 1, "--json").records
    assert 24233937684440 / 2 < record["count"][0] < 24233937684440 * 2
    assert "solutions: exactly 92\n" in run("queens", "count", 8, "--estimate").out
