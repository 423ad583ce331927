"""All the code and the values that a problem's functions can reach, as a digest for each *place*.

A place is a name for somewhere that a value is kept: `moves`, `allowed.WALLS` (as the function `allowed`
sees it), `Grid.width`. Some parts of a value are places too, such as `moves.self.size` or
`goal.STATS['calls']`, so that a counter or a memo can be ignored while its neighbours are still compared.
"""

import builtins
import dataclasses
import inspect
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import EnumType
from functools import partial
from itertools import islice
from operator import attrgetter
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ....model.decorated import undecorated
from ....problem import Problem, starts_of
from .description import Description, attributes, digest, held_by, plain
from .origins import is_library, is_standard, library_name, module_of, package_of
from .syntax import syntax_of

MOST_ENTRIES = 32
"""This many first entries of a table are places of their own, since they may be a memo's base cases."""
CODE, ORDER = "the code of ", "the order of "
NO_SOURCE = " (known by its bytecode, for want of source, so in one version of Python only)"
FIELD_PARTS = attrgetter("name", "compare", "init", "default", "default_factory")
NO_DEFAULT = type("_MISSING_TYPE", (), {"__module__": "dataclasses"})()
"""`dataclasses.MISSING` as it was before Python 3.15."""
ADDED_BY_PYTHON = re.compile(r"_\w+_|_abc_impl|_is_(runtime_)?protocol")


def parts_of(problem: Problem) -> dict[str, Any]:
    start = starts_of(problem) if problem._other_starts else problem.start
    return {"start": start, "moves": problem.moves, "goal": problem.goal, "key": problem.key}


class Reading:
    """Reads all the code and values that can be reached from `roots`, and makes a digest for each place.

    `spend` is called with the number of items read. Format 2 read large tables like any other value.
    """

    def __init__(
        self, roots: Mapping[str, Any], spend: Callable[[int], None] = lambda items: None, version: int = 3
    ) -> None:
        self.homes = {package_of(maker(root)) for root in roots.values()}
        """The packages that the problem itself is written in. They are read, however large."""
        self.spend, self.version = spend, version
        self.tables: dict[int, Any] = {}
        """The large tables of plain data, by their ids."""
        self.digests: defaultdict[str, list[str]] = defaultdict(list)
        self.orders: list[tuple[str, str, list[str]]] = []
        self.labels: dict[int, tuple[str, str, int]] = {}
        self.namesakes: Counter[tuple[str, str]] = Counter()
        self.place = ""
        self.met: list[tuple[Any, str]] = []
        """Each function, class and module that is read, with the place where it was first met."""
        self.values: list[tuple[str, Any]] = []
        """Each value, with the place where it was first met."""
        self.objects: list[Any] = []
        """The instances of classes, and the functions written in C, within those values."""
        self.standard: dict[int, FunctionType] = {}
        """The functions that were met but not read, because they are Python's or unmaze's."""
        self.foreign: dict[int, Any] = {}
        """The libraries' other functions, classes and modules that were met, and not read."""
        self.functions: list[FunctionType] = []
        self.modules: list[tuple[ModuleType, set[str]]] = []
        self.module_names: set[str] = set()
        self.mentions: set[str] = set()
        self.scopes: set[tuple[int, int, str]] = set()
        self.described: dict[int, tuple[Any, str, list[str]]] = {}
        for name, root in roots.items():
            self.note(name, name, root)
        done = 0
        while done < len(self.met):
            self.read(*self.met[done])
            if (done := done + 1) == len(self.met):
                self.read_modules()

    def places(self) -> dict[str, str]:
        syntaxes = [*map(syntax_of, self.functions)]
        tables = {name for s in syntaxes for name in s.looks_up} - {name for s in syntaxes for name in s.uses}
        places = {place: digest(" ".join(digests)) for place, digests in self.digests.items()}
        for place, name, orders in self.orders:
            if name not in tables:
                place = ORDER + place
                places[place] = digest(" ".join([places.get(place, ""), *orders]))
        return places

    def unread(self) -> list[Any]:
        return [*self.standard.values(), *self.foreign.values()]

    def note(self, place: str, name: str, value: Any, detail: int = 3) -> None:
        """Record a value that the code calls `name`, and its parts down to about `detail` levels."""
        if id(value) not in self.described:
            self.place = place
            self.values.append((place, value))
            tables = self.tables if self.version > 2 else None
            description = Description(value, self.refer, spend=self.spend, tables=tables)
            self.objects += description.objects
            self.described[id(value)] = value, description.digest, description.orders
        _, text, orders = self.described[id(value)]
        self.digests[place].append(text)
        if orders:
            self.orders.append((place, name, orders))
        if detail >= 1:
            for attribute, part in sorted(attributes(value).items()):
                self.note(
                    f"{place}.{attribute}", attribute, part, detail - (not isinstance(value, MethodType))
                )
        if detail >= 2 and isinstance(value, dict):
            for key, item in [*islice(dict.items(value), MOST_ENTRIES)]:
                if 0 < len(plain(key) or "") < 60:
                    self.note(f"{place}[{key!a}]", name, item, detail - 2)
        elif detail >= 2 and type(value) in (list, tuple):
            for at, item in enumerate(value[:MOST_ENTRIES]):
                if attributes(item):
                    self.note(f"{place}[{at}]", name, item, detail - 2)

    def refer(self, thing: Any) -> object:
        """What stands for a function, class or module inside a value. It is itself read later, and once."""
        is_function = isinstance(thing, FunctionType)
        if is_standard(thing) and is_function:
            self.standard[id(thing)] = thing
            return *library_name(thing), *held_by(thing).values()
        if self.is_foreign(thing) and not (is_function and thing.__closure__):
            self.foreign[id(thing)] = thing
            return library_name(thing)
        if id(thing) not in self.labels:
            label = thing.__name__, "" if self.is_foreign(thing) or not is_function else code_of(thing)
            self.labels[id(thing)] = *label, self.namesakes[label]
            self.namesakes[label] += 1
            self.met.append((thing, self.place))
        return self.labels[id(thing)]

    def is_foreign(self, thing: Any) -> bool:
        return is_standard(thing) or (is_library(thing) and package_of(thing) not in self.homes)

    def read(self, thing: Any, place: str) -> None:
        code, remark = "", ""
        if self.is_foreign(thing):  # a library's closure, which may hold the user's functions and values
            parts = {name: part for name, part in held_by(thing).items() if plain(part) or callable(part)}
        elif isinstance(thing, ModuleType):
            self.modules.append((thing, set()))
            parts = {}
        elif isinstance(thing, type):
            parts = members(thing)
            code = digest(" ".join(sorted(parts)))
        else:
            parts, code = self.variables(thing), code_of(thing)
            remark = "" if syntax_of(thing).has_source else NO_SOURCE
        self.module_names.add(module_of(thing))
        title = f"a lambda in {place}" if thing.__name__ == "<lambda>" else thing.__name__
        self.digests[CODE + title + remark].append(code)
        for name, part in sorted(parts.items()):
            self.note(f"{thing.__name__}.{name}", name, part)

    def variables(self, function: FunctionType) -> dict[str, Any]:
        syntax, scope = syntax_of(function), function.__globals__
        self.functions.append(function)
        self.mentions |= syntax.mentions
        found = {}
        if (key := (id(undecorated(function).__code__), id(scope), function.__name__)) not in self.scopes:
            self.scopes.add(key)  # many closures may share their code and globals, so read those once
            found = {name: scope.get(name, vars(builtins).get(name)) for name in syntax.reads}
            found |= imported(function)
        return found | held_by(function)

    def read_modules(self) -> None:
        """Read each module attribute that any function names, since a module may be passed to any of them."""
        for module, done in self.modules:
            for name in sorted((self.mentions & vars(module).keys()) - done):
                done.add(name)
                if not name.startswith("__"):
                    self.note(f"{module.__name__}.{name}", name, vars(module)[name])


def imported(function: FunctionType) -> dict[str, ModuleType]:
    """The modules that a function imports as it runs, which it may not have done yet."""
    found = {}
    for name, taken, level in syntax_of(function).imports:
        if level or name.partition(".")[0] not in sys.stdlib_module_names or name in sys.modules:
            with suppress(Exception):  # the function would raise it too, if it ever came there
                module = __import__(name, function.__globals__, None, taken, level)
                if not is_standard(module):
                    found[f"import {module.__name__}"] = module
    return found


def code_of(function: FunctionType) -> str:
    return Description(syntax_of(function).form).digest


def maker(root: Any) -> Any:
    """The function or class that a part of a problem comes from."""
    while isinstance(root, partial | MethodType):
        root = root.func if isinstance(root, partial) else root.__func__
    root = attributes(root).get("wrapped", root)
    return root if isinstance(root, FunctionType) else type(root) if callable(root) else object


def members(cls: type) -> dict[str, Any]:
    """What the user wrote in a class. Python adds more, and not the same in every version."""
    found: dict[str, Any] = {"bases": cls.__bases__, "metaclass": type(cls)}
    for name, member in vars(cls).items():
        is_method = isinstance(member, FunctionType | staticmethod | classmethod)
        function = inspect.unwrap(vars(cls)[name]) if is_method else member
        if isinstance(function, FunctionType):
            if not is_standard(function) and not name.startswith("__annotate"):
                found[name] = member
        elif not ADDED_BY_PYTHON.fullmatch(name) and not (is_standard(type(member)) and is_field(member)):
            found[name] = member
    if isinstance(cls, EnumType):
        found |= cls.__members__
    if dataclasses.is_dataclass(cls):
        options = cls.__dataclass_params__  # type: ignore[attr-defined]
        fields = [
            tuple(NO_DEFAULT if part is dataclasses.MISSING else part for part in FIELD_PARTS(field))
            for field in dataclasses.fields(cls)
        ]
        found["dataclass fields"] = options.eq, options.order, options.frozen, fields
    return found


def is_field(member: Any) -> bool:
    """Whether a class's member only fetches a slot, a named tuple's item or an enum's member."""
    return inspect.isdatadescriptor(member) and not isinstance(member, property)
