"""Functions of numbers."""

import math
from typing import Any

from ..kinds.base import implements
from .inspection import MISSING, LeftToPython, index, is_exactly, special


@implements(abs)
def abs_(number: Any, /) -> Any:
    return special("abs", number)


@implements(divmod)
def divmod_(a: Any, b: Any, /) -> Any:
    if not (is_exactly(a, int, bool, float) and is_exactly(b, int, bool, float)):
        raise LeftToPython
    return a // b, a % b


@implements(int.__pow__)
def power(base: int, exponent: Any, /) -> Any:
    if not isinstance(exponent, int):
        return NotImplemented
    if exponent < 0:
        raise LeftToPython
    result, square, left = 1, index(base), index(exponent)
    while left:
        if left & 1:
            result *= square
        left >>= 1
        if left:
            square *= square
    return result


@implements(int.__rpow__)
def reflected_power(exponent: int, base: Any, /) -> Any:
    return power(base, exponent) if isinstance(base, int) else NotImplemented


@implements(pow)
def pow_(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    if exp < 0 or not mod:
        raise LeftToPython
    result, factor = 1 % index(mod), index(base) % mod
    for place in range(index(exp).bit_length() - 1, -1, -1):
        result = result * result % mod * (factor if exp >> place & 1 else 1) % mod
    return result


@implements(math.gcd)
def gcd(*numbers: int) -> int:
    a = 0
    for number in numbers:
        b = index(number)
        while b:
            a, b = b, a % b
    return abs(a)


@implements(math.isqrt)
def isqrt(n: int, /) -> Any:
    number = index(n)
    if number < 0:
        raise ValueError
    root = 1 << (number.bit_length() + 1) // 2
    while root and (smaller := (root + number // root) // 2) < root:
        root = smaller
    return root


@implements(int)
def int_(value: Any, /, base: Any = MISSING) -> Any:
    if is_exactly(value, int, bool, float) and base is MISSING:
        return special("int", value)
    if not is_exactly(value, str):
        raise LeftToPython
    radix, is_negative, number = 10 if base is MISSING else index(base), value[:1] == "-", 0
    if len(value) == is_negative or not 2 <= radix <= 10:
        raise LeftToPython
    for digit in value[is_negative:]:
        if not 0 <= ord(digit) - 48 < radix:
            raise LeftToPython
        number = radix * number + ord(digit) - 48
    return -number if is_negative else number


@implements(float)
def float_(value: Any, /) -> Any:
    return special("float", value)


@implements(bin)
def bin_(number: int, /) -> Any:
    return "-" * (index(number) < 0) + "0b" + digits_of(abs(number), 2)


def digits_of(number: int, base: int) -> str:
    digits = [chr(48 + number % base)]
    while number := number // base:
        digits.append(chr(48 + number % base))
    return "".join(digits[::-1])
