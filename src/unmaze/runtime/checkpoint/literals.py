"""Plain values as JSON. An array is a tuple, and a type that JSON lacks is `{name: value}`."""

from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

from ...errors import InputError, quoted

CODECS: dict[Any, Any] = {
    int: (hex, lambda text: int(text, 16)),  # Python refuses to write out thousands of decimal digits
    float: (float.hex, float.fromhex),
    complex: (str, complex),
    bytes: (bytes.hex, bytes.fromhex),
    Fraction: (str, Fraction),
    Decimal: (str, Decimal),
    frozenset: (lambda items: [*map(to_json, items)], lambda items: frozenset(map(from_json, items))),
}
READERS = {cls.__name__: read for cls, (_, read) in CODECS.items()}


def to_json(value: Any) -> Any:
    cls = type(value)
    if value is None or cls in (bool, str) or (cls is int and abs(value) < 1 << 53):
        return value
    if cls in (tuple, list):
        return [*map(to_json, value)]
    if cls in CODECS:
        return {cls.__name__: CODECS[cls][0](value)}
    if isinstance(value, Integral) and not isinstance(value, int):  # a NumPy integer
        return to_json(int(value))
    raise InputError(
        f"a checkpoint cannot keep {quoted(value)}: by must give numbers, strings, or plain tuples or "
        "frozensets of them"
    )


def from_json(data: Any) -> Any:
    if isinstance(data, dict):
        ((name, content),) = data.items()
        return READERS[name](content)
    return tuple(map(from_json, data)) if isinstance(data, list) else data
