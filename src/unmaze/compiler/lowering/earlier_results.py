"""What a `functools` cache holds before compiled code runs.

Python gives those results, even if the function would now give others: a global may have changed, or a caller
may have changed a result. So each is worked out again and compared. Compiled code looks up the ones that
differ, and those that there was no time for.
"""

import functools
import gc
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from ..constants import Constants
from ..context import Draft, Place
from ..kinds.base import NOTHING, Kind, Unsupported, join
from ..kinds.instances import attributes_of
from ..kinds.known import ATOMS

CHECKING_SECONDS = 0.05
OUTDATED = (
    "a cache that holds results which its function no longer gives: use cache_clear() before the search"
)


@dataclass
class Use:
    """How one program calls a cached function."""

    place: Place
    arguments: dict[int | str, Kind] = field(default_factory=dict)
    is_pure: bool = True
    """Whether it is sure that to call it changes nothing."""


def entries(function: Any) -> list[tuple[Any, Any]]:
    """Its keys and results. Only the garbage collector is shown them."""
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
        raise Unsupported("a cache whose results cannot be read: use cache_clear() before the search")
    return found


@functools.cache
def keyword_mark() -> object:
    """What stands between the positional arguments and the keywords, in a key."""
    (probe := functools.cache(lambda name: name))(name=0)
    return entries(probe)[0][0][0]


def arguments_in(key: Any, is_typed: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
    parts = key if type(key) is tuple else (key,)
    mark = next((at for at, part in enumerate(parts) if part is keyword_mark()), None)
    if mark is None:
        return parts[: len(parts) // 2] if is_typed else parts, {}
    named = parts[mark + 1 :]
    named = named[: (len(named) - mark) // 3 * 2] if is_typed else named
    return parts[:mark], dict(zip(named[::2], named[1::2]))


def check(draft: Draft) -> None:
    """Once the code is known to compile, find the results that it must look up."""
    knowledge = draft.knowledge
    for function, use in draft.caches.items():
        if function not in knowledge.hopes.earlier_results:
            draft.place = use.place
            knowledge.hopes.earlier_results[function] = table = unconfirmed(
                function, use, knowledge.constants
            )
            knowledge.stale |= bool(table)


def unconfirmed(function: Any, use: Use, constants: Constants) -> dict[Any, Any]:
    """A bounded cache forgets results at times that only Python knows, so all of those must be confirmed."""
    parameters, held = function.cache_parameters(), entries(function)
    is_table = parameters == {"maxsize": None, "typed": False} and all(type(p) is int for p in use.arguments)
    deadline, table = perf_counter() + CHECKING_SECONDS, dict[Any, Any]()
    for at, (key, result) in enumerate(held):
        if is_table and (perf_counter() > deadline or not use.is_pure):
            return table | dict(held[at:])
        arguments, keywords = arguments_in(key, parameters["typed"])
        try:
            is_usable = use.is_pure and all(are_alike(use, constants, arguments, keywords))
            if is_usable and is_same(function.__wrapped__(*arguments, **keywords), result, constants):
                continue
        except Exception:
            pass
        if not is_table:
            raise Unsupported(OUTDATED)
        table[key] = result
    return table


def are_alike(use: Use, constants: Constants, arguments: Any, keywords: Any) -> Iterator[bool]:
    """For each argument, whether it is the same as any that equals it in compiled code, unlike 1.0 and 1."""
    for place, value in (*enumerate(arguments), *keywords.items()):
        kind = use.arguments.get(place, NOTHING)
        is_plain = kind == NOTHING or (type(value) in (int, str) and kind.type is type(value))
        yield is_plain or join(kind, constants.survey([value])).is_own_key


def is_same(a: Any, b: Any, constants: Constants) -> bool:
    """Whether nothing but `is` could tell them apart. It runs none of the user's code."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) in constants.made:
        a, b = attributes_of(a), attributes_of(b)
    if isinstance(a, dict):
        a, b = [*a.items()], [*b.items()]
    if isinstance(a, set | frozenset):
        twins = {member: member for member in b}
        return len(a) == len(b) and all(is_same(member, twins.get(member, twins), constants) for member in a)
    if isinstance(a, tuple | list | deque):
        return len(a) == len(b) and all(is_same(x, y, constants) for x, y in zip(a, b))
    return (type(a) in ATOMS or type(a).__module__ in ("numpy", "fractions") or type(a) is bytes) and repr(
        a
    ) == repr(b)
