"""NumPy's functions and methods, for small boards and vectors. Only a number is broadcast."""

import math
import operator
from collections.abc import Iterator
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from ..context import Context
from ..types.base import IMPLEMENTATIONS, Value, implements, primitive
from ..types.known import concrete, known
from ..types.numpy_arrays import (
    array_type,
    built,
    flat,
    is_owned,
    is_row,
    overwrite,
    read_only,
    reshaped,
    target,
)
from ..types.numpy_scalars import CLASSES
from ..types.unions import cases
from .inspection import LeftToPython, is_exactly, is_plain, refuse, without_handlers

NUMBERS = bool, int, float, *CLASSES
OPERATORS = "add sub mul truediv floordiv mod and or xor"


def is_array(value: Any) -> Any:
    return is_exactly(value, np.ndarray)


# New arrays


def shape_of(rows: Any) -> Any:
    if is_array(rows):
        return rows.shape
    return (len(rows), *shape_of(rows[0])) if is_exactly(rows, list, tuple, range) else ()


def leaves(rows: Any, shape: Any) -> Iterator[Any]:
    if not shape:
        yield rows
    elif is_exactly(rows, np.ndarray, list, tuple, range) and len(rows) == shape[0]:
        for row in rows:
            yield from leaves(row, shape[1:])
    else:
        raise LeftToPython


@implements(np.array)
def array(source: Any, /, dtype: Any = None) -> Any:
    if is_array(source):
        return built(source.shape, flat(source), source.dtype if dtype is None else dtype)
    if not is_exactly(source, list, tuple, range):
        refuse("a NumPy array made from {}", source)
    shape = without_handlers(shape_of, source)
    return built(shape, leaves(source, shape), dtype)


@implements(np.asarray)
def as_array(source: Any, /) -> Any:
    return source if is_array(source) else array(source)


@implements(np.copy, np.ndarray.copy)
def copy(source: Any, /) -> Any:
    return array(source)


@implements(np.ndarray.astype)
def as_type(self: Any, /, dtype: Any) -> Any:
    return array(self, float if dtype is None else dtype)


@implements(np.full.__code__)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    if not is_plain(shape, (int, np.integer, tuple, list)):
        refuse("{} as the shape of a NumPy array", shape)
    return built(
        shape, repeat(fill_value, math.prod(shape) if isinstance(shape, (tuple, list)) else shape), dtype
    )


@implements(np.zeros)
def zeros(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 0, float if dtype is None else dtype)


@implements(np.ones.__code__)  # type: ignore[attr-defined]
def ones(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 1, float if dtype is None else dtype)


@implements(np.arange)
def arange(*bounds: Any) -> Any:
    for bound in bounds:
        if not is_exactly(bound, int):
            refuse("numpy.arange of {}", bound)
    assert bounds[2:] != (0,)  # NumPy raises another error than `range` does
    return built(len(range(*bounds)), range(*bounds), int)


@implements(np.ndarray.flatten)
def flatten(self: Any, /) -> Any:
    return built(self.size, flat(self), self.dtype)


@implements(np.reshape)
def reshape_function(source: Any, shape: Any, /) -> Any:
    return reshape(source, shape)


@implements(np.ndarray.reshape)
def reshape(source: Any, first: Any, /, *lengths: Any) -> Any:
    """Reshape an array. NumPy may give a view where this makes a copy, so the copy is read-only."""
    source, shape = as_array(source), (first, *lengths) if lengths else first
    if is_owned(source):
        assert is_row(source)
        return reshaped(source, shape)
    return read_only(reshaped(flatten(source), shape))


@implements(np.ndarray.ravel, np.ravel)
def ravel(source: Any, /) -> Any:
    source = as_array(source)
    assert not is_owned(source)
    return read_only(flatten(source))


@implements(np.ndarray.__setitem__)
def set_item(self: Any, index: Any, value: Any, /) -> None:
    part = target(self, index)
    if is_exactly(value, *NUMBERS):
        overwrite(part, value)
        return
    items = array(value, self.dtype)  # a copy, since the value may overlap the target
    assert is_array(self[index]) and items.shape == part.shape
    overwrite(part, items)


# Elementwise operators


@primitive()
def result_type(code: Context, function: Value, /, *operands: Value) -> Value:
    """The dtype of a function's result, found by calling NumPy on examples of the operands."""
    arrays = [concrete(code, operand) for operand in operands]
    examples = [np.ones(1, array_type(x).item.cls) if x.cls is np.ndarray else x.cls(1) for x in arrays]
    try:
        return known(function.constant(*examples).dtype)
    except TypeError:
        code.deoptimize()


@primitive()
def elementwise(code: Context, function: Value, left: Value, right: Value, /) -> Value:
    def operand(value: Value) -> Value:
        if value.cls not in (np.ndarray, list, tuple, *NUMBERS):
            value.type.refuse("an operator on a NumPy array and {}")
        return code.call(array, value) if value.cls in (list, tuple) else value

    def apply(a: Value, b: Value) -> Value:
        with code.apart("left"):
            a = operand(a)
        with code.handling(()):
            return code.call(combined, function, a, operand(b))

    return cases(code, left, lambda a: cases(code, right, partial(apply, a)))


def combined(function: Any, a: Any, b: Any) -> Any:
    dtype = result_type(function, a, b)
    assert (a if is_array(a) else b).size  # with no items, NumPy still checks the number's range
    if not is_array(b):
        return built(a.shape, (function(item, b) for item in flat(a)), dtype)
    if not is_array(a):
        return built(b.shape, (function(a, item) for item in flat(b)), dtype)
    if a.ndim != b.ndim:
        refuse("broadcasting on {}", a)
    assert a.shape == b.shape
    return built(a.shape, map(function, flat(a), flat(b)), dtype)


def register_operator(name: str, function: Any) -> None:
    IMPLEMENTATIONS[getattr(np.ndarray, f"__{name}__")] = lambda a, b, /: elementwise(function, a, b)
    IMPLEMENTATIONS[getattr(np.ndarray, f"__r{name}__")] = lambda a, b, /: elementwise(function, b, a)

    @implements(getattr(np.ndarray, f"__i{name}__"))
    def changing(self: Any, other: Any, /) -> Any:
        result = elementwise(function, self, other)
        assert is_exactly(first_of(result), type(first_of(self)))
        overwrite(self, result)
        return self


def first_of(array: Any) -> Any:
    for item in flat(array):
        return item
    raise LeftToPython


for name in OPERATORS.split():
    register_operator(name, getattr(operator, f"__{name}__"))


def register_unary(original: Any, function: Any) -> None:
    IMPLEMENTATIONS[original] = lambda a, /: built(a.shape, map(function, flat(a)), result_type(function, a))


register_unary(np.ndarray.__neg__, operator.neg)
register_unary(np.ndarray.__pos__, operator.pos)
register_unary(np.ndarray.__abs__, abs)
register_unary(np.ndarray.__invert__, operator.invert)

SCALAR_ABS = IMPLEMENTATIONS[np.abs]


@implements(np.abs)
def absolute(value: Any, /) -> Any:
    return abs(as_array(value)) if is_exactly(value, np.ndarray, list, tuple) else SCALAR_ABS(value)


# Reductions and searches


@implements(np.ndarray.__contains__)
def contains(self: Any, wanted: Any, /) -> bool:
    if is_exactly(wanted, np.ndarray, list, tuple):
        return any(flat(elementwise(operator.eq, self, wanted)))
    return any(item == wanted for item in flat(self))


@implements(np.array_equal)
def array_equal(a: Any, b: Any, /) -> bool:
    a, b = as_array(a), as_array(b)
    return a.shape == b.shape and all(map(operator.eq, flat(a), flat(b)))


@implements(np.ndarray.any, np.any)
def any_(source: Any, /) -> Any:
    return np.bool_(any(flat(as_array(source))))


@implements(np.ndarray.all, np.all)
def all_(source: Any, /) -> Any:
    return np.bool_(all(flat(as_array(source))))


@implements(np.ndarray.sum, np.sum)
def sum_(source: Any, /) -> Any:
    source = as_array(source)
    total = first_of(zeros(1, result_type(np.sum, source)))
    if is_exactly(total, np.float64):
        refuse("NumPy's sum of {}: use sum()", total)
    for item in flat(source):
        total += item
    return total


@implements(np.count_nonzero)
def count_nonzero(source: Any, /) -> Any:
    return COUNT(sum(1 for item in flat(as_array(source)) if item))


COUNT = type(np.count_nonzero(np.ones(1)))
"""The class of `count_nonzero`'s result, which depends on NumPy's version."""


def register_extreme(name: str, extreme: Any) -> None:
    @implements(getattr(np.ndarray, name), getattr(np, name))
    def value(source: Any, /) -> Any:
        source = as_array(source)
        found = extreme(flat(source))
        if is_exactly(found, np.float64) and not found:  # whether NumPy gives 0.0 or -0.0 depends on the CPU
            assert not any(not item and math.copysign(1.0, item) < 0 for item in flat(source))
        return found

    @implements(getattr(np.ndarray, f"arg{name}"), getattr(np, f"arg{name}"))
    def position(source: Any, /) -> Any:
        return np.intp(extreme(enumerate(flat(as_array(source))), key=lambda pair: pair[1])[0])


register_extreme("min", min)
register_extreme("max", max)


def positions(array: Any) -> Iterator[Any]:
    """Yield the indices of an array's nonzero items."""
    for at, part in enumerate(array):
        if array.ndim > 1:
            yield from ((at, *rest) for rest in positions(part))
        elif part:
            yield (at,)


@implements(np.argwhere)
def argwhere(source: Any, /) -> Any:
    source = as_array(source)
    found = [*positions(source)]
    return built((len(found), source.ndim), (at for position in found for at in position), np.intp)


@implements(np.where, np.nonzero, np.ndarray.nonzero)
def nonzero(source: Any, /) -> Any:
    source = as_array(source)
    return columns(argwhere(source), source.ndim)


def columns(table: Any, count: int) -> Any:
    return (*columns(table, count - 1), table[:, count - 1]) if count else ()


@implements(np.ndarray.tolist)
def tolist(self: Any, /) -> Any:
    return [part.item() if self.ndim == 1 else part.tolist() for part in self]
