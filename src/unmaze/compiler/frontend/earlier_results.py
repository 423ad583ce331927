"""What a `functools` cache holds before compiled code runs.

Python gives those results, even if the function would now give others: a global may have changed, or a caller
may have changed a result. So each is worked out again and compared. Compiled code looks up the ones that
differ, and those that there was no time for.
"""

import functools
import gc
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from time import perf_counter
from typing import Any, TypeAlias

from ..analysis import effects, untranslated
from ..ir import Place
from ..marshalling.constants import Constants
from ..pauses import pauses
from ..types.base import Type, Unsupported, join, member
from ..types.classes import cached_names
from ..types.foreign import FOREIGN
from ..types.instances import attributes_of
from ..types.known import ATOMS
from ..types.numpy_scalars import CLASSES
from ..unit import Unit

CHECKING_SECONDS = 1.0
"""For one cache. A look-up makes the code slower, and a check takes as long as the result once did."""
OUTDATED = (
    "a cache that holds results which its function no longer gives: use cache_clear() before the search"
)

Call: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass
class Use:
    """How one program calls a cached function."""

    place: Place
    arguments: dict[int | str, Type] = field(default_factory=dict)
    calls: set[Place] = field(default_factory=set)
    globals_given: set[int] = field(default_factory=set)
    """The identities of the objects that it is known to give, which `is` can tell from equal ones."""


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


def arguments_in(key: Any, is_typed: bool) -> Call:
    parts = key if type(key) is tuple else (key,)
    if id(keyword_mark()) not in (identities := [*map(id, parts)]):
        return parts[: len(parts) // 2] if is_typed else parts, {}
    mark = identities.index(id(keyword_mark()))
    named = parts[mark + 1 :]
    named = named[: (len(named) - mark) // 3 * 2] if is_typed else named
    return parts[:mark], dict(zip(named[::2], named[1::2]))


def check(unit: Unit) -> None:
    """Once the code is known to compile, find the results that it must look up."""
    inference = unit.inference
    for function, use in unit.caches.items():
        if function not in inference.assumptions.earlier_results:
            unit.place = use.place
            table = {} if function in pauses().empty_caches else unconfirmed(function, use, unit)
            inference.assumptions.earlier_results[function] = table
            inference.stale |= bool(table)


def unconfirmed(function: Any, use: Use, unit: Unit) -> dict[Any, Any]:
    """A bounded cache forgets results at times that only Python knows, so all of those must be confirmed."""
    parameters, held = function.cache_parameters(), entries(function)
    is_table = parameters == {"maxsize": None, "typed": False} and all(type(p) is int for p in use.arguments)
    calls = [arguments_in(key, parameters["typed"]) for key, _ in held]
    is_pure = not (held and effects.are_possible_within(unit, use.calls))
    can_check = is_pure and all(are_alike(use, calls, unit.inference.constants))
    deadline, table = perf_counter() + (CHECKING_SECONDS if is_table else inf), dict[Any, Any]()
    for (key, result), (arguments, keywords) in zip(held, calls):
        with suppress(Exception):
            is_checked = can_check and perf_counter() < deadline
            if is_checked and is_same(function.__wrapped__(*arguments, **keywords), result, use, unit):
                continue
        if not is_table:
            raise Unsupported(OUTDATED)
        table[key] = result
    return table


def are_alike(use: Use, calls: list[Call], constants: Constants) -> Iterator[bool]:
    """For each argument, whether it is the same as any that equals it in compiled code, unlike 1.0 and 1."""
    for place, typ in use.arguments.items():
        if isinstance(place, int):
            column = [arguments[place] for arguments, _ in calls if place < len(arguments)]
        else:
            column = [keywords[place] for _, keywords in calls if place in keywords]
        yield join(typ, constants.infer(column)).is_own_key


def is_same(a: Any, b: Any, use: Use, unit: Unit) -> bool:
    """Whether compiled code could not tell a new result, `a`, from the one in the cache."""
    if a is b or type(a) is not type(b) or id(a) in use.globals_given:
        return a is b
    if type(a) in unit.inference.constants.made:
        for name in cached_names(type(a)) & {*attributes_of(b)}:
            if untranslated.is_pure(unit, member(type(a), name).func):
                getattr(a, name)
        a, b = attributes_of(a), attributes_of(b)
    if isinstance(a, dict):
        a, b = [*a.items()], [*b.items()]
    if isinstance(a, tuple | list | deque | set | frozenset):  # compiled code knows a constant set's order
        return len(a) == len(b) and all(is_same(x, y, use, unit) for x, y in zip(a, b))
    is_plain = type(a) in ATOMS or type(a) in FOREIGN or type(a) in CLASSES
    return is_plain and repr(a) == repr(b)
