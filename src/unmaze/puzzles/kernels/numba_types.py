"""Teaches Numba the arrays and the vectors of kernels.

An array is only a pointer and a shape. Numba's own arrays take several times as long to compile.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, Registry, iternext_impl
from numba.core.typing import templates
from numba.extending import models, register_model

from .bits import WORD
from .jit import CHECKS_BOUNDS
from .lanes import broadcast

TYPING, LOWERING = templates.Registry(), Registry()


def typed(operation: Any, first: type, signature_for: Callable[..., Any]) -> None:
    """Say what signature an operation has, if its first operand has a type of this class."""

    class Template(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, operands: Any, keywords: Any) -> Any:
            return signature_for(*operands) if isinstance(operands[0], first) else None

    TYPING.register_global(operation)(Template)


def widened(kind: Any) -> Any:
    """`int64` for any type of integer, and any other type as it is."""
    return types.int64 if isinstance(kind, types.Integer) else kind


# Vectors


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, vector: Any) -> None:
        super().__init__(str(vector))
        self.vector = vector


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def define(operation: Any, build: Any) -> None:
    """Define an operator on vectors. An integer as its right operand stands for that value in every lane."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return build(builder, *(broadcast(builder, operand, operands[0].type) for operand in operands))

    typed(operation, Vector, lambda vector, *others: vector(vector, *map(widened, others)))
    LOWERING.lower(operation, Vector, types.VarArg(types.Any))(lower)


define(operator.add, ir.IRBuilder.add)
define(operator.and_, ir.IRBuilder.and_)
define(operator.or_, ir.IRBuilder.or_)
define(operator.xor, ir.IRBuilder.xor)
define(operator.lshift, ir.IRBuilder.shl)
define(operator.rshift, ir.IRBuilder.lshr)
define(operator.invert, ir.IRBuilder.not_)
define(operator.neg, lambda builder, value: builder.sub(value.type(None), value))


# Arrays


class Array(types.IterableType):  # type: ignore[misc]
    """A contiguous array. Its value is a struct of the first element's address and each axis's length."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(f"{dtype}x{ndim}")
        self.dtype, self.ndim = dtype, ndim

    @property
    def iterator_type(self) -> Any:
        return ArrayIterator(self)

    def part(self, index: Any) -> Any:
        """The type of `array[index]`. An index is some integers, of which the last may be a slice instead."""
        *others, last = index if isinstance(index, types.BaseTuple) else [index]
        is_slice = last == types.slice2_type
        if len(others) >= self.ndim or {*map(widened, others if is_slice else [*others, last])} - {
            types.int64
        }:
            raise TypeError(f"a kernel cannot index {self} by {index}")
        ndim = self.ndim - len(others) - (not is_slice)
        return Array(self.dtype, ndim) if ndim else self.dtype


class ArrayIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, array: Array) -> None:
        super().__init__(f"iter({array})", array.part(types.int64))
        self.array = array


@register_model(Array)
def array_model(manager: Any, kind: Array) -> Any:
    pointer = manager[kind.dtype].get_data_type().as_pointer()
    return models.PrimitiveModel(manager, kind, ir.LiteralStructType([pointer, *[WORD] * kind.ndim]))


@register_model(ArrayIterator)
def iterator_model(manager: Any, kind: ArrayIterator) -> Any:
    fields = [manager[kind.array].get_value_type(), WORD.as_pointer()]
    return models.PrimitiveModel(manager, kind, ir.LiteralStructType(fields))


@TYPING.register_attr
class ArrayAttributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = Array

    def resolve_shape(self, array: Array) -> Any:
        return types.UniTuple(types.int64, array.ndim)


typed(len, Array, lambda array: types.int64(array))
typed(operator.getitem, Array, lambda array, index: array.part(index)(array, index))
typed(operator.setitem, Array, lambda array, index, value: types.none(array, index, array.part(index)))


def locate(context: Any, builder: Any, array: Any, index: Any, index_type: Any) -> tuple[Any, list[Any]]:
    """Emit the address of `array[index]`, and the shape of that part."""
    is_tuple = isinstance(index_type, types.BaseTuple)
    indices = zip(cgutils.unpack_tuple(builder, index), index_type) if is_tuple else [(index, index_type)]
    first, *shape = cgutils.unpack_tuple(builder, array)
    offset, sliced = None, []
    for value, kind in indices:
        length = shape.pop(0)
        if kind == types.slice2_type:
            stop = least(builder, builder.extract_value(value, 1), length)
            value = least(builder, builder.extract_value(value, 0), stop)
            sliced.append(builder.sub(stop, value))
        else:
            value = context.cast(builder, value, kind, types.int64)
            if CHECKS_BOUNDS:
                with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", value, length)):
                    context.call_conv.return_exc(builder)
        offset = value if offset is None else builder.add(builder.mul(offset, length), value)
    for length in shape:
        offset = builder.mul(offset, length)
    return builder.gep(first, [offset], inbounds=True), sliced + shape


def least(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


@LOWERING.lower(operator.getitem, Array, types.Any)
def get_item(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    pointer, shape = locate(context, builder, operands[0], operands[1], signature.args[1])
    if shape:
        return cgutils.make_anonymous_struct(builder, [pointer, *shape])
    return context.unpack_value(builder, signature.return_type, pointer)


@LOWERING.lower(operator.setitem, Array, types.Any, types.Number)
def set_item(context: Any, builder: Any, signature: Any, operands: Any) -> None:
    pointer, _ = locate(context, builder, operands[0], operands[1], signature.args[1])
    context.pack_value(builder, signature.args[2], operands[2], pointer)


@LOWERING.lower(len, Array)
def length_of(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    return builder.extract_value(operands[0], 1)


@LOWERING.lower_getattr(Array, "shape")
def shape_of(context: Any, builder: Any, kind: Array, array: Any) -> Any:
    return cgutils.pack_array(builder, cgutils.unpack_tuple(builder, array)[1:])


@LOWERING.lower("getiter", Array)
def iterate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [operands[0], cgutils.alloca_once_value(builder, WORD(0))])


@LOWERING.lower("iternext", ArrayIterator)
@iternext_impl(RefType.UNTRACKED)
def next_item(context: Any, builder: Any, signature: Any, operands: Any, result: Any) -> None:
    (kind,), (array, counter) = signature.args, cgutils.unpack_tuple(builder, operands[0])
    index = builder.load(counter)
    result.set_valid(has_next := builder.icmp_signed("<", index, builder.extract_value(array, 1)))
    with builder.if_then(has_next):
        result.yield_(get_item(context, builder, kind.yield_type(kind.array, types.int64), (array, index)))
        builder.store(builder.add(index, WORD(1)), counter)
