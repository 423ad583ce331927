"""The C library's functions of floats.

Their last bits differ from one C library to the next. So compiled code calls the same ones as Python, by
their addresses, which also keeps LLVM from folding the calls.
"""

import ctypes
import math
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from .base import Unsupported

OF_ONE = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2"
OF_ONE += " sin sinh tan tanh"
OF_TWO = "atan2 fmod pow"
SAMPLES = 200


def python_function(name: str) -> int:
    """The address of a function of Python's C API."""
    return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0


def c_function(name: str) -> int:
    """The address of a function of the C library, or on Windows of the system."""
    libraries = [
        *map(ctypes.CDLL, ["ucrtbase", "kernel32", "advapi32"] if sys.platform == "win32" else [None])
    ]
    function = next(getattr(library, name) for library in libraries if hasattr(library, name))
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@cache
def address_of(name: str) -> int:
    """The address of a C function, once samples have shown that it gives the same results as Python."""
    arity = 1 if name in OF_ONE.split() else 2
    try:
        library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else getattr(math, "__file__", None))
        function = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * arity)((name, library))
    except (OSError, AttributeError):
        raise Unsupported(f"{name}, which was not found in the C library") from None
    # `math.hypot` does not use C's `hypot`, but `abs` of a complex number does.
    python: Callable[..., float] = (lambda x, y: abs(complex(x, y))) if name == "hypot" else vars(math)[name]
    draw = random.Random(0)
    for _ in range(SAMPLES):
        operands = [draw.uniform(-1, 1) * 10 ** draw.randrange(-2, 3) for _ in range(arity)]
        with suppress(ValueError, OverflowError):
            if python(*operands) != function(*operands):
                raise Unsupported(f"{name}, for which this Python does not use the C library's")
    return ctypes.cast(function, ctypes.c_void_p).value or 0
