"""NumPy's operators and functions that work item by item. They broadcast their operands."""

import math
import operator
from typing import Any

import numpy as np

from ..context import Context
from ..types.base import IMPLEMENTATIONS, Value, implements, primitive
from ..types.floats import round_down, round_up
from ..types.numpy_arrays import built, common_shape, flat, together
from ..types.numpy_indexing import overwrite
from ..types.unions import cases
from .inspection import is_exactly, is_known, refuse
from .numpy_arrays import SCALARS, array, as_array, cast, is_array, item_class, named, result_type

OPERATORS = "add sub mul truediv floordiv mod and or xor lshift rshift"
SCALAR_ABS, SCALAR_ROOT = IMPLEMENTATIONS[np.abs], IMPLEMENTATIONS[np.sqrt]


@primitive()
def on_operands(code: Context, write: Value, function: Value, /, *operands: Value) -> Value:
    """Call `write(function, *operands)` for each class of the operands. Each is then an array or a number."""

    def apply(done: tuple[Value, ...]) -> Value:
        if len(done) == len(operands):
            return code.call(write.constant, function, *done)
        return cases(code, operands[len(done)], lambda case: apply((*done, operand(case, len(done)))))

    def operand(value: Value, at: int) -> Value:
        if value.cls not in (np.ndarray, list, tuple, *SCALARS):
            value.type.refuse("an operator of NumPy's on {}")
        with code.apart(at):
            return code.call(array, value) if value.cls in (list, tuple) else value

    with code.handling(()):
        return apply(())


def elementwise(function: Any, left: Any, right: Any) -> Any:
    return on_operands(by_operator, function, left, right)


def by_operator(function: Any, *operands: Any) -> Any:
    return mapped(function, result_type(function, *operands), *operands)


def mapped(function: Any, dtype: Any, *operands: Any) -> Any:
    shape = common_shape(*operands)
    if not shape:
        return cast(function(*operands), dtype)
    result = built(shape, (function(*items) for items in together(shape, *operands)), dtype)
    require_in_range(result, *operands)
    return result


def require_in_range(result: Any, first: Any, *others: Any) -> None:
    """With no items, NumPy still checks that an integer fits the type of the other operands."""
    if is_exactly(first, int):
        assert result.size or 0 <= first <= 127
    if is_exactly(first, str):
        assert result.size and "\0" not in first  # NumPy drops those from the end
    if others:
        require_in_range(result, *others)


def register_operator(name: str, function: Any) -> None:
    IMPLEMENTATIONS[getattr(np.ndarray, f"__{name}__")] = lambda a, b, /: elementwise(function, a, b)
    IMPLEMENTATIONS[getattr(np.ndarray, f"__r{name}__")] = lambda a, b, /: elementwise(function, b, a)

    @implements(getattr(np.ndarray, f"__i{name}__"))
    def changing(self: Any, other: Any, /) -> Any:
        result = elementwise(function, self, other)
        assert item_class(result) is item_class(self)
        overwrite(self, slice(None), result)
        return self


for name in OPERATORS.split():
    register_operator(name, getattr(operator, f"__{name}__"))

IMPLEMENTATIONS[np.ndarray.__neg__] = lambda a, /: by_operator(operator.neg, a)
IMPLEMENTATIONS[np.ndarray.__pos__] = lambda a, /: by_operator(operator.pos, a)
IMPLEMENTATIONS[np.ndarray.__abs__] = lambda a, /: by_operator(abs, a)
IMPLEMENTATIONS[np.ndarray.__invert__] = lambda a, /: by_operator(operator.invert, a)


@implements(np.ndarray.__pow__)
def power(self: Any, exponent: Any, /) -> Any:
    """The square of an array. Other powers of floats depend on the CPU."""
    if (
        not (is_known(exponent) and is_exactly(exponent, int) and exponent == 2)
        or item_class(self) is np.bool_
    ):
        refuse("a power of {}, other than its square", self)
    return self * self


@implements(np.abs)
def absolute(value: Any, /) -> Any:
    return abs(as_array(value)) if is_exactly(value, np.ndarray, list, tuple) else SCALAR_ABS(value)


@implements(np.sqrt)
def root(value: Any, /) -> Any:
    if not is_exactly(value, np.ndarray, list, tuple):
        return SCALAR_ROOT(value)
    return mapped(SCALAR_ROOT, np.float64, as_array(value))


def register_ufunc(ufunc: np.ufunc, function: Any, converts: bool = True) -> None:
    """Implement a ufunc by a function of numbers. With `converts`, it gets them in the result's class."""

    def write(_: Any, *operands: Any) -> Any:
        dtype = result_type(ufunc, *operands)
        if len(operands) == 1:
            return mapped(lambda a: function(cast(a, dtype) if converts else a), dtype, *operands)
        if converts:
            return mapped(lambda a, b: function(cast(a, dtype), cast(b, dtype)), dtype, *operands)
        return mapped(function, dtype, *operands)

    of_one, of_two = lambda a, /: on_operands(write, None, a), lambda a, b, /: on_operands(write, None, a, b)
    IMPLEMENTATIONS[ufunc] = of_one if ufunc.nin == 1 else of_two


def tied(a: Any, b: Any) -> Any:
    """Either of two equal numbers. Whether NumPy gives 0.0 or -0.0 depends on the CPU."""
    if is_exactly(a, np.float64):
        assert math.copysign(1.0, a) == math.copysign(1.0, b)
    return a


def truth(number: Any) -> bool:
    assert not is_exactly(number, int) or abs(number) < 1 << 63
    return bool(number)


register_ufunc(np.add, operator.add)
register_ufunc(np.subtract, operator.sub)
register_ufunc(np.multiply, operator.mul)
register_ufunc(np.mod, operator.mod)
register_ufunc(np.floor, lambda a: round_down(a) if is_exactly(a, np.float64) else a)
register_ufunc(np.ceil, lambda a: round_up(a) if is_exactly(a, np.float64) else a)
register_ufunc(np.square, lambda a: a * a)
register_ufunc(np.sign, lambda a: bool(a > 0) - bool(a < 0))
register_ufunc(np.minimum, lambda a, b: a if a < b else b if b < a else tied(a, b))
register_ufunc(np.maximum, lambda a, b: a if a > b else b if b > a else tied(a, b))
register_ufunc(np.logical_not, lambda a: not truth(a), converts=False)
register_ufunc(np.logical_and, lambda a, b: truth(a) & truth(b), converts=False)
register_ufunc(np.logical_or, lambda a, b: truth(a) | truth(b), converts=False)
register_ufunc(np.logical_xor, lambda a, b: truth(a) ^ truth(b), converts=False)


@named("clip")
def clip(source: Any, low: Any, high: Any, /) -> Any:
    return np.minimum(np.maximum(as_array(source), low), high)


@named("diff")
def differences(source: Any, /) -> Any:
    items = as_array(source).T
    return (items[1:] - items[:-1]).T


def chosen(_: Any, test: Any, yes: Any, no: Any) -> Any:
    """`numpy.where` with three arguments."""
    if not common_shape(test, yes, no):
        refuse("numpy.where on {} alone", test)
    dtype = result_type(np.where, test, yes, no)

    def choose(holds: Any, a: Any, b: Any) -> Any:
        first, second = cast(a, dtype), cast(b, dtype)
        return first if holds else second

    return mapped(choose, dtype, test, yes, no)


@implements(np.ndarray.__contains__)
def contains(self: Any, wanted: Any, /) -> bool:
    if is_exactly(wanted, np.ndarray, list, tuple):
        return any(flat(elementwise(operator.eq, self, wanted)))
    return any(item == wanted for item in flat(self))


@implements(np.array_equal)
def array_equal(first: Any, second: Any, /) -> bool:
    a, b = as_array(first), as_array(second)
    return a.ndim == b.ndim and a.shape == b.shape and all(x == y for x, y in together(a.shape, a, b))


@implements(np.isin)
def is_in(source: Any, wanted: Any, /) -> Any:
    others = as_array(wanted)
    if not is_array(source):
        refuse("numpy.isin on {}", source)
    return mapped(lambda item: contains(others, item), bool, source)
