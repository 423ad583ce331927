"""When two floats differ only by rounding. These functions compile, with the user's code."""

from math import inf
from numbers import Rational
from typing import Any

from .problem import plain_number

NEVER_A_TIE = 2.5e-10
"""A greater difference is real, wherever floats are fine enough to show it."""
TIE_SHARE, LAST_BITS = 1e-12, 2.0**-51
PROMISE_SHARE = 1e-6
"""A bound or a heuristic may be worked out by another formula than the cost, or in single precision."""
EXACT = int, Rational


def margin(size: float) -> float:
    """The greatest difference between floats of this size that is still a tie."""
    return min(TIE_SHARE * size, max(NEVER_A_TIE, LAST_BITS * size))


def farthest_tie(number: Any, direction: int) -> Any:
    """The greatest number that ties with this one; or with the direction -1, the least."""
    if isinstance(number, float) and abs(number) < inf:
        return number + direction * margin(abs(float(number)))
    return number


def rounding_error(first: float, second: float) -> float:
    """What `first + second` lacks of the exact sum (Knuth's TwoSum)."""
    total = first + second
    part = total - first
    return (first - (total - part)) + (second - part)


def clearly_exceeds(high: Any, low: Any, share: float, size: Any = 0) -> Any:
    """Whether `high` is greater than rounding could explain.

    Rounding may account for this share of either number, or of `size`, the greatest term that went into them.
    """
    high, low = plain_number(high), plain_number(low)
    if not high > low:
        return False
    if (isinstance(high, EXACT) and isinstance(low, EXACT)) or high > 1e308 or low < -1e308 or size > 1e308:
        return True
    return float(high) - float(low) > share * max(min(abs(float(high)), abs(float(low))), float(size))
