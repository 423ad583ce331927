"""`functools.cache` and `lru_cache` in a whole call, where they are tables just as in Python.

A cached function is the primitive `call_through`, bound to the parts of its `Cache`.
"""

import functools
import operator
from collections.abc import Sequence
from types import MethodType
from typing import Any, NamedTuple

from ..context import Context
from ..ir import Reason
from ..marshalling.lru_caches import HITS, MISSES, keyword_mark, maxsize_of
from ..marshalling.postponed import function_of
from ..outside import access
from ..outside.caches import CacheState, StateOnceCleared
from ..types.base import Keywords, Primitive, Unsupported, Value, in_whole_calls, split
from ..types.dicts import Dict, new_dict, put_item, value_of
from ..types.functions import AFunction, Bound, KeptBound
from ..types.integers import integer
from ..types.known import NONE, known
from ..types.lists import changing_view
from ..types.sequences import view
from ..types.tuples import Record, record
from ..types.unions import branch, cases
from .inspection import without_handlers


class Cache(NamedTuple):
    """The class of each part says what kind of cache it is, since a stored cache keeps no constants."""

    function: Value
    maxsize: Value
    typed: Value
    """True or None."""
    counts: Value
    """A list: the hits, and the misses. A third item says that the entries were left out."""
    results: Value
    """A dict from each key to its result. In a bounded cache, to its slot and result. None if it is off."""
    keys: Value = NONE
    """In a bounded cache, a list of the key in each slot. The first slot is number 1."""
    links: Value = NONE
    """In a bounded cache, a ring of the slots and 0. Items 2n and 2n + 1 are n's older and newer slots."""

    @property
    def is_bounded(self) -> bool:
        return self.keys.cls is list

    def wrapper(self) -> Value:
        return Value(Bound(known(call_through), [*self]))

    def require_entries(self, code: Context) -> None:
        code.guard(self.counts.length(code).equals(2), Reason.UNCLEARED)

    def tally(self, code: Context, at: int) -> None:
        counts = changing_view(code, self.counts)
        counts.set(code, at, integer(counts.get(code, at).word + 1))

    def attribute(self, code: Context, name: str) -> Value:
        if name in METHODS:
            return Value(Bound(known(METHODS[name]), [*self]))
        if name == "__wrapped__":
            return self.function
        raise Unsupported(f"the attribute {name} of a cached function")


def cache_of(parts: Sequence[Value]) -> Cache:
    if any(part.cls is None for part in parts[1:]):
        raise Unsupported("caches of different kinds in one place")
    return Cache(*parts)


def cache_in(code: Context, value: Value, name: str) -> Cache | None:
    """The cache of a value that is a cached function or method, and whose attribute `name` is read."""
    if isinstance(value.type, KeptBound):
        value = value.type.as_bound(value)
    if isinstance(typ := value.type, Bound):
        if typ.function.constant is call_through:
            return cache_of(typ.arguments)
        return cache_in(code, typ.function, name) if len(typ.arguments) == 1 and not typ.keywords else None
    thing = value.constant.__func__ if value.cls is MethodType else value.constant
    is_cached = type(thing) is functools._lru_cache_wrapper and name in (*METHODS, "__wrapped__")
    return from_outside(code, thing, name == "cache_clear") if is_cached else None


def from_outside(code: Context, wrapper: Any, is_clearing: bool = False) -> Cache:
    """A cache from before the call. If the first code that uses it clears it, no entry is copied in."""
    function, maxsize = function_of(wrapper), maxsize_of(wrapper)
    if function is not vars(wrapper).get("__wrapped__") or "cache_parameters" not in vars(wrapper):
        raise Unsupported("a cached function whose __wrapped__ is another function")
    typed = known(True) if wrapper.cache_parameters()["typed"] else NONE
    cls = StateOnceCleared if is_clearing and code.inference.assumptions.clears_caches else CacheState
    state = access.read(
        code, code.inference.once((id(wrapper), CacheState), lambda: cls(wrapper, cls.__name__))
    )
    if not isinstance(state.type, Record):
        state.type.refuse("a cache that holds {}")
    return Cache(known(function), known(maxsize), typed, *split(state))


def key_of(code: Context, arguments: tuple[Value, ...], keywords: Keywords, is_typed: bool) -> Value:
    """The key as Python makes it. A lone int or str is its own key, so 1 does not find 1.0."""
    if len(arguments) == 1 and not (keywords or is_typed):
        return cases(code, arguments[0], lambda case: case if case.cls in (int, str) else record([case]))
    code.unit.is_portable &= not keywords  # no other process could find the mark
    named = [part for name, value in keywords.items() for part in (known(name), value)]
    classes = [code.call(type, value) for value in (*arguments, *keywords.values()) if is_typed]
    return record([*arguments, *[known(keyword_mark())] * bool(named), *named, *classes])


@Primitive
def call_through(code: Context, /, *given: Value, **keywords: Value) -> Value:
    cache, arguments = cache_of(given[: len(Cache._fields)]), given[len(Cache._fields) :]
    table: Any = cache.results.type

    def compute() -> Value:
        cache.tally(code, MISSES)
        return cache.function.type.call(code, cache.function, arguments, keywords)

    def hit() -> Value:
        cache.tally(code, HITS)
        held = value_of(table.item_in(code, entry))
        if not cache.is_bounded:
            return held
        code.call(renew, cache.links, split(held)[0])
        return split(held)[1]

    def miss() -> Value:
        result = compute()
        if cache.is_bounded:
            code.call(without_handlers, known(admit), cache.maxsize, *cache[-3:], key, result)
        else:
            put_item(code, cache.results, key, result, digest)
        return result

    cache.require_entries(code)
    if not isinstance(table, Dict):
        return compute()
    key = key_of(code, arguments, keywords, cache.typed.cls is bool)
    entry, digest = table.find(code, cache.results, key)
    return branch(code, entry.differs(0), hit, miss)


def renew(links: list[int], slot: int) -> None:
    """Make a slot the newest."""
    older, newer = links[2 * slot], links[2 * slot + 1]
    links[2 * older + 1], links[2 * newer] = newer, older
    last = links[0]
    links[2 * slot], links[2 * slot + 1] = last, 0
    links[2 * last + 1] = links[0] = slot


def admit(maxsize: int, results: Any, keys: Any, links: list[int], key: Any, result: Any) -> None:
    if key in results:  # a call within this one has added it
        return
    if len(keys) < maxsize:
        keys.append(key)
        slot = len(keys)
        links.append(slot)
        links.append(slot)
    else:
        slot = links[1]
        del results[keys[slot - 1]]
        keys[slot - 1] = key
    results[key] = slot, result
    renew(links, slot)


@Primitive
def cache_info(code: Context, *parts: Value) -> Value:
    cache = cache_of(parts)
    cache.require_entries(code)
    hits, misses = (view(code, cache.counts).get(code, at) for at in (HITS, MISSES))
    size = code.call(len, cache.results) if cache.results.cls is dict else known(0)
    return record([hits, misses, cache.maxsize, size], vars(functools)["_CacheInfo"])


@Primitive
def cache_clear(code: Context, *parts: Value) -> Value:
    cache = cache_of(parts)
    if cache.results.cls is dict:
        code.call(dict.clear, cache.results)
    code.call(start_counts, cache.counts)
    if cache.is_bounded:
        code.call(list.clear, cache.keys)
        code.call(start_counts, cache.links)
    return NONE


def start_counts(pair: list[int]) -> None:
    del pair[2:]
    pair[0] = pair[1] = 0


METHODS = {"cache_info": cache_info, "cache_clear": cache_clear}


def new_cache(code: Context, maxsize: Value, typed: Value, function: Value, /) -> Value:
    if maxsize.cls is int and maxsize.constant != 0:
        code.guard(code.call(operator.gt, maxsize, known(0)).truth(code))
    if function.cls not in (AFunction, None) and not callable(function.constant):
        function.type.refuse("a cache of {}")

    def new_list(name: str, *items: int) -> Value:
        with code.apart(name):
            made = code.call(list, record(map(known, items)))
            made.type.changing(code, made)  # type: ignore[attr-defined]
            return made

    if maxsize.constant == 0:
        return Cache(function, maxsize, NONE, new_list("counts", 0, 0), NONE).wrapper()
    ring = () if maxsize.cls is type(None) else (new_list("keys"), new_list("links", 0, 0))
    return Cache(function, maxsize, typed, new_list("counts", 0, 0), code.call(new_dict), *ring).wrapper()


NEW_CACHE = known(Primitive(new_cache))
in_whole_calls(functools.cache)(Primitive(lambda code, f, /: new_cache(code, NONE, NONE, f)))


@in_whole_calls(functools.lru_cache)
@Primitive
def lru_cache(code: Context, maxsize: Value = known(128), typed: Value = known(False)) -> Value:
    if type(typed.constant) is not bool:
        raise Unsupported("a cache whose `typed` is not a constant")
    typed = typed if typed.constant else NONE
    if type(maxsize.constant) is int:
        maxsize = known(max(0, maxsize.constant))
    elif maxsize.cls not in (int, type(None)):
        if len(maxsize.type.members) > 1:
            maxsize.type.refuse("{} as the size of a cache")
        return new_cache(code, known(128), typed, maxsize)
    return Value(Bound(NEW_CACHE, [maxsize, typed]))
