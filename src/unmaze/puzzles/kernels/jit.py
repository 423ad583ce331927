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
from numba.core import caching, serialize
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from ...cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])
Key: TypeAlias = tuple[object, object, object]
"""What Numba knows a compiled function by: its signature, the CPU and its bytecode."""


def kernel(function: F) -> F:
    """An entry point from Python. It frees the GIL, and must return within tens of milliseconds."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    if not numba.config.DISABLE_JIT and not numba.config.BOUNDSCHECK:  # the cache ignores both
        compiled._cache = Cache(function)
    return cast(F, compiled)


def inline(function: F) -> F:
    """A step of a kernel. It allocates nothing, so it need not count references to its arrays."""
    return cast(F, numba.njit(error_model="numpy", forceinline=True, _nrt=False)(function))


def inner(function: F) -> F:
    """As `inline`, for a step that Python never calls and that needs no literal argument.

    It is compiled once whatever constants it is given, and with no entry for Python, so in half the time.
    """
    return cast(F, register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function))


def cpu_has(feature: str) -> bool:
    """Whether Numba compiles for a CPU with this feature. `NUMBA_CPU_FEATURES` overrides the host's."""
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    return f"+{feature}" in features.split(",")


@cache
def source_digest(folder: Path) -> str:
    """Numba's own stamp misses an edit to a callee in another file, so stamp every file in reach."""
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class Locator(caching._CacheLocator):  # type: ignore[misc]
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


class CheckedFiles:
    """A folder for each type of CPU, and in it a file for each kernel and signature, with a checksum.

    Numba's own files have none, and damaged machine code crashes as it loads. They are also numbered in one
    index, so two processes that save at once can each be handed the other's code. Here a write that is torn,
    by a crash or by a race, only fails the check.
    """

    def __init__(self, folder: Path, kernel: str) -> None:
        self.folder, self.kernel = folder, kernel

    def path(self, key: Key) -> Path:
        signature, cpu, code = key
        variant = digest(signature, code, numba.__version__, llvmlite.__version__)
        return self.folder / digest(cpu) / f"{self.kernel}.{variant}.nbc"

    def load(self, key: Key) -> object:
        path = self.path(key)
        checksum, _, data = path.read_bytes().partition(b"\n")
        return pickle.loads(data) if checksum == self.checksum(path, data) else None

    def save(self, key: Key, compiled: object) -> None:
        path, data = self.path(key), serialize.dumps(compiled)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(self.checksum(path, data) + b"\n" + data)

    @staticmethod
    def checksum(path: Path, data: bytes) -> bytes:
        return hashlib.sha256(path.name.encode() + data).hexdigest().encode()


class Cache(caching.FunctionCache):  # type: ignore[misc]
    """A cache that is read-only, full or damaged only costs time."""

    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (Locator,)

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = CheckedFiles(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: object, context: object) -> object:
        with suppress(Exception):
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)
