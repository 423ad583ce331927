"""The tables and caches that a function may use, as far as can be seen without loading the compiler."""

from collections import defaultdict
from functools import _lru_cache_wrapper
from types import FunctionType
from typing import Any

from ..runtime.functions import closure_of, codes_in

TABLES = dict, defaultdict, list, tuple, set, frozenset
LARGE_TABLE = 200_000


def names_large_table(function: object) -> bool:
    if not isinstance(function, FunctionType):
        return False
    names = (name for code in codes_in(function.__code__) for name in code.co_names)
    named: list[Any] = [*map(function.__globals__.get, names), *dict(closure_of(function)).values()]
    return any(type(value) in TABLES and len(value) >= LARGE_TABLE for value in named)


def empty_caches(function: object) -> list[object]:
    """The empty `functools` caches in a function's closure, its module and the classes there."""
    function = getattr(function, "__func__", function)
    if not isinstance(function, FunctionType):
        return []
    named = [*function.__globals__.values(), *dict(closure_of(function)).values()]
    classes = [cls for cls in named if type(cls) is type and cls.__module__ == function.__module__]
    named += [value for cls in classes for value in vars(cls).values()]
    return [value for value in named if type(value) is _lru_cache_wrapper and not value.cache_info().currsize]
