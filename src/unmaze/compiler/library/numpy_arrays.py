"""The methods of NumPy's arrays that read every item."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..kinds import numpy_arrays  # noqa: F401  (it says what the kind of an array is)
from ..kinds.base import implements
from .inspection import LeftToPython, is_exactly


def flat(array: Any) -> Iterator[Any]:
    for part in array:
        if array.ndim == 1:
            yield part
        else:
            yield from flat(part)


@implements(np.ndarray.__contains__)
def contains(self: Any, wanted: Any, /) -> bool:
    return any(item == wanted for item in flat(self))


@implements(np.ndarray.any)
def any_(self: Any, /) -> Any:
    return np.bool_(any(flat(self)))


@implements(np.ndarray.all)
def all_(self: Any, /) -> Any:
    return np.bool_(all(flat(self)))


@implements(np.ndarray.min)
def min_(self: Any, /) -> Any:
    return unambiguous(min(flat(self)), self)


@implements(np.ndarray.max)
def max_(self: Any, /) -> Any:
    return unambiguous(max(flat(self)), self)


def unambiguous(extreme: Any, array: Any) -> Any:
    """Which of 0.0 and -0.0 NumPy gives depends on the CPU."""
    is_zero = is_exactly(extreme, np.float64) and not extreme
    if is_zero and any(not item and math.copysign(1.0, item) < 0 for item in flat(array)):
        raise LeftToPython
    return extreme


@implements(np.ndarray.tolist)
def tolist(self: Any, /) -> Any:
    return [part.item() if self.ndim == 1 else part.tolist() for part in self]
