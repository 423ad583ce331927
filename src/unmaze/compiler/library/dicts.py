"""The methods of dicts and their views."""

from collections import Counter, OrderedDict
from typing import Any

from ..kinds.base import implements
from ..kinds.dicts import ITEMS, KEYS, copy, delete, new_dict, set_item, viewed
from ..kinds.iterators import AnIterator
from ..kinds.sets import contains
from .inspection import MISSING, LeftToPython, is_exactly


@implements(dict)
def dict_(source: Any = (), /, **keywords: Any) -> Any:
    if is_exactly(source, dict) and not keywords:
        return copy(source)
    table = new_dict()
    update(table, source)
    merge(table, keywords)
    return table


def merge(table: Any, mapping: Any) -> None:
    if not isinstance(mapping, dict):
        raise LeftToPython
    for key, value in (OrderedDict if isinstance(mapping, OrderedDict) else dict).items(mapping):
        set_item(table, key, value)


@implements(dict.update)
def update(self: Any, source: Any, /) -> None:
    if isinstance(source, dict):
        merge(self, source)
    elif is_exactly(source, tuple, list, AnIterator, ITEMS):
        for key, value in source:
            set_item(self, key, value)
    else:
        raise LeftToPython


@implements(dict.fromkeys)
def fromkeys(keys: Any, value: Any = None, /) -> Any:
    return {key: value for key in keys}  # noqa: C420


@implements(dict.__or__)
def either(self: Any, other: Any, /) -> Any:
    return {**self, **other} if isinstance(other, dict) else NotImplemented


@implements(dict.__ror__)
def either_reflected(self: Any, other: Any, /) -> Any:
    return {**other, **self} if isinstance(other, dict) else NotImplemented


@implements(dict.__ior__)
def update_in_place(self: Any, source: Any, /) -> Any:
    update(self, source)
    return self


@implements(dict.pop)
def pop(self: Any, key: Any, default: Any = MISSING, /) -> Any:
    if not self and default is not MISSING:  # Python does not even hash the key
        return default
    if contains(self, key):
        value = dict.__getitem__(self, key)
        delete(self, key)
        return value
    if default is MISSING:
        raise KeyError
    return default


@implements(dict.setdefault)
def setdefault(self: Any, key: Any, default: Any = None, /) -> Any:
    if not contains(self, key):
        set_item(self, key, default)
    return dict.__getitem__(self, key)


@implements(KEYS.__contains__)
def has_key(self: Any, key: Any, /) -> Any:
    return contains(viewed(self), key)


@implements(ITEMS.__contains__)
def has_item(self: Any, item: Any, /) -> Any:
    if not isinstance(item, tuple) or len(item) != 2:
        return False
    return contains(viewed(self), item[0]) and dict.__getitem__(viewed(self), item[0]) == item[1]


@implements(Counter.__missing__.__code__)
def nought(self: Any, key: Any) -> int:
    return 0
