"""Floats, strings, complex numbers, NumPy and the standard library, compiled: exactly Python's results.

A wider sweep:  SWEEP=100 uv run pytest tests/test_compiler_values.py
"""

import itertools
import math
import os
import random
from collections import defaultdict

import pytest
from values import check

import unmaze
from unmaze import Move, Problem
from unmaze.compiler.context import Hopes

SAMPLES = 60 * int(os.environ.get("SWEEP", "1"))
EDGES = [
    0.0,
    -0.0,
    0.5,
    -1.0,
    1.0,
    2.5,
    -3.0,
    0.1,
    2.675,
    5e-324,
    1e-170,
    2.0**53,
    -(2.0**63),
    1e308,
    math.inf,
]


@pytest.fixture
def draw():
    return random.Random(1)


def some_float(draw):
    number = draw.uniform(-1, 1) * 10 ** draw.randrange(-3, 6)
    return draw.choice([number, number, round(number, draw.randrange(4)), round(number * 8) / 8])


def test_floats(draw):
    rows = [(some_float(draw), some_float(draw), draw.randint(-4, 6)) for _ in range(8 * SAMPLES)]
    rows += [(x, y, draw.randint(-25, 25)) for x, y in itertools.product([*EDGES, -math.inf], repeat=2)]
    functions = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2"
    functions += " sin sinh tan tanh sqrt fabs radians degrees isinf isnan isfinite floor ceil trunc"
    check(
        "".join(f"math.{name}(x);" for name in functions.split())
        + """
        x % y; x // y; divmod(x, n); n % x; n // x; abs(x) ** (y % 3); x ** n; x ** 2; abs(x) ** 0.5; 2 ** x;
        n ** -2; round(x); round(x, n); round(x, 2); round(n * 25, n); x.is_integer(); math.atan2(x, y);
        math.fmod(x, y); math.pow(x, n); math.log(x, y); math.log(n, 2); math.copysign(n, x); math.sqrt(n);
        math.hypot(x, y); math.hypot(x, n, y); math.hypot(*[x] * n); math.dist((x, y), (n, x));
        math.dist([x, y, 1], (y, n, x)); math.isclose(x, y, rel_tol=0.5); math.isclose(x, n, abs_tol=1);
        math.fsum([x, 1e16, y, n, -1e16, x * 1e-17]); math.fsum((x, y)); math.fsum([1e16, 1.0, x * 1e-20]);
        sum([x, n, y, 0.1]); min(x, n, math.inf); max([n, y]); math.floor(n);
        caught(ZeroDivisionError, lambda: (x % n, x // n));
        caught(OverflowError, lambda: round(x))
        """,
        "x, y, n",
        rows,
        most_given_back=0.25,
    )


def test_wide_integers_and_floats(draw):
    sizes = [draw.getrandbits(draw.randrange(1, 250)) for _ in range(SAMPLES)]
    sizes += [(2**53 + odd << 70) + nudge for odd in (1, 3) for nudge in (-1, 0, 1)] + [0, 2**63, 2**255 - 1]
    check(
        """float(n); n * 0.5; math.log(n); math.sqrt(n); int(n / 3.0); round(n * 0.75); round(n // 4, -k);
        math.comb(k + 90, k); math.perm(30, k); math.factorial(k); math.lcm(k, 12, k - 9); 2 ** (k - 9)""",
        "n, k",
        [(sign * size, draw.randrange(35)) for size in sizes for sign in (1, -1)],
        hopes=Hopes(widths={None: 4}, powers_are_fractions=True),
    )


def test_a_power_becomes_a_float_when_it_must():
    problem = Problem((0, 1), lambda s: [(s[0] + 1, 2 ** (3 - s[0]))], lambda s: s[0] == 2000)
    result = unmaze.shortest(problem, engine="native")
    assert (repr(result.path), result.fallback) == (
        repr(unmaze.shortest(problem, engine="python").path),
        None,
    )


def test_numbers_from_text(draw):
    texts = [
        "".join(draw.choices("0011279-+. _xbfZ\n\u0663", k=draw.randrange(5))) for _ in range(9 * SAMPLES)
    ]
    texts += ["inf", "-inf", "-0", "0x1f", "-0b11", "0b1", "0.1", "2.675", "123456789.012345", " -7 "]
    check(
        """int(s); int(s, 2); int(s, 16); int(s, base=36); float(s); caught(ValueError, lambda: int(s));
        caught(ValueError, lambda: float(s))""",
        "s",
        [(text,) for text in texts],
        most_given_back=0.8,
    )


def some_text(draw, longest):
    return "".join(draw.choices("aaabbAZ  ,,-+1\n\r\t", k=draw.randint(0, longest)))


def test_string_methods(draw):
    rows = [(some_text(draw, 9), some_text(draw, 2), draw.randint(-4, 11)) for _ in range(5 * SAMPLES)]
    rows += [("\xa0\xe9\u2028x\u3000 \x85", "\xe9", 1), ("a\r\n\r\nb", "\r\n", 3), ("aaa", "aa", 1)]
    check(
        """
        s.split(); s.split(t); s.split(None, n); s.split(",", maxsplit=n); s.rsplit(t, n); s.rsplit(None, n);
        s.splitlines(n > 0); s.strip(); s.strip(t); s.partition(t); s.rpartition(t); s.rfind(t, n, -1);
        caught(ValueError, lambda: s.rindex(t)); s.translate(TABLE);
        s.translate(str.maketrans("ab", "ba", ","));
        s.swapcase(); s[n].swapcase(); s.title(); s.capitalize(); s.casefold(); s.zfill(n); s.ljust(n, t);
        s.rjust(n); s.center(n, "."); s.removeprefix(t); s.removesuffix(t); s.startswith(t, n); s.isspace();
        s.startswith(("a", t), 1, n); s.endswith(t, n); s.endswith((t, "b"), None, n); s.isascii()
        """,
        "s, t, n",
        rows,
        header="TABLE = str.maketrans({'a': 'xy', 'b': None, ' ': 95, '1': '2'})",
        most_given_back=0.02,
    )


def test_formatting(draw):
    rows = [
        (draw.randint(-300, 300), some_text(draw, 4).strip(), some_float(draw)) for _ in range(2 * SAMPLES)
    ]
    check(
        """
        f"{n:02d}{n:>3}|{n:b}|{n:*^+9X}|{n:#06x}|{n: <#7o}|{n > 0:2}"; f"{s:3}|{s:^6.2}|{s:04}|{s!r:>7}";
        f"{x:.2f}|{x:+09.0f}|{n:f}"; str(round(x, 3)); repr(((n,), [s, None], (), n > 0));
        str((n,) * (n % 3));
        hex(n) + oct(n) + bin(n); "{},{:3}{{{name!r}".format(n, s, name=n); "{1}{0}{1}".format(s, n or None);
        "%d%%%-4s|%+05i|%3s|%x|%.1f|% d" % (x, s, n, n, n, x, n); "%s" % n;
        "%s-%r" % ((n,) * (n % 3)); "%02d" % n
        """,
        "n, s, x",
        [*rows, (0, "", -0.0), (1, "it's", math.inf), (-1, "\\", 1e-5), (2, "\xe9", 1e16), (5, "1", 0.125)],
        most_given_back=0.2,
    )


def test_itertools_getters_and_bisect(draw):
    rows = [
        (tuple(draw.choices(range(4), k=draw.randrange(9))), *draw.choices(range(6), k=2))
        for _ in range(2 * SAMPLES)
    ]
    check(
        """
        [*accumulate(t)]; [*accumulate(t, max, initial=n)]; [*islice(count(n, 0.5), k)];
        [*islice(cycle(t), 9)];
        [*islice(t, n, None, k)]; with_rest(t, lambda it: islice(it, n, k, 2)); [*zip(t, repeat(n))];
        [*repeat(n, k - 1)]; with_rest(t, lambda it: takewhile(bool, it)); [*dropwhile(bool, t)];
        [*zip_longest(t, range(n))]; [*zip_longest(t, "ab", [k], fillvalue=0)]; [*zip_longest(*[t] * n)];
        [(key, len([*group])) for key, group in groupby(t)]; [key for key, _ in groupby(t, lambda v: v < n)];
        [next(group) for _, group in groupby(t, key=bool)]; [*starmap(pow, zip(t, t[1:]))];
        [*compress(range(n), t)]; [*filterfalse(None, t)]; sorted(enumerate(t), key=operator.itemgetter(1));
        SOME(t); operator.attrgetter("start", "stop.real")(range(n, k)); bisect.bisect(sorted(t), n);
        bisect.bisect_left(t, n, 1, k, key=abs); inserted(sorted(t), n)
        """
        + "; [*batched(t, n)]" * hasattr(itertools, "batched"),
        "t, n, k",
        rows,
        header="""
SOME = operator.itemgetter(0, -1)
def with_rest(items, read):
    rest = iter(items + (0,) * 6)
    return [*read(rest)], [*rest]
def inserted(items, item):
    bisect.insort(items, item)
    return items
""",
    )


def test_a_road_map(draw):
    def price(km):
        return km if km % 2 < 1 else math.ceil(km)

    places = {f"{draw.random()}"[: draw.randint(3, 20)]: (draw.random(), draw.random()) for _ in range(200)}
    places |= {"": (0.0, 0.0), "X": (1, 1)}
    roads = defaultdict(dict)
    for a, b in zip([*places] * 4, draw.sample([*places] * 4, 4 * len(places))):
        roads[a][b] = roads[b][a] = {"weight": price(100 * math.dist(places[a], places[b]) + 1), "name": b}

    def moves(city):
        for neighbour, road in roads.get(city, {}).items():
            yield Move(neighbour, road["weight"], f"to {neighbour}")

    def cheapest(engine):
        trip = Problem("", moves, lambda city: city == "X")
        return unmaze.cheapest(trip, lambda city: 100 * math.dist(places[city], places["X"]), engine=engine)

    native, plain = cheapest("native"), cheapest("python")
    assert (native.cost, native.labels, native.fallback) == (plain.cost, plain.labels, None)
