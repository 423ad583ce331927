"""`@kernel` compiles a function with Numba, and keeps the result in unmaze's cache folder."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.registry import cpu_target
from numba.extending import register_jitable
from numpy.typing import NDArray

from ...cache import cache_folder, load, store

Numbers: TypeAlias = NDArray[np.int64]
Bytes: TypeAlias = NDArray[np.uint8]
F = TypeVar("F", bound=Callable[..., Any])
OverloadKey: TypeAlias = tuple[object, object, object]
"""Numba's key for a compiled function: its signature, the CPU and its bytecode."""


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and must return within about 50 ms."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    if not numba.config.DISABLE_JIT and not numba.config.BOUNDSCHECK:  # the cache ignores both
        compiled._cache = KernelCache(function)
    return cast(F, compiled)


def inline(function: F) -> F:
    """Compile a function into the kernels that call it. It must not allocate, as it counts no references."""
    return cast(F, register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function))


def cpu_has(feature: str) -> bool:
    """Whether Numba compiles for a CPU with this feature. `NUMBA_CPU_FEATURES` overrides the host's."""
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    return f"+{feature}" in features.split(",")


@cache
def source_digest(folder: Path) -> str:
    """A digest of all the source that a kernel may call. Numba's own covers only the kernel's file."""
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class Locator(caching._CacheLocator):  # type: ignore[misc]
    """Tells Numba the folder for a kernel's files. Its name changes when the source does."""

    def __init__(self, file: str) -> None:
        self._py_file = file
        self.folder = Path(file).parent

    @classmethod
    def from_function(cls, function: object, file: str) -> "Locator":
        return cls(file)

    def get_cache_path(self) -> str:
        return str(cache_folder() / "kernels" / f"{self.folder.name}-{self.get_source_stamp()[:16]}")

    def get_source_stamp(self) -> str:
        return source_digest(self.folder)

    def get_disambiguator(self) -> str:
        return "0"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class KernelFiles:
    """Stores compiled kernels: a folder for each type of CPU, and in it a file for each kernel and signature.

    Numba's own files have no checksum. They are also numbered in one index, so two processes that save at
    once can each be handed the other's code.
    """

    def __init__(self, folder: Path, kernel: str) -> None:
        self.folder, self.kernel = folder, kernel

    def path(self, key: OverloadKey) -> Path:
        signature, cpu, code = key
        variant = digest(signature, code, numba.__version__, llvmlite.__version__)
        return self.folder / digest(cpu) / f"{self.kernel}.{variant}.nbc"

    def load(self, key: OverloadKey) -> object:
        return (data := load(self.path(key))) and pickle.loads(data)

    def save(self, key: OverloadKey, compiled: object) -> None:
        store(self.path(key), serialize.dumps(compiled))


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache for one kernel, kept in `KernelFiles`. If it fails, the kernel is compiled again."""

    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (Locator,)

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = KernelFiles(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: object, context: object) -> object:
        with suppress(Exception):
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)
