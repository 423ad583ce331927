"""Python's built-ins, written in the subset that compiles. They are inlined, and never called.

A `raise` gives the node back, so it marks whatever is best left to Python. `isinstance`, and tests on a
default argument, are settled while compiling. The tests compare each of these with the original.
"""

from collections.abc import Iterator
from typing import Any

MISSING = object()


def all_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def any_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def sum_(items: Any, /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    for item in items:
        start = start + item
    return start


def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def extreme(largest: bool, items: Any, *, key: Any = None, default: Any = MISSING) -> Any:
    empty = True
    for item in items:
        rank = item if key is None else key(item)
        if empty or (rank > best_rank if largest else rank < best_rank):  # type: ignore[has-type]  # noqa: F821
            best, best_rank, empty = item, rank, False  # noqa: F841
    if empty:
        if default is MISSING:
            raise ValueError
        return default
    return best


def next_(items: Any, default: Any = MISSING, /) -> Any:
    for item in items:
        return item
    if default is MISSING:
        raise StopIteration
    return default


def enumerate_(iterable: Any, start: int = 0) -> Iterator[Any]:
    index = start + 0
    for item in iterable:
        yield index, item
        index += 1


def backwards(items: Any, length: int) -> Iterator[Any]:
    for index in range(length - 1, -1, -1):
        yield items[index]


def map_(function: Any, /, *sources: Any) -> Any:
    return (function(*items) for items in zip(*sources))


def filter_(function: Any, items: Any, /) -> Any:
    return (item for item in items if (item if function is None else function(item)))


def transposed(rows: Any) -> Iterator[Any]:
    for col in range(min((len(row) for row in rows), default=0)):
        yield tuple(row[col] for row in rows)


def sorted_(items: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    """By insertion: stable, and the fastest way for the lengths that states have."""
    items = list(items)
    ranks = items if key is None else [key(item) for item in items]
    for end in range(1, len(items)):
        item, rank, at = items[end], ranks[end], end
        while at and (ranks[at - 1] < rank if reverse | 0 else rank < ranks[at - 1]):
            items[at] = items[at - 1]
            if key is not None:
                ranks[at] = ranks[at - 1]
            at -= 1
        items[at] = item
        if key is not None:
            ranks[at] = rank
    return items


def contains(items: Any, wanted: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False


def scan(items: Any, wanted: Any) -> bool:
    """`in`, for items that are so cheap to compare that a branch on each would cost more."""
    found = False
    for item in items:
        found |= item == wanted
    return found


def power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def modular_power(base: int, exponent: int, modulus: int) -> int:
    if exponent < 0:
        raise NotImplementedError
    result, base = 1 % modulus, base % modulus
    for place in range(exponent.bit_length() - 1, -1, -1):
        result = result * result % modulus * (base if exponent >> place & 1 else 1) % modulus
    return result


def reduce(function: Any, items: Any, initial: Any = MISSING, /) -> Any:
    items = tuple(items)
    result = items[0] if initial is MISSING else initial
    for item in items[1:] if initial is MISSING else items:
        result = function(result, item)
    return result


def add(a: Any, b: Any, /) -> Any:
    return a + b


def xor(a: Any, b: Any, /) -> Any:
    return a ^ b


def divmod_(a: int, b: int, /) -> tuple[int, int]:
    return a // b, a % b


def gcd(a: int, b: int, /) -> int:
    while b | 0:
        a, b = b, a % b
    return abs(a)


def isqrt(number: int, /) -> int:
    if number < 0:
        raise ValueError
    root = 1 << (number.bit_length() + 1) // 2
    while root and (smaller := (root + number // root) // 2) < root:
        root = smaller
    return root


def int_(value: Any, /, base: Any = MISSING) -> Any:
    if not isinstance(value, str) and base is MISSING:
        return value | 0
    radix, digits, number = 10 if base is MISSING else base, value[1:] if value[0] == "-" else value, 0
    if not digits or not 2 <= radix <= 10:
        raise NotImplementedError
    for digit in digits:
        if not 0 <= ord(digit) - 48 < radix:
            raise ValueError
        number = radix * number + ord(digit) - 48
    return -number if value[0] == "-" else number


def str_(value: Any, /) -> Any:
    if isinstance(value, str):
        return value
    if value is True or value is False:
        return "True" if value else "False"
    return "-" * (value < 0) + digits_of(abs(value), 10)


def bin_(number: int, /) -> str:
    return "-" * (number < 0) + "0b" + digits_of(abs(number), 2)


def digits_of(number: int, base: int) -> str:
    digits = [chr(48 + number % base)]
    while number := number // base:
        digits.append(chr(48 + number % base))
    return "".join(digits[::-1])


def chain(*sources: Any) -> Iterator[Any]:
    for source in sources:
        yield from source


def pairwise(items: Any, /) -> Any:
    items = tuple(items)
    return zip(items, items[1:])  # noqa: RUF007


def product(first: Any, second: Any = MISSING, /, *, repeat: int = 1) -> Any:
    if repeat != (2 if second is MISSING else 1):
        raise NotImplementedError
    rows = tuple(first)
    cols = rows if second is MISSING else tuple(second)
    return ((row, col) for row in rows for col in cols)


def combinations(iterable: Any, r: int) -> Any:
    items = tuple(iterable)
    n = len(items)
    if r == 2:
        return ((items[i], items[j]) for i in range(n) for j in range(i + 1, n))
    if r == 3:
        return (
            (items[i], items[j], items[k]) for i in range(n) for j in range(i + 1, n) for k in range(j + 1, n)
        )
    raise NotImplementedError


def permutations(iterable: Any, r: int | None = None) -> Any:
    if r != 2:
        raise NotImplementedError
    items = tuple(iterable)
    return ((a, b) for i, a in enumerate(items) for j, b in enumerate(items) if i != j)
