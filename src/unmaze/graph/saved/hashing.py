"""Hashes of keys that are the same in every process. Python's own hash of a string, for one, is not."""

import dataclasses
import zlib
from enum import Enum
from numbers import Number
from typing import Any

import numpy as np

from ...errors import InputError, quoted
from ...runtime.checkpoint.identity.origins import is_standard
from .names import Names


def stable_hash(value: Any, names: Names) -> int:
    """A hash that is the same in every process. It uses `hash` only on numbers and groups of them."""
    cls: Any = type(value)
    if cls is int or value is None:
        return hash(value or 0)
    if cls.__eq__ is tuple.__eq__ or cls.__eq__ is frozenset.__eq__:
        items = [stable_hash(item, names) for item in value]
        return hash(tuple(items) if isinstance(value, tuple) else frozenset(items))
    if cls.__eq__ is str.__eq__ or cls is bytes:
        return zlib.crc32(value if cls is bytes else str.encode(value, errors="surrogatepass"))
    if isinstance(value, Number) and (is_standard(cls) or isinstance(value, Enum | np.generic)):
        return hash(value + 0)  # type: ignore[operator]
    if cls.__eq__ is object.__eq__ and (name := names.of(value)):
        return stable_hash(name, names)
    if dataclasses.is_dataclass(value) and hasattr(cls.__eq__, "__code__") and is_standard(cls.__eq__):
        compared = (getattr(value, field.name) for field in dataclasses.fields(value) if field.compare)
        return stable_hash(tuple(compared), names)
    raise InputError(
        f"workers cannot agree on where {quoted(value)} belongs: "
        "give the problem a key that is made of numbers, strings, tuples and frozensets"
    )
