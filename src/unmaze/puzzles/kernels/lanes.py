"""SIMD vectors for kernels, with the operators `+ & | ^ ~ - << >>`. Each *lane* of a vector has 32 bits.

A vector is as wide as the CPU allows. `compress_store` stores the chosen lanes side by side:

    lanes   a b c d e f g h
    chosen  1 0 0 1 1 0 1 0    ->    a d e g ? ? ? ?

AVX-512 has an instruction for that. AVX2 permutes the lanes by a table of all 256 choices, which is nine
times faster than LLVM's general code. On other CPUs a vector has one lane, which is always stored.

A *row* is a vector of 16 lanes on every CPU, in as many registers as that takes. It has no `compress_store`.
"""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .bits import address, call, intrinsic
from .jit import cpu_has

Lanes: TypeAlias = Any
LANES = 16 if cpu_has("avx512f") else 8 if cpu_has("avx2") else 1
ROW = 16

I32 = ir.IntType(32)
VECTOR = ir.VectorType(I32, LANES)
CHOICE = ir.VectorType(ir.IntType(1), LANES)
CHOICE_BITS = ir.IntType(LANES)
ZERO = ir.Constant(VECTOR, [0] * LANES)

PERMUTATIONS = [sorted(range(8), key=lambda lane: not chosen >> lane & 1) for chosen in range(256)]


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, width: int) -> None:
        super().__init__(name)
        self.vector = ir.VectorType(I32, width)


lanes, row = LanesType("lanes", LANES), LanesType("row", ROW)


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.vector)


def define(operation: Any, arity: int, build: Any) -> None:
    """Define an operator on vectors. An integer as its right operand stands for that value in every lane."""

    def result(*operands: Any) -> Any:
        return operands[0] if isinstance(operands[0], LanesType) else None

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return build(builder, *(broadcast(builder, operand, operands[0].type) for operand in operands))

    type_callable(operation)(lambda _: (lambda a: result(a)) if arity == 1 else (lambda a, b: result(a, b)))
    lower_builtin(operation, LanesType, *[types.Any] * (arity - 1))(lower)


def broadcast(builder: Any, value: Any, vector: Any = VECTOR) -> Any:
    if value.type == vector:
        return value
    zero = vector([0] * vector.count)
    return builder.shuffle_vector(builder.insert_element(zero, builder.trunc(value, I32), I32(0)), zero, zero)


define(operator.add, 2, ir.IRBuilder.add)
define(operator.and_, 2, ir.IRBuilder.and_)
define(operator.or_, 2, ir.IRBuilder.or_)
define(operator.xor, 2, ir.IRBuilder.xor)
define(operator.lshift, 2, ir.IRBuilder.shl)
define(operator.rshift, 2, ir.IRBuilder.lshr)
define(operator.invert, 1, ir.IRBuilder.not_)
define(operator.neg, 1, lambda builder, value: builder.sub(value.type(None), value))


def vector_at(builder: Any, pointer: Any, vector: Any = VECTOR) -> Any:
    return builder.bitcast(pointer, vector.as_pointer())


def build_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = address(context, builder, signature.args[0], *arguments)
    return builder.load(vector_at(builder, start, signature.return_type.vector), align=4)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Load a vector from `array[index:]`."""
    return lanes(array, types.int64), build_load


@intrinsic
def load_row(_: Any, array: Any, index: Any) -> Any:
    return row(array, types.int64), build_load


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = address(context, builder, array, *arguments[:2])
        builder.store(arguments[2], vector_at(builder, start, values.vector), align=4)

    return types.none(array, types.int64, values), build


@intrinsic
def zero_row(_: Any) -> Any:
    return row(), lambda *_: row.vector([0] * ROW)


@intrinsic
def counting_from(_: Any, first: Any) -> Any:
    """The vector `first`, `first + 1`, `first + 2`, and so on."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(broadcast(builder, arguments[0]), ir.Constant(VECTOR, [*range(LANES)]))

    return lanes(types.int64), build


def from_llvm(name: str, returns: Any) -> Any:
    """Make the function that emits a call to one of LLVM's vector intrinsics."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call(builder, f"llvm.{name}.v{arguments[0].type.count}i32", returns, *arguments)

    return build


@intrinsic
def count_bits(_: Any, values: Any) -> Any:
    return lanes(lanes), from_llvm("ctpop", VECTOR)


@intrinsic
def count_row_bits(_: Any, values: Any) -> Any:
    """A row whose lanes add up to the number of bits set. On AVX2 this is quicker than `count_bits`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = ir.VectorType(ir.IntType(64), ROW // 2)
        counts = call(builder, f"llvm.ctpop.v{ROW // 2}i64", pairs, builder.bitcast(arguments[0], pairs))
        return builder.bitcast(counts, row.vector)

    return row(row), build


@intrinsic
def reduce_add(_: Any, values: Any) -> Any:
    return types.uint32(values), from_llvm("vector.reduce.add", I32)


@intrinsic
def reduce_or(_: Any, values: Any) -> Any:
    """The bitwise OR of all the lanes."""
    return types.uint32(values), from_llvm("vector.reduce.or", I32)


@intrinsic
def minimum(_: Any, these: Any, those: Any) -> Any:
    """The smaller of two vectors' values in each lane, compared as unsigned."""
    return lanes(lanes, lanes), from_llvm("umin", VECTOR)


@intrinsic
def reduce_min(_: Any, values: Any) -> Any:
    """The smallest value in any lane, compared as unsigned."""
    return types.uint32(lanes), from_llvm("vector.reduce.umin", I32)


@intrinsic
def nonzero(_: Any, values: Any) -> Any:
    """A mask with a bit set for each lane that is not 0."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.icmp_unsigned("!=", arguments[0], ZERO)
        return builder.zext(builder.bitcast(chosen, CHOICE_BITS), cgutils.intp_t)

    return types.int64(lanes), build


@intrinsic
def compress_store(_: Any, array: Any, index: Any, values: Any, chosen: Any) -> Any:
    """Store the chosen lanes side by side in `array[index:]`. There must be room for a whole vector."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, start, vector, bits = arguments
        if LANES == 16:
            choice = builder.bitcast(builder.trunc(bits, CHOICE_BITS), CHOICE)
            vector = call(builder, "llvm.experimental.vector.compress.v16i32", VECTOR, vector, choice, vector)
        elif LANES == 8:
            rows = ir.Constant.literal_array([ir.Constant(VECTOR, order) for order in PERMUTATIONS])
            table = context.insert_unique_const(builder.module, "permutations", rows)
            order = builder.load(builder.gep(table, [I32(0), bits]))
            vector = call(builder, "llvm.x86.avx2.permd", VECTOR, vector, order)
        builder.store(vector, vector_at(builder, address(context, builder, array, target, start)), align=4)

    return types.none(array, types.int64, lanes, types.int64), build
