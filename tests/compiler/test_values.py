"""Floats, strings, complex numbers, NumPy and the standard library, compiled: exactly Python's results.

A wider sweep:  SWEEP=30 uv run pytest tests/test_compiler_values.py
"""

import contextlib
import itertools
import math
import os
import random
from collections import defaultdict

import numpy as np
import pytest
from values import check, compare

import unmaze
from unmaze import Move, Problem
from unmaze.compiler.assumptions import Assumptions

pytestmark = pytest.mark.usefixtures("unoptimized")

SWEEP = int(os.environ.get("SWEEP", "1"))
SAMPLES = 30 * SWEEP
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
        np.hypot(x, n); np.hypot(x, y);
        math.hypot(x, y); math.hypot(x, n, y); math.hypot(*[x] * n); math.dist((x, y), (n, x));
        math.dist([x, y, 1], (y, n, x)); math.isclose(x, y, rel_tol=0.5); math.isclose(x, n, abs_tol=1);
        math.fsum([x, 1e16, y, n, -1e16, x * 1e-17]); math.fsum((x, y)); math.fsum([1e16, 1.0, x * 1e-20]);
        sum([x, n, y, 0.1]); min(x, n, math.inf); max([n, y]); math.floor(n);
        caught(ZeroDivisionError, lambda: (x % n, x // n));
        caught(OverflowError, lambda: round(x))
        """,
        "x, y, n",
        rows,
        most_deoptimized=0.25,
    )


def test_wide_integers_and_floats(draw):
    sizes = [draw.getrandbits(draw.randrange(1, 250)) for _ in range(SAMPLES)]
    sizes += [(2**53 + odd << 70) + nudge for odd in (1, 3) for nudge in (-1, 0, 1)] + [0, 2**63, 2**255 - 1]
    check(
        """float(n); n * 0.5; math.log(n); math.sqrt(n); int(n / 3.0); round(n * 0.75); round(n // 4, -k);
        math.comb(k + 90, k); math.perm(30, k); math.factorial(k); math.lcm(k, 12, k - 9); 2 ** (k - 9);
        math.lcm(*range(1, k)); math.gcd(*[n, 12][:k])""",
        "n, k",
        [(sign * size, draw.randrange(35)) for size in sizes for sign in (1, -1)],
        assumptions=Assumptions(widths={None: 4}, powers_are_fractions=True),
    )


def test_shifts_of_wide_integers(draw):
    places = [-1, 0, 1, 63, 64, 65, 127, 128, 190, 191, 192, 255, 300]
    words = [0, 1, -1, 5, -(2**63), 2**63 - 1]
    numbers = [sign * draw.getrandbits(bits) for bits in (60, 130, 191) for sign in (1, -1)]
    check(
        "n >> k; n >> k & 1; word << k; n & 1 << k",
        "n, word, k",
        [(n, word, k) for n, word in zip(numbers, words) for k in places],
        assumptions=Assumptions(widths={None: 3}),
        most_deoptimized=0.6,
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
        most_deoptimized=0.8,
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
        most_deoptimized=0.02,
    )


def test_formatting(draw):
    rows = [
        (draw.randint(-300, 300), some_text(draw, 4).strip(), some_float(draw)) for _ in range(2 * SAMPLES)
    ]
    check(
        """
        f"{n:02d}"; f"{n:*^+9X}"; f"{n:#06x}"; f"{n: <b}"; f"{n > 0:2}"; f"{s:^6.2}{s:04}"; f"{s!r:>7}";
        f"{x:+09.2f}"; f"{n:.0f}"; str(round(x, 3)); repr(((n,), [s, None], (), n > 0)); hex(n); oct(n);
        str((n,) * (n % 3)); "{:3}{{{name!r}".format(s, name=n); "{1}{0}{1}".format(s, n or None);
        "{}:{}".format(*[n] * 2); "%d%%%-4s" % (x, s); "%+05i" % n; "%.1f" % x; "%3s%r" % ((n,) * (n % 3))
        """,
        "n, s, x",
        [*rows, (0, "", -0.0), (1, "it's", math.inf), (-1, "\\", 1e-5), (2, "\xe9", 1e16), (5, "1", 0.125)],
        most_deoptimized=0.2,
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


def test_complex_numbers(draw):
    def part():
        return draw.choice([0.0, -0.0, 1.0, -1.0, 2.0, some_float(draw)])

    rows = [
        (complex(part(), part()), complex(part(), part()), part(), draw.randrange(4))
        for _ in range(9 * SAMPLES)
    ]
    check(
        """
        (z + w, z - w, z * w, -z, +z, z.conjugate(), abs(z), z.real, z.imag, bool(z), z**n, 1j**n); z / w;
        (z + x, x + z, z - n, n - z, z * x, n * z, n + x * 1j, complex(x, n), complex(n)); z / x; n / z;
        (z == w, z == x, n == z, z != n, {z, w, x, n} == {w, x, n}, {1: "a", 0.0: "b", 1j: "c"}.get(z));
        caught(ZeroDivisionError, lambda: x / z)
        """,
        "z, w, x, n",
        rows,
        assumptions=Assumptions(set_bits=0),
    )


def test_equal_numbers_are_one_state():
    def moves(z):
        return [after for after in (z * 1j, -z, z + 1, z.real, int(z.imag)) if abs(after) < 9]

    native, plain = (unmaze.explore(Problem(0j, moves), engine=engine) for engine in ("native", "python"))
    assert (repr(native.farthest), native.layers, native.fallback) == (
        repr(plain.farthest),
        plain.layers,
        None,
    )


NUMPY_PAIRS = [(np.int8, int), (np.float64, np.int64), (np.bool_, np.bool_)]
if SWEEP > 1:
    NUMPY_PAIRS = [
        *itertools.product([np.int64, np.int8, np.uint64, np.uint8, np.float64, np.bool_], repeat=2)
    ]
    NUMPY_PAIRS += itertools.product([np.int64, np.uint8, np.float64, np.bool_], [int, float, bool])


@pytest.mark.parametrize("classes", NUMPY_PAIRS, ids=lambda pair: "-".join(cls.__name__ for cls in pair))
def test_numpy_scalars(draw, classes):
    def some(cls):
        edges = [0, 1, 2, 3, 7, 127, 255, -1, -128, 2**53 + 1, 2**63 - 1]
        while True:
            with contextlib.suppress(OverflowError):
                return cls(draw.choice(edges + [*EDGES, some_float(draw)] * issubclass(cls, float)))

    operators = ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>", "<", "==", ">="]
    has_power = classes[0] is np.float64 or type(classes[0](1) ** classes[1](1)) is not np.float64
    shares = compare(
        "".join(f"a {sign} b;" + f"b {sign} a;" * (SWEEP > 1 or sign in "-<") for sign in operators)
        + "a ** b;" * has_power
        + "-a; abs(a); (0 < a <= b, 1 < 2 < a, not a == None, len({a, b, 1})); sum([a, b]); (5, 6)[a];"
        + "(int(a), float(a), a.item(), bool(a), math.floor(a), min(a, b)); operator.lt(b, a); ~a",
        "a, b",
        [tuple(map(some, classes)) for _ in range(SAMPLES)],
    )
    assert max(shares[text] for text in ("a + b", "a / b", "a < b", "abs(a)")) < 0.5


def test_numpy_arrays(draw):
    check(
        """
        A[i, j]; A[i][j] + 1; F[i, j] * 2; M[i, j] & (A[j, i] > 3); A[(i, j) * (i < 9)]; A[:, j].tolist();
        (A.shape, len(F), A.size); [sum(row) for row in A]; A.T[i, ::-1][1:].tolist(); math.dist(F[i], F[j]);
        (F[i].min(), A[i:].max(), M[j].any()); np.sqrt(np.abs(A[i, j])); round(F[i, j]); j in A[i];
        ROWS[i % 2][j]; [0] * A[i, 0]; f"{A[i, j]:3}{M[i, j]}"; caught(IndexError, lambda: A[i, j]);
        [*range(A[i, j])]; sum(v > j for v in A[i]); min((F[i, k], k) for k in range(3));
        np.int8(i) * np.int8(9)
        """,
        "i, j",
        [*itertools.product(range(-5, 5), repeat=2)],
        header="""
A = np.arange(-3, 9, dtype=np.int32).reshape(4, 3).T
F, M, ROWS = np.sqrt(A + 3), A % 2 == 0, [np.array([1, 2]), np.array([3, 4, 5])]
""",
    )


def test_numpy_costs_are_plain_numbers(draw):
    costs = np.array([[draw.randint(1, 200) for _ in range(30)] for _ in range(30)], np.uint8)
    cities = np.arange(30)
    trip = Problem(0, lambda a: [Move(b, costs[a, b]) for b in cities if b <= a + 3], lambda a: a == 29)
    native, plain = (
        unmaze.cheapest(trip, lambda a: (29 - cities[a]) / 4, engine=engine)
        for engine in ("native", "python")
    )
    assert (repr(native.cost), repr(native.path), native.fallback) == (
        repr(plain.cost),
        repr(plain.path),
        None,
    )
    assert type(plain.cost) is int and plain.cost > 255
