"""SIMD vectors for kernels, with the operators `+ & | ^ ~ - << >>`. Each *lane* of a vector has 32 bits.

A vector is as wide as the CPU allows. `compress_store` stores the chosen lanes side by side:

    lanes   a b c d e f g h
    chosen  1 0 0 1 1 0 1 0    ->    a d e g ? ? ? ?

AVX-512 has an instruction for that. AVX2 permutes its 8 lanes by a table of all the choices, which is nine
times faster than LLVM's general code. NEON and SSSE3 permute the bytes of 4 lanes in the same way. Other CPUs
store each of 4 lanes in turn.

A *row* is a vector of 16 lanes on every CPU, in as many registers as that takes. It has no `compress_store`.
"""

from array import array
from typing import Any, TypeAlias

from llvmlite import ir

from .bits import I32, VOID, WORD, address, call
from .cpu import BYTE_SHUFFLE
from .cpu import LANES as LANES
from .jit import intrinsic

Lanes: TypeAlias = Any
ROW = 16

VECTOR, ROW_VECTOR = ir.VectorType(I32, LANES), ir.VectorType(I32, ROW)
BYTES = ir.VectorType(ir.IntType(8), 16)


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
        values = call(builder, "llvm.x86.avx2.permd", VECTOR, values, permutation(builder, chosen, VECTOR))
    elif LANES == 4 and BYTE_SHUFFLE:
        order = permutation(builder, chosen, BYTES)
        values = builder.bitcast(
            call(builder, BYTE_SHUFFLE, BYTES, builder.bitcast(values, BYTES), order), VECTOR
        )
    else:
        for lane in range(LANES):
            builder.store(builder.extract_element(values, I32(lane)), address(builder, array, index, I32))
            index = builder.add(index, builder.and_(builder.lshr(chosen, WORD(lane)), WORD(1)))
        return
    builder.store(values, address(builder, array, index, VECTOR), align=4)


def permutation(builder: Any, chosen: Any, vector: Any) -> Any:
    """Emit the order that puts the chosen lanes first, from a table. It numbers the items of a `vector`."""
    module, each = builder.module, vector.count // LANES
    if "permutations" not in module.globals:
        orders = (sorted(range(LANES), key=lambda lane: ~choice >> lane & 1) for choice in range(1 << LANES))
        items = (each * lane + part for order in orders for lane in order for part in range(each))
        data = bytearray(array("b" if vector is BYTES else "i", items))
        table = ir.GlobalVariable(module, ir.ArrayType(ir.IntType(8), len(data)), "permutations")
        table.initializer, table.global_constant = table.value_type(data), True
        table.linkage, table.align = "linkonce_odr", 32
    return builder.load(
        address(builder, module.globals["permutations"].bitcast(vector.as_pointer()), chosen, vector)
    )


@intrinsic(WORD)
def count_chosen(builder: Any, chosen: Any) -> Any:
    """The number of lanes in a mask. For 4 lanes a table in a word is quicker, on a CPU without `popcnt`."""
    if LANES > 4:
        return builder.ctpop(chosen)
    table = WORD(sum(choice.bit_count() << 4 * choice for choice in range(16)))
    return builder.and_(builder.lshr(table, builder.shl(chosen, WORD(2))), WORD(7))
