"""The entries of an unbounded cache that are built only if Python ever looks for one.

To build millions of keys takes longer than the search that made them, and few programs use a cache again. So
its dict gets one `Postponed` in their place, and every way to look into the cache is watched:

    a call           misses, and so calls the cache's function, which is now one that builds the entries first
    `cache_info`     calls the class of its result, which is now a function that corrects the size
    `cache_clear`    needs no watcher: it frees the `Postponed`, and the memory that the entries are in
"""

import ctypes
import threading
import weakref
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, NamedTuple

from ...model.decorated import POSTPONED
from ..pauses import collector_off
from .lru_caches import fields, words_of

KEY: Any = object()
LOCK = threading.RLock()


class Postponed(NamedTuple):
    size: int
    build: Callable[[], Iterable[tuple[Any, Any]]]


def table_of(cache: Any) -> Any:
    return fields().object_in(cache, fields().table)


def originals_of(cache: Any) -> dict[int, Any]:
    """What a watched cache had in each field that is now a watcher's. For any other cache it is empty."""
    function = fields().object_in(cache, fields().function)
    return vars(function).get(KEY, {}) if type(function) is FunctionType else {}


def function_of(cache: Any) -> Any:
    """The function that a cache calls, whether or not it is watched."""
    return originals_of(cache).get(at := fields().function, fields().object_in(cache, at))


def watch(cache: Any) -> None:
    """Watch a cache whose dict has a `Postponed`."""
    reference, places = weakref.ref(cache), fields()

    def on_miss(*arguments: Any, **keywords: Any) -> Any:
        settle(cache := reference())
        words_of(cache)[places.misses] -= 1
        return cache(*arguments, **keywords)  # type: ignore[misc]

    def on_info(hits: int, misses: int, maxsize: None, size: int) -> Any:
        if size == 1 and (postponed := table_of(reference()).get(KEY)):
            return originals[places.info](hits, misses, maxsize, postponed.size)
        settle(reference())
        return originals[places.info](hits, misses, maxsize, len(table_of(reference())))

    with LOCK:
        originals = originals_of(cache) or {
            at: places.object_in(cache, at) for at in (places.info, places.function)
        }
        vars(on_miss)[KEY], POSTPONED[cache] = originals, settle
        replace(cache, {places.function: on_miss, places.info: on_info})


def replace(cache: Any, things: dict[int, Any]) -> None:
    """Put objects in some fields of a cache, which owns a reference to each."""
    for at, thing in things.items():
        old = fields().object_in(cache, at)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
        words_of(cache)[at] = id(thing)
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(old))


def settle(cache: Any) -> None:
    """Build the entries that a cache is still owed. It does no harm to begin again after an interruption."""
    with LOCK, collector_off():
        if postponed := (table := table_of(cache)).get(KEY):
            later = table.copy()  # a call that was open in the cache has since added its result
            table.update(postponed.build())
            table.update(later)
            table.pop(KEY, None)
        replace(cache, originals_of(cache))
