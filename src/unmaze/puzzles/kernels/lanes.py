"""SIMD vectors for kernels, with the operators `+ & | ^ ~ - << >>`. Each *lane* of a vector has 32 bits.

A vector is as wide as the CPU allows. `compress_store` stores the chosen lanes side by side:

    lanes   a b c d e f g h
    chosen  1 0 0 1 1 0 1 0    ->    a d e g ? ? ? ?

AVX-512 has an instruction for that. AVX2 permutes the lanes by a table of all 256 choices, which is nine
times faster than LLVM's general code. On other CPUs a vector has one lane, which is always stored.

A *row* is a vector of 16 lanes on every CPU, in as many registers as that takes. It has no `compress_store`.
"""

from array import array
from itertools import chain
from typing import Any, TypeAlias

from llvmlite import ir

from .bits import I32, VOID, WORD, address, call
from .cpu import cpu_has
from .jit import intrinsic

Lanes: TypeAlias = Any
LANES = 16 if cpu_has("avx512f") else 8 if cpu_has("avx2") else 1
ROW = 16

VECTOR, ROW_VECTOR = ir.VectorType(I32, LANES), ir.VectorType(I32, ROW)


def broadcast(builder: Any, value: Any, vector: Any) -> Any:
    """Emit a vector with this number in every lane. A vector is left as it is."""
    if value.type == vector:
        return value
    zero = vector(None)
    return builder.shuffle_vector(builder.insert_element(zero, builder.trunc(value, I32), I32(0)), zero, zero)


def on_vectors(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Call one of LLVM's vector intrinsics."""
    return call(
        builder, f"llvm.{name}.v{arguments[0].type.count}{arguments[0].type.element}", returns, *arguments
    )


@intrinsic(VECTOR)
def load(builder: Any, array: Any, index: Any) -> Any:
    """Load a vector from `array[index:]`."""
    return builder.load(address(builder, array, index, VECTOR), align=4)


@intrinsic(ROW_VECTOR)
def load_row(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(address(builder, array, index, ROW_VECTOR), align=4)


@intrinsic(VOID)
def store(builder: Any, array: Any, index: Any, values: Any) -> None:
    builder.store(values, address(builder, array, index, values.type), align=4)


@intrinsic(ROW_VECTOR)
def zero_row(builder: Any) -> Any:
    return ROW_VECTOR(None)


@intrinsic(VECTOR)
def counting_from(builder: Any, first: Any) -> Any:
    """The vector `first`, `first + 1`, `first + 2`, and so on."""
    return builder.add(broadcast(builder, first, VECTOR), VECTOR([*range(LANES)]))


@intrinsic(VECTOR)
def count_bits(builder: Any, values: Any) -> Any:
    return on_vectors(builder, "ctpop", VECTOR, values)


@intrinsic(ROW_VECTOR)
def count_row_bits(builder: Any, values: Any) -> Any:
    """A row whose lanes add up to the number of bits set. On AVX2 this is quicker than `count_bits`."""
    pairs = ir.VectorType(WORD, ROW // 2)
    return builder.bitcast(on_vectors(builder, "ctpop", pairs, builder.bitcast(values, pairs)), ROW_VECTOR)


@intrinsic(WORD)
def reduce_add(builder: Any, values: Any) -> Any:
    return builder.zext(on_vectors(builder, "vector.reduce.add", I32, values), WORD)


@intrinsic(WORD)
def reduce_or(builder: Any, values: Any) -> Any:
    """The bitwise OR of all the lanes."""
    return builder.zext(on_vectors(builder, "vector.reduce.or", I32, values), WORD)


@intrinsic(VECTOR)
def minimum(builder: Any, these: Any, those: Any) -> Any:
    """The smaller of two vectors' values in each lane, compared as unsigned."""
    return on_vectors(builder, "umin", VECTOR, these, those)


@intrinsic(WORD)
def reduce_min(builder: Any, values: Any) -> Any:
    """The smallest value in any lane, compared as unsigned."""
    return builder.zext(on_vectors(builder, "vector.reduce.umin", I32, values), WORD)


@intrinsic(WORD)
def nonzero(builder: Any, values: Any) -> Any:
    """A mask with a bit set for each lane that is not 0."""
    chosen = builder.icmp_unsigned("!=", values, VECTOR(None))
    return builder.zext(builder.bitcast(chosen, ir.IntType(LANES)), WORD)


@intrinsic(VOID)
def compress_store(builder: Any, array: Any, index: Any, values: Any, chosen: Any) -> None:
    """Store the chosen lanes side by side in `array[index:]`. There must be room for a whole vector."""
    if LANES == 16:
        choice = builder.bitcast(builder.trunc(chosen, ir.IntType(16)), ir.VectorType(ir.IntType(1), 16))
        values = on_vectors(builder, "experimental.vector.compress", VECTOR, values, choice, values)
    elif LANES == 8:
        order = builder.load(
            address(builder, permutations(builder.module), builder.mul(chosen, WORD(8)), VECTOR)
        )
        values = call(builder, "llvm.x86.avx2.permd", VECTOR, values, order)
    builder.store(values, address(builder, array, index, VECTOR), align=4)


def permutations(module: Any) -> Any:
    """A table that has, for each choice of 8 lanes, the order that puts those first."""
    if "permutations" not in module.globals:
        orders = (sorted(range(8), key=lambda lane: not chosen >> lane & 1) for chosen in range(256))
        data = bytearray(array("i", chain.from_iterable(orders)))
        table = ir.GlobalVariable(module, ir.ArrayType(ir.IntType(8), len(data)), "permutations")
        table.initializer, table.global_constant = table.value_type(data), True
        table.linkage, table.align = "linkonce_odr", 32
    return module.globals["permutations"].bitcast(I32.as_pointer())
