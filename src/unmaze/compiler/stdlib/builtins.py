"""Built-in functions over any iterable."""

import functools
import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..set_loops import takes_any_order
from ..types.base import IMPLEMENTATIONS, implements
from ..types.iterators import AnIterator, start_loop
from .inspection import MISSING, index, is_exactly, is_plain, matches, require_mirrored, special
from .unordered import (
    are_alike_if_tied,
    in_no_order,
    is_same,
    order_decides,
    require_comparable,
    require_integers,
    unordered_depth,
)

SUM_IS_COMPENSATED = sum([1e100, 1.0, -1e100]) == 1
"""Whether `sum` corrects rounding errors by Neumaier's method, as it does from Python 3.12."""
INTEGERS_ARE_COMPENSATED = sum([1e100, 1, -1e100]) == 1


@implements(all)
def all_(items: Any, /) -> bool:
    for item in items:
        if not item:
            return False
    return True


@implements(any)
def any_(items: Any, /) -> bool:
    for item in items:
        if item:
            return True
    return False


def contains(items: Any, wanted: Any) -> bool:
    for item in items:
        if matches(item, wanted):
            return True
    return False


@implements(sum)
@takes_any_order
def sum_(items: Any, /, start: Any = 0) -> Any:
    assert not isinstance(start, str)
    total, error, depth = start, 0.0, unordered_depth()
    for item in items:
        if unordered_depth() > depth:
            require_integers(total, item)
        before, total = total, total + item
        if SUM_IS_COMPENSATED and isinstance(total, (float, complex)):
            if is_exactly(total, np.float64) and not error:
                continue
            assert is_exactly(start, int, float) and is_exactly(total, float)
            is_compensated = INTEGERS_ARE_COMPENSATED or is_exactly(item, float)
            if is_exactly(before, float) and is_compensated and abs(total) < math.inf:
                error += before - total + item if abs(before) >= abs(item) else item - total + before
    return total + error if SUM_IS_COMPENSATED and is_exactly(total, float) and error else total


@implements(math.prod)
def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@implements(min)
def min_(first: Any, /, *more: Any, key: Any = None, default: Any = MISSING) -> Any:
    return extreme(lambda a, b: a < b, False, first, more, key, default)


@implements(max)
def max_(first: Any, /, *more: Any, key: Any = None, default: Any = MISSING) -> Any:
    return extreme(lambda a, b: a > b, True, first, more, key, default)


@takes_any_order
def extreme(beats: Any, is_max: bool, first: Any, more: Any, key: Any, default: Any) -> Any:
    assert not (more and default is not MISSING)
    if len(more) == 1 and key is None:
        return more[0] if beats(more[0], first) else first
    empty, tie, depth = True, None, unordered_depth()
    for item in (first, *more) if more else in_no_order(first) if key is None else first:
        rank = item if key is None else key(item)
        if empty or beats(rank, best_rank):  # type: ignore[has-type]  # noqa: F821
            best, best_rank, empty, tie = item, rank, False, None
        elif unordered_depth() > depth:
            require_comparable(best_rank)
            if is_max:
                require_mirrored(best_rank)
            may_differ = key is not None or not are_alike_if_tied(best)
            if may_differ and not beats(best_rank, rank) and not is_same(item, best):
                tie = True
    if tie:
        order_decides()
    if empty:
        if default is MISSING:
            raise ValueError
        return default
    return best


@implements(next)
def next_(items: Any, default: Any = MISSING, /) -> Any:
    if not is_exactly(items, AnIterator):
        assert default is MISSING
        return special("next", items)
    for item in items:
        return item
    if default is MISSING:
        raise StopIteration
    return default


@implements(enumerate)
def enumerate_(iterable: Any, start: int = 0) -> Iterator[Any]:
    return numbered(index(start), start_loop(iterable))


def numbered(number: int, items: Any) -> Iterator[Any]:
    for item in items:
        yield number, item
        number += 1


@implements(reversed)
def reversed_(items: Any, /) -> Any:
    if not is_plain(items, (tuple, list, str, range)):
        return special("reversed", items)
    return backwards(items, len(items))


def backwards(items: Any, length: int) -> Iterator[Any]:
    for at in range(length - 1, -1, -1):
        if isinstance(items, list) and at >= len(items):
            return
        yield items[at]


@implements(map)
def map_(function: Any, first: Any, /, *others: Any) -> Any:
    return (
        (function(*items) for items in zip(first, *others)) if others else (function(item) for item in first)
    )


@implements(filter)
def filter_(function: Any, items: Any, /) -> Any:
    return (item for item in items if (item if function is None else function(item)))


@implements((zip, "*"))
def transposed(rows: Any) -> Iterator[Any]:
    assert all(is_plain(row, (tuple, list, str, range)) for row in rows)
    return columns(rows)


def columns(rows: Any) -> Iterator[Any]:
    at = 0
    while rows and all(at < len(row) for row in rows):
        yield tuple(row[at] for row in rows)
        at += 1


@implements(functools.reduce)
def reduce(function: Any, items: Any, initial: Any = MISSING, /) -> Any:
    empty = initial is MISSING
    if initial is not MISSING:
        result = initial
    for item in items:
        result, empty = item if empty else function(result, item), False
    return result  # if there is none, Python raises


IMPLEMENTATIONS |= {
    operator.add: lambda a, b, /: a + b,
    operator.sub: lambda a, b, /: a - b,
    operator.mul: lambda a, b, /: a * b,
    operator.truediv: lambda a, b, /: a / b,
    operator.floordiv: lambda a, b, /: a // b,
    operator.mod: lambda a, b, /: a % b,
    operator.pow: lambda a, b, /: a**b,
    operator.lshift: lambda a, b, /: a << b,
    operator.rshift: lambda a, b, /: a >> b,
    operator.and_: lambda a, b, /: a & b,
    operator.or_: lambda a, b, /: a | b,
    operator.xor: lambda a, b, /: a ^ b,
    operator.contains: lambda a, b, /: b in a,
    operator.getitem: lambda a, b, /: a[b],
    operator.is_: lambda a, b, /: a is b,
    operator.is_not: lambda a, b, /: a is not b,
    operator.abs: lambda a, /: abs(a),
    operator.pos: lambda a, /: +a,
    operator.neg: lambda a, /: -a,
    operator.invert: lambda a, /: ~a,
    operator.not_: lambda a, /: not a,
}
