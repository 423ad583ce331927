"""NumPy's functions that make, view and join arrays."""

import ast
import math
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from ..context import Context
from ..types.base import Function, Value, implements, primitive, split
from ..types.known import concrete, known
from ..types.numpy_arrays import (
    array_type,
    built,
    diagonal,
    flat,
    is_owned,
    is_row,
    named_by,
    read_only,
    reshaped,
    shape_with,
    swapped,
)
from ..types.numpy_indexing import freeze, overwrite
from ..types.numpy_scalars import CLASSES, convert_to
from ..types.tuples import Record, record
from .inspection import LeftToPython, index, is_exactly, is_plain, refuse, without_handlers

SCALARS = bool, int, float, str, np.str_, *CLASSES


def named(*names: str) -> Callable[[Function], Function]:
    """Implement NumPy's functions and the methods of arrays that have these names, whichever exist."""
    found = [getattr(owner, name) for name in names for owner in (np, np.ndarray) if hasattr(owner, name)]
    return implements(*(getattr(function, "__code__", function) for function in found))


def is_array(value: Any) -> Any:
    return is_exactly(value, np.ndarray)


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
def cast(code: Context, number: Value, dtype: Value, /) -> Value:
    return convert_to(named_by(dtype), code, number)


@primitive()
def class_named(code: Context, dtype: Value, /) -> Value:
    return known(named_by(dtype).cls)


@primitive()
def item_class(code: Context, array: Value, /) -> Value:
    return known(array_type(concrete(code, array)).item.cls)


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
def array(source: Any, /, dtype: Any = None, *, copy: Any = True) -> Any:
    assert copy is True
    if is_array(source):
        return built(source.shape, flat(source), source.dtype if dtype is None else dtype)
    if not is_exactly(source, list, tuple, range):
        refuse("a NumPy array made from {}", source)
    if is_empty_display(source):
        return built(0, (), float if dtype is None else dtype)
    shape = without_handlers(shape_of, source)
    return built(shape, leaves(source, shape), dtype)


@primitive()
def is_empty_display(code: Context, source: Value, /) -> Value:
    """Whether a value is the `[]` in the present call. Any other list may yet prove to have items."""
    displays = [node for node in getattr(code.place.in_a_file.node, "args", ()) if isinstance(node, ast.List)]
    origins = [origin[0].node for origin in getattr(source.type, "origins", ()) if type(origin) is tuple]
    is_display = len(origins) == len(getattr(source.type, "origins", ())) == 1 and origins[0] in displays
    return known(is_display and not origins[0].elts)


@implements(np.asarray)
def as_array(source: Any, /, dtype: Any = None) -> Any:
    if is_array(source) and (dtype is None or class_named(dtype) is item_class(source)):
        return source
    return array(source, dtype)


def as_rows(source: Any) -> Any:
    """An array, even for a number."""
    return array((source,)) if is_exactly(source, *SCALARS) else as_array(source)


@implements(np.copy, np.ndarray.copy)
def copy(source: Any, /, order: Any = "C") -> Any:
    assert order == "C" or order == "K"
    return array(source)


@implements(np.ndarray.astype)
def as_type(self: Any, /, dtype: Any) -> Any:
    return array(self, float if dtype is None else dtype)


@implements(np.full.__code__)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    if dtype is not None:
        cast(fill_value, dtype)  # it must fit, even if the array is empty
    if not is_plain(shape, (int, np.integer, tuple, list)):
        refuse("{} as the shape of a NumPy array", shape)
    return built(
        shape, repeat(fill_value, math.prod(shape) if isinstance(shape, (tuple, list)) else shape), dtype
    )


@implements(np.zeros, np.empty)
def zeros(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 0, float if dtype is None else dtype)


@implements(np.ones.__code__)  # type: ignore[attr-defined]
def ones(shape: Any, dtype: Any = None) -> Any:
    return full(shape, 1, float if dtype is None else dtype)


@named("full_like")
def full_like(model: Any, /, fill_value: Any, dtype: Any = None) -> Any:
    model = as_array(model)
    return full(model.shape, fill_value, model.dtype if dtype is None else dtype)


@named("zeros_like", "empty_like")
def zeros_like(model: Any, /, dtype: Any = None) -> Any:
    return full_like(model, 0, dtype)


@named("ones_like")
def ones_like(model: Any, /, dtype: Any = None) -> Any:
    return full_like(model, 1, dtype)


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
        if is_row(source):
            return reshaped(source, shape)
        freeze()
    return read_only(reshaped(flatten(source), shape))


@implements(np.ndarray.ravel, np.ravel)
def ravel(source: Any, /) -> Any:
    source = as_array(source)
    if is_owned(source):
        freeze()
    return read_only(flatten(source))


@implements(np.ndarray.__setitem__)
def set_item(self: Any, index: Any, value: Any, /) -> None:
    # An array is copied, since it may overlap the target.
    overwrite(self, index, value if is_exactly(value, *SCALARS) else array(value, self.dtype))


@named("fill")
def fill(self: Any, value: Any, /) -> None:
    overwrite(self, slice(None), cast(value, self.dtype))


# Plain values


implements(np.shape)(lambda source, /: as_array(source).shape)
implements(np.size)(lambda source, /: as_array(source).size)


@implements(np.ndarray.tolist)
def tolist(self: Any, /) -> Any:
    return [part.item() if self.ndim == 1 else part.tolist() for part in self]


@implements(np.ndarray.item)
def only_item(self: Any, /) -> Any:
    assert self.size == 1
    return next(flat(self)).item()


@implements(np.ndenumerate)
def enumerated(source: Any, /) -> Iterator[Any]:
    return with_positions(as_array(source))


@implements(np.ndindex)
def indices(first: Any, /, *others: Any) -> Iterator[Any]:
    shape = first if is_exactly(first, tuple) and not others else (first, *others)
    return (position for position, _ in with_positions(zeros(shape, bool)))


def with_positions(source: Any) -> Iterator[Any]:
    for at, part in enumerate(source):
        if source.ndim == 1:
            yield (at,), part
        else:
            yield from (((at, *rest), item) for rest, item in with_positions(part))


def as_text(source: Any) -> Any:
    """`str` of a line or a matrix of whole numbers or characters, if it needs no wrapping."""
    if (
        source.ndim > 2
        or not issubclass(item_class(source), (np.integer, np.float64, np.str_))
        or not prints_as_usual()
    ):
        refuse("{} as text", source)
    assert 0 < source.size <= 1000
    width = max(len(shown(item.item())) for item in flat(source))
    assert source.shape[-1] * (width + 1) <= 70
    rows = "]\n [".join(
        [" ".join([shown(item.item()).rjust(width) for item in row]) for row in as_matrix(source)]
    )
    return "[" * source.ndim + rows + "]" * source.ndim


def shown(item: Any) -> Any:
    if not is_exactly(item, float):
        return repr(item)
    assert item.is_integer() and abs(item) <= 1000  # NumPy may write others with exponents
    return "-" * (math.copysign(1.0, item) < 0) + str(int(abs(item))) + "."


@primitive()
def prints_as_usual(code: Context, /) -> Value:
    usual = {"threshold": 1000, "linewidth": 75, "sign": "-", "formatter": None, "legacy": False}
    usual |= {"floatmode": "maxprec"}
    return known(usual.items() <= np.get_printoptions().items())


# Views


implements(np.swapaxes)(lambda source, first, second, /: swapped(as_array(source), first, second))
implements(np.diagonal, np.diag)(lambda source, /: diagonal(as_array(source)))
named("transpose")(lambda source, /: as_array(source).T)


@named("flip")
def flip(source: Any, /, axis: Any = None) -> Any:
    source = as_array(source)
    if axis is None:
        return flipped_up_to(source, source.ndim)
    return swapped(swapped(source, 0, axis)[::-1], 0, axis)


implements(np.flipud)(lambda source, /: flip(source, 0))
implements(np.fliplr)(lambda source, /: flip(source, 1))


def flipped_up_to(source: Any, count: int) -> Any:
    return flip(flipped_up_to(source, count - 1), count - 1) if count else source


@named("rot90")
def rot90(source: Any, /, k: Any = 1, axes: Any = (0, 1)) -> Any:
    assert is_exactly(axes, tuple, list) and len(axes) == 2
    first, second = index(axes[0]), index(axes[1])
    turned = swapped(swapped(as_array(source), first, second), first, second)
    assert (first - second) % turned.ndim
    for _ in range(index(k) % 4):
        turned = swapped(flip(turned, second), first, second)
    return turned


# Copies in another order


def along(source: Any, axis: Any, positions: Any, count: int) -> Any:
    """A copy of the `count` parts of an array that are at these positions along an axis."""
    parts = swapped(source, 0, axis)
    items = (item for at in positions for item in flat(parts[at : at + 1]))
    return swapped(built(shape_with(parts, 0, count), items, source.dtype), 0, axis)


@named("roll")
def roll(source: Any, /, shift: Any, axis: Any = None) -> Any:
    source = as_array(source)
    if axis is None:
        return built(source.shape, flat(rolled(flatten(source), shift, 0)), source.dtype)
    return rolled(source, shift, axis)


def rolled(source: Any, shift: Any, axis: Any) -> Any:
    count, steps = len(swapped(source, 0, axis)), index(shift)
    assert abs(steps) < 1 << 62
    return along(source, axis, ((at - steps) % count for at in range(count)), count)


@named("take")
def take(source: Any, /, indices: Any) -> Any:
    assert is_exactly(indices, int) or issubclass(item_class(as_array(indices)), np.integer)
    return as_line(as_array(source))[indices if is_exactly(indices, int) else as_array(indices)]


@named("delete")
def delete(source: Any, obj: Any, /, axis: Any = None) -> Any:
    source = as_array(source)
    whole, way = flatten(source) if axis is None else source, 0 if axis is None else axis
    assert obj is not None
    is_kept = ones(len(swapped(whole, 0, way)), bool)
    without_handlers(overwrite, is_kept, (obj,), False)
    return along(whole, way, (at for at, keeps in enumerate(is_kept) if keeps), sum(map(bool, is_kept)))


@primitive()
def arrays_in(code: Context, sources: Value, convert: Value, /) -> Value:
    """A tuple with an array for each of some sources, and the dtype that holds the items of them all."""
    if sources.cls not in (tuple, list, np.ndarray):
        sources.type.refuse("{} as a sequence of NumPy arrays")
    if isinstance((whole := concrete(code, sources)).type, Record):
        parts = []
        for at, part in enumerate(split(whole)):
            with code.apart(at):
                parts.append(concrete(code, code.call(convert.constant, part)))
        arrays = record(parts)
    else:
        arrays = code.call(tuple, code.call(map, convert, sources))
    classes = [array_type(Value(typ)).item.cls for part in arrays.type.parts for typ in part.members]
    return record([arrays, known(np.result_type(*classes))]) if classes else code.fail()


def joined(sources: Any, convert: Any, axis: Any) -> Any:
    arrays, dtype = arrays_in(sources, convert)
    assert arrays
    first, count = swapped(arrays[0], 0, axis), 0
    for part in arrays:
        assert shape_with(part, axis, 0) == shape_with(arrays[0], axis, 0)
        count += len(swapped(part, 0, axis))
    items = (item for part in arrays for item in flat(swapped(part, 0, axis)))
    return swapped(built(shape_with(first, 0, count), items, dtype), 0, axis)


def as_line(source: Any) -> Any:
    source = as_rows(source)
    return source if source.ndim == 1 else flatten(source)


def as_matrix(source: Any) -> Any:
    source = as_rows(source)
    return source[None] if source.ndim == 1 else source


@named("concatenate")
def concatenate(sources: Any, /, axis: Any = 0) -> Any:
    return joined(sources, as_line, 0) if axis is None else joined(sources, as_array, axis)


@named("append")
def append(source: Any, /, values: Any, axis: Any = None) -> Any:
    return concatenate((source, values), axis)


@named("vstack")
def vstack(sources: Any, /) -> Any:
    return joined(sources, as_matrix, 0)


@named("stack")
def stack(sources: Any, /) -> Any:
    return joined(sources, as_layer, 0)


def as_layer(source: Any) -> Any:
    return as_array(source)[None]


@named("column_stack")
def column_stack(sources: Any, /) -> Any:
    return joined(sources, as_columns, 1)


def as_columns(source: Any) -> Any:
    source = as_array(source)
    return source[:, None] if source.ndim == 1 else source


@named("hstack")
def hstack(sources: Any, /) -> Any:
    arrays, _ = arrays_in(sources, as_rows)
    assert arrays
    return joined(arrays, as_array, int(arrays[0].ndim > 1))


@named("insert")
def insert(source: Any, obj: Any, values: Any, /) -> Any:
    line, at = as_line(as_array(source)), index(obj)
    assert not is_exactly(obj, bool) and -len(line) <= at <= len(line)
    return joined((line[:at], array((cast(values, line.dtype),)), line[at:]), as_array, 0)
