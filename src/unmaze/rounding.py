"""When two floats differ only by rounding. These functions compile, with the user's code."""

from math import inf
from typing import Any

NEVER_A_TIE = 2.5e-10
"""A greater difference is real, wherever floats are fine enough to show it."""
TIE_SHARE, LAST_BITS = 1e-12, 2.0**-51
LENIENT_SHARE = 1e-9
"""A bound or a heuristic that is worked out by another formula than the cost may be off by this share."""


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
    """Whether `high` is greater than rounding could explain, even in a sum whose terms have cancelled.

    Rounding may account for this share of either number, or of `size` if that is greater.
    """
    if not high > low:
        return False
    if not (isinstance(high, float) or isinstance(low, float)) or max(high, -low, size) > 1e308:
        return True
    scale = max(min(abs(float(high)), abs(float(low))), float(size))
    return float(high) - float(low) > max(NEVER_A_TIE, share * scale)
