"""Rarer parts of Python's library in compiled code, and lists and pairs that come from a set."""

import itertools

import pytest
from values import check, compare, refusal

import unmaze

pytestmark = pytest.mark.usefixtures("unoptimized")

ROWS = [(n, t) for n in range(3) for t in itertools.permutations([9, 1, 4])]
HEADER = """
import copy, functools, hashlib, queue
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
def drained(waiting, t):
    for x in t: waiting.put(x)
    return [waiting.get() for _ in t], waiting.empty()
class Own:
    def __init__(self, x):
        self.x: int
        try: self.x, self.y = x
        except TypeError: self.x, self.y = x, len(caught(AttributeError, lambda: x.y))
    def __deepcopy__(self, memo): return Own(self.x)
def gaps(t):
    total = 0
    for a, b in combinations(set(t), 2):
        if a + b > 5: total += abs(a - b) * len({*t} - {a, b})
    return total
def counted(t):
    calls = 0
    def gap(a, b):
        nonlocal calls
        calls += 1
        return a + b
    return sum(gap(a, b) for a, b in combinations(set(t), 2)), calls
@functools.cache
def shown(x): return str(x)
"""


def test_what_compiles_gives_pythons_results():
    calls = """
        in_order(n, t); recent(n, t); ordered(n, t); hashed(hashlib.md5(b"salt"), n, t);
        hashed(hashlib.new("sha1", b"\\xff"), n, t); shown((n / 2, n or 0.5)); hash(str(n).encode() * n);
        drained(queue.Queue(), t), drained(queue.LifoQueue(), t), drained(queue.PriorityQueue(), t);
        [*vars(copy.deepcopy(Own(t[:2]))).items()], str(deque(t)), t.__str__(); gaps(t)
    """
    check(calls, "n, t", ROWS, HEADER)


def test_what_only_python_knows_is_left_to_it():
    shares = compare(
        "sometimes(n, t); shown((n / (n - 1.5), 0)); shown((0.5, n / 2 or 1))", "n, t", ROWS, HEADER
    )
    assert [*shares.values()] == [2 / 3, 1 / 3, 1 / 3]
    assert [*compare("sum(a - b for a, b in combinations(set(t), 2))", "n, t", ROWS).values()] == [1]


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("deque(t, n)", "maxlen"),
        ("counted(t)", "one of two"),
        ("[a for a, b in combinations(set(t), 2)][0] + 1", "only Python knows"),
        ("sum(a for a, b in combinations(set(t), 2))", "one of two"),
        ("queue.Queue(2)", "maxsize"),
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


def test_bytes_in_a_state_that_is_remembered():
    problem = unmaze.Problem(b"\0\xff\7", lambda s: [bytes([*s][1:] + [*s][:1]), bytes([*s][1:])])
    ours, pythons = (unmaze.distances(problem, engine=engine) for engine in ("native", "python"))
    assert [*ours.items()] == [*pythons.items()]
