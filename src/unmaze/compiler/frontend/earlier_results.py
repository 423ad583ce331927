"""Checks the results that a `functools` cache already holds before compiled code runs.

Python returns those results even if the function would now give others, because a global or a result itself
has changed. So each is computed again and compared. Compiled code looks up the ones that differ, and those
that there was no time to check.
"""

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
from ..marshalling.lru_caches import arguments_in, entries
from ..pauses import pauses
from ..types.base import Type, Unsupported, join, member
from ..types.classes import cached_names
from ..types.foreign import FOREIGN
from ..types.instances import attributes_of
from ..types.known import ATOMS
from ..types.numpy_scalars import CLASSES
from ..unit import Unit
from .cache_keys import is_usual

CHECKING_SECONDS = 1.0
"""The time allowed for checking one cache. Each check takes as long as the original call did."""
OUTDATED = (
    "a cache that holds results which its function no longer gives: use cache_clear() before the search"
)

Call: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass
class Use:
    """How one program calls a cached function."""

    function: Any
    place: Place
    arguments: dict[int | str, Type] = field(default_factory=dict)
    calls: set[Place] = field(default_factory=set)
    globals_given: set[int] = field(default_factory=set)
    """The ids of the globals that the function returns, which `is` can tell from equal objects."""


def check(unit: Unit) -> None:
    """Find the cached results that compiled code must look up. Called once the code is known to compile."""
    inference = unit.inference
    for function, use in unit.caches.items():
        if function not in inference.assumptions.earlier_results:
            unit.place = use.place
            table = {} if function in pauses().empty_caches else unconfirmed(function, use, unit)
            inference.assumptions.earlier_results[function] = table
            inference.stale |= bool(table)


def unconfirmed(function: Any, use: Use, unit: Unit) -> dict[Any, Any]:
    """The entries of a cache that could not be confirmed by calling its function again.

    Only a plain unbounded cache may have any: a bounded one evicts results at times that only Python knows.
    """
    parameters, held = function.cache_parameters(), entries(function)
    is_table = parameters == {"maxsize": None, "typed": False} and all(type(p) is int for p in use.arguments)
    calls = [arguments_in(key, parameters["typed"]) for key, _ in held]
    is_pure = not (held and effects.are_possible_within(unit, use.calls))
    can_check = is_pure and all(are_interchangeable(use, calls, unit.inference.constants))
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


def are_interchangeable(use: Use, calls: list[Call], constants: Constants) -> Iterator[bool]:
    """For each parameter, whether arguments that are equal are also interchangeable, unlike 1.0 and 1."""
    for place, typ in use.arguments.items():
        if isinstance(place, int):
            column = [arguments[place] for arguments, _ in calls if place < len(arguments)]
        else:
            column = [keywords[place] for _, keywords in calls if place in keywords]
        either = join(typ, constants.infer(column))
        is_guarded = either.layout == typ.layout and all(is_usual(argument, typ) for argument in column)
        yield either.is_own_key or is_guarded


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
