"""The fingerprint of a whole call. It has the code and the constants, and leaves out the data.

Of the data, only the functions and classes within it count. The walk also takes a snapshot of every place
where it finds a constant. While that holds, a later call in this process needs no fingerprint.
"""

import builtins
import sys
from collections.abc import Collection, Hashable
from contextlib import suppress
from enum import Enum, Flag
from functools import _lru_cache_wrapper, partial
from importlib import import_module
from itertools import repeat
from operator import ne
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from ...model.decorated import undecorated, without_decoration
from ...model.functions import codes_in, defaults_of, names_in
from ..outside.snapshots import Snapshot
from ..outside.survey import Kind, kind_of
from ..outside.variables import Cell, is_data, is_mutable, is_plain, within
from ..types.base import UNKNOWN
from .fingerprint import Fingerprint, Indescribable, UnorderedFingerprint, digest_of, is_library

DATA = "data"
NOISY = {"this", "antigravity"}
FUNCTION_FIELDS = "__code__", "__defaults__", "__kwdefaults__", "__name__", "__module__", "__doc__"


class CallFingerprint(Fingerprint):
    """`roots` are described in full, and the values in `data` only by the code within them."""

    def __init__(self, roots: object, data: Collection[object], varying: Collection[str]) -> None:
        self.watch, self.data = Snapshot(), [*data]
        self.fixed: list[object] = []
        """The data that constants hold, such as the receivers of bound methods."""
        self.constants: dict[str, list[object]] = {}
        """The plain values of the variables of each name."""
        self.watched: set[Hashable] = set()
        self.data_classes: set[type] = set()
        super().__init__(roots, (), varying)
        self.arguments = roots, data, varying

    def objects(self) -> list[Any]:
        return super().objects() + self.fixed

    def unordered(self, members: dict[int, list[object]]) -> Fingerprint:
        return UnorderedCallFingerprint(members, *self.arguments)

    def dump_modules(self) -> None:
        done = set[tuple[int, str]]()
        while True:
            modules = [thing for thing in self.described if type(thing) is ModuleType]
            named = [
                (module, name) for module in modules for name in sorted(self.names & vars(module).keys())
            ]
            if (
                not (named := [pair for pair in named if (id(pair[0]), pair[1]) not in done])
                and not self.data
            ):
                return
            done.update((id(module), name) for module, name in named)
            for module, name in named:
                self.dump((module, name, self.entry(vars(module), name)))
            data, self.data = self.data, []
            self.dump_code_within(data)

    def dump_code_within(self, data: list[object]) -> None:
        things = [*within(data)]
        classes = dict.fromkeys(map(type, things))
        self.data_classes.update(classes)
        kinds = {cls: kind_of(cls) for cls in classes}
        constants = {
            c for c in classes if kinds[c] is Kind.CONSTANT and (is_code(c) or issubclass(c, Enum | type))
        }
        own = [cls for cls in classes if kinds[cls] is not Kind.OPAQUE and not is_library(cls.__module__)]
        met, count = set[int](), 0
        for thing in [*own, *(thing for thing in things if type(thing) in constants)]:
            met.update(map(id, self.described[count:]))
            count = len(self.described)
            if id(thing) not in met:  # so the digest is the same whether or not the data has a known class
                self.dump(thing)

    def value(self, name: str, value: Any) -> object:
        """The description of a variable's value, which is `DATA` unless it is a constant."""
        if is_data(value) or (name in self.varying and is_plain(value)):
            self.data.append(value)
            return DATA
        if value is not UNKNOWN and is_plain(value):
            self.constants.setdefault(name, []).append(value)
        if type(value) is frozenset:  # the size of its table decides the order of what is made from it
            return [value, sys.getsizeof(value)]
        return [] if value is UNKNOWN else [value]

    def entry(self, holder: Any, name: str, owner: object = None) -> object:
        """Describe an entry of a namespace, and watch it if it is a constant."""
        description = self.value(name, holder.get(name, UNKNOWN))
        if (
            description is not DATA
            and (key := (id(holder if owner is None else owner), name)) not in self.watched
        ):
            self.watched.add(key)
            self.watch.entry(holder, name)
        return description

    def namespace(self, holder: Any, owner: object = None) -> dict[str, object]:
        """Describe a `__dict__`. Code assigns no special name, and the compiler reads those as they are."""
        self.watch.lengths([holder])
        self.watch.items([holder], iter)
        described = {}
        for name, value in without_decoration(holder).items():
            if name.endswith("__") or (owner is not None and hasattr(type(value), "__get__")):
                self.watch.entry(holder, name)
                described[name] = value
            else:
                described[name] = self.entry(holder, name, owner)
        return described

    def watch_whole(self, holder: Any, may_grow: bool = False) -> None:
        """Watch a namespace in which no value is taken for a variable's."""
        if not may_grow:
            self.watch.lengths([holder])
        for name in [*holder]:
            self.watch.entry(holder, name)

    def held(self, value: Any) -> object:
        if not is_mutable(value):
            return [value]
        self.fixed.append(value)
        self.data.append(value)
        return DATA, [*map(id, self.fixed)].index(id(value))

    def description(self, thing: Any) -> object:
        cls = type(thing)
        if cls is FunctionType and undecorated(thing) is not thing:
            self.watch.take(partial(map, getattr, repeat(thing), ["__defaults__", "__kwdefaults__"]))
            return "decorated", undecorated(thing), self.namespace(vars(thing))
        if cls is MethodType:
            return cls, thing.__func__, self.held(thing.__self__)
        if cls is BuiltinFunctionType and is_mutable(thing.__self__):
            return cls, thing.__qualname__, self.held(thing.__self__)
        if cls is partial:
            self.watch_whole(thing.keywords)
            keywords = {name: self.held(value) for name, value in thing.keywords.items()}
            return cls, thing.func, [*map(self.held, thing.args)], keywords
        try:
            return super().description(thing)
        except Indescribable:  # compiled code can do nothing with it
            return "opaque", cls.__module__, cls.__qualname__

    def own_attributes(self, thing: Any) -> list[object]:
        attributes = super().own_attributes(thing)
        if isinstance(thing, Enum):
            self.watch_whole(vars(thing), isinstance(thing, Flag))  # a flag remembers its inverse
        elif type(thing).__dictoffset__:
            attributes[0] = self.namespace(vars(thing))
        return attributes

    def class_members(self, cls: type) -> dict[str, object]:
        self.watch.each(getattr, [cls], "__mro__")
        self.watch.take(partial(map, getattr, repeat(cls), ["__name__", "__qualname__"]), ne)
        if not issubclass(cls, Enum):
            return self.namespace(vars(cls), cls)
        self.watch_whole(vars(cls))
        return {**vars(cls)}

    def function(self, function: FunctionType) -> object:
        code, namespace = function.__code__, function.__globals__
        names, read, imported = names_in(code)
        assigned = {name for inner in codes_in(code) for name in inner.co_names if name in self.varying}
        self.names |= names | assigned
        self.watch.take(partial(map, getattr, repeat(function), FUNCTION_FIELDS))
        cells = [Cell(function, name) for name in code.co_freevars]
        closure = [self.value(cell.name, cell.take(Snapshot())) for cell in cells]
        for cell, description in zip(cells, closure):
            if description is not DATA:
                cell.take(self.watch)
        defaults = {name: self.value(name, value) for name, value in defaults_of(function).items()}
        for name in function.__kwdefaults__ or ():
            self.watch.entry(function.__kwdefaults__, name)
        outside, module = {}, namespace.get("__name__")
        is_librarys = is_library(module) and getattr(sys.modules.get(str(module)), "__dict__", 0) is namespace
        for name in () if is_librarys else sorted(read | assigned):
            outside[name] = self.entry(namespace, name) or self.entry(vars(builtins), name)
        paths = [name for path in sorted(imported) for name in (path, path.partition(".")[0])]
        for path in (path for path in paths if path.partition(".")[0] in sys.stdlib_module_names - NOISY):
            with suppress(ImportError):  # the compiler would import it, and so change the fingerprint
                import_module(path)
        holders = [*map(self.number_of, [namespace, *(function.__closure__ or ())])]
        return (
            digest_of(code, code.co_filename),
            ascii([function.__name__, function.__module__, function.__doc__, module, holders]),
            (closure, defaults, outside, [self.entry(sys.modules, path) for path in paths]),
            [each for inner in codes_in(code) for each in inner.co_consts if type(each) is frozenset],
            self.namespace(vars(function)),
        )


class UnorderedCallFingerprint(UnorderedFingerprint, CallFingerprint):
    pass


def is_code(cls: type) -> bool:
    return cls in (
        FunctionType,
        BuiltinFunctionType,
        MethodType,
        ModuleType,
        partial,
        _lru_cache_wrapper,
        object,
    )
