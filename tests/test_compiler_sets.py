"""Loops over sets. Compiled code meets a set's members as they were added, and Python by their hashes."""

import itertools
import textwrap
from collections import Counter
from contextlib import suppress

import pytest
import values

import unmaze

ROWS = [
    (row,)
    for members in [(), (4,), (3, 5), (0, 1, 2), (2, 7, 6), (9, 1, 4, 6)]
    for row in itertools.permutations(members)
]
HEADER = """
from collections import Counter, defaultdict, deque
from functools import cache, reduce
class Box:
    def __init__(self): self.last = 0
def fill(out, n):
    out.append(n)
    if n > 0: fill(out, n - 4)
def size(items, n):
    return len(items) if n < 0 else size(items, n - 4)
@cache
def tour(at, left):
    return min((abs(at - x) + tour(x, left - {x}) for x in left), default=0)
def grown(items, sizes):
    sizes = list(sizes)
    for x in items: sizes[x % 2] = sizes[x % 2] * (x + 1)
    return sizes[0] - sizes[1]
class Track(set): pass
EVEN = Track(range(0, 9, 2))
def folded(items, n=0):
    for x in items: n = 2 * n + x
    return n
@cache
def all_folded(items):
    n = 0
    for x in items: n = 2 * n + x
    return [n, sum(range(300))]
def drained(items, out):
    n = 0
    for x in items: n = max(n, x) + 0; out.append(x)
    return n
def subsets(left):
    yield 0
    for x in left:
        for rest in subsets(frozenset(y for y in left if y < x)):
            yield rest | 1 << x
"""

ORDER_FREE = """
return sorted(x * x % 5 for x in s), sum(x for x in s), max((x % 3 for x in s), default=0), len(list(s))
--
return any(x > 5 for x in s), all(8 // (x + 1) for x in s), 4 in [x + 1 for x in s], tuple(s).count(1)
--
return sorted({x % 3 for x in s}), sorted(s, key=lambda x: -x), min(s, key=lambda x: -x, default=0)
--
total, product, mask, low, high, seen = 0, 1, 0, math.inf, 0, False
for x in s:
    if x % 2: y = x
    else: y = -x
    total += y; total -= 1; product = product * y; mask |= 1 << x; low = min(y, low)
    if y > high: high = y
    if x == 1: seen = True
return total, product, mask, low, high, seen
--
for a in s:
    for b in s:
        if a + b == 7: return False
return True
--
found = None
for x in s:
    if x % 5 == 1 and x > 1:
        found = x
        break
else:
    return -1
return found, next((x for x in s if x == 6), None)
--
out, rest, more = [], set(s), frozenset()
for x in s:
    own = [x]; own.append(x + 1); own.reverse()
    out.append(own[0]); out += [x]; rest.discard(x + 1); more |= {x % 2}
return sorted(out + [0]), sorted(rest), sorted(more), sorted([*s, 1]), sorted((*s, 1))
--
frontier = s
for _ in range(2):
    new = set()
    for x in frontier:
        if x + 1 not in frontier: new.add(x + 1)
    frontier = new
return sorted(frontier)
--
board, counts, grid = [0] * 10, [0] * 3, [[0] * 5 for _ in range(2)]
for x in s:
    board[x] = x + 1; counts[x % 3] += x; grid[x // 5][x % 5] = 1
return board, counts, grid
--
squares, counts = {x: x * x for x in s}, Counter(x % 2 for x in s)
return sorted(squares.items()), squares.get(4), sum(squares.values()), counts[0], sorted(counts)
--
return sorted(sum(pair) for pair in combinations(s, 2)), sorted(permutations(s, 2)), sorted(product(s, t, s))
--
return sorted(sorted(some) for n in range(3) for some in combinations(s, n))
--
if len(s) != 1: return None
(x,) = s
return x, list(s)[0], next(iter(s)), s.pop(), len(s)
--
return tour(0, frozenset(s)), sorted(subsets(frozenset(s)))
--
board, found = [0] * 10, set()
for x in s:
    board[x] = x
    for y in s:
        board[y], board[0] = board[0], board[y]
        found.add(sum(at * n for at, n in enumerate(board)))
        board[y], board[0] = board[0], board[y]
    board[x] = 0
return sorted(found)
--
return sum(grown(pair, (0, 0)) for pair in combinations(s, 2)), grown(s, (1, 2))
--
return sorted(s & EVEN), sorted(s.union(EVEN)), sorted(frozenset(EVEN if len(s) > 1 else list(s)))
"""

ORDER_DECIDES = """
return tuple(s)
--
return [x + 1 for x in s]
--
return {x: 0 for x in s}
--
return list({x: 0 for x in s}.values())[1:]
--
return deque(s).popleft()
--
return "".join(str(x) for x in s)
--
return f"{list(s)}"
--
return list(enumerate(s))
--
return sorted(zip(s, t))
--
return sorted(zip(t, s))
--
return sum(islice(s, 1))
--
return sum(takewhile(lambda x: x != 1, s))
--
return sorted(pairwise(s))
--
return sorted(combinations(s, 2))
--
return sorted(a - b for a, b in combinations(s, 2))
--
return list(s) == list(t)
--
return len({tuple(s), t})
--
return sum(0.1 * 10.0 ** (x * 3) * (-1) ** x for x in s)
--
return reduce(lambda a, b: 2 * a + b, s, 0)
--
a, b = s
return a
--
items = iter(s)
return next(items, 0) - next(items, 0)
--
n = 0
for x in s: n = 2 * n + x
return n
--
n = 1
for x in s: n += x; n *= 2
return n
--
n = 0
for x in s:
    n += x
    if n > 5: n -= 1
return n
--
last = None
for x in s: last = x
return last
--
flag = None
for x in s:
    if x % 2: flag = True
    else: flag = False
return flag
--
best, where = -1, None
for x in s:
    if x % 2 > best: best, where = x % 2, x
return where
--
n = 0
def count(x):
    nonlocal n
    n += 1
    return n * x
return sum(count(x) for x in s)
--
out = []
for x in s: out.append(len(out) * x)
return sum(out)
--
out = []
for x in s: out.insert(0, x)
return out
--
out = sorted(s)
for x in s: out.append(x)
return out
--
seen, total = set(), 0
for x in s:
    if x % 2 not in seen: seen.add(x % 2); total += x
return total
--
rest = set()
for x in s: rest.add(x); rest.discard(x + 1)
return sorted(rest)
--
box = Box()
for x in s: box.last = x
return box.last
--
stack = list(t)
return sum(x * stack.pop() for x in s)
--
out, total = [], 0
for x in s: out.append(x); total += x * size(out, x)
return total
--
for x in s: return lambda: x
--
return s.pop()
--
return next(iter(s), None), list(s)[-1]
--
return min(s, key=lambda x: x % 2), max(s, key=lambda x: x // 5)
--
return sorted(s, key=lambda x: x % 2)
--
return max(1 if x % 2 else True for x in s), sorted(0.0 if x % 2 else -0.0 for x in s)
--
return sorted({1 if x % 2 else 1.0 for x in s})
--
return all(1 // x < 0 for x in s)
--
for x in s:
    if x > 2: return x
--
for x in s:
    if x == 1: return 0
    if x == 2: return 1
--
found = 0
for x in s:
    if x == 1: found = 1; break
    if x == 2: break
return found
--
n = 0
for x in s:
    if x == 1: break
    n += x
return n
--
out = set()
try:
    for x in s: out.add(6 // (x - 1))
except ZeroDivisionError: pass
return sorted(out)
--
out = []
for x in s:
    if x > 1: out.append(x); break
return sum(out)
--
board = [0, 0]
for x in s: board[x % 2] = x
return board, sorted({x % 2: x for x in s}.items())
--
return sorted({x % 2: x for x in s}.items())
--
out = set()
rows = [out, set()]
for x in s:
    if x - 1 not in rows[len(t) // 5]: out.add(x)
return sorted(out)
--
out = []
for x in s: fill(out, x)
return out
--
return [folded(s)]
--
return all_folded(frozenset(s))[0]
--
out = []
return [drained(s, out), len(out)]
--
n = 0
for x in s: n = max(n, x) + 0; s.discard(9)
return n
--
board, total = [0] * 10, 0
for x in s:
    board[x] = x
    total += sum(board)
    board[x] = x % 2
return [total]
--
board = [0] * 10
for x in s:
    board[0] = x
    if x > 1: break
    board[0] = 0
return board
"""


def defined(bodies):
    """A call of each body, and the source of them all."""
    bodies = [textwrap.indent(f"s = set(t)\n{body.strip()}", "    ") for body in bodies]
    source = "".join(f"def case{at}(t):\n{body}\n" for at, body in enumerate(bodies))
    return "; ".join(f"case{at}(t)" for at in range(len(bodies))), HEADER + source


def test_what_the_order_cannot_decide_compiles():
    calls, source = defined(ORDER_FREE.split("\n--\n"))
    values.check(calls, "t", ROWS, source)


def test_what_the_order_decides_is_left_to_python():
    """Each case is refused, or gives back at least the rows on which it would differ."""
    compiling = []
    for body in ORDER_DECIDES.split("\n--\n"):
        calls, source = defined([body])
        if reason := values.refusal(calls, "t", ROWS, source):
            assert "over a set" in reason or "of a set" in reason, (body, reason)
        else:
            compiling.append(body)
    calls, source = defined(compiling)
    values.compare(calls, "t", ROWS, source)


LETTERS = frozenset(["ant", "bee", "cat", "dog", "eel", "fox", "gnu"])


def spell(state):
    """No word follows one that is a letter later. Compiled code gives back the states that end in a fox."""
    left, words = state
    if len(words) == 3 and words[-1] == "fox" and words[0] == "ant":
        with suppress(TypeError):
            len(len(words))
    for word in left:
        if not words or ord(word[0]) + 1 != ord(words[-1][0]):
            yield unmaze.Move((left - {word}, (*words, word)), cost=len(words) * ord(word[0]), label=word)


SPELLING = unmaze.Problem((LETTERS, ()), spell, lambda state: not state[0])


def test_children_in_another_order_are_the_same_children(monkeypatch):
    expected = Counter(unmaze.solutions(SPELLING, engine="python"))
    monkeypatch.setattr("unmaze.runtime.loop.TRIAL_SECONDS", 0.002)
    assert Counter(unmaze.solutions(SPELLING, workers=3)) == expected
    counted = unmaze.count(SPELLING, workers=3)
    assert (counted.count, counted.engine) == (len(expected), "native")
    cheapest = unmaze.cheapest(SPELLING)
    assert (cheapest.cost, cheapest.engine) == (unmaze.cheapest(SPELLING, engine="python").cost, "native")
    assert tuple(cheapest.labels) == cheapest.path[-1][1]


def test_a_checkpoint_keeps_pythons_order(tmp_path):
    with pytest.raises(unmaze.InputError, match="with a checkpoint or a client, a loop over a set"):
        unmaze.count(SPELLING, engine="native", checkpoint=tmp_path / "spelling.json")


def drop_one(left):
    """Small integers collide in a small table, so the first of them depends on how the set was made."""
    for taken in {min(left, key=lambda n: n % 2), max(left)}:
        yield frozenset(n + 8 * (n % 3 == len(left) % 3) for n in left if n != taken)


def test_where_the_order_decides_python_does_the_whole_search():
    problem = unmaze.Problem(frozenset(range(0, 60, 7)), drop_one, lambda left: len(left) < 3)
    counted = unmaze.count(problem, by=sum, engine="native")
    assert counted.counts == unmaze.count(problem, by=sum, engine="python").counts
    assert counted.engine == "python" and "the order of a set decides" in counted.fallback
    with pytest.raises(unmaze.InputError, match="the order of a set decides"):
        next(unmaze.solutions(problem, engine="native"))
