"""The methods of floats, and `math`'s functions of them, with Python's results to the bit."""

import math
from typing import Any

from ..types.base import IMPLEMENTATIONS, implements
from ..types.floats import LIBM, as_float, multiply_add, round_down, round_to_even, round_up, square_root
from .inspection import MISSING, index, is_exactly, is_plain, special
from .numbers import EXACT_POWERS, is_number

natural_log = LIBM["log"]
MOST_DIMENSIONS = 1000

for name in LIBM.keys() - {"log", "hypot"}:
    IMPLEMENTATIONS[vars(math)[name]] = LIBM[name]

IMPLEMENTATIONS |= {
    math.sqrt: lambda x, /: square_root(x),
    math.fabs: lambda x, /: abs(as_float(x)),
    math.radians: lambda x, /: as_float(x) * (math.pi / 180.0),
    math.degrees: lambda x, /: as_float(x) * (180.0 / math.pi),
    math.isinf: lambda x, /: abs(as_float(x)) == math.inf,
    math.isfinite: lambda x, /: abs(as_float(x)) < math.inf,
    math.isnan: lambda x, /: as_float(x) != as_float(x),
    math.trunc: lambda x, /: special("trunc", x),
    math.floor: lambda x, /: special("floor", x if rounds_itself(x) else as_float(x)),
    math.ceil: lambda x, /: special("ceil", x if rounds_itself(x) else as_float(x)),
    float.__floor__: lambda x, /: int(round_down(x)),
    float.__ceil__: lambda x, /: int(round_up(x)),
    float.is_integer: lambda x, /: math.isfinite(x) and round_down(x) == x,
    float.imag: lambda x, /: 0.0,
    int.imag: lambda n, /: 0,
    float.__mod__: lambda a, b, /: remainder(a, as_float(b)) if is_operand(b) else NotImplemented,
    float.__rmod__: lambda b, a, /: remainder(as_float(a), b) if is_operand(a) else NotImplemented,
    float.__floordiv__: lambda a, b, /: quotient(a, as_float(b)) if is_operand(b) else NotImplemented,
    float.__rfloordiv__: lambda b, a, /: quotient(as_float(a), b) if is_operand(a) else NotImplemented,
}

if hasattr(int, "is_integer"):
    IMPLEMENTATIONS[vars(int)["is_integer"]] = lambda n, /: True


def is_operand(value: Any) -> bool:
    return isinstance(value, (int, float))


def rounds_itself(value: Any) -> Any:
    """Whether `floor` and `ceil` call the value's own method, and do not convert it to a float first."""
    return is_exactly(value, int, bool, float) or not is_number(value)


def remainder(a: float, b: float) -> float:
    """Python's `a % b`, which has the sign of the divisor. C's `fmod` has that of the dividend."""
    if not b:
        return a / b
    rest = math.fmod(a, b)
    return math.copysign(0.0, b) if not rest else rest + b if (b < 0.0) != (rest < 0.0) else rest


def quotient(a: float, b: float) -> float:
    exact, rest = a / b, math.fmod(a, b)
    nearly = (a - rest) / b
    if rest and (b < 0.0) != (rest < 0.0):
        nearly -= 1.0
    if not nearly:
        return math.copysign(0.0, exact)
    whole: float = round_down(nearly)
    return whole + 1.0 if nearly - whole > 0.5 else whole


@implements(float.__round__)
def round_(self: float, digits: Any = None, /) -> Any:
    if digits is None:
        return int(round_to_even(self))
    places = index(digits)
    assert abs(places) < len(EXACT_POWERS)
    power = EXACT_POWERS[abs(places)]
    if places >= 0 and abs(self) * power >= 2.0**54:  # the float has no digits beyond that place
        return self
    return units(self, places) / power if places >= 0 else units(self, places) * power


def units(number: float, places: int) -> float:
    """The integer nearest to the exact `number * 10**places`. The rounding error decides an apparent tie."""
    power = EXACT_POWERS[abs(places)]
    scaled = number * power if places >= 0 else number / power
    assert abs(scaled) < 2.0**52
    lost = multiply_add(number, power, -scaled) if places >= 0 else multiply_add(-scaled, power, number)
    nearest = round_to_even(scaled)
    is_false_tie = lost and abs(nearest - scaled) == 0.5
    return math.copysign(scaled + math.copysign(0.5, lost) if is_false_tie else nearest, number)


@implements(math.log)
def log(x: Any, base: Any = MISSING, /) -> Any:
    return natural_log(x) if base is MISSING else natural_log(x) / natural_log(base)


@implements(math.isclose)
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    x, y, relative, absolute = as_float(a), as_float(b), as_float(rel_tol), as_float(abs_tol)
    if relative < 0.0 or absolute < 0.0:
        raise ValueError
    if x == y or math.isinf(x) or math.isinf(y):
        return x == y
    gap = abs(y - x)
    return gap <= abs(relative * y) or gap <= abs(relative * x) or gap <= absolute


@implements(math.hypot)
def hypot(*coordinates: Any) -> float:
    return norm(coordinates)


@implements(math.dist)
def dist(p: Any, q: Any, /) -> float:
    first, second = coordinates_of(p), coordinates_of(q)
    assert len(first) == len(second)
    if len(first) == 2:
        return norm((as_float(first[0]) - as_float(second[0]), as_float(first[1]) - as_float(second[1])))
    return norm(as_float(a) - as_float(b) for a, b in zip(first, second))


def coordinates_of(point: Any) -> Any:
    """A point as a tuple. Like `math.dist`, this ignores the methods of a tuple's subclass."""
    return tuple(tuple.__iter__(point) if isinstance(point, tuple) and not is_plain(point, tuple) else point)


@implements((math.hypot, "*"))
def norm(coordinates: Any) -> float:
    """The correctly rounded length of a vector, computed with twice a float's precision.

    Python's method differs by version, but is always exact to about 100 bits before it rounds. So both agree
    unless the length is almost halfway between two floats, and that case deoptimizes.
    """
    high, low, count = 0.0, 0.0, 0
    for coordinate in coordinates:
        x = as_float(coordinate)
        square = x * x
        larger, smaller = max(high, square), min(high, square)
        high, count = larger + smaller, count + (x != 0.0)
        low += larger - high + smaller + multiply_add(x, x, -square)
    if not count:
        return 0.0
    assert count <= MOST_DIMENSIONS and 2.0**-800 < high < 2.0**800
    root: float = square_root(high)
    correction: float = (multiply_add(-root, root, high) + low) / (2.0 * root)
    margin = root * 2.0**-80
    assert root + (correction - margin) == root + (correction + margin)
    return root + correction


@implements(math.fsum)
def fsum(items: Any, /) -> float:
    """Sum by Shewchuk's method, which keeps the exact sum as non-overlapping floats, the least first."""
    partials: list[float] = []
    for item in items:
        x, kept = as_float(item), 0
        for at in range(len(partials)):
            x, lost = two_sum(x, partials[at])
            if lost:
                partials[kept] = lost
                kept += 1
        assert not math.isinf(x)
        partials[kept:] = (x,) * (x != 0.0)
    total, lost = 0.0, 0.0
    while partials and not lost:
        total, lost = two_sum(total, partials.pop())
    if partials and (lost < 0.0) == (partials[-1] < 0.0) and total + 2.0 * lost - total == 2.0 * lost:
        total += 2.0 * lost  # it was not a tie after all
    return total


def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum of two floats, and its exact rounding error."""
    total = a + b
    return total, a - total + b if abs(a) >= abs(b) else b - total + a
