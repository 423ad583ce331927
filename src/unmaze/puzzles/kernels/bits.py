"""Machine instructions for kernels, which Numba does not offer."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba_intrinsic


def call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Call one of LLVM's intrinsics."""
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Emit a pointer to `array[index]`, where the array is treated as one-dimensional."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.ctpop(arguments[0]), word, types.int64)

    return types.int64(word), build


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    """The index of the lowest bit that is set."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.cttz(arguments[0], cgutils.false_bit), word, types.int64)

    return types.int64(word), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the CPU's cache. An index out of range does no harm."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(address(context, builder, array, *arguments), cgutils.voidptr_t)
        for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, keep_close, is_data)

    return types.none(array, types.int64), build


@intrinsic
def copy_line(_: Any, source: Any, at: Any, target: Any, to: Any) -> Any:
    """Copy one cache line, 64 bytes, from `source[at:]` to `target[to:]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        line = ir.VectorType(ir.IntType(64), 8).as_pointer()
        here = builder.bitcast(address(context, builder, source, *arguments[:2]), line)
        there = builder.bitcast(address(context, builder, target, *arguments[2:]), line)
        builder.store(builder.load(here, align=8), there, align=8)

    return types.none(source, types.int64, target, types.int64), build
