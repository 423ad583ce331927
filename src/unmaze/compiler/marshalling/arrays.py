"""The addresses and the alignment of NumPy arrays that machine code uses."""

from ctypes import c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

WORD_AT = c_void_p.from_address


def address(array: NDArray[Any]) -> int:
    """The address of an array's data. It is the object's first field, and `ctypes.data` is far slower."""
    return WORD_AT(id(array) + object.__basicsize__).value or 0


def aligned_zeros(count: int, typ: Any) -> NDArray[Any]:
    """An array that starts at the beginning of a cache line."""
    zeros = np.zeros(count + 64, typ)
    return zeros[-address(zeros) % 64 // zeros.itemsize :][:count]
