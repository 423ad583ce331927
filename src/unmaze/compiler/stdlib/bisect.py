"""The `bisect` module: binary search in a sorted sequence."""

import bisect
from typing import Any

from ..types.base import implements
from .inspection import index, is_exactly


@implements(bisect.bisect_left)
def bisect_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    return first_where(lambda rank: not rank < x, a, lo, hi, key)


@implements(bisect.bisect_right)
def bisect_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    return first_where(lambda rank: x < rank, a, lo, hi, key)


def first_where(is_past: Any, items: Any, start: int, stop: int | None, key: Any) -> int:
    assert is_exactly(items, tuple, list, str, range)
    low: int = index(start)
    high: int = len(items) if stop is None else index(stop)
    assert 0 <= low < 1 << 62 and 0 <= high < 1 << 62
    while low < high:
        middle = (low + high) >> 1
        if is_past(items[middle] if key is None else key(items[middle])):
            high = middle
        else:
            low = middle + 1
    return low


@implements(bisect.insort_left)
def insort_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


@implements(bisect.insort_right)
def insort_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)
