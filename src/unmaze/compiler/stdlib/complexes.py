"""The arithmetic of complex numbers. It takes the same steps as Python, so zeros get the same signs."""

import math
from typing import Any

from ..types.base import IMPLEMENTATIONS, implements
from ..types.complexes import from_parts
from ..types.floats import LIBM, as_float, multiply_add
from .inspection import is_exactly
from .numbers import is_number

hypot = LIBM["hypot"]

REALS_STAY_REAL = math.copysign(1.0, (complex(0.0, -0.0) + 0.0).imag) < 0
"""True from Python 3.14. Earlier versions give a real operand an imaginary part of 0.0."""
PRODUCTS_ARE_ROUNDED = all(
    z * z == complex(z.real * z.real - z.imag * z.imag, 2 * z.real * z.imag)
    for z in (complex(math.pi / n, math.e / n) for n in range(1, 20))
)
"""False if Python was built with fused multiply-add, which does not round the product."""
HIGHEST_POWER = 100
"""The highest exponent for which Python multiplies. Beyond it, Python uses logarithms."""


def times(x: float, y: float) -> float:
    assert PRODUCTS_ARE_ROUNDED or not multiply_add(x, y, -(x * y))
    return x * y


def add(a: Any, b: Any) -> Any:
    if is_exactly(a, complex) and is_exactly(b, complex):
        return from_parts(a.real + b.real, a.imag + b.imag)
    z, x = (a, b) if is_exactly(a, complex) else (b, a)
    return from_parts(z.real + x, z.imag)


def subtract(a: Any, b: Any) -> Any:
    if not is_exactly(a, complex):
        return from_parts(a - b.real, -b.imag)
    return from_parts(a.real - b.real, a.imag - b.imag if is_exactly(b, complex) else a.imag)


def multiply(a: Any, b: Any) -> Any:
    if is_exactly(a, complex) and is_exactly(b, complex):
        return from_parts(
            times(a.real, b.real) - times(a.imag, b.imag), times(a.real, b.imag) + times(a.imag, b.real)
        )
    z, x = (a, b) if is_exactly(a, complex) else (b, a)
    return from_parts(z.real * x, z.imag * x)


def divide(a: Any, b: Any) -> Any:
    """Divide two numbers by Smith's method."""
    if not is_exactly(b, complex):
        return from_parts(a.real / b, a.imag / b)
    if abs(b.real) >= abs(b.imag):
        ratio = b.imag / b.real
        scale = b.real + times(b.imag, ratio)
        if not is_exactly(a, complex):
            return from_parts(a / scale, -a * ratio / scale)
        return from_parts((a.real + times(a.imag, ratio)) / scale, (a.imag - times(a.real, ratio)) / scale)
    ratio = b.real / b.imag
    scale = times(b.real, ratio) + b.imag
    if not is_exactly(a, complex):
        return from_parts(a * ratio / scale, -a / scale)
    return from_parts((times(a.real, ratio) + a.imag) / scale, (times(a.imag, ratio) - a.real) / scale)


def operand(value: Any) -> Any:
    if is_exactly(value, complex):
        return value
    return as_float(value) if REALS_STAY_REAL else from_parts(value, 0.0)


def register_operator(name: str, operation: Any) -> None:
    @implements(getattr(complex, f"__{name}__"))
    def forward(self: complex, other: Any, /) -> Any:
        return operation(self, operand(other)) if isinstance(other, (int, float, complex)) else NotImplemented

    @implements(getattr(complex, f"__r{name}__"))
    def reflected(self: complex, other: Any, /) -> Any:
        return operation(operand(other), self) if isinstance(other, (int, float, complex)) else NotImplemented


for name, operation in {"add": add, "sub": subtract, "mul": multiply, "truediv": divide}.items():
    register_operator(name, operation)

IMPLEMENTATIONS[complex.__neg__] = lambda z, /: from_parts(-z.real, -z.imag)
IMPLEMENTATIONS[complex.__pos__] = lambda z, /: z
IMPLEMENTATIONS[complex.__abs__] = lambda z, /: hypot(z.real, z.imag)
IMPLEMENTATIONS[complex.conjugate] = lambda z, /: from_parts(z.real, -z.imag)


@implements(complex.__pow__)
def power(self: complex, exponent: Any, /) -> Any:
    assert is_exactly(exponent, int, bool) and 0 <= exponent <= HIGHEST_POWER
    result, square, left = 1 + 0j, self, exponent
    while left:
        if left & 1:
            result *= square
        left, square = left >> 1, square * square
    assert not (math.isinf(result.real) or math.isinf(result.imag))
    return result


@implements(complex)
def complex_(real: Any = 0, imag: Any = 0) -> Any:
    assert is_number(real) and is_number(imag)
    return from_parts(real, imag)
