"""The objects that a problem's functions can reach, and so may run or change without an explicit call."""

import gc
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from ...model.decorated import Decoration, undecorated
from ..syntax.source import OUR_MODULES
from ..types.base import member
from ..types.classes import is_users_class
from ..types.known import ATOMS, CONTAINERS

MOST_OBJECTS = 1 << 18


@dataclass
class Reachable:
    classes: set[type] = field(default_factory=set)
    """The classes that are reachable themselves, and those of the reachable objects."""
    types: set[type] = field(default_factory=set)
    """Only the classes of the reachable objects."""
    callable_attributes: set[str] = field(default_factory=set)
    """The names under which an instance holds a function."""
    is_complete: bool = True

    def visit(self, thing: Any) -> Iterable[Any]:
        """Record an object, and return the objects that it refers to."""
        self.types.add(cls := type(thing))
        self.classes.add(thing if issubclass(cls, type) else cls)
        if cls is FunctionType:
            return named_by(thing)
        if issubclass(cls, type):
            return [*vars(thing).values(), *thing.__bases__] if is_defined_by_user(thing) else ()
        # A logger leads to all the others, and a decoration to the compiler.
        if cls is ModuleType or cls.__module__ == "logging" or issubclass(cls, Decoration):
            return ()
        held = gc.get_referents(thing)
        if type(member(cls, "__dict__")) in (GetSetDescriptorType, MemberDescriptorType):
            attributes = object.__getattribute__(thing, "__dict__")
            self.callable_attributes.update(name for name, own in attributes.items() if callable(own))
        return held

    def has(self, cls: Any) -> bool:
        return any(issubclass(each, cls) for each in self.types)


def reachable_from(roots: Iterable[Any]) -> Reachable:
    reach, seen, level, count = Reachable(), dict[int, Any](), [*roots], 0
    while level:
        if (count := count + len(level)) > MOST_OBJECTS:
            return Reachable(is_complete=False)
        fresh = {id(thing): thing for thing in level if type(thing) not in ATOMS and id(thing) not in seen}
        seen |= fresh
        level = gc.get_referents(*(thing for thing in fresh.values() if type(thing) in CONTAINERS))
        for thing in fresh.values():
            if type(thing) not in CONTAINERS:
                level += reach.visit(thing)
    return reach


def is_trusted(function: FunctionType) -> bool:
    """Whether a function belongs to Python, NumPy or unmaze, and not to the user."""
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    return package in sys.stdlib_module_names or package in ("numpy", "unmaze")


def is_defined_by_user(cls: type) -> bool:
    return is_users_class(cls) and not cls.__module__.startswith(OUR_MODULES)


def named_by(function: FunctionType) -> Iterator[Any]:
    """Yield a function's closure and defaults; and for a user's function, the globals that it names."""
    yield from gc.get_referents(*function.__closure__ or ())
    yield from (function.__defaults__, function.__kwdefaults__)
    if not is_trusted(function):
        names = [*global_names(undecorated(function).__code__)]
        for thing in map(function.__globals__.get, names):
            yield from map(vars(thing).get, names) if type(thing) is ModuleType else [thing]


def global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)
