"""The support library of whole calls. It is the same for every program, so it is compiled once.

A call runs on a large stack of its own, without the GIL. To ask Python for something, it goes back to the
thread's stack, so Python never sees the other. If the request raises, the exception stays set while compiled
code returns, and `ctypes` then raises it.
"""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from ..compiler.backend.codegen import assembly_of
from ..compiler.backend.llvm import HAND_WRITTEN
from ..compiler.backend.loader import Library
from ..compiler.ir import Builder, Module, Operand, Unreachable, Word
from ..compiler.types.libm import python_function
from ..compiler.whole_call import Runtime
from . import collector

RED_ZONE = 512
"""The bytes to leave free beyond a stack pointer, which some calling conventions let a function use."""


def python(code: Builder, name: str, *arguments: Operand) -> Word:
    return code.call_c(code.locate(python_function, name), *arguments)


def enter(code: Builder, runtime: Word) -> None:
    """Run the function at `entry`. The caller holds the GIL."""
    code.register("thread").store(python(code, "PyEval_SaveThread"))
    entry, stack = code.register("entry").load(), code.register("stack").load() - RED_ZONE
    status = code.call_on_stack(stack, code.register("thread_stack"), entry, runtime + ctypes.sizeof(Runtime))
    python(code, "PyEval_RestoreThread", code.register("thread").load())
    code.finish(status)


def ask(code: Builder, runtime: Word) -> None:
    """Have Python serve the request. Give 0 if it has raised, now or before."""
    with code.when(code.register("has_raised").load().equals(0)):
        stack = code.register("thread_stack").load() - RED_ZONE
        code.call_on_stack(stack, code.on_stack(1), code.register("serve").load(), runtime)
    code.finish(code.register("has_raised").load() ^ 1)


def serve(code: Builder, runtime: Word) -> None:
    python(code, "PyEval_RestoreThread", code.register("thread").load())
    result = python(code, "PyObject_CallNoArgs", code.register("server").load())
    code.register("has_raised").store(result.equals(0).resized(64))
    python(code, "Py_DecRef", result)
    python(code, "PyEval_SaveThread")


FUNCTIONS: list[Callable[..., None]] = [enter, ask, serve, *collector.FUNCTIONS]


@cache
def library() -> Library:
    module = Module()
    for write in FUNCTIONS:
        code = Builder(module, write.__name__, Runtime, write.__code__.co_argcount - 1)
        code.is_exported = True
        with suppress(Unreachable):
            write(code, *code.parameters)
            code.finish(1)
    assembly = assembly_of(module)
    return Library(assembly._replace(text=HAND_WRITTEN + assembly.text))
