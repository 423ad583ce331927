"""Notices a change to anything that a problem's functions can read.

Compiled code treats globals, closures and attributes as constants, but the reader of `solutions` may change
them between two solutions. A snapshot is compared after each one, so it holds only what can change and what
the functions name: a list in which the reader collects the solutions is no part of it.

The functions themselves may change something, before compiled code starts again from the root. Every search
must be ready to notice that, so it takes a *quick* snapshot, which records only the length of a large table.
"""

import gc
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property, partial
from math import inf
from operator import attrgetter, is_not, itemgetter, methodcaller
from time import perf_counter
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from ..model.decorated import undecorated, without_decoration
from ..model.functions import names_in, slots_of
from ..model.routes import ATOMS
from ..problem import Problem
from ..runtime.frames import LIBRARIES, package_of

CONTAINERS = OrderedDict, dict, list, set, deque, bytearray
WRAPPERS = MethodType, partial, property, staticmethod, classmethod, MappingProxyType
REFLECTION = {"getattr", "hasattr", "vars", "__dict__", "attrgetter", "methodcaller"}
"""Code that uses one of these names may read any attribute."""
COPYING = {"copy", "deepcopy", "replace", "astuple", "asdict", "format", "__match_args__"}
"""Code that uses one of these names may read any attribute of an instance."""
QUICK_OBJECTS, QUICK_ITEMS = 64, 2000
"""The largest container whose items a quick snapshot looks inside, and the largest that it compares."""
MOST_BINDINGS = 40
TEST = """
def has_changed():
    try:
        return {}
    except Exception:  # something has been deleted
        return True
"""


class Snapshot:
    """A record of all the changeable values that can be read from `roots`. `has_changed()` compares them."""

    def __init__(self, roots: Iterable[object], is_quick: bool = False) -> None:
        self.is_quick = is_quick
        self.is_partial = False
        """Whether a quick snapshot has left out something that could change."""
        self.containers: list[Any] = []
        """Lists and sets of atoms, which are quickest to compare directly with a copy."""
        self.bindings: list[tuple[str, Any, str, object]] = []
        """The first few variables and attributes, as (an expression that reads it, holder, name, value)."""
        self.reads: list[Callable[[], Sequence[object]]] = []
        """Functions that each return some objects, which must stay identical."""
        self.measures: list[Callable[[], object]] = []
        """Functions that each return a value, which must stay equal."""
        self.subjects: dict[object, int] = {}
        """The id of the container that each of those functions looks at, if it looks at one."""
        self.names: set[str] = set()
        self.globals: dict[int, tuple[dict[str, Any], set[str]]] = {}
        self.owners: list[object] = []
        """The objects, classes and modules whose attributes may be read."""
        self.reach(deque(roots))
        for owner in self.owners:
            self.watch_attributes(owner)
        for namespace, names in self.globals.values():
            self.watch(itemgetter, names, namespace)
        self.copies = [container.copy() for container in self.containers]
        self.readings = [(read, read()) for read in self.reads]
        self.measurements = [(measure, measure()) for measure in self.measures]

    def __bool__(self) -> bool:
        """Whether there is anything that can change."""
        return bool(self.bindings or self.containers or self.reads or self.measures)

    def without(self, ignored: Sequence[object]) -> "Snapshot":
        """A snapshot that ignores the variables and attributes of some names, and the items of some dicts."""
        rest, names, ids = copy(self), {each for each in ignored if type(each) is str}, {*map(id, ignored)}
        vars(rest).pop("has_changed", None)
        rest.bindings = [binding for binding in self.bindings if binding[2] not in names]
        rest.readings = [pair for pair in self.readings if self.subjects.get(pair[0]) not in ids]
        rest.measurements = [pair for pair in self.measurements if self.subjects.get(pair[0]) not in ids]
        return rest

    @cached_property
    def has_changed(self) -> Callable[[], bool]:
        """A function that tests for a change. Its code is generated, because a loop over the bindings would
        take longer than handing over a solution."""
        tests, names = [], dict[str, Any](rest=self.has_changed_elsewhere)
        for at, (expression, holder, name, value) in enumerate(self.bindings):
            tests.append(f"{expression.format(f'holder{at}', f'name{at}')} is not value{at}")
            names |= {f"holder{at}": holder, f"name{at}": name, f"value{at}": value}
        tests += ["rest()"] * bool(self.containers or self.reads or self.measures)
        exec(TEST.format(" or ".join(tests) or "False"), names)
        return names["has_changed"]  # type: ignore[no-any-return]

    def has_changed_elsewhere(self) -> bool:
        for read, before in self.readings:
            if len(now := read()) != len(before) or any(map(is_not, now, before)):
                return True
        for measure, value in self.measurements:
            if measure() != value:
                return True
        return self.containers != self.copies

    @cached_property
    def seconds(self) -> float:
        """How long one comparison takes."""
        return min(self.timed() for _ in range(3))

    def timed(self) -> float:
        began = perf_counter()
        self.has_changed()
        return perf_counter() - began

    # Finding what can be read

    def reach(self, waiting: deque[object]) -> None:
        """Find all that can be read. Each new function names more attributes, so owners are revisited."""
        seen: dict[int, object] = {}
        most = 4 * QUICK_OBJECTS if self.is_quick else inf
        while waiting and len(seen) < most:
            while waiting and len(seen) < most:
                if type(value := waiting.popleft()) not in ATOMS and id(value) not in seen:
                    seen[id(value)] = value
                    waiting += self.parts_of(value)
            values = (value for owner in self.owners for value in self.attributes_of(owner).values())
            waiting += (value for value in values if type(value) not in ATOMS and id(value) not in seen)
        self.is_partial |= bool(waiting)

    def parts_of(self, value: Any) -> Iterator[object]:
        cls = type(value)
        if cls is FunctionType:
            yield from self.parts_of_function(value)
        elif issubclass(cls, type | ModuleType):
            if package_of(value.__module__ if issubclass(cls, type) else value.__name__) not in LIBRARIES:
                self.owners.append(value)
                yield from (cls, *vars(type)["__mro__"].__get__(value)) if issubclass(cls, type) else ()
        elif cls is attrgetter or cls is methodcaller:
            self.names.add("getattr")
        elif cls is BuiltinMethodType or cls is MethodWrapperType:
            yield value.__self__
        elif cls is cached_property:
            yield value.func
        elif issubclass(cls, WRAPPERS):
            yield from gc.get_referents(value)
        else:
            yield from self.items_of(value)
            if package_of(cls.__module__) not in ("builtins", "unmaze") or isinstance(value, Problem):
                self.owners.append(value)
                yield cls

    def parts_of_function(self, function: FunctionType) -> Iterator[object]:
        yield function.__defaults__
        yield function.__kwdefaults__
        self.watch(attrgetter, ["__defaults__"] * bool(function.__defaults__), function)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # the cell is empty
                yield cell.cell_contents
                self.watch(attrgetter, ["cell_contents"], cell)
        if package_of((namespace := function.__globals__).get("__name__")) in LIBRARIES:
            return
        if without_decoration(vars(function)):
            self.owners.append(function)
        names, read_globals, modules = names_in(undecorated(function).__code__)
        self.names |= names
        yield from map(sys.modules.get, modules)
        for name in read_globals & namespace.keys():
            self.globals.setdefault(id(namespace), (namespace, set()))[1].add(name)
            yield namespace[name]

    def items_of(self, value: Any) -> Iterator[object]:
        """Watch a container, and yield its items. Built-in methods are used: a subclass may replace them."""
        cls = type(value)
        base: Any = next((base for base in (*CONTAINERS, tuple, frozenset) if issubclass(cls, base)), None)
        if base is None:
            if any(base.__name__ == "ndarray" for base in cls.__mro__):
                is_large = self.is_quick and value.size > QUICK_ITEMS
                self.measures += [] if is_large else [value.tobytes]
                self.is_partial |= is_large
            return
        size = base.__len__(value) if self.is_quick else 0
        if size > QUICK_ITEMS:
            self.measures.append(partial(base.__len__, value))
            self.subjects[self.measures[-1]] = id(value)
            self.is_partial = True
            return
        for view in (base.keys, base.values) if issubclass(base, dict) else (base.__iter__,):
            has_atoms = ATOMS.issuperset(map(type, view(value)))
            if has_atoms and cls in (list, set):
                self.containers.append(value)
            elif base in CONTAINERS:
                self.reads.append(lambda view=view: [*view(value)])  # type: ignore[misc]
                self.subjects[self.reads[-1]] = id(value)
            if size <= QUICK_OBJECTS and not has_atoms:
                yield from view(value)
            elif not has_atoms:
                self.is_partial = True
        if issubclass(cls, defaultdict):
            yield value.default_factory

    def attributes_of(self, owner: object) -> dict[str, Any]:
        """An object's own attributes that the functions may read."""
        own = without_decoration(getattr(owner, "__dict__", {}))
        for name in slots_of(owner):
            with suppress(AttributeError):
                own[name] = object.__getattribute__(owner, name)
        is_record = package_of(type(owner).__module__) not in LIBRARIES or type(owner) is SimpleNamespace
        if not self.names.isdisjoint(REFLECTION) or (is_record and not self.names.isdisjoint(COPYING)):
            return {
                name: value for name, value in own.items() if name[:2] != "__" or is_implicit(name, value)
            }
        return {name: value for name, value in own.items() if name in self.names or is_implicit(name, value)}

    def watch_attributes(self, owner: object) -> None:
        names, namespace = self.attributes_of(owner).keys(), getattr(owner, "__dict__", {})
        self.watch(itemgetter, names & namespace.keys(), namespace)
        self.watch(attrgetter, names - namespace.keys(), owner)
        # An attribute that is added may hide one of its class's.
        if hasattr(owner, "__dict__") and (absent := self.hidden_by(owner) - names):
            self.measures.append(partial(namespace.keys().isdisjoint, absent))

    def hidden_by(self, owner: object) -> set[str]:
        """The names that the functions would read from this object, if it had them."""
        if not self.names.isdisjoint(("getattr", "hasattr", "AttributeError")):
            return self.names
        classes = (owner if isinstance(owner, type) else type(owner)).__mro__
        inherited = (item for cls in classes for item in vars(cls).items() if item[0] in self.names)
        return {name for name, value in inherited if type(value) is not cached_property}

    def watch(self, getter: Any, names: Iterable[str], holder: object) -> None:
        names = [*names]
        if len(self.bindings) + len(names) <= MOST_BINDINGS:
            expression = "{}[{}]" if getter is itemgetter else "getattr({}, {})"
            self.bindings += [(expression, holder, name, getter(name)(holder)) for name in names]
        else:
            self.reads.append(partial(getter(*names, names[0]), holder))  # with two names it gives a tuple


def is_implicit(name: object, value: object) -> bool:
    """Whether code can reach an attribute without its name: a special method, or what a decorator wraps."""
    return isinstance(name, str) and name.startswith("__") and callable(value) and not isinstance(value, type)
