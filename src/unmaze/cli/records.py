"""A user's states and labels, as JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import fields, is_dataclass
from decimal import Decimal
from enum import Enum
from numbers import Integral, Rational
from typing import Any

from ..views.text import in_order


class Pairs(list[tuple[Any, Any]]):
    """A mapping whose keys need not be hashable."""


def as_json(values: Mapping[str, Any]) -> str:
    return json.dumps({name: plain(value) for name, value in values.items()})


def plain(value: Any) -> Any:
    """Convert a value to one that JSON can hold. A value with no such form becomes its `repr`."""
    if isinstance(value, Enum) and not isinstance(value, int | str):
        return value.name
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Decimal) or (isinstance(value, Rational) and not isinstance(value, Integral)):
        return str(value)  # a reader of JSON would round a number
    if isinstance(value, Mapping | Pairs):
        return plain_mapping(value if isinstance(value, Pairs) else value.items())
    if isinstance(value, Sequence):
        return [item if type(item) is int else plain(item) for item in value]
    if isinstance(value, Set):
        return [*map(plain, in_order(value))]
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: plain(getattr(value, field.name, None)) for field in fields(value)}
    return (
        plain(value.tolist())
        if type(value).__module__ == "numpy" and hasattr(value, "tolist")
        else repr(value)
    )


def plain_mapping(items: Iterable[tuple[Any, Any]]) -> dict[str, Any] | list[list[Any]]:
    """Convert a mapping, writing non-string keys as JSON. If two keys then match, return a list of pairs."""
    pairs = [[plain(key), plain(item)] for key, item in items]
    found = {key if isinstance(key, str) else json.dumps(key): item for key, item in pairs}
    return found if len(found) == len(pairs) else pairs
