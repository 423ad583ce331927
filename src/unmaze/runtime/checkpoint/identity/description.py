"""A value's digest, made from its contents and never from its address, so that two processes agree."""

from __future__ import annotations

import hashlib
import os
import re
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, MappingView
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from math import inf
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import TYPE_CHECKING, Any

from ....model.decorated import without_decoration
from ....model.functions import closure_of
from .origins import is_library, is_standard, library_name
from .syntax import syntax_of

if TYPE_CHECKING:
    from .tables import TableDigest

ATOMS = {bool, float, complex, str, bytes, range, type(None)}
CONTAINERS = {tuple, list, set, frozenset, dict, defaultdict}
EMPTY_BY_DEFAULT = int, float, bool, str, tuple, list, set, dict
LARGE = 256
"""A container with at least this many items is a large table."""
PICKLING = {"__reduce__", "__reduce_ex__", "__getstate__", "__getnewargs__"}
DEEPEST = 40
"""Deeper values are described later, since Python's stack is short and a linked list may be long."""


class NotPlain(Exception):
    """A table nests too deeply, or holds an object, or more than one class of named tuple."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]


def plain(value: Any, depth: int = 3) -> str | None:
    """The text of an atom, or of a shallow tuple or short list of them: most states, keys and entries."""
    cls = type(value)
    if cls is int:
        return hex(value)
    if depth and (cls is tuple or (cls is list and len(value) <= 16)):
        texts: list[Any] = [hex(item) if type(item) is int else plain(item, depth - 1) for item in value]
        return None if None in texts else f"{cls.__name__}({','.join(texts)})"
    return ascii(value) if cls in ATOMS else None


def outline(thing: Any) -> object:
    """A function, class or module, without what it reads."""
    if is_library(thing):
        return library_name(thing)
    if isinstance(thing, FunctionType):
        return syntax_of(thing).form, held_by(thing)
    return thing.__name__


class Description:
    """Computes the digest of a value.

    `refer` gives what stands for a function, a class or a module. `sight` limits the depth that is read.

    The objects in `named` are not looked into. `spend` is called with the number of items read. With
    `tables`, large tables are read in a quicker way, which gives other digests, and are kept there by id.
    """

    def __init__(
        self,
        value: Any,
        refer: Callable[[Any], object] = outline,
        sight: float = inf,
        spend: Callable[[int], None] = lambda items: None,
        named: Iterable[tuple[Any, str]] = (),
        tables: dict[int, TableDigest] | None = None,
    ) -> None:
        self.refer, self.sight, self.spend, self.tables = refer, sight, spend, tables
        self.objects: list[Any] = []
        """All objects in the value, except plain data, functions written in Python, classes and modules."""
        self.orders: list[str] = []
        """The order of each dict, kept apart: one made from a set has a new order in each process."""
        self.known = {id(thing): (thing, name) for thing, name in named}
        self.mutables = self.individuals = 0
        self.put_off = [value]
        texts = []
        for each in self.put_off:
            self.known.pop(id(each), None)
            texts.append(self.text(each, 0))
        self.digest = digest(" ".join(texts))

    def text(self, value: Any, depth: int) -> str:
        if text := plain(value):
            return text
        if depth >= self.sight:
            return "..."
        if id(value) not in self.known:
            if depth >= DEEPEST:
                self.known[id(value)] = value, f"later {len(self.put_off)}"
                self.put_off.append(value)
            else:
                self.mutables += not isinstance(value, tuple | frozenset)
                self.known[id(value)] = value, f"cycle {self.mutables}"
                self.known[id(value)] = value, digest(self.spell(value, depth + 1))
        return self.known[id(value)][1]

    def spell(self, value: Any, depth: int) -> str:
        cls = type(value)
        if cls in CONTAINERS and len(value) >= LARGE and (table := self.table(value)):
            self.orders += table.orders
            for referred in table.classes:
                self.refer(referred)
            return f"{table.text} {self.text(table.record, depth)}"
        self.spend(len(value) if cls in CONTAINERS else 5)
        if cls is dict:
            keys, items = self.unordered([*value], depth), [*value.values()]
            self.orders += [digest(",".join(keys[at] for at in range(len(keys))))] * (len(keys) > 1)
            texts = sorted(f"{key}:{self.text(items[at], depth)}" for at, key in keys.items())
        elif cls in (set, frozenset):
            texts = sorted(self.unordered([*value], depth).values())
        elif cls in (tuple, list):
            texts = [self.text(item, depth) for item in value]
        elif isinstance(value, FunctionType | type | ModuleType):
            return self.text(self.refer(value), depth)
        elif is_opaque(value):
            return self.text(cls, depth)
        elif is_free_function(value):
            self.objects.append(value)
            return self.text(library_name(value), depth)
        else:
            self.objects.append(value)
            # Two results of `object()` have the same contents, so a number tells them apart.
            number = self.individuals = self.individuals + (is_individual := cls is object)
            parts = [cls, contents(value), sorted(attributes(value).items()), number * is_individual]
            return " ".join(self.text(part, depth) for part in parts)
        return f"{cls.__name__}({','.join(texts)})"

    def table(self, value: Any) -> TableDigest | None:
        if type(value) is defaultdict and len(filled(value)) < LARGE:
            return None
        if self.tables is not None and id(value) not in self.tables:
            from .tables import TableDigest  # it needs NumPy

            with suppress(NotPlain):
                self.tables[id(value)] = TableDigest(value, self.spend)
        return self.tables.get(id(value)) if self.tables else None

    def unordered(self, items: list[Any], depth: int) -> dict[int, str]:
        """Each item's text, by index. Items are read in a fixed order, as cycles are numbered when met."""
        texts = [*map(plain, items)]
        order: Iterable[int] = range(len(items))
        if self.sight == inf:
            order = sorted(order, key=lambda at: texts[at] or Description(items[at], sight=6).digest)
        return {at: texts[at] or self.text(items[at], depth) for at in order}


def contents(value: Any) -> object:
    """What an object holds apart from its attributes."""
    numpy = sys.modules.get("numpy")
    match value:
        case _ if numpy and isinstance(value, numpy.ndarray | numpy.generic):
            data = value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()
            return str(value.dtype), value.shape, data
        case Enum():
            return value.name, value.value
        case defaultdict():
            return value.default_factory, filled(value)
        case OrderedDict() | MappingProxyType():
            return dict(value.items())
        case dict():
            return dict(dict.items(value))
        case set() | frozenset():
            return set(value)
        case deque():
            return [*value], value.maxlen
        case MethodType() | staticmethod() | classmethod():
            return value.__func__
        case BuiltinMethodType() | MethodWrapperType():
            return value.__name__
        case property():
            return value.fget, value.fset
        case cached_property():
            return value.func
        case re.Pattern():
            return value.pattern, value.flags
        case memoryview():
            return value.tolist()
        case os.PathLike():
            return os.fspath(value)
        case MappingView():
            return [*value]  # type: ignore[misc]
    base: Any
    for base in tuple, list, int, float, complex, str, bytes:
        if isinstance(value, base):  # use the base's methods, since a subclass may override them
            return [*base.__iter__(value)] if base in (tuple, list) else base.__getnewargs__(value)
    if is_sealed(value) and not isinstance(value, Iterator | partial) and "wrapped" not in attributes(value):
        with suppress(Exception):  # the parts that a copy would be made from; nothing is pickled
            recipe = value.__reduce_ex__(2)
            return (
                recipe
                if isinstance(recipe, str)
                else [[*part] if isinstance(part, Iterator) else part for part in recipe]
            )
    return None


def filled(table: defaultdict[Any, Any]) -> dict[Any, Any]:
    """A `defaultdict` without its empty entries, since merely reading it adds those."""
    empty = table.default_factory if table.default_factory in EMPTY_BY_DEFAULT else None
    return {key: item for key, item in table.items() if type(item) is not empty or item}


def is_free_function(value: Any) -> bool:
    """Whether a value is a function that is written in C, and bound to no object."""
    return type(value) is BuiltinMethodType and isinstance(value.__self__, ModuleType | None)


def is_opaque(value: Any) -> bool:
    """Whether a value hides its class, as a part of NumPy's `NpzFile` does. `isinstance` may then raise."""
    return not hasattr(value, "__class__")


def is_sealed(value: Any) -> bool:
    """Whether a library defines how to pickle the object, whose attributes are then private to it."""
    bases = type(value).__mro__[:-1]
    return any(not PICKLING.isdisjoint(vars(base)) and is_library(base) for base in bases)


def attributes(value: Any) -> dict[str, Any]:
    """An object's named parts."""
    match value:
        case FunctionType() | type() | ModuleType():
            return {}
        case MethodType() | BuiltinMethodType() | MethodWrapperType():
            return {} if is_free_function(value) else {"self": value.__self__}
        case partial():
            return {
                "func": value.func,
                **{f"args[{at}]": a for at, a in enumerate(value.args)},
                **value.keywords,
            }
        case staticmethod() | classmethod() | property() | cached_property():
            return {}
        case _ if is_opaque(value):
            return {}
    state: Any = object.__getstate__(value)  # a class's own `__getstate__` might leave something out
    found = without_decoration({**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state or {})
    if is_library(cls := type(value)) and cls is not SimpleNamespace:
        if "__wrapped__" in found:  # a function wrapped by `cache`, say, or by Numba
            return {"wrapped": found["__wrapped__"]}
        if is_sealed(value) or isinstance(value, Iterator) or value is os.environ:
            return {}
    return {str(name): part for name, part in found.items() if is_own(cls, str(name))}


def is_own(cls: type, attribute: str) -> bool:
    """Whether an attribute was put there by the user, and not by Python."""
    if issubclass(cls, Enum):
        return not attribute.endswith("_")
    return is_not_special(attribute) and not isinstance(getattr(cls, attribute, None), cached_property)


def is_not_special(name: str) -> bool:
    return name == "__wrapped__" or not (name.startswith("__") and name.endswith("__"))


def held_by(function: FunctionType) -> dict[str, Any]:
    """The values that a function carries with it: its defaults, its closure and its attributes."""
    if is_standard(function):  # its defaults and closure vary with the version of Python
        return {name: vars(function)[name] for name in ("__wrapped__", "registry") if name in vars(function)}
    code = function.__code__
    held = dict(zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1]))
    held |= function.__kwdefaults__ or {}
    held.update(closure_of(function))
    own = without_decoration(vars(function))
    held |= {f"{name} (attribute)": part for name, part in own.items() if is_not_special(name)}
    return dict(sorted(held.items()))
