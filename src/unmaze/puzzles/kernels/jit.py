"""`@kernel` runs a function as machine code, which is kept in unmaze's cache folder.

Numba is imported only to compile. The code calls neither Numba nor Python, so a later process just links it:

    int64 kernel(int64 *words)

Each integer or array among the arguments has a word, and the results are written over those words.

A kernel takes integers, contiguous arrays and tuples of them. An argument may also be None, and a branch that
this rules out is then not compiled. A kernel returns integers and bools. It cannot allocate, and an index
does not count from the end if it is negative.
"""

import ctypes
import gc
import hashlib
import os
import pickle
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import llvmlite
import numpy as np
from llvmlite import binding
from numpy.typing import NDArray

from ...cache import cache_folder, load, store
from ...compiler.backend.linker import Linked
from . import cpu

Numbers: TypeAlias = NDArray[np.int64]
Bytes: TypeAlias = NDArray[np.uint8]
F = TypeVar("F", bound=Callable[..., Any])
Signature: TypeAlias = Any
"""An argument's type: `int`, None, an array's dtype and dimensions, or a tuple's class and fields."""
Results: TypeAlias = Any
"""The type of a kernel's results: `int`, `bool`, a tuple of those, or None."""

ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
OBJECT_HEADER = object.__basicsize__
CHECKS_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK") == "1"


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and must return within about 50 ms."""
    return cast(F, Kernel(function))


def inline(function: F) -> F:
    """Compile a function into the kernels that call it. It gets each integer as an `int64`."""
    return cast(F, Helper(function))


def intrinsic(returns: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Define a function for kernels by the instructions that it emits, and the LLVM type of its result.

    It gets LLVM's builder and then the arguments: an integer as 64 bits, and an array as a pointer.
    """
    return lambda function: cast(Any, Helper(function, returns))


@dataclass(frozen=True)
class Helper:
    """A function that only kernels can call. It is an intrinsic if it has `returns`."""

    function: Callable[..., Any]
    returns: Any = None


class Kernel:
    """A function that is loaded from the cache, or compiled, at its first call with each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.entries: dict[Signature, tuple[Any, Results]] = {}

    def __call__(self, *arguments: Any) -> Any:
        words = array("q")
        signature = flatten(arguments, words)
        if signature not in self.entries:
            code, results = self.compiled(signature)
            self.entries[signature] = linked(code), results
        entry, results = self.entries[signature]
        words.extend([0] * (len(results) if isinstance(results, tuple) else 1))
        if entry(words.buffer_info()[0]):
            raise RuntimeError(f"the kernel {self.function.__name__} raised an exception")
        if isinstance(results, tuple):
            return tuple([kind(word) for kind, word in zip(results, words)])
        return results and results(words[0])

    def compiled(self, signature: Signature) -> tuple[bytes, Results]:
        """The object code for a signature, and the type of its results. A bad cache only costs time."""
        code = self.function.__code__
        source = Path(code.co_filename)
        name = f"{code.co_name}.{digest(source.name, code.co_firstlineno, signature)}.o"
        file = folder_for(source.parent) / name
        if not (data := load(file)):
            was_collecting = gc.isenabled()
            gc.disable()  # Numba makes many objects, and keeps most of them
            try:
                from .translation import compile_kernel

                store(file, data := pickle.dumps(compile_kernel(self.function, signature)))
            finally:
                if was_collecting:
                    gc.enable()
        return cast(tuple[bytes, Results], pickle.loads(data))


def flatten(values: tuple[Any, ...], words: "array[int]") -> Signature:
    """Append the words of a tuple, and return its type. An array's word points to NumPy's fields for it."""
    fields: list[Signature] = []
    for value in values:
        if type(value) is np.ndarray and value.flags.c_contiguous:
            words.append(id(value) + OBJECT_HEADER)
            fields.append((value.dtype, value.ndim))
        elif isinstance(value, tuple):
            fields.append(flatten(value, words))
        elif value is None:
            fields.append(None)
        else:
            words.append(value)
            fields.append(int)
    return type(values), tuple(fields)


def linked(code: bytes) -> Any:
    """The entry point of some object code, which stays loaded."""
    (library := Linked(code, ["kernel"], {})).keep()
    return ENTRY(library.addresses["kernel"])


def folder_for(source: Path) -> Path:
    """The cache's folder for a folder of kernels. Its name changes with all that decides their code."""
    machine = digest(
        binding.get_process_triple(), cpu.NAME, cpu.FEATURES, cpu.LANES, llvmlite.__version__, CHECKS_BOUNDS
    )
    return cache_folder() / "kernels" / f"{source.name}-{source_digest(source)}" / machine


@cache
def source_digest(folder: Path) -> str:
    """A digest of all the source that a kernel in this folder may call."""
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
