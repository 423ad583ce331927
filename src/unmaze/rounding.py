"""Tests of whether floats differ only by rounding. They are also compiled, with the user's code."""

from math import inf
from numbers import Rational
from typing import Any

from .problem import plain_number

NEVER_A_TIE = 2.5e-10
"""A greater difference is never a tie, unless the floats are so large that it is in their last bits."""
TIE_SHARE, LAST_BITS = 1e-12, 2.0**-51
PROMISE_SHARE = 1e-6
"""The relative tolerance for a bound or heuristic, which may use another formula or single precision."""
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
    """The exact sum minus the rounded `first + second` (Knuth's TwoSum)."""
    total = first + second
    part = total - first
    return (first - (total - part)) + (second - part)


def clearly_exceeds(high: Any, low: Any, share: float, size: Any = 0) -> Any:
    """Whether `high` exceeds `low` by more than rounding could explain.

    `share` is the tolerance, relative to the numbers or to `size`, the largest term that went into them.
    """
    high, low = plain_number(high), plain_number(low)
    if not high > low:
        return False
    if (isinstance(high, EXACT) and isinstance(low, EXACT)) or high > 1e308 or low < -1e308 or size > 1e308:
        return True
    return float(high) - float(low) > share * max(min(abs(float(high)), abs(float(low))), float(size))
