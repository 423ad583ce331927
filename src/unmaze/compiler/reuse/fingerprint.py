"""A digest of everything that the compiler could read from some objects.

`pickle` walks the built-in containers at the speed of C, and numbers every object that it meets. Two walks
with the same digest have met equal objects in the same order. So a stored program can refer to the user's
objects by those numbers. The walk runs none of the user's code, and fails at an object that it does not know.
"""

import abc
import builtins
import copyreg
import gc
import operator
import pickle
import re
import sys
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from enum import Enum
from functools import _lru_cache_wrapper, cached_property, lru_cache, partial
from hashlib import blake2b
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from ...model.decorated import POSTPONED, undecorated, without_decoration
from ...model.functions import STANDARD_FILES, codes_in, defaults_of, has_fixed_hash, names_in
from ..marshalling.lru_caches import maxsize_of
from ..marshalling.postponed import function_of

MOST_BYTES = 1 << 22
"""The walk fails once its pickle is this long. Reading such tables takes longer than inference anyway."""
MOST_ARRAY_BYTES = 1 << 27
DATA = {type(None), bool, int, float, complex, str, tuple, frozenset, list, set, dict}
IMMUTABLE_TYPE = 1 << 8
"""The flag of a class whose attributes cannot be assigned, as those of most classes written in C."""
MATCHED_AS = 1 << 5 | 1 << 6
"""The flags that make `match` take an instance for a sequence or a mapping. `register` sets them."""
RUN_WHILE_COMPILING = {"__eq__", "__hash__", "__lt__", "__le__", "__gt__", "__ge__"}
RUN_WHILE_COMPILING |= {"_missing_", "__subclasshook__", "__class_getitem__", "__getattr__"}


class Indescribable(Exception):
    """The walk has met an object whose contents it cannot read, or too many objects."""


class Parameter(NamedTuple):
    """A variable whose value is left out of the fingerprint, and so must reach compiled code as data."""

    slot: Hashable
    """The `id` of a cell; or the `id` of a function or of its globals, with a name."""
    value: Any


class Fingerprint(pickle.Pickler):
    """The digest of all that can be read from `roots`.

    `private` objects count only by position. Variables with the names in `varying` become `parameters`.
    """

    def __init__(self, roots: object, private: Sequence[object] = (), varying: Collection[str] = ()) -> None:
        super().__init__(sink := Sink(), 5)
        self.private = {id(thing): at for at, thing in enumerate(private)}
        self.arguments: tuple[Any, ...] = roots, private, varying
        self.varying = varying
        self.parameters: list[Parameter] = []
        self.variables: list[tuple[str, Any]] = []
        """The name and value of each variable that holds built-in data."""
        self.described: list[object] = []
        """The objects that are not built-in data, in the order in which they were met."""
        self.names: set[str] = set()
        """All the names in the code that has been met. Only these count among a module's attributes."""
        self.holders: dict[int, int] = {}
        """A number for each cell and each dict of globals, by its `id`, to show which functions share it."""
        self.has_hooks = False
        """Whether a class has a method that the compiler may run, and that could read a parameter."""
        try:
            self.dump(roots)
            self.dump_modules()
        except Exception as error:  # too deep, changed by another thread, or an object of a very odd class
            raise Indescribable from error
        self.digest = sink.hash.hexdigest()

    def objects(self) -> list[Any]:
        """All the objects that have been met, by their numbers."""
        return [*map(operator.itemgetter(1), sorted(self.memo.copy().values(), key=operator.itemgetter(0)))]

    def for_any_process(self) -> "Fingerprint":
        """This fingerprint, or one without the order of those sets whose order depends on the hash seed."""
        members = {}
        for thing in self.objects():
            if type(thing) in (set, frozenset) and not all(map(has_fixed_hash, thing)):
                with suppress(Indescribable, ValueError):  # an integer may be too long for `repr`
                    members[id(thing)] = sorted(thing, key=sort_key)
        return self.unordered(members) if members else self

    def unordered(self, members: dict[int, list[object]]) -> "Fingerprint":
        return UnorderedFingerprint(members, *self.arguments)

    def dump_modules(self) -> None:
        """Describe the named attributes of modules. Those may lead to more names, and to more modules."""
        done: dict[int, set[str]] = defaultdict(set)
        while new := [
            (module, sorted(names))
            for module in self.described
            if type(module) is ModuleType and (names := (self.names & vars(module).keys()) - done[id(module)])
        ]:
            for module, named in new:
                done[id(module)].update(named)
                self.dump((module, {name: vars(module)[name] for name in named}))

    def reducer_override(self, thing: Any) -> Any:
        """Describe an object as the *state* of an empty tuple, which may then refer back to that object."""
        if thing is tuple:
            return NotImplemented
        self.described.append(thing)
        return tuple, (), [self.private[id(thing)]] if id(thing) in self.private else self.description(thing)

    def description(self, thing: Any) -> object:
        cls = type(thing)
        if cls is ModuleType:
            return "module", vars(thing).get("__name__"), self.number_of(vars(thing))
        if name := library_name(thing):
            return name, registered(thing)
        if cls is FunctionType:
            return self.function(thing)
        if issubclass(cls, type):
            return self.users_class(thing)
        base = next(base for base in cls.__mro__ if is_written_in_c(base))
        name = f"{base.__module__}.{base.__name__}"
        contents = CONTENTS.get(base) or CONTENTS.get(name) or (name.startswith("numpy") and numpy_contents)
        if not contents:
            raise Indescribable(name)
        return cls, contents(thing), self.own_attributes(thing)

    def own_attributes(self, thing: object) -> list[object]:
        return own_attributes(thing)

    def class_members(self, cls: type) -> dict[str, object]:
        return {**vars(cls)}

    def number_of(self, holder: object) -> int:
        return self.holders.setdefault(id(holder), len(self.holders))

    def users_class(self, cls: type) -> object:
        members = self.class_members(cls)
        self.has_hooks |= any(map(is_hook, members, members.values()))
        names, has_reducer = (cls.__name__, cls.__qualname__), id(cls) in map(id, copyreg.dispatch_table)
        return (
            type(cls),
            names,
            cls.__mro__[1:],
            members,
            registered(cls),
            cls.__flags__ & MATCHED_AS,
            has_reducer,
        )

    def function(self, function: FunctionType) -> object:
        code, namespace = undecorated(function).__code__, function.__globals__
        names, read, imported = names_in(code)
        self.names |= names
        variables = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            variables[name] = [self.variable(id(cell), name, value) for value in gc.get_referents(cell)]
        for name, value in defaults_of(function).items():
            variables[name] = [self.variable((id(function), name), name, value)]
        outside, module = {}, namespace.get("__name__")
        is_librarys = is_library(module) and getattr(sys.modules.get(str(module)), "__dict__", 0) is namespace
        for name in () if is_librarys else sorted(read):
            if name in namespace:
                outside[name] = self.variable((id(namespace), name), name, namespace[name])
            elif name in vars(builtins):
                outside[name] = vars(builtins)[name]
        modules = [
            sys.modules.get(name) for path in sorted(imported) for name in (path, path.partition(".")[0])
        ]
        titles = function.__name__, function.__module__, function.__doc__, module
        holders = [*map(self.number_of, [namespace, *(function.__closure__ or ())])]
        return (
            digest_of(code, code.co_filename),
            ascii([titles, holders]),
            variables,
            outside,
            modules,
            [each for inner in codes_in(code) for each in inner.co_consts if type(each) is frozenset],
            without_decoration(vars(function)),
        )

    def variable(self, slot: Hashable, name: str, value: Any) -> object:
        if type(value) not in DATA:
            return [value]
        if operator.length_hint(value) > MOST_BYTES // 16:
            raise Indescribable("too much data")
        self.variables.append((name, value))
        if name not in self.varying:
            return [value]
        slots = [parameter.slot for parameter in self.parameters]
        if slot not in slots:
            if not digest_of_data(value):  # the compiler reads the attributes of any other object
                return [value]
            self.parameters.append(Parameter(slot, value))
        return [*slots, slot].index(slot)


class UnorderedFingerprint(Fingerprint):
    """A fingerprint with some sets' members in sorted order. It is slower, as Python sees each object."""

    def __init__(self, members: dict[int, list[object]], *arguments: Any) -> None:
        self.members, self.sets = members, dict[int, tuple[int, object]]()
        super().__init__(*arguments)

    def persistent_id(self, thing: object) -> object:
        if id(thing) not in self.members:
            return None
        if id(thing) in self.sets:
            return self.sets[id(thing)][0]
        self.sets[id(thing)] = len(self.sets), thing
        return type(thing).__name__, *self.members[id(thing)]

    def objects(self) -> list[Any]:
        return super().objects() + [thing for _, thing in self.sets.values()]


def sort_key(member: Any) -> str:
    """A text that tells a member of a set from the others, and is the same in every process."""
    cls = type(member)
    if issubclass(cls, tuple):
        return str([*map(sort_key, tuple.__iter__(member))])
    if cls is frozenset:
        return str(sorted(map(sort_key, member)))
    if issubclass(cls, Enum):
        return f"{cls.__name__}.{vars(member).get('_name_')}"
    if cls not in DATA:
        raise Indescribable(cls)
    return repr(member)


class Sink:
    """The file that the walk writes to, which only hashes and counts the bytes."""

    def __init__(self) -> None:
        self.hash, self.size = blake2b(digest_size=32), 0

    def write(self, data: bytes) -> None:
        self.size += len(data)
        if self.size > MOST_BYTES:
            raise Indescribable("too much data")
        self.hash.update(data)


def digest_of_data(value: object) -> str | None:
    """The digest of a value, if it is made only of built-in data."""
    fingerprint = Fingerprint(value)
    is_data = all(thing is complex or type(thing) is complex for thing in fingerprint.described)
    return fingerprint.digest if is_data else None


# Functions and classes


@lru_cache(1024)
def digest_of(outer: CodeType, file: str) -> str:
    """A digest of some code, with the positions that messages name."""
    parts = [
        (
            *(code.co_code, code.co_exceptiontable, code.co_linetable, code.co_firstlineno, code.co_qualname),
            *(code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars, code.co_flags),
            *(code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, in_order(code.co_consts)),
        )
        for code in codes_in(outer)
    ]
    return blake2b(ascii([file, parts]).encode(), digest_size=32).hexdigest()


def in_order(constant: object) -> object:
    """A constant of some code, in a form that is the same in every process. A set display has no order."""
    if type(constant) is frozenset:
        return sorted(ascii(in_order(member)) for member in constant)
    if type(constant) is tuple:
        return tuple(map(in_order, constant))
    return "code" if type(constant) is CodeType else [constant]


def is_hook(name: object, member: object) -> bool:
    """Whether a member of a class may be code of the user's that runs while a program is compiled."""
    if name not in RUN_WHILE_COMPILING:
        return type(member) is cached_property
    if type(member) is FunctionType:
        return not member.__code__.co_qualname.startswith("__create_fn__.")  # `dataclass` wrote those
    return member is not None and type(member) is not types.WrapperDescriptorType


def own_attributes(thing: object) -> list[object]:
    """What an object holds in its dict and its slots. No property that hides those is run."""
    cls, own = type(thing), list[object]()
    if cls.__dictoffset__:
        getter = next(vars(base)["__dict__"] for base in cls.__mro__ if "__dict__" in vars(base))
        if type(getter) not in (GetSetDescriptorType, MemberDescriptorType):
            raise Indescribable(cls)
        own.append(without_decoration(getter.__get__(thing)))
    for base in cls.__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):
                    own += name, slot.__get__(thing)
    return own


@lru_cache(1024)
def is_library(module: Hashable) -> bool:
    """Whether the module of this name belongs to Python, NumPy or unmaze, whose versions are in every key."""
    package = str(module).partition(".")[0]
    if package in ("numpy", "unmaze"):
        return True
    file = getattr(sys.modules.get(package), "__file__", None)
    return package in sys.stdlib_module_names and (not file or file.startswith(STANDARD_FILES))


def library_name(thing: Any) -> str | None:
    """The full name of a function or class of a library, if that name leads to it."""
    cls = type(thing)
    if cls is FunctionType:
        module, name = thing.__globals__.get("__name__"), thing.__qualname__
    elif issubclass(cls, type):
        module, name = (vars(type)[part].__get__(thing) for part in ("__module__", "__qualname__"))
        if vars(type)["__flags__"].__get__(thing) & IMMUTABLE_TYPE and is_library(module):
            return f"{module}.{name}"
    else:
        return None
    found: Any = sys.modules.get(module) if is_library(module) else None
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return f"{module}.{name}" if found is thing else None


def registered(cls: Any) -> list[str]:
    """The names of the classes that a user has registered as subclasses of an abstract class."""
    if not issubclass(type(cls), abc.ABCMeta):
        return []
    classes = [each for reference in abc._get_dump(cls)[0] if (each := reference())]  # type: ignore[attr-defined]
    own = [each for each in classes if not (is_library(cls.__module__) and may_be_loaded_late(each))]
    inherited = (name for subclass in [*type.__subclasses__(cls), *own] for name in registered(subclass))
    return sorted([*(f"{each.__module__}.{each.__qualname__}" for each in own), *inherited])


def may_be_loaded_late(cls: type) -> bool:
    """Whether a class is from a library's module that compiling may import, and that then registers it."""
    return is_library(cls.__module__) and cls.__module__ not in ("builtins", "collections", "numpy")


# The contents of objects whose classes are written in C


def is_written_in_c(cls: type) -> bool:
    return bool(cls.__flags__ & IMMUTABLE_TYPE) or type(vars(cls).get("__new__")) is types.BuiltinFunctionType


def attributes(*names: str) -> Callable[[Any], object]:
    return lambda thing: [getattr(thing, name, None) for name in names]


def numpy_contents(thing: Any) -> object:
    numpy = sys.modules["numpy"]
    if type(thing) is numpy.ndarray and not thing.dtype.hasobject and thing.nbytes <= MOST_ARRAY_BYTES:
        return (
            thing.dtype,
            thing.shape,
            thing.strides,
            thing.flags.writeable,
            blake2b(thing.tobytes()).digest(),
        )
    if isinstance(thing, numpy.generic) and not thing.dtype.hasobject:
        return thing.dtype, thing.tobytes()
    if isinstance(thing, numpy.dtype):
        return repr(thing)
    if type(thing) in (numpy.ufunc, type(numpy.sum)):
        return thing.__name__, vars(numpy).get(thing.__name__) is thing
    raise Indescribable(type(thing))


def cache_contents(function: Any) -> object:
    """What a `functools` cache calls. Its results are checked when a program is compiled or reused."""
    wrapped = vars(function).get("__wrapped__")
    called = [function_of(function)] if function in POSTPONED else gc.get_referents(function)
    return any(part is wrapped for part in called), maxsize_of(function)


UNREAD = """
    builtins.object types.SimpleNamespace builtins.ellipsis builtins.NotImplementedType _abc._abc_data
    _thread.lock _thread.RLock _io.TextIOWrapper _random.Random itertools.count typing.Generic
"""
"""The classes that have no contents beside their attributes, or none that the compiler reads."""
REFERRING = """
    builtins.method builtins.mappingproxy builtins.dict_keys
    builtins.dict_values builtins.dict_items builtins.slice operator.itemgetter operator.attrgetter
    types.GenericAlias types.UnionType typing.Union
"""
"""The classes whose contents are the objects that they refer to."""
DESCRIPTORS = """
    builtins.method_descriptor builtins.wrapper_descriptor builtins.classmethod_descriptor
    builtins.getset_descriptor builtins.member_descriptor
"""
CONTENTS: dict[type | str, Callable[[Any], object]] = {
    **dict.fromkeys(UNREAD.split(), lambda thing: ()),
    **dict.fromkeys(REFERRING.split(), gc.get_referents),
    **dict.fromkeys(DESCRIPTORS.split(), attributes("__objclass__", "__name__")),
    **{cls: lambda thing, cls=cls: [*cls.__iter__(thing)] for cls in (tuple, list, set, frozenset, bytes)},
    **{cls: cls.__repr__ for cls in (int, float, complex, str, range)},
    dict: lambda thing: [*dict.items(thing)],
    OrderedDict: lambda thing: [*OrderedDict.items(thing)],
    defaultdict: lambda thing: ([*dict.items(thing)], vars(defaultdict)["default_factory"].__get__(thing)),
    deque: lambda thing: ([*deque.__iter__(thing)], vars(deque)["maxlen"].__get__(thing)),
    property: attributes("fget", "fset", "fdel"),
    staticmethod: attributes("__func__"),
    classmethod: attributes("__func__"),
    partial: attributes("func", "args", "keywords"),
    re.Pattern: attributes("pattern", "flags"),
    types.BuiltinFunctionType: attributes("__self__", "__module__", "__qualname__"),
    types.MethodWrapperType: attributes("__self__", "__objclass__", "__name__"),
    CodeType: lambda code: digest_of(code, code.co_filename),
    _lru_cache_wrapper: cache_contents,
    "collections._tuplegetter": lambda getter: getter.__reduce__()[1],
    "_collections._tuplegetter": lambda getter: getter.__reduce__()[1],
    "typing.TypeVar": attributes("__name__"),
    "builtins.sentinel": attributes("__name__"),
    "builtins.frozendict": lambda thing: [*vars(builtins)["frozendict"].items(thing)],
    "decimal.Decimal": lambda number: sys.modules["decimal"].Decimal.__str__(number),
}
