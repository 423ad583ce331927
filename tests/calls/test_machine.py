"""Running a whole call: recursion, signals, threads, and the change to optimized code."""

import signal
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from transparent import compare, load

import unmaze
from unmaze.calls import machine, quick_runs, ticker
from unmaze.compiler.backend import llvm, loader

pytestmark = pytest.mark.usefixtures("unoptimized")

RECURSIONS = """
    import sys

    def direct(n):
        return 1 + direct(n - 1) if n else 0

    def listed(n):
        return [1 + listed(m) for m in [n - 1]][0] if n else 0

    class Walker:
        def down(self, n):
            return self.step(n) if n else 0

        def step(self, n):
            return 1 + self.down(n - 1)

    def numbers(n):
        if n:
            yield from numbers(n - 1)
        else:
            yield n

    def main(kind, n):
        if kind == 3:
            return sum(numbers(n))
        return Walker().down(n) if kind == 2 else listed(n) if kind else direct(n)

    def deep(n):
        sys.setrecursionlimit(sys.getrecursionlimit() + n)
        return direct(n), 1 // (n % 2)
"""


def deepest(function, kind):
    low, high = 1, sys.getrecursionlimit()
    while high - low > 1:
        try:
            function(kind, middle := (low + high) // 2)
            low = middle
        except RecursionError:
            high = middle
    return low


def test_recursion_is_compiled_to_within_a_few_frames_of_the_limit(reused_programs):
    plain = load(textwrap.dedent(RECURSIONS)).main
    compiled = unmaze.jit(plain, engine="native")
    for kind in range(4):
        most = deepest(plain, kind)
        assert compiled(kind, most - 7) == plain(kind, most - 7)
        assert compiled.engine == "native", kind
        with pytest.raises(RecursionError):
            compiled(kind, most + 2)


def test_a_call_may_raise_the_limit():
    before = sys.getrecursionlimit()
    deep = unmaze.jit(load(textwrap.dedent(RECURSIONS)).deep, engine="native")
    try:
        assert deep(300_001) == (300_001, 1)
        assert (deep.engine, sys.getrecursionlimit()) == ("native", before + 300_001)
        with pytest.raises(ZeroDivisionError):
            deep(100)
        assert sys.getrecursionlimit() < before + 300_200
    finally:
        sys.setrecursionlimit(before)


ENDLESS = """
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    def main(kind, n):
        if kind == 0:
            return fib(n)
        if kind == 1:
            return sum(i % 7 for i in range(1 << n))
        row = [*range(1 << n // 4)]
        if kind == 2:
            return sum(1 for a in row for b in row for c in row if a + b == c)
        row *= 40
        if kind == 3:
            for a in row:
                n += -a in row
        for _ in range(4000):
            for _ in range(4000):
                for at in range(4000):
                    n += row[at]
        return n
"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer signal")
def test_a_signal_is_handled_and_may_end_the_call(reused_programs):
    main, ticks = unmaze.jit(load(textwrap.dedent(ENDLESS)).main, engine="native"), []

    def handle(*_):
        ticks.append(main(0, 10))
        if len(ticks) % 2 == 0:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)

    assert main(0, 10) == 55
    began = time.process_time()
    before = signal.signal(signal.SIGVTALRM, handle)
    try:
        for kind in range(5):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.03)
            with pytest.raises(KeyboardInterrupt):
                main(kind, 62)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert time.process_time() - began < 90  # each call would take many minutes
    assert ticks == [55] * 10
    assert (main(1, 3), main.engine) == (21, "native")


def test_a_function_that_catches_ctrl_c_is_refused():
    source = """
        def main():
            try:
                return 1
            except (ValueError, KeyboardInterrupt):
                return 2
    """
    assert "KeyboardInterrupt" in compare(source, "main()").reason


def test_threads_call_at_once(reused_programs):
    source = "def main(n): return sum(len([i] * (i % 50)) for i in range(n))"
    plain = load(source).main
    main, barrier = unmaze.jit(plain, engine="native"), threading.Barrier(3)

    def call(n):
        barrier.wait()
        return [main(n) for _ in range(3)]

    with ThreadPoolExecutor(3) as pool:
        assert [*pool.map(call, sizes := [40_000, 40_001, 40_002])] == [[plain(n)] * 3 for n in sizes]


@pytest.mark.parametrize(("loops", "attempts"), [(0, 1), (1 << 27, 2)])
def test_a_hot_call_gets_into_optimized_code(monkeypatch, tmp_path, capsys, loops, attempts):
    source = """
        def fib(n):
            return n if n < 2 else fib(n - 1) + fib(n - 2)

        def main(n, loops):
            print("once")
            return fib(n) + sum(1 for _ in range(loops))
    """
    monkeypatch.setenv("UNMAZE_CACHE", str(tmp_path))
    monkeypatch.setattr(loader, "HOT_SECONDS", 0)
    monkeypatch.setattr(loader.Optimizer, "poll", lambda self, _: llvm.machine_code(self.text))
    monkeypatch.setattr(quick_runs, "SAMPLED_SECONDS", 0)
    monkeypatch.setattr(quick_runs, "EARLY_SECONDS", 100)
    monkeypatch.setattr(ticker, "TICK_SECONDS", 0.002)
    libraries, run = [], machine.Machine.run
    monkeypatch.setattr(machine.Machine, "run", lambda *given: libraries.append(given[1]) or run(*given))
    main = unmaze.jit(load(textwrap.dedent(source)).main)
    assert (main(1 if loops else 36, loops), main.engine) == (loops + 1 if loops else 14930352, "native")
    assert (len(libraries), libraries[0].optimizer, capsys.readouterr().out) == (attempts, None, "once\n")
