"""NumPy's reductions, products, searches and sorting."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ..types.base import implements
from ..types.floats import multiply_add, square_root
from ..types.numpy_arrays import built, diagonal, flat, moved_last, shape_with, together
from .inspection import MISSING, index, is_exactly, is_known, refuse, without_handlers
from .numpy_arrays import (
    as_array,
    as_line,
    as_rows,
    cast,
    full,
    item_class,
    named,
    result_type,
    with_positions,
)
from .numpy_operators import chosen, on_operands

COUNT = type(np.count_nonzero(np.ones(1)))
"""The class of `count_nonzero`'s result, which depends on NumPy's version."""
UNIT = 2.0**-10
"""Multiples of this add up exactly in any order, while they are small."""


def lanes(source: Any) -> Iterator[Any]:
    """Yield an array's views along its last axis."""
    if source.ndim == 1:
        yield source
    else:
        for part in source:
            yield from lanes(part)


def reduced(function: Any, dtype: Any, source: Any, axis: Any, keepdims: Any) -> Any:
    """Apply a function of an array to all of the source, or to each lane along an axis."""
    if not (is_known(keepdims) and is_exactly(keepdims, bool)):
        refuse("keepdims of {} that is not a constant", keepdims)
    if axis is None:
        return full((1,) * source.ndim, function(source), dtype) if keepdims else function(source)
    moved = moved_last(source, axis)
    if source.ndim == 1 and not keepdims:
        return cast(function(source), dtype)
    shape = shape_with(source, axis, 1) if keepdims else moved.shape[:-1]
    return built(shape, (function(lane) for lane in lanes(moved)), dtype)


def register_reduction(name: str, function: Any, needs_items: bool = False) -> None:
    original = getattr(np, name)

    @named(name, *[f"a{name}"] * (name in ("min", "max")))
    def reduction(source: Any, /, axis: Any = None, *, keepdims: Any = False) -> Any:
        items = as_rows(source) if axis is None and not keepdims else as_array(source)
        assert items.size or not needs_items
        is_line_of_floats = items.ndim == 1 and item_class(items) is np.float64 and keepdims is False
        if original is np.sum and is_line_of_floats and ADDS_IN_BLOCKS and len(items) <= LONGEST_BLOCK:
            return np.float64(sum_of_block(items if axis is None else moved_last(items, axis)))
        return without_handlers(reduced, function, dtype_of(original, items), items, axis, keepdims)


def dtype_of(function: Any, source: Any) -> Any:
    return np.intp if function is np.count_nonzero else result_type(function, source)


def total(items: Any, dtype: Any) -> Any:
    """A sum. NumPy adds floats in an order of its own, so guards check that every order gives the same."""
    result = cast(0, dtype)
    if not is_exactly(result, np.float64):
        for item in items:
            result += item
        return result
    size, terms, is_exact, zeros = 0.0, 0, True, 0
    for item in items:
        term = float(item)
        result += term
        if abs(term) < math.inf:
            size += abs(term)
            terms, is_exact = terms + (term != 0.0), is_exact and (term / UNIT).is_integer()
        zeros |= 1 if not term and math.copysign(1.0, term) < 0 else 2
    assert size < 2.0**52 * UNIT and (is_exact or terms <= 2 or abs(result) == math.inf)
    assert zeros != 1  # the sum of -0.0 alone depends on NumPy's version
    return result


def sum_of_block(line: Any) -> float:
    """The sum of a short line of floats, in NumPy's order: eight running sums, their tree, and the rest."""
    sums, whole = [0.0] * 8, len(line) & ~7
    for at in range(whole):
        sums[at & 7] += float(line[at])
    result = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]))
    for at in range(whole, len(line)):
        result += float(line[at])
    assert abs(result) < math.inf or any(abs(item) == math.inf for item in line)  # or NumPy warns
    return result


LONGEST_BLOCK = 128
ADDS_IN_BLOCKS = all(
    repr(sum_of_block(line)) == repr(float(line.sum()))
    for line in (-np.zeros(1), -np.zeros(9), *(np.tan(np.arange(1.0, n)) ** 5 for n in (6, 8, 14, 31, 129)))
)


def product(source: Any) -> Any:
    result = cast(1, result_type(np.prod, source))
    if is_exactly(result, np.float64):
        refuse("NumPy's product of {}: use math.prod()", result)
    for item in flat(source):
        result *= item
    return result


def extreme(choose: Any, source: Any) -> Any:
    found = choose(flat(source))
    if is_exactly(found, np.float64) and not found:
        require_no_negative_zero(source)
    return found


def require_no_negative_zero(source: Any) -> None:
    """Whether NumPy prefers 0.0 or -0.0 depends on the CPU."""
    if item_class(source) is np.float64:
        assert not any(not item and math.copysign(1.0, item) < 0 for item in flat(source))


def position_of(choose: Any, source: Any) -> Any:
    return np.intp(choose(enumerate(flat(source)), key=lambda pair: pair[1])[0])


register_reduction("any", lambda a: np.bool_(any(flat(a))))
register_reduction("all", lambda a: np.bool_(all(flat(a))))
register_reduction("count_nonzero", lambda a: COUNT(sum(1 for item in flat(a) if item)))
register_reduction("sum", lambda a: total(flat(a), result_type(np.sum, a)))
register_reduction("mean", lambda a: total(flat(a), np.float64) / a.size, needs_items=True)
register_reduction("prod", product)
register_reduction("min", lambda a: extreme(min, a), needs_items=True)
register_reduction("max", lambda a: extreme(max, a), needs_items=True)
register_reduction("argmin", lambda a: position_of(min, a), needs_items=True)
register_reduction("argmax", lambda a: position_of(max, a), needs_items=True)
named("trace")(lambda source, /: diagonal(as_array(source)).sum())


@named("cumsum")
def running_totals(source: Any, /) -> Any:
    items = as_array(source)
    dtype = result_type(np.cumsum, items)
    return built(items.size, accumulate(cast(item, dtype) for item in flat(items)), dtype)


# Products


@implements(np.dot, np.ndarray.dot, np.matmul, np.ndarray.__matmul__)
def dot(left: Any, right: Any, /) -> Any:
    a, b = as_array(left), as_array(right)
    if a.ndim > 2 or b.ndim > 2:
        refuse("a product of {} with more than two dimensions", a)
    assert a.shape[-1] == len(b)
    dtype = result_type(np.dot, a, b)
    if a.ndim == b.ndim == 1:
        return inner(a, b, dtype)
    items = (inner(row, column, dtype) for row in lanes(a) for column in lanes(b.T))
    return built(a.shape[:-1] + b.shape[1:], items, dtype)


implements(np.ndarray.__rmatmul__)(lambda right, left, /: dot(left, right))


def inner(a: Any, b: Any, dtype: Any) -> Any:
    return total((times(cast(x, dtype), cast(y, dtype)) for x, y in together(a.shape, a, b)), dtype)


def times(x: Any, y: Any) -> Any:
    """A product that must be exact, since NumPy may not round it before it adds."""
    if is_exactly(x, np.float64):
        assert not multiply_add(x, y, -(x * y)) and (not (x and y) or abs(x * y) >= UNIT)
    return x * y


@implements(np.linalg.norm)
def norm(source: Any, /, ord: Any = None) -> Any:
    line = as_line(as_array(source))
    if ord is not None:
        assert as_array(source).ndim == 1 and (ord == 1 or ord == 2)
        if ord == 1:
            return total((abs(float(item)) for item in line), np.float64)
    return np.float64(square_root(inner(line, line, np.float64)))


# Searches


@implements(np.argwhere)
def argwhere(source: Any, /) -> Any:
    items = as_array(source)
    found = (at for position, item in with_positions(items) if item for at in position)
    return built((sum(1 for item in flat(items) if item), items.ndim), found, np.intp)


@implements(np.nonzero, np.ndarray.nonzero)
def nonzero(source: Any, /) -> Any:
    items = as_array(source)
    return columns(argwhere(items), items.ndim)


def columns(table: Any, count: int) -> Any:
    return (*columns(table, count - 1), table[:, count - 1]) if count else ()


@implements(np.where)
def where(test: Any, yes: Any = MISSING, no: Any = MISSING, /) -> Any:
    return nonzero(test) if yes is MISSING else on_operands(chosen, None, test, yes, no)


implements(np.flatnonzero)(lambda source, /: nonzero(as_line(source))[0])


@implements(np.unravel_index)
def unravel_index(at: Any, /, shape: Any) -> Any:
    assert is_exactly(shape, tuple) and not is_exactly(at, bool)
    if not is_known(len(shape)) or len(shape) != 2:
        refuse("numpy.unravel_index with {} that is not a pair", shape)
    rows, length = index(shape[0]), index(shape[1])
    assert length > 0 and 0 <= index(at) < rows * length < 1 << 62
    return np.intp(index(at) // length), np.intp(index(at) % length)


# Sorting


def in_order(line: Any) -> Any:
    require_no_negative_zero(line)
    return sorted(line.tolist())


@implements(np.ndarray.sort)
def sort_in_place(self: Any, /, axis: Any = -1) -> None:
    for lane in lanes(moved_last(self, axis)):
        lane[:] = built(len(lane), in_order(lane), self.dtype)


@implements(np.sort)
def sort(source: Any, /, axis: Any = -1) -> Any:
    result = np.array(source)
    sort_in_place(result, axis)
    return result


@named("argsort")
def argsort(source: Any, /, *, kind: Any = None) -> Any:
    line = as_array(source)
    if line.ndim > 1:
        refuse("argsort of {} with more than one dimension", line)
    values = line.tolist()
    order = sorted(range(len(values)), key=lambda at: values[at])
    is_stable = kind is not None and kind in ("stable", "mergesort")  # otherwise ties depend on the CPU
    assert is_stable or (kind is None and all(values[a] != values[b] for a, b in pairwise(order)))
    return built(len(order), order, np.intp)


@implements(np.bincount)
def bincount(source: Any, /, *, minlength: Any = 0) -> Any:
    line = as_array(source)
    assert line.ndim == 1 and issubclass(item_class(line), np.signedinteger) and line.size and line.min() >= 0
    assert is_exactly(minlength, int) and minlength >= 0
    counts = np.zeros(max(int(line.max()) + 1, minlength), np.intp)
    for item in line:
        counts[item] += 1
    return counts


@implements(np.unique)
def unique(source: Any, /) -> Any:
    line = as_line(as_array(source))
    values = in_order(line)
    kept = [value for at, value in enumerate(values) if not at or value != values[at - 1]]
    return built(len(kept), kept, line.dtype)
