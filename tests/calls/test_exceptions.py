"""Exceptions, `finally` and `with` in a whole call."""

import io
import sys
import textwrap
import traceback

import pytest
from transparent import check, compare, load

import unmaze

pytestmark = pytest.mark.usefixtures("unoptimized")


def test_exceptions_cross_routines_and_iterators_with_their_objects():
    source = """
        class Found(Exception):
            def __init__(self, path, cost=0):
                super().__init__(path)
                self.cost = cost

        class Enough(Found):
            pass

        def steps(n):
            for at in range(n):
                if at == 3:
                    raise Enough([at], cost=7)
                yield at

        def lookup(table, n):
            return table[n] if n in (1, 5) else lookup(table, n + 1)

        def main(n):
            calls, log = 0, []
            def walk(path):
                nonlocal calls
                calls += 1
                if len(path) == n:
                    raise Found(path, len(path))
                try:
                    walk(path + [calls])
                except Found as found:
                    found.cost += 1
                    calls += 10
                    raise
            try:
                walk([])
            except Found as found:
                log.append((found.args[0], found.cost, calls, isinstance(found, Enough)))
            for size in 2, n:
                try:
                    log.append([sum(pair) for pair in zip(range(9), steps(size))])
                except (KeyError, Found) as error:
                    log.append((repr(error), str(error), error.cost))
            for start in 0, 2:
                try:
                    log.append(lookup({1: 8}, start))
                except LookupError:
                    log.append(-1)
            try:
                try:
                    assert n < 0, f"{n} is large"
                except AssertionError as error:
                    raise ValueError from error
            except ValueError as error:
                log.append((str(error.__cause__), str(error.__context__), error.args))
            return log
    """
    check(source, "main(5)")


def test_finally_and_with_run_on_every_way_out():
    source = """
        from contextlib import contextmanager, suppress

        class Stop(Exception):
            pass

        class Noting:
            def __init__(self, log):
                self.log = log
            def __enter__(self):
                return len(self.log)
            def __exit__(self, kind, error, traceback):
                self.log.append(-1 if kind is None else -2)
                return kind is IndexError

        @contextmanager
        def pushed(log, item):
            log.append(item)
            try:
                yield item + 1
            except KeyError:
                log.append(-3)
            finally:
                log.append(-item)

        def leave(log, way):
            last = 0
            for turn in range(2):
                try:
                    with Noting(log) as size, pushed(log, size) as item:
                        if way == 0:
                            break
                        if way == 1:
                            continue
                        if way == 2:
                            return item
                        if way == 3:
                            raise Stop
                        log.append([0][way - 5] if way < 7 else {1: 2}[way])
                finally:
                    last = len(log)
                    if way == 4:
                        return -4
            return last

        def main(n):
            log = []
            for way in range(n):
                with suppress(Stop):
                    log.append(leave(log, way))
            return log
    """
    check(source, "main(8)")


def test_what_only_python_knows_of_an_exception_fails_a_guard():
    source = """
        def main(way):
            e = 1
            try:
                {1: 2}[way]
            except KeyError as e:
                if way == 0:
                    return e.args
                if way == 2:
                    raise
                if way == 3:
                    raise ValueError(way)
            return e
    """
    assert compare(source, *(f"main({way})" for way in range(5))).engine == "python"


def test_an_exception_that_escapes_commits_the_call():
    source = """
        from dataclasses import dataclass

        @dataclass
        class Found(Exception):
            rows: list

        def climb(rows, n):
            rows[0].append(n)
            if n < 3:
                yield from climb(rows, n + 1)
            raise Found(rows)

        def main(rows, way):
            try:
                return [*climb(rows, 0)]
            except Found as found:
                if way == 1:
                    raise TimeoutError(way) from None
                if way == 2:
                    return found
                assert way < 3, rows
                raise
            finally:
                rows.append([way])
    """
    check(source, *(f"main([[]], {way})" for way in (1, 2, 3)))
    last = traceback.extract_tb(check(source, "main([[]], 0)").__traceback__)[-1]
    assert (last.name, last.line) == ("climb", "raise Found(rows)")


def test_a_class_of_exceptions_may_be_local_unless_it_leaves():
    source = """
        def main(n):
            class Found(Exception):
                pass
            def count(k):
                if k == n:
                    raise Found(k)
                count(k + 1)
            try:
                count(0)
            except Found as found:
                return {}
    """
    check(source.format("repr(found)"), "main(3)")
    assert "outlives" in compare(source.format("found"), "main(3)").reason


def test_a_solver_may_exit(monkeypatch, capsys):
    source = """
        import sys

        def main(log, n):
            log.append(n)
            if n == 2:
                print("solved")
                sys.exit() if log[0] else exit("done")
            main(log, n + 1)
    """
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    main = unmaze.jit(load(textwrap.dedent(source)).main, engine="native")
    for log, status in ([1], None), ([0], "done"):
        with pytest.raises(SystemExit) as raised:
            main(log, 1)
        assert (raised.value.code, log[1:], main.engine) == (status, [1, 2], "native")
        assert (capsys.readouterr().out, sys.stdin.closed) == ("solved\n", bool(status))
