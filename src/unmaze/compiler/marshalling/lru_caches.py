"""Reads and writes the state of a `functools` cache, which Python offers no way to do.

The cache is a C object. A probe finds where it keeps each field, and then tries all that is done here.
"""

import ctypes
import functools
import gc
import threading
from itertools import chain
from typing import Any, NamedTuple

from ...model.decorated import POSTPONED
from ..types.base import Unsupported

HITS, MISSES = range(2)
WORD = ctypes.sizeof(ctypes.c_ssize_t)
REFILLING = threading.RLock()
UNREADABLE = "a cache whose results cannot be read"


def entries(function: Any) -> list[tuple[Any, Any]]:
    """The keys and results in a cache, the oldest first. Only the garbage collector can show them."""
    size = function.cache_info().currsize
    if not size:
        return []
    held = gc.get_referents(function)
    table = [part for part in held if type(part) is dict and part is not vars(function)][-1]
    found = [*table.items()]
    if function.cache_parameters()["maxsize"] is not None:
        # After the wrapper's class come each link's key and result, and in some versions the link's class.
        step = 2 + (held[3] is type(found[0][1]))
        found = [*zip(held[1::step], held[2::step])][:size]
    if len(found) != size or {id(key) for key, _ in found} != {*map(id, table)}:
        raise Unsupported(f"{UNREADABLE}: use cache_clear() before the search")
    return found


@functools.cache
def keyword_mark() -> object:
    """The object that separates the positional arguments from the keywords in a cache's key."""
    (probe := functools.cache(lambda name: name))(name=0)
    return entries(probe)[0][0][0]


def arguments_in(key: Any, is_typed: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
    parts = key if type(key) is tuple else (key,)
    if id(keyword_mark()) not in (identities := [*map(id, parts)]):
        return parts[: len(parts) // 2] if is_typed else parts, {}
    mark = identities.index(id(keyword_mark()))
    named = parts[mark + 1 :]
    named = named[: (len(named) - mark) // 3 * 2] if is_typed else named
    return parts[:mark], dict(zip(named[::2], named[1::2]))


def maxsize_of(cache: Any) -> int | None:
    """The bound of a cache. If it has had entries postponed it has none, and to ask might build them."""
    return None if cache in POSTPONED else cache.cache_info().maxsize


def words_of(cache: Any) -> Any:
    return (ctypes.c_ssize_t * (type(cache).__basicsize__ // WORD)).from_address(id(cache))


class Fields(NamedTuple):
    """The index of each field among the words of a cache."""

    hits: int
    misses: int
    function: int
    table: int
    info: int
    """The class of the result of `cache_info`."""

    @property
    def counts(self) -> tuple[int, int]:
        return self.hits, self.misses

    def object_in(self, cache: Any, at: int) -> Any:
        return ctypes.py_object.from_address(id(cache) + WORD * at).value

    def read(self, cache: Any) -> tuple[Any, ...]:
        """The state, as `stdlib/cache_tables.py` keeps it. An unbounded cache gives its own dict."""
        hits, misses, maxsize, _ = cache.cache_info()
        if maxsize is None:
            return [hits, misses], self.object_in(cache, self.table)
        if maxsize == 0:
            return [hits, misses], None
        held = entries(cache)
        ring = [len(held), *range(len(held) + 1), 0]
        links = [slot for pair in zip(ring, ring[2:]) for slot in pair]
        results = {key: (slot, result) for slot, (key, result) in enumerate(held, 1)}
        return [hits, misses], results, [key for key, _ in held], links

    def refill(self, cache: Any, results: dict[Any, Any], keys: list[Any], links: list[int]) -> None:
        """Only a call can add to a bounded cache. So for a moment its function just gives the results."""
        held = oldest_first(results, links)
        if [*map(id, chain(*held))] == [*map(id, chain(*entries(cache)))]:
            return
        thread, is_typed = threading.get_ident(), cache.cache_parameters()["typed"]

        def stand_in(*arguments: Any, **keywords: Any) -> Any:
            is_ours = waiting and threading.get_ident() == thread
            return waiting.pop() if is_ours else function(*arguments, **keywords)

        with REFILLING:
            function, words, waiting = self.object_in(cache, self.function), words_of(cache), list[Any]()
            cache.cache_clear()
            try:
                words[self.function] = id(stand_in)
                for key, result in held:
                    arguments, keywords = arguments_in(key, is_typed)
                    waiting[:] = [result]
                    cache(*arguments, **keywords)
            finally:
                words[self.function] = id(function)


def oldest_first(results: dict[Any, tuple[int, Any]], links: list[int]) -> list[tuple[Any, Any]]:
    by_slot, held, slot = {slot: (key, result) for key, (slot, result) in results.items()}, [], 0
    while slot := links[2 * slot + 1]:
        held.append(by_slot[slot])
    return held


@functools.cache
def fields() -> Fields:
    try:
        found = probed()
    except (ValueError, LookupError, TypeError):
        found = None
    if not found:
        raise Unsupported(f"{UNREADABLE}, in this build of Python")
    return found


def probed() -> Fields | None:
    def double(number: int) -> object:
        return 2 * number

    unbounded, bounded = functools.cache(double), functools.lru_cache(3)(double)
    for number in [*range(23), *[0] * 37]:
        unbounded(number)
    [table] = (part for part in gc.get_referents(unbounded) if type(part) is dict and 22 in part)
    words = [*words_of(unbounded)]
    wanted = 37, 23, id(double), id(table), id(type(unbounded.cache_info()))
    places = [[at for at, word in enumerate(words) if word == n] for n in wanted]
    found = Fields(*(at for [at] in places))
    found.refill(bounded, {1: (1, "a"), 2: (2, "b")}, [1, 2], [1, 2, 2, 0, 0, 1])
    words_of(bounded)[found.hits], words_of(bounded)[found.misses] = 5, 6
    is_written = bounded(3) == 6 and bounded(2) == "b" and bounded.cache_info() == (6, 7, 3, 3)
    is_read = entries(bounded) == [(1, "a"), (3, 6), (2, "b")] and found.read(unbounded)[1] is table
    return found if is_written and is_read else None
