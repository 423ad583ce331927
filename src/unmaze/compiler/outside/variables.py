"""The variables that outlive a whole call, and the rule for which of their values are constants."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import partial
from itertools import chain, count
from operator import call, setitem
from queue import LifoQueue, PriorityQueue, Queue
from random import Random
from types import CellType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from ...model.functions import defaults_of
from ..types.base import UNKNOWN, Primitive
from ..types.classes import is_users_class
from ..types.known import ATOMS, is_frozen
from ..types.tuples import is_named_tuple
from .snapshots import Snapshot

QUEUES = Queue, LifoQueue, PriorityQueue
LONGEST_CONSTANT = 1000
"""A longer string or tuple is taken for the program's input, and so is data."""


class Step(NamedTuple):
    """A part of the write-back: `map(function, *columns)`. It does no harm to take all the steps twice."""

    function: Callable[..., object]
    columns: Sequence[Iterable[Any]]

    @staticmethod
    def once(function: Callable[..., object], *arguments: Any) -> "Step":
        return Step(call, [[argument] for argument in (function, *arguments)])


class Variable:
    """A place that holds an outside value. Its `owner` is an object by which another process can find it.

    A subclass may stand for any state, such as a cache's. If `take` makes up its value, which is then never
    assigned, `written` is the way to store that value's changes.
    """

    def __init__(self, owner: Any, name: Any) -> None:
        self.owner, self.name = owner, name
        self.holder = self.find_holder()
        self.key = id(self.holder), name

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.owner, self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def find_holder(self) -> Any:
        return self.owner

    def take(self, snapshot: Snapshot) -> Any:
        """The value, or `UNKNOWN` if there is none. The snapshot is to notice if it is replaced."""
        return snapshot.entry(self.holder, self.name)

    def assigned(self, value: Any) -> Step:
        return Step.once(setitem, self.holder, self.name, value)

    def unseen(self, value: Any) -> Any:
        """A dict within the value that Python cannot read unnoticed, so that its items may be built late."""

    def written(self, value: Any) -> list[Step]:
        """The steps that follow all others, given the value that `take` gave."""
        return []


class Global(Variable):
    def find_holder(self) -> Any:
        return self.owner.__globals__


class Attribute(Variable):
    """An entry in the `__dict__` of a module, a function or another object that is a constant."""

    def find_holder(self) -> Any:
        return vars(self.owner)


class ClassAttribute(Variable):
    def take(self, snapshot: Snapshot) -> Any:
        return snapshot.entry(vars(self.owner), self.name)

    def assigned(self, value: Any) -> Step:
        return Step.once(type.__setattr__, self.owner, self.name, value)


class Cell(Variable):
    def find_holder(self) -> CellType:
        function: FunctionType = self.owner
        return (function.__closure__ or ())[function.__code__.co_freevars.index(self.name)]

    def take(self, snapshot: Snapshot) -> Any:
        cells = [self.holder]  # an empty cell raises if it is read, but refers to nothing
        return snapshot.take(lambda: map(next, map(iter, map(gc.get_referents, cells)), [UNKNOWN]))[0]

    def assigned(self, value: Any) -> Step:
        return Step.once(setattr, self.holder, "cell_contents", value)


class Default(Variable):
    def take(self, snapshot: Snapshot) -> Any:
        snapshot.take(partial(map, getattr, [self.owner] * 2, ["__defaults__", "__kwdefaults__"]))
        if self.name in (self.owner.__kwdefaults__ or ()):
            return snapshot.entry(self.owner.__kwdefaults__, self.name)
        return defaults_of(self.owner).get(self.name, UNKNOWN)


class Fixed(Variable):
    """An object that a constant holds, such as the receiver of a bound method."""

    def take(self, snapshot: Snapshot) -> Any:
        return self.owner


class Argument(Variable):
    """Its name is its position. The survey is given its value."""


def is_instance_class(cls: type) -> bool:
    """Whether the objects of a class are copied in by their attributes."""
    is_users = is_users_class(cls) and not issubclass(cls, Enum | Primitive) and not is_named_tuple(cls)
    is_options = (cls.__module__, cls.__name__) == ("argparse", "Namespace")
    return is_users or is_options or cls in (Random, count, *QUEUES)


def can_change(cls: type) -> bool:
    return cls not in ATOMS and (
        issubclass(cls, list | dict | set | deque | bytearray | np.ndarray) or is_instance_class(cls)
    )


def is_mutable(value: Any) -> bool:
    """Whether a value can change, or is a tuple or a frozenset that holds one that can."""
    level = [value]
    while level:
        classes = {*map(type, level)} - ATOMS
        if any(map(can_change, classes)):
            return True
        holders = {cls for cls in classes if issubclass(cls, tuple | frozenset) and not issubclass(cls, Enum)}
        level = [*chain.from_iterable({id(each): each for each in level if type(each) in holders}.values())]
    return False


def is_data(value: Any) -> bool:
    """Whether a value is copied in even if no code assigns its variable."""
    return (type(value) in (str, tuple, frozenset) and len(value) > LONGEST_CONSTANT) or is_mutable(value)


def is_plain(value: Any) -> bool:
    """Whether a constant could just as well be data, as it is if a variable of its name is known to vary."""
    return value is UNKNOWN or is_frozen(value) or issubclass(type(value), Enum)


def within(roots: Iterable[Any]) -> Iterator[Any]:
    """All the objects, but numbers and strings, that these are or that the data among them leads to."""
    seen, level, is_open = set[int](), [*roots], dict[type, bool]()
    while level:
        holders = []
        for thing in () if ATOMS.issuperset(map(type, level)) else level:
            if (cls := type(thing)) not in ATOMS and id(thing) not in seen:
                seen.add(id(thing))
                yield thing
                if cls not in is_open:
                    is_holder = issubclass(cls, tuple | frozenset) and not issubclass(cls, Enum)
                    is_open[cls] = is_holder or can_change(cls)
                if is_open[cls]:
                    holders.append(thing)
        level = gc.get_referents(*holders)
