"""The tables and caches that a function may use, as far as can be seen without loading the compiler."""

from collections import defaultdict
from contextlib import suppress
from functools import _lru_cache_wrapper
from types import CodeType, FunctionType
from typing import Any

TABLES = dict, defaultdict, list, tuple, set, frozenset
LARGE_TABLE = 200_000


def names_large_table(function: object) -> bool:
    if not isinstance(function, FunctionType):
        return False
    named: list[Any] = [*map(function.__globals__.get, names_in(function.__code__)), *enclosed_by(function)]
    return any(type(value) in TABLES and len(value) >= LARGE_TABLE for value in named)


def empty_caches(function: object) -> list[object]:
    """The empty `functools` caches in a function's closure, its module and the classes there."""
    function = getattr(function, "__func__", function)
    if not isinstance(function, FunctionType):
        return []
    named = [*function.__globals__.values(), *enclosed_by(function)]
    classes = [cls for cls in named if type(cls) is type and cls.__module__ == function.__module__]
    named += [value for cls in classes for value in vars(cls).values()]
    return [value for value in named if type(value) is _lru_cache_wrapper and not value.cache_info().currsize]


def enclosed_by(function: FunctionType) -> list[Any]:
    with suppress(ValueError):  # an empty cell
        return [cell.cell_contents for cell in function.__closure__ or ()]
    return []


def names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for each in inner for name in names_in(each))]
