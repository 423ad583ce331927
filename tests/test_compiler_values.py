"""Floats, strings, complex numbers, NumPy and the standard library, compiled: exactly Python's results.

A wider sweep:  SWEEP=100 uv run pytest tests/test_compiler_values.py
"""

import math
import os
import random
from itertools import product

import pytest
from values import check

import unmaze
from unmaze import Problem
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
    rows += [(x, y, draw.randint(-25, 25)) for x, y in product([*EDGES, -math.inf], repeat=2)]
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
