"""Random programs in the subset that compiles, and the comparison of the engines on them.

A long batch:  uv run python tests/helpers/generated.py FIRST_SEED LAST_SEED [--jit]

With `--jit` the programs have side effects, and run as whole calls.
"""

import linecache
import random
import re
import sys
from collections import Counter

import transparent

import unmaze

HEADER = """
from collections import namedtuple
from math import gcd, isqrt
from itertools import combinations, pairwise, product
Point = namedtuple("Point", "x y")
RAGGED = [[3, 1], [], [4, -1, 5], [9]]
WORDS = ("ab", "", "Xy1", "c")
SEEN = {1, 2, -3, 2**40}
PAIRS = {(0, 1), (1, 1), (2, -1)}
PRICE = {"a": 1, "b": -2, "ab": 7}
NEXT = {0: (1, 2), 1: (), 2: (0,), -1: (3, 3, 3)}
from functools import reduce
from operator import xor
RULES = {2: abs, 3: lambda v: v - 1}
def clamp(v, low=-3, *, high=9):
    return low if v < low else high if v > high else v
def evens(items):
    for item in items:
        if item % 2 == 0:
            yield item
    yield from (7, 8)
def maybe(v):
    if v % 3:
        return v
"""

# For each type, its forms. <i> is an int, <b> a bool, <t> a tuple of ints, <s> a str, <l> a list of ints,
# <n> a tuple of tuples, <k> a small int, and <a> anything. <i:v> may use the new variable v.
FORMS = {
    "i": """
        <i> + <i>; <i> - <i>; <i> * <i>; <i> // <i>; <i> % <i>; <i> & <i>; <i> | <b>; <b> ^ <i>; <b> & <b>;
        <i> << <k>; <i> >> <k>; <i> >> 64; <i> ** (<k> % 4); -<i>; ~<i>; +<b>; ~(<b> + 0); <b> + <b>;
        abs(<i>); <b>; (<i> << 8) & 0xFFFFFFFFFFFFFFFF; <i> % 8; <i> // 4; <i> // -3; min(<i>, <i>);
        max(<i>, <i>, <i>); <i> or <i>; <i> and <i>; <i> if <a> else <i>; len(<t>); len(<s>); len(<l>);
        len(<n>); <t>[<k>]; <l>[<k>]; <t>[-1]; sum(<t>); sum(<i:v> for v in <t> if <b:v>); sum(<l>, <i>);
        min(<t>, default=<i>); max(<l>); max(<t>, key=lambda w: <i:w>, default=0); <t>.count(<i>);
        <t>.index(<k>); <s>.count(<s>); <s>.find(<s>); <s>.find(<s>, <k>); <l>.index(<k>, <k>);
        ord(<s>[<k>]); <i>.bit_count(); <i>.bit_length(); divmod(<i>, <i>)[<k>]; len(set(<t>));
        len({<i:v> for v in <l>}); len(set(<s>) & set(<s>)); len(set(<n>)); clamp(<i>);
        clamp(<i>, high=<i>); (lambda w, z=<i>: <i:w> + z)(<i>); PRICE.get(<s>, <i>); PRICE[<s>];
        maybe(<i>) or <i>; Point(<i>, y=<i>).y; gcd(<i>, <i>);
        (<i> * <i> + <i>) & 0xFFFF; (<i> * 0x9E3779B97F4A7C15 - <b>) & 2**64 - 1; pow(<i>, <i>, <i>);
        int(bin(<i>)[2:], 2); reduce(xor, <t>); reduce(lambda w, z: w * z, <l>, <i>);
        len(set(<t>) ^ set(<l>));
        sum(f(<i>) for f in (abs, clamp)); sum(f(<i>) * n for n, f in RULES.items());
        isqrt(<i>); int(<b>); int(str(<i>));
        next((v for v in <t> if <b:v>), <i>); len(range(<k>, <k>, <k>)); range(<k>, 9, 2)[<k>];
        sum(u * v for u, v in zip(<t>, reversed(<l>))); sum(u * v for u, v in enumerate(<t>, <k>));
        sum(u - v for u, v in combinations(<t>, 2)); sum(PRICE.values()); sum(set(<t>) - {<i>})
    """,
    "b": """
        <i> < <i>; <i> == <i>; <i> <= <i> < <i>; <i> != <i> >= <i>; not <a>; <b> and <b>; <b> or <b>;
        bool(<a>); <a> == <a>; <t> == <t>; <t> < <t>; <s> >= <s>; <l> > <l>; <n> <= <n>; <n> != <n>;
        <i> in <t>; <i> not in <l>; <s> in <s>; <t> in <n>; <i> in SEEN; <t> in PAIRS; <s> in PRICE;
        <s> in WORDS; <k> in range(<k>, <k>, <k>); <i> in {1, <i>}; <k> in [0, 2]; all(<b:v> for v in <t>);
        any(<i:v> for v in <l>); all(<n>); <s>.isupper(); <s>.islower(); <s>.isdigit(); <s>.isalpha();
        <s>.isalnum(); <s>.isspace(); <s>.startswith(<s>); <s>.endswith(<s>); maybe(<i>) is None;
        maybe(<i>) == <i>; <i> is True; set(<t>) == set(<l>); set(<t>) <= SEEN; Point(<i>, <i>) == <t>;
        isinstance(<i>, bool);
        <i> < 2.5; <i> == 4 / 2; -1.5 >= <i>; <i> <= float("inf");
        <i> in evens(<t>)
    """,
    "t": """
        (<i>,); (<i>, <i>); (<i>, <i>, <i>); (); <t> + <t>; <t> * <k>; <k> * <t>; (*<t>, <i>);
        (<i>, *<l>, *<t>); <t>[<k>:]; <t>[:<k>]; <t>[<k>:<k>]; <t>[::-1]; <t>[<k>:<k>:<k>]; <t>[::<k>];
        <t>[1:]; tuple(<l>); <n>[<k>]; tuple(<i:v> for v in <t>); tuple(sorted(<t>)); tuple(reversed(<t>));
        tuple(range(<k>)); <t> or <t>; tuple(range(<k>, <k>, <k>)); <t> if <b> else <t>; tuple(evens(<t>));
        divmod(<i>, <i>); min(<t>, <t>); max(<n>, key=len, default=()); NEXT[<k>]; NEXT.get(<i>, ());
        tuple(map(abs, <t>)); tuple(map(ord, <s>)); tuple(filter(None, <t>));
        tuple(Point(*<t>)._replace(x=<i>)); sum(<n>, ()); tuple(RAGGED[<k>])
    """,
    "s": """
        <s> + <s>; <s> * <k>; <s>[<k>]; <s>[<k>:<k>]; <s>[::-1]; WORDS[<k>]; "".join(sorted(<s>));
        <s>.join(<s>); "-".join(str(v) for v in <t>); chr(<i> % 128); <s>.upper(); <s>.lower(); str(<i>);
        bin(<i>); <s>.replace(<s>, <s>); <s> if <b> else <s>; f"{a}:{p}{s}"; max(<s>, <s>);
        "".join(reversed(<s>)); "".join(c for c in <s> if c != "a")
    """,
    "l": """
        [<i>, <i>]; []; list(<t>); [<i:v> for v in <t>]; [u + v for u in <t> for v in <l> if <b:u>];
        <l> + <l>; <l> * <k>; <l>[<k>:]; <l>[::-1]; sorted(<t>); sorted(<l>, reverse=<b>);
        sorted(<t>, key=lambda w: <i:w>); sorted(set(<t>)); RAGGED[<k>][:]; [*<t>, <i>]; <l>.copy();
        [v for row in <n> for v in row]; [v for v in (range(<k>) if <b> else reversed(<t>))];
        [y for v in <t> if (y := v - 1)]
    """,
    "n": """
        (<t>,); (<t>, <t>); <n> + <n>; <n>[<k>:]; tuple(zip(<t>, <t>)); tuple(enumerate(<t>));
        tuple(sorted(<n>)); tuple(<t:v> for v in <t>); tuple(zip(*<n>)); tuple(pairwise(<t>));
        tuple(product(<t>, <t>))
    """,
}
FORMS = {kind: [form.strip() for form in forms.split(";")] for kind, forms in FORMS.items()}
LEAVES = {
    "i": ["a", "a", "b", "b", "0", "1", "-1", "2", "7", "63"],
    "k": ["k", "k", "0", "1", "2", "-1", "-2", "3", "b % 3", "len(t) - 1"],
    "b": ["p", "p", "True", "False"],
    "t": ["t", "t", "t", "(1, 2, 3)", "(a, b)"],
    "s": ["s", "s", "s", "'a'", "'ab'", "''"],
    "l": ["m", "m", "[2, 1]"],
    "n": ["((1, 2), t)", "(t, (), t)", "()"],
}
STATEMENTS = """
    seen = set(t)\nseen.discard(<i>)\nseen.add(<i>)\nm = sorted(seen);
    a = <i>; a += <i>; b ^= <i>; a, b = <i>, a; p = <b>; t = <t>; t += <t>; s = <s>; s += <s>; m = <l>;
    m.append(<i>); m[<k>] = <i>; m[<k>] += <i>; m[0], m[-1] = m[-1], m[0]; m.extend(<t>); m += <l>;
    a = m.pop(); m.insert(<k>, <i>); m.remove(<k>); m.pop(<k>); m.reverse(); m.sort(); del m[<k>];
    del m[<k>:<k>]; m[<k>:<k>] = <t>; m[::2] = m[::2][::-1]; alias = m\nalias.append(<i>); a, *m = <t>;
    *m, a, b = <l>; a, b = <t>; t = list(t)\nt.append(<i>)\nt = tuple(t); assert <b> or k;
    grid = [m, list(t)]\ngrid[<k>].append(<i>); def add(w):\n    return w + a\na += 1\nb = add(<i>)
"""


OUTSIDE = """
import heapq, sys
from collections import defaultdict, deque
from functools import cache
class Found(Exception):
    pass
class Node:
    made = 0
    def __init__(self, value, items, next=None):
        self.value, self.items, self.next = value, items, next
        Node.made += 1
    def grow(self, v):
        self.items.append(v)
        self.value += 1
        return self
ROW, MARKS, QUEUE, GROUPS, total, best = [1, 2], {8, 0, 3}, deque([4, 5]), defaultdict(list), 0, None
GRID, TABLE, PAIR, HEAD = [ROW, [3], ROW], {1: ROW, 2: [5]}, (ROW, [6]), Node(0, ROW)
HEAD.next = Node(1, GRID[1], HEAD)
def counter(kept):
    calls = 0
    def bump(items):
        nonlocal calls, kept
        calls, kept, before = calls + 1, items, kept
        before.append(calls)
        return calls
    return bump
bump = counter(ROW)
def remember(v, memo={}):
    return memo.setdefault(v % 3, v)
@cache
def steps(n):
    global total
    total += 1
    return n if n < 2 else steps(n - 1) + steps(n - 2)
def descend(path, stop):
    if len(path) > 6:
        raise Found(path)
    path.append(len(path))
    if len(path) != stop:
        descend(path, stop)
    path.pop()
def endings(path, depth):
    yield len(path)
    for v in range(depth):
        path.append(v)
        yield from endings(path, depth - 1)
        path.pop()
"""
# <r> is a list of ints that the caller may see, <o> is a node, <z> a set, and <d> a dict of such lists.
FORMS |= {
    "r": ["TABLE.get(<k>, m)", "<o>.items", "GRID[<i> % len(GRID)]", "GROUPS[<k>]", "<r> if <b> else <r>"],
    "o": ["<o>.next or node", "<o>.grow(<i>)", "Node(<i>, <r>, <o>)", "Node(<i>, [])"],
    "z": ["<z> if <b> else <z>", "<z> | {<i>}"],
    "d": ["<d> if <b> else <d>", "dict(<d>)"],
}
LEAVES |= {
    "r": ["m", "m", "other", "ROW", "PAIR[1]", "GRID[0]"],
    "o": ["node", "node", "HEAD"],
    "z": ["marks", "MARKS"],
    "d": ["table", "TABLE"],
}
EFFECTS = """
    <r>.append(<i>); <r>.extend(<t>); <r>[-1] = <i>; <r>[0] += <i>; b = <r>.pop(); <r>.sort(); <r>.reverse();
    <r>[1:] = <t>; <r>.clear(); m = <r>; other = <r>[:]; ROW = <r>; ROW += [<i>]; GRID.append(<r>);
    GRID[0] = <r>; GRID.reverse(); heapq.heappush(<r>, <i>); a = len(<r>); p = <r> is <r>; p = <r> == <r>;
    <d>[<k>] = <r>; m = <d>.pop(<k>, m); <d>.setdefault(<k>, []).append(<i>); <d>[1] = <d>.pop(1, [0]);
    <d>.update(<d>); <d>.popitem(); <z>.add(<i>); <z>.discard(<k>); <z>.update(<r>); <r>.extend(<z>);
    b = <z>.pop(); MARKS = <z>; QUEUE.append(<i>); a = QUEUE.popleft(); QUEUE.rotate(<k>); total += <i>;
    best = <r>; best = <t>; best = <o>; best = <s>; total = total / 2; <o>.value = <i>; <o>.items = <r>;
    <o>.next = <o>; <o>.next = None; node = <o>; HEAD = <o>; <o>.note = <s>; p = <o> is <o>; a = Node.made;
    b = bump(<r>); a = remember(<i>); a = steps(<i> % 9); steps.cache_clear(); descend(<r>, <i> % 9);
    b = sum(endings(<r>, 2)); a = next(n for n in endings(<r>, 2) if n > <k>); print(<a>); print(<r>, <z>);
    print(<i>, <s>, sep="-", end=""); print(f"{total} {<d>}", file=sys.stderr);
    if <b>: raise Found(<r>, <i>); if <b>: raise ValueError(<s>); if <b>: return <r>;
    if <b>: b = (1 << 5000 + k) % 7
"""


class Writer(random.Random):
    statements = STATEMENTS.split(";")

    def expression(self, kind, depth, names=()):
        kind = self.choice("ibtsln") if kind == "a" else kind
        if kind == "k" or depth <= 0 or self.random() < 0.15:
            return f"({self.choice(LEAVES[kind] + [*names] * 4 * (kind == 'i'))})"
        return f"({self.fill(self.choice(FORMS[kind]), depth - 1, names)})"

    def fill(self, form, depth, names=()):
        def part(hole):
            return self.expression(hole[1], depth, (*names, hole[2]) if hole[2] else names)

        return re.sub(r"<([a-z])(?::(\w))?>", part, form)

    def block(self, depth, in_loop=False):
        return [line for _ in range(self.randint(1, 3)) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        def indented(head, in_loop):
            return [self.fill(head, 1), *("    " + line for line in self.block(depth - 1, in_loop))]

        roll = self.random()
        if depth and roll < 0.2:
            return indented("if <a>:", in_loop) + indented("else:", in_loop) * self.randrange(2)
        if depth and roll < 0.35:
            head = self.choice(["b in <t>", "b in evens(<t>)", "a, b in enumerate(m[:3])", "_ in range(<k>)"])
            return indented(f"for {head}:", True) + indented("else:", in_loop) * self.randrange(2)
        if depth and roll < 0.4:
            return ["j = 0", "while j < 3:", "    j += 1", *("    " + line for line in self.block(0, True))]
        if in_loop and roll < 0.6:
            return [self.fill("if <b>:", 1), "    " + self.choice(["break", "continue"])]
        return self.fill(self.choice(self.statements).strip(), 1).split("\n")

    def arguments(self):
        edges = [2**31, 2**62, 2**63 - 1, 2**63, 2**64 - 1, -(2**63), -(2**40)]

        def number():
            return self.choice(edges) if self.has_edges and self.random() < 0.2 else self.randint(-4, 9)

        items = tuple(number() for _ in range(self.randint(0, 5)))
        text = "".join(self.choices("aabXY1 ", k=self.randint(0, 4)))
        return number(), number(), self.randint(-3, 4), self.random() < 0.5, items, text


class EffectsWriter(Writer):
    """Its statements change arguments, globals and cells through aliases, print, raise, and fail a guard."""

    statements, has_edges = EFFECTS.split(";"), False

    def statement(self, depth, in_loop):
        if not depth or self.random() > 0.2:
            return super().statement(depth, in_loop)
        endings = ["except Found as found:\n    best = found.args[0]", "except LookupError:", "finally:"]
        body, handler = (["    " + line for line in self.block(depth - 1)] for _ in range(2))
        return ["try:", *body, *self.choice(endings).split("\n"), *handler]

    def call(self):
        rows = ["ROW", "ROW", "GRID[1]", "[7, 0]", "HEAD.items"]
        others = ["HEAD", "Node(2, ROW)"], ["MARKS", "{16, 1}"], ["TABLE", "{0: ROW}"]
        return f"f(*{self.arguments()}, {', '.join(map(self.choice, [rows, rows, *others]))})"


def load(source, name):
    """Run source as a notebook does: with no file, and its lines in `linecache`."""
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    names = {"__name__": "generated"}
    exec(compile(source, name, "exec"), names)
    return names


def outcome(ask):
    """What a call gives or raises, down to the types."""
    given = []
    try:
        for item in ask():
            given.append(repr(item))
    except unmaze.InputError:
        raise
    except unmaze.Stopped as stop:
        return given, stop.reason
    except Exception as error:
        return given, repr(error)
    return given, None


def agree(ask, source):
    """Compare the engines, and say whether the problem compiled."""
    expected = outcome(lambda: ask("python"))
    try:
        got = outcome(lambda: ask("native"))
    except unmaze.InputError as refusal:
        return str(refusal).rpartition(": ")[2]
    assert got == expected, f"{source.removeprefix(HEADER)}\n{expected}\n{got}"
    return "compiled"


def check_function(seed):
    """A random function on many arguments: first those that it accepts, and then one on which it raises."""
    writer = Writer(seed)
    writer.has_edges = seed % 3 == 0
    lines = writer.block(2) + ["return a, b, p, t, s, m"] if seed % 2 else [writer.fill("return <a>", 3)]
    source = (
        HEADER + "def f(a, b, k, p, t, s):\n    m = list(t)\n" + "".join(f"    {line}\n" for line in lines)
    )
    source += (
        "def moves(state):\n    if state[0] < 0:\n        return [(i, None) for i in range(len(CASES))]\n"
    )
    source += "    return [(len(CASES), (f(*CASES[state[0]]),))]\n"
    names = load(source + "def goal(state): return state[0] == len(CASES)\n", f"<function {seed}>")
    cases = [writer.arguments() for _ in range(40)]
    raises = [outcome(lambda: [names["f"](*case)])[1] is not None for case in cases]  # noqa: B023
    names["CASES"] = [c for c, bad in zip(cases, raises) if not bad] + [
        c for c, bad in zip(cases, raises) if bad
    ][:1]
    problem = unmaze.Problem((-1, None), names["moves"], names["goal"])
    return agree(lambda engine: unmaze.solutions(problem, engine=engine), source)


def check_problem(seed):
    """A random problem, under one of the verbs."""
    writer = Writer(seed)
    writer.has_edges = seed % 4 == 0
    verb = writer.choice(["count", "first", "solutions", "shortest", "count_shortest", "explore"])
    unpack = "    depth, a, b, p, t, s = state\n    k, m = a % 5 - 2, list(t)\n"
    child = "(depth + 1, <i>, <i> % 7, <b>, <t>[:4], <s>[:3])"
    source = HEADER + f"def moves(state):\n{unpack}    if depth < 4:\n"
    source += "".join(writer.fill(f"        if <b> or k: yield {child}\n", 1) for _ in range(3))
    source += writer.fill(f"def goal(state):\n{unpack}    return depth > 2 and <a>\n", 1)
    source += writer.fill(f"def key(state):\n{unpack}    return <i>, <t>, <s>\n", 1)
    names = load(source, f"<problem {seed}>")
    a, b, _, p, t, s = writer.arguments()
    key = names["key"] if verb in ("shortest", "count_shortest", "explore") and seed % 2 else None
    problem = unmaze.Problem((0, a, b, p, t, s), names["moves"], names["goal"], key=key)
    max_depth = writer.choice([None, None, None, 3])

    def ask(engine):
        result = getattr(unmaze, verb)(problem, engine=engine, max_depth=max_depth)
        shown = ["count", "solution", "path", "length", "layers", "farthest"]
        return result if verb == "solutions" else [getattr(result, name, None) for name in shown]

    return agree(ask, source)


def check_effects(seed):
    """A few calls under `jit` of a random function with side effects. Says how they ran."""
    writer = EffectsWriter(seed)
    lines = [line for _ in range(writer.randint(1, 3)) for line in writer.block(2)]
    lines = ["global ROW, MARKS, HEAD, total, best", *lines, writer.fill("return <a>, <r>, <o>, a, b, p", 0)]
    function = "def f(a, b, k, p, t, s, m, other, node, marks, table):\n"
    function += "".join(f"    {line}\n" for line in lines)
    try:
        verdict = transparent.compare(
            HEADER + OUTSIDE + function, writer.call(), writer.call(), writer.call()
        )
    except AssertionError as difference:
        raise AssertionError(f"{difference}\n{function}") from None
    assert "a fault in unmaze" not in (verdict.reason or ""), f"{verdict.reason}\n{function}"
    return (
        f"{verdict.engine}: {verdict.reason.splitlines()[0].partition(': ')[2] or verdict.reason}"
        if verdict.reason
        else "compiled"
    )


if __name__ == "__main__":
    tally = Counter()
    for seed in range(*map(int, sys.argv[1:3])):
        for check in [check_effects] if "--jit" in sys.argv else [check_function, check_problem]:
            try:
                tally[check(seed)] += 1
            except Exception as fault:
                tally["FAILED"] += 1
                print(f"{check.__name__}({seed}): {fault!r:.3000}".replace("\\n", "\n"), flush=True)
    print(*(f"{number:6} {what}" for what, number in tally.most_common()), sep="\n")
