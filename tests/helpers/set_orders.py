"""Code that loops over a set. Compiled code meets the members in an order of its own, and Python by hash.

All the cases, and then so many random loops:  uv run python tests/helpers/set_orders.py 1000
"""

import itertools
import random
import sys
import textwrap

import values

from unmaze.compiler.assumptions import Assumptions

ROWS = [
    (row,)
    for members in [(), (4,), (3, 5), (0, 1, 2), (2, 7, 6), (9, 1, 4, 6)]
    for row in itertools.permutations(members)
]
HEADER = """
import copy, heapq, re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from functools import cache, reduce
ORDERED = frozenset([17, 9, 1, 6, 4, 25])
@dataclass(frozen=True, order=True)
class Cell:
    x: int
    note: int = field(default=0, compare=False)
def first(s):
    for x in s: return x
@cache
def cached_first(s):
    return s[:1]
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


def cases(text, separator="\n--\n"):
    return [case.strip() for case in text.split(separator)]


ORDER_FREE = cases("""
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
--
return tour(0, frozenset(s)), sorted(subsets(frozenset(s)))
""")

ORDER_DECIDES = cases("""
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
--
return "{}".format(tuple(s))
--
return hash(tuple(s))
--
return list(dict.fromkeys(s))
--
return list(Counter(s).elements())
--
return Counter(x % 2 for x in s).most_common(1)
--
return max(Counter(x % 2 for x in s).items(), key=lambda p: p[1], default=0)
--
return dict.fromkeys(s, 0).popitem()
--
d = {x: 1 for x in s}
return next(iter(d), None)
--
d = {x: 1 for x in s}
return list({**d})
--
d = {9: 0}
d.update((x, 1) for x in s)
return list(d)
--
d = {0: 0} | {x: 1 for x in s}
return list(d.copy())
--
return list(reversed({x: 1 for x in s}))
--
d = defaultdict(list)
for x in s: d[x % 2].append(x)
return d[0], d[1]
--
d = {}
for x in s: d.setdefault(x % 2, x)
return d.get(0)
--
d = defaultdict(int)
return sum(x * (d[x % 2] + len(d)) for x in s)
--
h = []
for x in s: heapq.heappush(h, x)
return h
--
h = list(s); heapq.heapify(h)
return h
--
return heapq.nsmallest(1, s, key=lambda x: x % 2)
--
h = []
for x in s: bisect.insort(h, x, key=lambda x: x % 2)
return h
--
return bisect.bisect(list(s), 3)
--
return sorted(accumulate(s))
--
return sorted(k for k, _ in groupby(s, lambda x: x % 2))
--
return sum(compress(s, [1, 0, 1]))
--
return sum(compress(t, s))
--
return sum(dropwhile(lambda x: x < 4, s))
--
return sum(map(operator.mul, s, t))
--
return sum(a * b for a, b in zip_longest(s, t, fillvalue=0))
--
return sum(islice(cycle(s), 5))
--
return list(chain(s, t))[:1]
--
return sorted(combinations_with_replacement(s, 2))
--
return list(permutations(s))[0]
--
return list(product(s, repeat=2))[:2]
--
return sorted(zip(*[(x, -x) for x in s]))
--
return (lambda *a: a[:1])(*s)
--
return divmod(*s)
--
a, *b = s
return sum(b)
--
match list(s):
    case [a, *_]: return a
--
match tuple(s):
    case (3, 5): return 1
--
return list(s).index(6)
--
l = list(s); l.reverse()
return l
--
l = list(s); del l[0]
return sum(l)
--
l = list(s); l[0] = 0
return sum(l)
--
l = list(s); l.pop()
return sum(l)
--
l = [0, 0]; l[1:] = s
return l[:2]
--
l = [0]; l.extend(s)
return l[-1]
--
l = [0]; l += s
return l[-1]
--
return (list(s) * 2)[1:2]
--
return copy.deepcopy(list(s))[:1], copy.copy(list(s))[:1]
--
return list(s) < list(t)
--
return tuple(s) in [t]
--
return tuple(s) in {t}
--
return [tuple(s)].count(t)
--
return {t: 1}.get(tuple(s))
--
return max([tuple(s), t]) == t
--
return sum(([x] for x in s), [])
--
return sum(((x,) for x in s), ())
--
q = deque()
for x in s: q.appendleft(x)
return list(q)
--
text = ""
for x in s: text += str(x)
return text
--
row = ()
for x in s: row += (x,)
return row
--
return math.prod(x + 0.1 for x in s)
--
return max((frozenset({x}) for x in s), default=0)
--
return min((x if x != 6 else None for x in s), default=0)
--
n = 0
for x in s: n = x - n
return n
--
n = 7
for x in s: n = n // (x + 1) + x
return n
--
n = 0
for x in s: n |= x; n &= x + 3
return n
--
n = 0
for x in s: n += n + x
return n
--
n = m = 0
for x in s: n += x; m += n
return m
--
n = 5
for x in s: n = max(n, x); n = min(n, x + 1)
return n
--
n = None
for x in s: n = n or x
return n
--
n = None
for x in s:
    if n is None: n = x
return n
--
x = -1
for x in s: pass
return x
--
y = -1
any((y := x) > 2 for x in s)
return y
--
total = 0
for x in s:
    try: total += 6 // (x - 1)
    except ZeroDivisionError: return total
--
try:
    for x in s: (1, 2)[x] // x
except IndexError: return 1
except ZeroDivisionError: return 2
--
n = 0
try:
    for x in s: n += 1; assert x != 6
except AssertionError: return n
--
def gen():
    yield from s
return next(gen(), 0)
--
def gen():
    for x in s:
        yield x
        if x == 6: return
return sum(gen())
--
def gen():
    for x in s:
        yield x
        yield 0
return sum(i * x for i, x in enumerate(gen()))
--
items = iter(s)
6 in items
return sum(items)
--
items = (x for x in s)
any(x == 6 for x in items)
return sum(items)
--
return 1 in (6 // x for x in s)
--
rest = set(s)
for x in s:
    if x in rest: rest -= {x + 1, x - 1}
return sorted(rest)
--
rest = set(s)
for x in s:
    if {x} <= rest: rest -= {x + 1, x - 1}
return sorted(rest)
--
rest = set(s)
for x in s:
    if len(rest) > 1: rest.remove(x)
return sorted(rest)
--
rest = set(s)
for x in s:
    if not rest.isdisjoint({x + 1}): rest.discard(x)
return sorted(rest)
--
rest = set()
for x in s: rest |= {x}; rest &= {x, 6}
return sorted(rest)
--
rest = set()
for x in s: rest ^= {x, 1}; rest.add(1)
return sorted(rest)
--
rest = set()
for x in s: rest |= {y + x for y in rest} | {x}
return sorted(rest)
--
rest, total = set(), 0
for x in s: rest.add(x); total += sum(rest.copy())
return total
--
rest = frozenset()
for x in s: rest = frozenset({x}) - rest | frozenset({x + 1}) & rest
return sorted(rest)
--
rest = frozenset(s)
for x in s: rest = (rest | {x}) - {x + 1}
return sorted(rest)
--
rest = set()
for x in s: rest.clear(); rest.add(x)
return sorted(rest)
--
rest = set()
for x in s: rest |= {1} if x % 2 else {True}
return sorted(rest)
--
rest = {True}
for x in s: rest &= {1} if x % 2 else {True}
return sorted(rest)
--
return sorted({(0.0 if x % 2 else -0.0) for x in s})
--
return sorted({(x % 2 == 1 or 1,) for x in s})
--
return [c.note for c in {Cell(0, x) for x in s}]
--
return sorted(c.note for c in sorted(Cell(0, x) for x in s)[:1])
--
for x in s: s.discard(x + 1)
return sorted(s)
--
for x in s: s.remove(x); s.add(x + 8)
return sorted(s)
--
total = 0
while s: total = 2 * total + s.pop()
return total
--
board = [0] * 11
for x in s: board[x] = board[x + 1] + 1
return board
--
board = [0] * 11
for x in s: board[x], board[x + 1] = board[x + 1], x
return board
--
board = [0] * 3
for x in s: board[x % 2] = x; board[x % 2 - 2] += 1
return board
--
board = [0] * 2
for x in s: board[0 if x % 2 else -2] = x
return board
--
board = [1, 1]
for x in s:
    if x % 2: board[0] += x
    else: board[0] *= x
return board
--
row = [0]; grid = [row, row]
for x in s: grid[x % 2][0] = x
return row
--
return first(frozenset(s))
--
return cached_first(tuple(s))
--
return list(ORDERED & s), list(ORDERED | s)
--
return list(ORDERED.copy()), list(set(ORDERED))
--
return list(ORDERED if len(t) > 2 else frozenset(s))
--
return list({6, 9, 1, 17, 4})
--
return list(set((6, 9, 1, 17, 4)))
--
return list({x: 0 for x in t}.keys() & ORDERED)
--
return list({x: 0 for x in t}.keys() - {0})
--
return re.sub("1", "", "".join(map(str, s)))
--
return Cell(*s).x
--
box = Box(); box.last = list(s)
return box.last[:1]
--
return [list(s)][0][:1], {0: tuple(s)}[0][:1]
--
l = list(t) if len(t) == 1 else list(s)
return l[:1]
--
l = []; m = l; l.extend(s)
return m[:1]
--
l = list(s); m = l[:]; l.sort()
return m
--
l = list(s); l.sort(key=lambda x: x % 2)
return l
--
l = list(s); l.remove(6); l.insert(1, 0); l.remove(l[0])
return sorted(l)
--
l = [x if x % 2 else 1.0 for x in s]; l.remove(1)
return sorted(map(str, l))
--
return reduce(max, (x if x % 2 else 1.0 for x in s), 0)
--
return np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])[list(s)[0]]
--
return list(filter(None, s))[:1], list(map(abs, s))[:1]
--
return list(starmap(pow, combinations(s, 2)))
--
return sum(starmap(operator.sub, combinations(s, 2)))
--
return {pair for pair in combinations(s, 2)} == {t}
--
return sorted(dict(combinations(s, 2)))
""")

STEPS = cases(
    """
n += x; n -= m; n *= 2; n ^= x; n |= x; n = x; n = 1; n = max(n, x); m = min(m, x); m += n; m += 1; m = 1;
a.add(x); a.add(n); a.discard(x + 1); a |= {x % 3}; a -= {x - 1}; a &= {x, 1, 6}; a ^= {x % 2};
a = a | {x}; a = b; b.add(x % 4); b.remove(x); b |= a; b = b - {x + 1}; n += len(a); f |= {x};
f -= {x + 1}; f ^= {x % 2}; row[x % 3] += x; row[x % 3] = x; row[x % 3] = 1; row[0] += row[1];
out.append(x); out.append(n); out.clear(); d[x % 3] = x; d[x] = n; d[x % 2] = d.get(x % 2, 0) + x;
d.pop(x - 1, 0); n += 6 // (x - 1); break; continue; return x; return -1; return n
""",
    ";",
)
TESTS = cases(
    """
x % 2; x > 3; x == 6; n > 3; x > n; m; x + 1 in a; x - 1 in b; x in f; a; a <= b; row[x % 3]; out;
x % 3 in d
""",
    ";",
)


def random_loop(seed):
    """A few steps, of which each may commute with itself and yet not with the others."""
    draw, lines = random.Random(seed), []
    for step in draw.sample(STEPS, draw.randint(1, 3)):
        lines.append(f"if {draw.choice(TESTS)}: " * (draw.random() < 0.5) + step)
    if draw.random() < 0.2:
        lines = [f"for x in {draw.choice(['s', 'f', '(x, x + 1)'])}:", *(f"    {line}" for line in lines)]
    loop = textwrap.indent("\n".join(lines), "        ")
    return f"""
n, m, row, out, d, a, f = 0, 5, [0, 0, 0], [], {{}}, {{1, 6}}, frozenset(t[1:])
b = {draw.choice(["a", "set(s)", "a if len(t) == 3 else set(s)"])}
try:
    for x in s:
{loop}
except {draw.choice(["ZeroDivisionError", "KeyError", "OSError"])}: m += 1
return n, m, row, sorted(out), sorted(d.items()), sorted(a), sorted(b), sorted(f)
"""


def defined(bodies):
    """A call of each body, and the source of them all."""
    bodies = [textwrap.indent(f"s = set(t)\n{body}", "    ") for body in bodies]
    source = "".join(f"def case{at}(t):\n{body}\n" for at, body in enumerate(bodies))
    return "; ".join(f"case{at}(t)" for at in range(len(bodies))), HEADER + source


def compare(bodies, set_bits):
    """Each is refused, or gives back at least the rows on which it would differ. How many compile?"""
    compiling = []
    for body in bodies:
        calls, source = defined([body])
        if reason := values.refusal(calls, "t", ROWS, source, Assumptions(set_bits=set_bits)):
            assert "over a set" in reason or "of a set" in reason, (body, reason)
        else:
            compiling.append(body)
    calls, source = defined(compiling)
    values.compare(calls, "t", ROWS, source, Assumptions(set_bits=set_bits))
    return len(compiling)


if __name__ == "__main__":
    bodies = [*ORDER_FREE, *ORDER_DECIDES, *map(random_loop, range(int(sys.argv[1])))]
    for at, set_bits in itertools.product(range(0, len(bodies), 20), (512, 0)):
        print(f"from case {at}, with {set_bits} bits: {compare(bodies[at : at + 20], set_bits)} compile")
