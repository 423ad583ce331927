"""The addresses and the alignment of NumPy arrays that machine code uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def address(array: NDArray[Any]) -> int:
    return array.ctypes.data


def aligned_zeros(count: int, typ: Any) -> NDArray[Any]:
    """An array that starts at the beginning of a cache line."""
    zeros = np.zeros(count + 64, typ)
    return zeros[-address(zeros) % 64 // zeros.itemsize :][:count]
