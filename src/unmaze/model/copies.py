"""Tests whether one value is a copy of another, such as a state that compiled code has rebuilt."""

import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from types import MemberDescriptorType, SimpleNamespace
from typing import Any, Generic, NamedTuple

HASHED_LEVELS = 4
IMMUTABLE_TYPE = 1 << 8


class InAnyOrder(list[Any]):
    """A list of children that came from a loop over a set, so that their order is ignored."""


def is_copy(a: Any, b: Any) -> bool:
    """Whether two values have the same types and contents, all the way down.

    It calls none of the user's methods, and never raises. Only the second value may hold an `InAnyOrder`.
    """
    return copied_parts(a, b) is not None


def copied_parts(a: Any, b: Any) -> int | None:
    """The number of containers and objects that a copy does not share with its original; None if no copy.

    Objects made before the search may look alike. The right original is the one with the lowest number.
    """
    met: dict[tuple[int, int], Any] = {}
    with suppress(Exception):
        if are_alike(a, b, met):
            return len(met)
    return None


def are_alike(a: Any, b: Any, met: dict[tuple[int, int], Any]) -> bool:
    """Compare deeply. Pairs in `met` count as alike, which ends cycles. Storing them keeps ids valid."""
    pending = [(a, b)]
    while pending:
        a, b = pair = pending.pop()
        if a is b or (id(a), id(b)) in met:
            continue
        if type(a) is list and type(b) is InAnyOrder:
            ours, theirs = Contents(None, [], a), Contents(None, [], b)
        elif type(a) is type(b):
            ours, theirs = contents(a), contents(b)
        else:
            return False
        if ours.atom != theirs.atom or [*map(len, ours[1:])] != [*map(len, theirs[1:])]:
            return False
        if type(a) not in ATOMS:
            met[id(a), id(b)] = pair
        pending += zip(ours.items, theirs.items)
        if (pairs := paired(ours.members, theirs.members, met)) is None:
            return False
        pending += pairs
    return True


def paired(ours: list[Any], theirs: list[Any], met: dict[tuple[int, int], Any]) -> list[Any] | None:
    """Pair each member of `ours` with its possible copy in `theirs`; None if a member has none."""
    free, pairs = defaultdict[int, list[Any]](list), []
    for member in theirs:
        free[rough_hash(member)].append(member)
    for member in ours:
        rivals = free[rough_hash(member)]
        if not rivals:
            return None
        alike = (at for at, rival in enumerate(rivals[:-1]) if are_alike(member, rival, dict(met)))
        pairs.append((member, rivals.pop(next(alike, -1))))
    return pairs


def rough_hash(value: Any, levels: int = HASHED_LEVELS) -> int:
    """A hash that is equal for a value and its copies."""
    if not levels:
        return 0
    atom, items, members = contents(value)
    total = sum(rough_hash(member, levels - 1) for member in members)
    own = atom if type(value) in ATOMS else None
    return hash((own, total, *(rough_hash(item, levels - 1) for item in items)))


class Contents(NamedTuple):
    """The parts of a value, in the form in which `are_alike` compares them."""

    atom: Any
    """The part that is safe to compare by `==`."""
    items: list[Any]
    members: list[Any]
    """The parts that have no order, such as the members of a set."""


ATOMS: dict[type, Callable[[Any], Hashable]] = {
    bool: bool,
    int: int.__index__,
    str: str.__str__,
    bytes: bytes.hex,
    float: float.__repr__,
    complex: complex.__repr__,
    range: range.__repr__,
}
"""For each of these classes, a function whose results tell all its values apart, even 0.0 and -0.0."""
CONTAINERS = tuple, list, deque, OrderedDict, dict, set, frozenset


def contents(value: Any) -> Contents:
    """What a value holds, read without the methods of a user's class."""
    cls: Any = type(value)
    numpy = sys.modules.get("numpy")
    if cls in ATOMS:
        return Contents(ATOMS[cls](value), [], [])
    if numpy and issubclass(cls, numpy.ndarray | numpy.generic):
        array = numpy.asarray(value)
        items = [*array.flat] if array.dtype.hasobject else [array.tobytes()]
        return Contents((array.dtype, array.shape), items, [])
    base: Any = next((base for base in cls.__mro__ if base in ATOMS or base in CONTAINERS), None)
    if base is None and (opaque := opaque_base(cls)):
        return Contents(Opaque(opaque, value), [], [])
    named = dict(attributes(value))
    names = sorted(named)
    items = [named[name] for name in names]
    if base in ATOMS:
        return Contents((names, ATOMS[base](value)), items, [])
    if base in (set, frozenset):
        return Contents(names, items, [*base.__iter__(value)])
    if base in (dict, OrderedDict):
        items += (part for item in base.items(value) for part in item)
    elif base:
        items += base.__iter__(value)
    if base is deque:
        items.append(base.maxlen.__get__(value))
    return Contents(names, items, [])


class Opaque:
    """Wraps a value whose contents cannot be read, such as a date, and compares it by its base's `__eq__`."""

    def __init__(self, base: Any, value: Any) -> None:
        self.base, self.value = base, value

    def __eq__(self, other: Any) -> bool:
        return self.base.__eq__(self.value, other.value) is True


@lru_cache(256)
def opaque_base(cls: type) -> type | None:
    """The nearest base class that is Python's own or written in C, unless it holds only attributes."""

    def is_opaque(base: type) -> bool:
        if base in (object, Generic, SimpleNamespace):
            return cls is object
        is_standard = str(base.__module__).partition(".")[0] in sys.stdlib_module_names
        return bool(base.__flags__ & IMMUTABLE_TYPE) or (is_standard and "__eq__" in vars(base))

    return next(filter(is_opaque, cls.__mro__), None)


def attributes(thing: Any) -> Iterator[tuple[str, Any]]:
    """The attributes in an object's slots and dict, except values that a `cached_property` has stored."""
    cls: Any = type(thing)
    slots, cached = descriptors(cls)
    for name, slot in slots.items():
        with suppress(AttributeError):
            yield name, slot.__get__(thing)
    with suppress(AttributeError):
        own = object.__getattribute__(thing, "__dict__")
        yield from ((name, value) for name, value in own.items() if name not in cached)


@lru_cache(256)
def descriptors(cls: type) -> tuple[dict[str, Any], set[str]]:
    """The slots of a class, and the names of its cached properties."""
    found = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
    slots = {name: member for name, member in found.items() if type(member) is MemberDescriptorType}
    slots.pop("__dict__", None)
    return slots, {name for name, member in found.items() if type(member) is cached_property}
