"""The comparison that the tests of `jit` rely on must notice each way in which two runs can differ."""

import pytest
import transparent

import unmaze

SOURCE = """
import functools, random, sys
class Node:
    __slots__ = "next", "__dict__"
    count = 0
ROW = [1]
GRID, TABLE, SEEN, NODE = [ROW, ROW], {1: 1, 2: 2}, {0, 8}, Node()
NODE.next = NODE
@functools.cache
def cached(n): return n
def counter():
    n = 0
    def step():
        nonlocal n
        n += 1
    return step
step = counter()
def f(items, default=[]): return items
"""
FAULTS = """
    result = list(result); result[0] = True; GRID[1] = [1]; GRID[:] = [[1]] * 2; TABLE[1] = TABLE.pop(1);
    SEEN.clear(), SEEN.update([8, 0]); NODE.next = Node(); NODE.more = 1; Node.count += 1; cached(1); step();
    print(); print(file=sys.stderr); f.__defaults__[0].append(1); random.random(); raise KeyError
"""


@pytest.mark.parametrize("fault", ["pass", *map(str.strip, FAULTS.split(";"))])
def test_a_difference_is_noticed(fault, monkeypatch):
    def faulty_jit(function, engine):
        def call(items):
            exec(fault, function.__globals__, names := {"result": function(items)})
            return names["result"]

        call.engine = engine
        return call

    monkeypatch.setattr(unmaze, "jit", faulty_jit)
    if fault == "pass":
        assert transparent.check(SOURCE, "f([1])") == [1]
    else:
        with pytest.raises(AssertionError, match="Python has"):
            transparent.check(SOURCE, "f([1])")


@pytest.mark.usefixtures("unoptimized")
def test_the_verdict_says_how_the_calls_ran():
    source = "def power(n): return 2**n\ndef here(): return sorted(globals())"
    assert transparent.compare(source, "n = 3", "power(n)")[:3] == ("native", None, 8)
    assert transparent.compare(source, "power(5000)").engine == "python"
    assert transparent.compare(source, "here()").engine == "refused"
    assert transparent.check("@jit\ndef double(n): return 2 * n", "[double(n) for n in (1, 2)]") == [2, 4]
