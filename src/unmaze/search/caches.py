"""The caches that a function may use, as far as can be seen without loading the compiler."""

from functools import _lru_cache_wrapper
from types import FunctionType

from ..model.functions import closure_of


def empty_caches(function: object) -> list[object]:
    """The empty `functools` caches in a function's closure, its module and the classes there."""
    function = getattr(function, "__func__", function)
    if not isinstance(function, FunctionType):
        return []
    named = [*function.__globals__.values(), *dict(closure_of(function)).values()]
    classes = [cls for cls in named if type(cls) is type and cls.__module__ == function.__module__]
    named += [value for cls in classes for value in vars(cls).values()]
    return [value for value in named if type(value) is _lru_cache_wrapper and not value.cache_info().currsize]
