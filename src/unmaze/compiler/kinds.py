"""What the compiler knows of a value before the search runs, and the words that hold it.

kind     words
Known    none: the value itself is known
INT      the number         BOOL  0 or 1         CHAR  the code of a string of length 1
MIXED    the number, and whether it is a bool
RANGE    start, stop, step
Maybe    whether it is there and not None, then its own words
Record   the words of each item: a tuple of known length
Array    address, length: a string, or a tuple of any length
List     the address of (address, length, capacity), which its aliases share: a list, or a local set
Table    the address of (keys, length, values, slots, mask): a global set or dict
"""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeAlias

LONGEST_RECORD = 8
"""Longer tuples of like items are arrays."""
DEEPEST = 10
DICTS = (dict, defaultdict, Counter, OrderedDict)


class Unsupported(Exception):
    """Something outside the subset. `program` adds the file and line."""


@dataclass(frozen=True)
class Simple:
    name: str
    size: int = 1


@dataclass(frozen=True, eq=False)
class Known:
    value: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Known) or type(self.value) is not type(other.value):
            return False
        return self.value is other.value or (type(self.value) in (int, str) and self.value == other.value)

    def __hash__(self) -> int:
        return hash(type(self.value))


@dataclass(frozen=True)
class Maybe:
    item: "Kind"


@dataclass(frozen=True)
class Record:
    items: tuple["Kind", ...]
    type: Any = tuple


@dataclass(frozen=True)
class Array:
    item: "Kind"
    type: Any = tuple


@dataclass(frozen=True)
class List:
    item: "Kind"
    type: Any = list
    origins: frozenset[Hashable] = frozenset()
    """The places in the source that may have made it. Lists that can meet must hold one kind of item."""
    frozen: bool = True
    """Whether it may be a global or part of a state, which it would be a side effect to change."""


@dataclass(frozen=True)
class Table:
    item: "Kind"
    value: "Kind | None"


Kind: TypeAlias = Simple | Known | Maybe | Record | Array | List | Table

INT, BOOL, CHAR = Simple("int"), Simple("bool"), Simple("str of one character")
MIXED, RANGE = Simple("int or bool", 2), Simple("range", 3)
NOTHING = Simple("nothing", 0)
"""The items of a sequence that is always empty."""
NONE = Known(None)
STR = Array(CHAR, str)
NUMBERS = (INT, BOOL, MIXED)


def size(kind: Kind) -> int:
    match kind:
        case Simple():
            return kind.size
        case Known():
            return 0
        case Maybe():
            return 1 + size(kind.item)
        case Record():
            return sum(map(size, kind.items))
    return 2 if isinstance(kind, Array) else 1


def parts(kind: Kind) -> tuple[Kind, ...]:
    if isinstance(kind, Simple | Known):
        return ()
    return kind.items if isinstance(kind, Record) else (kind.item,)


def within(kind: Kind) -> list[Kind]:
    """The kind, and all that it is made of."""
    return [kind, *(inner for part in parts(kind) for inner in within(part))]


def is_flat(kind: Kind) -> bool:
    """Whether it is a few numbers and characters, with nothing behind an address."""
    return all(isinstance(inner, Record) or inner in (*NUMBERS, CHAR) for inner in within(general(kind)))


def depth(kind: Kind) -> int:
    return 1 + max(map(depth, parts(kind)), default=0)


def python_type(kind: Kind) -> Any:
    """The type as far as `==` is concerned: a bool is an int, and a named tuple is a tuple."""
    match kind:
        case Record():
            return tuple
        case Array() | List():
            return kind.type
        case Table():
            return set if kind.value is None else dict
        case Known():
            return type(kind.value)
    return int if kind in NUMBERS else str if kind == CHAR else range if kind == RANGE else object


def name(kind: Kind) -> str:
    return str(kind.type.__name__ if isinstance(kind, Record) else python_type(kind).__name__)


def is_named_tuple(cls: Any) -> bool:
    """Whether it is a named tuple's class, and leaves a tuple's ways as they are."""
    if not (isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")):
        return False
    ways = [
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        "hash",
        "len",
        "iter",
        "getitem",
        "contains",
        "add",
        "mul",
        "init",
    ]
    unchanged = all(getattr(cls, f"__{way}__") is getattr(tuple, f"__{way}__") for way in ways)
    return unchanged and not hasattr(cls, "__bool__") and cls.__new__.__module__.startswith("namedtuple_")


def kind_of(value: Any, room: int = DEEPEST) -> Kind:
    """The kind that would hold a Python value at run time."""
    cls = type(value)
    if cls is int or cls is bool or cls is range or value is None:
        return INT if cls is int else BOOL if cls is bool else RANGE if cls is range else NONE
    if cls is str:
        return CHAR if len(value) == 1 else STR
    if room == 0:
        raise Unsupported(f"values that nest more than {DEEPEST} deep")
    if cls is tuple and len(value) > LONGEST_RECORD:
        try:
            return Array(common_kind(value, room))
        except Unsupported:
            pass
    if cls is tuple or is_named_tuple(cls):
        return Record(tuple(kind_of(item, room - 1) for item in value), cls)
    if cls is list:
        return List(common_kind(value, room))
    if cls in (set, frozenset, *DICTS):
        return Table(common_kind(value, room), common_kind(value.values(), room) if cls in DICTS else None)
    name = {"Closure": "function", "Lazy": "generator", "Bound": "method"}.get(cls.__name__, cls.__name__)
    raise Unsupported(f"a value of type {name} that varies, or is kept in a state or a table")


def common_kind(values: Collection[Any], room: int) -> Kind:
    if set(map(type, values)) == {int}:
        return INT
    return join_all(dict.fromkeys(kind_of(value, room - 1) for value in values))


def general(kind: Kind) -> Kind:
    """The kind that holds such a value in words."""
    if isinstance(kind, Record):
        return replace(kind, items=tuple(map(general, kind.items)))
    return kind_of(kind.value) if isinstance(kind, Known) else kind


def join_all(kinds: Iterable[Kind]) -> Kind:
    return reduce(join, [NOTHING, *kinds])


def join(a: Kind, b: Kind) -> Kind:
    """The narrowest kind that holds values of both."""
    a, b = general(a), general(b)
    if a in (b, NOTHING) or b == NOTHING:
        return a if b == NOTHING else b
    if NONE in (a, b) or isinstance(a, Maybe) or isinstance(b, Maybe):
        return Maybe(join_all(k.item if isinstance(k, Maybe) else k for k in (a, b) if k != NONE))
    if python_type(a) is python_type(b) is int:
        return MIXED
    if python_type(a) is python_type(b) is str:
        return STR
    if isinstance(a, Record) and isinstance(b, Record) and (a.type, len(a.items)) == (b.type, len(b.items)):
        return Record(tuple(map(join, a.items, b.items)), a.type)
    if isinstance(a, Record | Array) and isinstance(b, Record | Array) and a.type is b.type is tuple:
        return Array(join_all(parts(a) + parts(b)))
    if isinstance(a, List) and isinstance(b, List) and a.type is b.type:
        return List(join(a.item, b.item), a.type, a.origins | b.origins, a.frozen or b.frozen)
    if isinstance(a, Table) and isinstance(b, Table) and python_type(a) is python_type(b):
        return Table(join(a.item, b.item), a.value and b.value and join(a.value, b.value))
    raise Unsupported(f"a value that is sometimes {name(a)} and sometimes {name(b)}")


def frozen(kind: Kind, is_frozen: bool = True) -> Kind:
    """The kind, with every list in it marked as not to be changed, or else as free to be."""
    if isinstance(kind, Record):
        return replace(kind, items=tuple(frozen(item, is_frozen) for item in kind.items))
    if isinstance(kind, List):
        return replace(kind, item=frozen(kind.item, is_frozen), frozen=is_frozen)
    return replace(kind, item=frozen(kind.item, is_frozen)) if isinstance(kind, Maybe | Array) else kind


def layout(kind: Kind) -> Kind:
    """The kind without what makes no difference to its words."""
    if isinstance(kind, Record):
        return Record(tuple(map(layout, kind.items)))
    if isinstance(kind, List):
        return List(layout(kind.item))
    return replace(kind, item=layout(kind.item)) if isinstance(kind, Maybe | Array) else kind
