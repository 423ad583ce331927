"""Machine instructions for kernels, which Numba does not offer."""

from typing import Any

from llvmlite import ir

from .jit import intrinsic

I32, WORD, VOID = ir.IntType(32), ir.IntType(64), ir.VoidType()


def call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Call one of LLVM's intrinsics."""
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=signature), arguments)


def address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    """Emit a pointer to a value of this kind at `array[index]`, as if the array had one dimension."""
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


@intrinsic(WORD)
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@intrinsic(WORD)
def trailing_zeros(builder: Any, word: Any) -> Any:
    """The index of the lowest bit that is set."""
    return builder.cttz(word, ir.IntType(1)(0))


@intrinsic(VOID)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Start to load `array[index]` into the CPU's cache. An index out of range does no harm."""
    pointer = address(builder, array, index, ir.IntType(8))
    for_reading, keep_close, is_data = map(I32, (0, 3, 1))
    call(builder, "llvm.prefetch.p0", VOID, pointer, for_reading, keep_close, is_data)


@intrinsic(VOID)
def copy_line(builder: Any, source: Any, at: Any, target: Any, to: Any) -> None:
    """Copy one cache line, 64 bytes, from `source[at:]` to `target[to:]`."""
    line = ir.VectorType(WORD, 8)
    here, there = address(builder, source, at, line), address(builder, target, to, line)
    builder.store(builder.load(here, align=8), there, align=8)
