"""Lists that are sorted in place, bounded deques, ordered dicts, hash objects, and caches on floats."""

import itertools

import pytest
from values import check, compare, refusal

import unmaze

pytestmark = pytest.mark.usefixtures("unoptimized")

ROWS = [(n, t) for n in range(3) for t in itertools.permutations([9, 1, 4])]
HEADER = """
import copy, functools, hashlib
from collections import OrderedDict, deque
def in_order(n, t):
    items = [n]
    alias = items
    for x in set(t): items.append(-x)
    alias.sort()
    return items
def sometimes(n, t):
    items = list(set(t))
    if n: items.sort(key=lambda x: -x)
    for x in set(t) if n == 2 else (): items.append(x)
    return items[1]
def recent(n, t):
    queue = deque(t, maxlen=2)
    twin = copy.deepcopy(queue)
    twin.append(n); queue.appendleft(n)
    return queue, twin.copy(), twin.maxlen
def ordered(n, t):
    table = OrderedDict.fromkeys(t, n)
    twin = copy.deepcopy(table)
    twin.move_to_end(True, last=n)
    return twin == table, dict(twin) == table, table.popitem(last=False), table, twin
def hashed(made, n, t):
    for x in t: made.update(str(x).encode())
    twin = made.copy()
    twin.update(b"!")
    return made.hexdigest(), twin.hexdigest()
@functools.cache
def shown(x): return str(x)
"""


def test_what_compiles_gives_pythons_results():
    calls = """
        in_order(n, t); recent(n, t); ordered(n, t); hashed(hashlib.md5(b"salt"), n, t);
        hashed(hashlib.new("sha1", b"\\xff"), n, t); shown((n / 2, n or 0.5)); hash(str(n).encode() * n)
    """
    check(calls, "n, t", ROWS, HEADER)


def test_what_only_python_knows_is_left_to_it():
    shares = compare(
        "sometimes(n, t); shown((n / (n - 1.5), 0)); shown((0.5, n / 2 or 1))", "n, t", ROWS, HEADER
    )
    assert [*shares.values()] == [2 / 3, 1 / 3, 1 / 3]


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("deque(t, n)", "maxlen"),
        ("deque(t, 2) if n else deque(t)", "maxlen"),
        ("dict.pop(OrderedDict.fromkeys(t), 1)", "OrderedDict"),
        ("shown(n * 1j if n else 0)", "not the same"),
    ],
)
def test_refusals(call, reason):
    assert reason in refusal(call, "n, t", ROWS, HEADER)


def test_a_state_that_was_not_sorted_after_all():
    def moves(items):
        child = [*{*items, 8 * len(items)}]
        if len(child) != 4:
            child.sort()
        return [child] if len(child) < 5 else []

    problem = unmaze.Problem([3], moves, lambda items: len(items) == 4)
    assert [*unmaze.solutions(problem, engine="native")] == [*unmaze.solutions(problem, engine="python")]
