"""Random programs in the subset that compiles, and the comparison of the engines on them.

A long batch:  uv run python tests/helpers/generated.py FIRST_SEED LAST_SEED
"""

import linecache
import random
import re
import sys
from collections import Counter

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


class Writer(random.Random):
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
        return self.fill(self.choice(STATEMENTS.split(";")).strip(), 1).split("\n")

    def arguments(self):
        edges = [2**31, 2**62, 2**63 - 1, 2**63, 2**64 - 1, -(2**63), -(2**40)]

        def number():
            return self.choice(edges) if self.has_edges and self.random() < 0.2 else self.randint(-4, 9)

        items = tuple(number() for _ in range(self.randint(0, 5)))
        text = "".join(self.choices("aabXY1 ", k=self.randint(0, 4)))
        return number(), number(), self.randint(-3, 4), self.random() < 0.5, items, text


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


if __name__ == "__main__":
    tally = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        for check in check_function, check_problem:
            try:
                tally[check(seed)] += 1
            except Exception as fault:
                tally["FAILED"] += 1
                print(f"{check.__name__}({seed}): {fault!r:.1500}".replace("\\n", "\n"), flush=True)
    print(*(f"{number:6} {what}" for what, number in tally.most_common()), sep="\n")
