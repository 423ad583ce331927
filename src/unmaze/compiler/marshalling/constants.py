"""Python's values, laid out in memory for compiled code to read.

Values are taken a *column* at a time: all the rows of a grid, then all of their items. So the work for
each item is done by NumPy or a built-in, and a table of a million costs little.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from contextvars import ContextVar
from enum import Enum
from functools import cached_property
from itertools import chain, count, filterfalse, islice, repeat
from operator import countOf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...scopes import set_to
from ..pauses import NEVER, Unwinding, pauses
from ..types.base import DEEPEST, NOTHING, Type, Unsupported, join_all

if TYPE_CHECKING:
    from ..assumptions import Assumptions
    from ..types.tables import HashTable

Words: TypeAlias = NDArray[np.int64]
Inferrer: TypeAlias = Callable[["Constants", list[Any], int], Type]

LONGEST = 20_000_000
ITEM_SECONDS = 6e-8
MOST_IN_STATES = 100_000
LARGE, SAMPLE = 50_000, 100
INFERRERS: dict[Any, Inferrer] = {}
"""For each class, the function that infers the type of a column of its instances, to a given depth."""


class TableReading(Enum):
    """What is done with a large table. Most refusals show on a sample of it, and so cost little."""

    WHOLE, SAMPLE, STOP = range(3)


class LargeTable(Unwinding):
    pass


READING = ContextVar("reading", default=TableReading.WHOLE)


def reading(how: TableReading) -> AbstractContextManager[None]:
    return set_to(READING, how)


def infers(*classes: Any) -> Callable[[Inferrer], Inferrer]:
    """Register the function that infers types for these classes. `object` stands for all the others."""

    def register(infer: Inferrer) -> Inferrer:
        INFERRERS.update(dict.fromkeys(classes, infer))
        return infer

    return register


class Pool:
    """Values that compiled code knows by number."""

    def __init__(self, name: Callable[[Any], Any] = id) -> None:
        self.values: list[Any] = []
        self.name = name

    @cached_property
    def numbers(self) -> dict[Any, int]:
        return dict(zip(map(self.name, self.values), count()))

    def __getstate__(self) -> object:
        return {"values": self.values, "name": self.name}

    def number(self, value: Any) -> int:
        number = self.numbers.setdefault(self.name(value), len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number

    def extend(self, values: list[Any]) -> None:
        """Number many values at once."""
        named = dict(zip(map(self.name, values), values))
        new = [*filterfalse(self.numbers.__contains__, named)]
        self.numbers.update(zip(new, count(len(self.values))))
        self.values += map(named.__getitem__, new)


class Image:
    """Blocks of words, which stay as long as this object does."""

    def __init__(self, constants: "Constants", keeps_originals: bool = True) -> None:
        self.constants, self.keeps_originals = constants, keeps_originals
        self.blocks: dict[int, Words] = {}
        self.unindexed: list[tuple[HashTable, Words]] = []
        """Hash tables, by their headers, whose keys compiled code must hash before it uses them."""

    def block(self, words: Words) -> int:
        words = np.ascontiguousarray(words if words.size else np.zeros(1), np.int64)
        self.blocks[words.ctypes.data] = words
        return int(words.ctypes.data)

    def rows(self, words: Words) -> Words:
        """The address of each row."""
        return self.block(words) + np.arange(len(words)) * int(8 * words.shape[1])

    def encode(self, typ: Type, values: list[Any]) -> Words:
        """A row of words for each value."""
        if not values or not typ.size:
            return np.zeros((len(values), typ.size), np.int64)
        self.constants.pause(len(values))
        return typ.encode(self, values).reshape(len(values), typ.size)

    def owners(self, typ: Any, values: list[Any]) -> Words:
        """The owner for each mutable object: `~n` if it has the number n in `originals`, or else 0.

        Every such object in a global gets a number. Those in states do until there are `MOST_IN_STATES`.
        """
        from ..types.mutable import GIVEN

        constants, originals = self.constants, self.constants.originals
        if GIVEN not in typ.origins or typ.cls is frozenset:  # a literal stands for a new one each time
            return np.zeros(len(values), np.int64)
        if self is constants or (self.keeps_originals and constants.in_states < MOST_IN_STATES):
            constants.in_states += 0 if self is constants else len(values)
            originals.extend(values)
        return ~np.fromiter(map(originals.numbers.get, map(id, values), repeat(-1)), np.int64, len(values))

    def spans(self, items: Words, collections: list[Any]) -> tuple[Words, Words]:
        """The address and the length of each collection, given the items of all of them."""
        lengths = np.fromiter(map(len, collections), np.int64, len(collections))
        return self.block(items) + (lengths.cumsum() - lengths) * (8 * items.shape[1]), lengths


class LaidOut(NamedTuple):
    """A constant, its words, and the addresses of the blocks that those lead to."""

    value: Any
    words: list[int]
    blocks: list[int]


class Constants(Image):
    """What a program knows before it runs."""

    def __init__(self, assumptions: "Assumptions | None" = None) -> None:
        super().__init__(self)
        self.set_bits, self.knows_states = (assumptions.set_bits, False) if assumptions else (0, True)
        self.is_whole_call = bool(assumptions and assumptions.is_whole_call)
        self.boxes_outside = bool(assumptions and assumptions.boxes_outside)
        self.made = assumptions.made if assumptions else set()
        self.numbered = assumptions.numbered if assumptions else set()
        self.open_generations = assumptions.open_generations if assumptions else defaultdict(int)
        self.inferred_classes: set[Any] = set()
        """The classes whose types were inferred on the assumption that the search makes no instances."""
        self.types: dict[int, tuple[Any, Type]] = {}
        self.laid_out: dict[tuple[int, Type], LaidOut] = {}
        self.pools: dict[Any, Any] = {}
        self.widest = 1
        """The size of the largest integer, in words."""
        self.objects = Pool()
        """The objects that pickles refer to by number."""
        self.originals, self.in_states = Pool(), 0
        """Mutable objects that return to Python as themselves, not as copies; and how many are in states."""
        self.snapshots: dict[int, tuple[Any, dict[Any, Any]]] = {}

    def __getstate__(self) -> object:
        """A stored program keeps no words, nor anything else that is found by an address."""
        return vars(self) | {"blocks": {}, "unindexed": [], "types": {}, "laid_out": {}, "snapshots": {}}

    def forget_objects(self) -> None:
        """Read every object anew from now on. The blocks stay, for the code that points to them."""
        self.types, self.laid_out, self.snapshots = {}, {}, {}

    def pause(self, items: int = 0) -> None:
        """Let the interpreter's search run before work on this many items, or before an inference pass."""
        pauses().before(items * ITEM_SECONDS)

    def snapshots_of(self, tables: list[Any]) -> list[Any]:
        """The dicts as they were first read, since the interpreter may add to a defaultdict meanwhile."""
        if pauses() is not NEVER:
            self.pause(sum(map(len, tables)) // 4 + len(tables))
            self.snapshots |= {id(t): (t, dict(t)) for t in tables if id(t) not in self.snapshots}
        return [self.snapshots.get(id(table), (table,))[-1] for table in tables]

    def type_of(self, value: Any) -> Type:
        if id(value) not in self.types:
            self.types[id(value)] = value, self.infer([value])  # holding the value keeps its id its own
        return self.types[id(value)][1]

    def infer(self, values: list[Any], depth: int = DEEPEST) -> Type:
        """The narrowest type that holds all these values."""
        if not values:
            return NOTHING
        if depth < 0:
            raise Unsupported(f"values that nest more than {DEEPEST} deep")
        self.pause(len(values))
        cls = type(values[0])
        classes = (
            [cls] if countOf(map(type, values), cls) == len(values) else dict.fromkeys(map(type, values))
        )
        columns = [values] if len(classes) == 1 else [[v for v in values if type(v) is c] for c in classes]
        return join_all(
            INFERRERS.get(cls, INFERRERS[object])(self, column, depth)
            for cls, column in zip(classes, columns)
        )

    def lay_out(self, value: Any, typ: Type) -> LaidOut:
        if (id(value), typ) not in self.laid_out:
            before, words = len(self.blocks), self.encode(typ, [value])[0].tolist()
            self.laid_out[id(value), typ] = LaidOut(value, words, [*islice(self.blocks, before, None)])
        return self.laid_out[id(value), typ]


def flattened(
    collections: Collection[Collection[Any]], part: Callable[[Any], Any] | None = None
) -> list[Any]:
    """The items of some collections, or of a `part` of each. `READING` may cut many items to a sample."""
    if (total := sum(map(len, collections))) > LONGEST:
        raise Unsupported(f"a global of more than {LONGEST:,} items")
    # No part is kept, since many new objects would make work for the garbage collector.
    items = chain.from_iterable(map(part, collections) if part else collections)
    if total < LARGE or READING.get() is TableReading.WHOLE:
        return [*items]
    if READING.get() is TableReading.STOP:
        raise LargeTable
    return [*islice(items, SAMPLE)]


def distinct(values: list[Any]) -> list[Any]:
    """The values with each object only once, so that shared things do not multiply at every level."""
    identities = np.sort(np.fromiter(map(id, values), np.uint64, len(values)))
    return values if np.diff(identities).all() else [*dict(zip(map(id, values), values)).values()]
