"""Handles the system refusing memory, as under `ulimit -v`, before a search has met its own limit."""

import os
import sys
from math import inf

from ..errors import Limit, NotCompiled
from .frames import is_from_users_code
from .memory import address_space_left, in_units
from .threads import usable_cores

MB = 1 << 20
RESERVE = 4 * MB
"""Bytes that are held back, so that there is enough memory to report running out of it."""
MARGIN = 48 * MB
"""The bytes that compiling, or a thread's stack, may take."""
NUMPY, BLAS_THREAD, LLVM, NUMBA = 50 * MB, 41 * MB, 155 * MB, 30 * MB
"""The bytes of address space that NumPy, each thread of OpenBLAS, LLVM and Numba take as they load."""


def lack_of_room_to_compile() -> Limit | None:
    """A limit, if there is too little room to compile. OpenBLAS and LLVM abort if they cannot allocate."""
    threads = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS") or ""
    blas = BLAS_THREAD * min(usable_cores(), int(threads) if threads.isdecimal() else 64)
    sizes = {"numpy": NUMPY + blas, "llvmlite.binding": LLVM, "numba": NUMBA}
    needed = MARGIN + sum(size for module, size in sizes.items() if module not in sys.modules)
    if (left := address_space_left()) >= needed:
        return None
    return Limit(
        "memory", f"compiled code needs {in_units(needed)} of address space, and {in_units(left)} is left"
    )


class Watch:
    """Decides whether an error means that memory ran out, or that a user's function failed by itself."""

    def __init__(self) -> None:
        self.room = address_space_left()
        self.reserve = bytes(RESERVE) if 2 * RESERVE < self.room < inf else None

    def limit_behind(self, error: Exception) -> Limit | None:
        """The `Limit` that this error is or indicates, if any."""
        if isinstance(error, NotCompiled):  # the search goes on, and may yet need the reserve
            return None
        self.reserve = None
        if isinstance(error, Limit):
            return error
        if isinstance(error, MemoryError):
            # If each state is twice as large as the last, an allocation fails while much is still free.
            is_used_up = address_space_left("VmPeak") < max(MARGIN, 0.75 * self.room)
            is_ours = is_used_up or not is_from_users_code(error)
        else:  # a thread that cannot start, or a library that cannot be mapped
            is_ours = (
                isinstance(error, ImportError | OSError | RuntimeError | SystemError)
                and address_space_left() < 4 * RESERVE
            )
        return Limit("memory", "the system refuses this process any more") if is_ours else None
