"""`functools.cache` and `lru_cache` on an inner function. Each run of the `def` makes a new cache."""

import functools
from typing import Any

from ..types.base import implements


def key_of(arguments: Any) -> Any:
    """The cache key for some arguments. A lone int or str is its own key, so 1 does not find 1.0."""
    if len(arguments) == 1 and (type(arguments[0]) is int or type(arguments[0]) is str):
        return arguments[0]
    return arguments


@implements(functools.cache.__code__)
def cache(function: Any, /) -> Any:
    results: Any = {}

    def cached(*arguments: Any) -> Any:
        key = key_of(arguments)
        if key in results:
            return results[key]
        results[key] = result = function(*arguments)
        return result

    return cached


def bounded(function: Any, size: int) -> Any:
    results: Any = {}

    def cached(*arguments: Any) -> Any:
        key = key_of(arguments)
        if key in results:
            results[key] = result = results.pop(key)
            return result
        result = function(*arguments)
        if key not in results:
            results[key] = result
            if len(results) > size:
                del results[next(iter(results))]
        return result

    return cached


@implements(functools.lru_cache.__code__)
def lru_cache(maxsize: Any = 128) -> Any:
    if maxsize is None:
        return cache
    if type(maxsize) is int and maxsize > 0:
        return lambda function: bounded(function, maxsize)
    return bounded(maxsize, 128)
