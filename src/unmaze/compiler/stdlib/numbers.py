"""`int`, `float`, and the built-in and `math` functions of integers."""

import math
from typing import Any

import numpy as np

from ..types.base import implements
from ..types.numpy_characters import as_plain_text
from .inspection import (
    MISSING,
    LeftToPython,
    allow_fractions,
    index,
    is_exactly,
    is_known,
    plain_number,
    special,
)

PREFIXES = {"b": 2, "o": 8, "x": 16}
EXACT_POWERS = tuple(float(10**n) for n in range(23))


def is_number(value: Any) -> Any:
    return is_exactly(plain_number(value), int, bool, float)


@implements(abs)
def abs_(number: Any, /) -> Any:
    return special("abs", number)


@implements(divmod)
def divmod_(a: Any, b: Any, /) -> Any:
    if not (is_number(a) and is_number(b)):
        raise LeftToPython
    return a // b, a % b


@implements(int.__pow__)
def power(base: int, exponent: Any, /) -> Any:
    if not isinstance(exponent, int):
        return NotImplemented
    if exponent < 0:
        if not is_known(exponent):
            allow_fractions()
        return float(base) ** exponent
    if is_known(exponent) and exponent == 2:
        return base * base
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
    return power(index(base), index(exponent)) if isinstance(base, int) else NotImplemented


@implements(pow)
def pow_(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    if not (isinstance(base, int) and isinstance(exp, int) and isinstance(mod, int)) or exp < 0 or not mod:
        raise LeftToPython
    result, factor = 1 % index(mod), index(base) % mod
    for place in range(index(exp).bit_length() - 1, -1, -1):
        result = result * result % mod * (factor if exp >> place & 1 else 1) % mod
    return result


@implements(math.gcd)
def gcd(*numbers: int) -> int:
    return gcd_of(numbers)


@implements((math.gcd, "*"))
def gcd_of(numbers: Any) -> int:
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


@implements(math.lcm)
def lcm(*numbers: int) -> int:
    return lcm_of(numbers)


@implements((math.lcm, "*"))
def lcm_of(numbers: Any) -> int:
    multiple = 1
    for number in numbers:
        size = abs(index(number))
        multiple = multiple and size and multiple // math.gcd(multiple, size) * size
    return multiple


@implements(math.factorial)
def factorial(n: int, /) -> int:
    return math.perm(n, n)


@implements(math.perm)
def perm(n: int, k: int | None = None, /) -> int:
    size, count, ways = index(n), index(n if k is None else k), 1
    assert size >= 0 and count >= 0
    if count > size:
        return 0
    for taken in range(count):
        ways *= size - taken
    return ways


@implements(math.comb)
def comb(n: int, k: int, /) -> int:
    size, count, ways = index(n), index(k), 1
    if size < 0 or count < 0:
        raise ValueError
    if count > size:
        return 0
    for taken in range(min(count, size - count)):
        ways = ways * (size - taken) // (taken + 1)
    return ways


@implements(round)
def round_(number: Any, ndigits: Any = None) -> Any:
    return special("round", number) if ndigits is None else special("round", number, ndigits)


@implements(int.__round__)
def round_integer(self: int, digits: Any = MISSING, /) -> Any:
    if digits is MISSING or index(digits) >= 0:
        return index(self)
    unit = 10 ** -index(digits)
    units, rest = divmod(self, unit)
    return (units + (2 * rest + (units & 1) > unit)) * unit


@implements(int)
def int_(value: Any = 0, /, base: Any = MISSING) -> Any:
    if is_exactly(value, str, np.str_):
        return parsed_integer(as_plain_text(value), 10 if base is MISSING else index(base))
    if base is MISSING and isinstance(value, int) and not is_number(value):  # such as an IntEnum
        number = special("int", value)
        assert is_exactly(number, int)
        return number
    assert base is MISSING and is_number(value)
    return special("int", plain_number(value))


def parsed_integer(text: str, radix: int) -> int:
    assert 2 <= radix <= 36
    start, stop, number = 0, len(text), 0
    while start < stop and text[start] in " \n":
        start += 1
    while start < stop and text[stop - 1] in " \n":
        stop -= 1
    is_negative = start < stop and text[start] == "-"
    start += start < stop and text[start] in "+-"
    if radix != 10 and stop - start > 2 and text[start] == "0" and PREFIXES.get(text[start + 1]) == radix:
        start += 2
    assert stop - start <= 600  # Python's limit on digits may be as low as 640
    for character in text[start:stop]:
        point = ord(character)
        digit = point - 48 if point <= 57 else (point | 32) - 87 if 97 <= point | 32 <= 122 else -1
        if not 0 <= digit < radix:
            if radix == 10 and "!" <= character <= "~" and character not in "_+-":
                raise ValueError
            raise LeftToPython
        number = radix * number + digit
    if start == stop:
        raise ValueError
    return -number if is_negative else number


@implements(float)
def float_(value: Any = 0.0, /) -> Any:
    if is_exactly(value, str):
        return parsed_float(value)
    return special("float", plain_number(value))


def parsed_float(text: str) -> float:
    """Parse a plain decimal. It is the quotient of two exact floats, so one division rounds it correctly."""
    sign = -1.0 if text[:1] == "-" else 1.0
    unsigned = text[text[:1] in ("+", "-") :]
    if unsigned == "inf":
        return sign * math.inf
    number, digits, before_point = 0, 0, -1
    for character in unsigned:
        if character == "." and before_point < 0:
            before_point = digits
        elif "0" <= character <= "9" and digits < 15:
            number, digits = 10 * number + ord(character) - 48, digits + 1
        else:
            raise LeftToPython
    if not digits:
        raise ValueError
    return sign * number / EXACT_POWERS[0 if before_point < 0 else digits - before_point]
