"""Lays out the outside data for one call, in the types that its program has."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from operator import is_
from typing import Any, NamedTuple

import numpy as np

from ...errors import NotForThisData
from ..ir import Reason
from ..marshalling.constants import Constants, Image, Words
from ..types.base import NOTHING, Type
from ..types.boxes import Boxed
from ..types.dicts import Dict
from ..types.instances import FIRST, IDENTITY, MISSING, Attributes
from ..types.lists import List
from ..types.mutable import OWNER, Mutable, Outside
from ..types.numpy_arrays import NumpyArray
from ..types.opaque import Opaque
from ..types.probed_sets import ProbedSet
from ..types.sequences import Wrapper
from ..types.tables import FIELDS
from ..types.unions import Union
from .interface import Interface
from .snapshots import Snapshot
from .survey import BOXED, Batch, Column, Kind, Survey, by_class, kind_of, mutable_in

LARGE = 2000
"""A table of so many items is kept for the next call."""


class Laid(NamedTuple):
    """Where the objects of a batch are."""

    addresses: Words
    before: Words | None
    """If they may change: the rows of the instances, or the items of the containers, at the start."""


class Copy(Image):
    """The memory that holds a survey's data."""

    def __init__(
        self, constants: Constants, interface: Interface, survey: Survey, kept: "Kept", watch: Snapshot
    ) -> None:
        """The `watch` is the snapshot of the program's constants."""
        super().__init__(constants)
        self.interface, self.survey, self.kept, self.watch = interface, survey, kept, watch
        self.addresses = {**kept.addresses}
        """The address of each mutable object, by its `id`."""
        self.opaque: dict[int, Any] = {}
        self.arrays: list[tuple[Any, NumpyArray, Words]] = []
        """Each NumPy array, with its type and its words."""
        self.array_numbers: dict[int, int] = {}
        self.laid: dict[Batch, Laid] = {}
        self.tables: dict[Hashable, list[Words]] = {}
        self.boxed: frozenset[type] = frozenset()
        rows = {batch: self.reserve(batch) for batch in survey.batches if may_be_in_cycles(batch.origin)}
        for batch in survey.batches:
            if batch not in rows:
                self.place(batch, *self.containers(batch))
        for batch, own in rows.items():
            (self.boxes if type(batch.origin) is Outside else self.instances)(batch, own)
        self.words = self.variables()
        self.address, self.before = self.block(self.words), self.words.tolist()
        if interface.writes_arrays and have_overlap([array for array, *_ in self.arrays]):
            raise NotForThisData("a change to a NumPy array, where two of them may share memory")

    def variables(self) -> Words:
        interface = self.interface
        words = np.zeros(interface.size, np.int64)
        words[0] = 1
        for variable, column in self.survey.values.items():
            if column.values:
                slot, typ = interface.slots[variable], interface.types[variable]
                words[slot], words[slot + 1 : slot + 1 + typ.size] = 1, self.column(typ, column)[0]
        for origin, tables in self.tables.items():
            slot, headers = interface.slots[origin], np.concatenate(tables)
            words[slot : slot + 2] = self.block(headers), len(headers)
        return words

    def place(self, batch: Batch, addresses: Words, words: Words) -> None:
        self.addresses.update(zip(map(id, batch.objects), addresses.tolist()))
        self.laid[batch] = Laid(addresses, words.copy() if batch.origin in self.interface.changing else None)

    def reserve(self, batch: Batch) -> Words:
        """Give instances and boxed containers their addresses, before their contents are laid out."""
        if type(batch.origin) is Outside:
            size = OWNER + 1 if isinstance(batch.origin.form, List) else FIELDS
            self.place(batch, self.rows(rows := np.zeros((len(batch.objects), size), np.int64)), rows[:0])
            return rows
        rows = np.zeros((len(batch.objects), FIRST + self.interface.types[batch.origin].size), np.int64)
        rows[:, IDENTITY] = [*map(object.__hash__, batch.objects)]
        self.place(batch, self.rows(rows), rows[:0])
        return rows

    def instances(self, batch: Batch, rows: Words) -> None:
        attributes = self.interface.types[batch.origin]
        assert isinstance(attributes, Attributes)
        for name, typ in attributes.by_name.items():
            has, start = (
                np.array(batch.presence.get(name, [False] * len(rows))),
                attributes.offsets[name] // 8,
            )
            rows[~has, MISSING] |= attributes.bit(name)
            if name in batch.columns:
                rows[has, start : start + typ.size] = self.column(typ, batch.columns[name])
        if batch.origin in self.interface.changing:
            self.laid[batch] = self.laid[batch]._replace(before=rows.copy())

    def boxes(self, batch: Batch, rows: Words) -> None:
        """Move the headers of boxed containers to the rows that were reserved for them."""
        headers, items = self.containers(batch)
        rows[:] = self.blocks[int(headers[0])]
        self.place(batch, addresses := self.laid[batch].addresses, items)
        if tables := self.tables.get(batch.origin):
            tables[-1] = addresses

    def containers(self, batch: Batch) -> tuple[Words, Words]:
        """The headers of some containers, and their items."""
        origin, item = batch.origin, self.interface.types[batch.origin]
        assert isinstance(origin, Outside)
        typ: Any = replace(mutable_in(origin.form), item=item, origins=frozenset([origin]))
        if isinstance(typ, ProbedSet):
            self.boxed = batch.columns[0].boxed
            return typ.encode(self, batch.objects), np.zeros(0, np.int64)
        types = (item.parts or [NOTHING] * 2) if isinstance(typ, Dict) else [item]
        columns = [*map(self.column, types, batch.columns.values())]
        items = np.hstack(columns) if columns[1:] else columns[0]
        owners = np.zeros(len(batch.objects), np.int64)
        sized = [*map(range, batch.lengths)]  # another thread may be changing the containers themselves
        if isinstance(typ, List):
            starts, lengths = self.spans(items, sized)
            return self.rows(np.column_stack([starts, lengths, lengths, owners])), items
        if item in self.interface.rehashed and not all(map(has_current_hashes, batch.objects)):
            raise NotForThisData(Reason.KEY.value)
        self.tables.setdefault(origin, []).append(headers := typ.laid_out(self, items, sized, owners))
        return headers, items

    def column(self, typ: Type, column: Column) -> Words:
        self.boxed = column.boxed
        if column.is_opaque and isinstance(typ, Union):
            return self.tagged(typ, typ.tag(Opaque()), column.values)
        return self.encode(typ, column.values)  # type: ignore[arg-type]

    def array(self, typ: NumpyArray, array: Any) -> Words:
        if (number := self.array_numbers.setdefault(id(array), len(self.arrays))) == len(self.arrays):
            self.arrays.append((array, typ, typ.encode(self, [array])[0]))
        return self.arrays[number][2]

    def encode(self, typ: Type, values: list[Any]) -> Words:
        if values and isinstance(typ, Mutable | Wrapper | Boxed):
            return np.fromiter(map(self.addresses.__getitem__, map(id, values)), np.int64, len(values))[
                :, None
            ]
        if values and isinstance(typ, Opaque):
            self.opaque.update(zip(map(id, values), values))
            return np.fromiter(map(id, values), np.int64, len(values))[:, None]
        if values and isinstance(typ, NumpyArray):
            return np.array([self.array(typ, array) for array in values])
        if values and isinstance(typ, Union):
            return self.union(typ, values)
        return super().encode(typ, values)

    def union(self, typ: Union, values: Sequence[Any]) -> Words:
        words, families = np.zeros((len(values), typ.size), np.int64), [own.family for own in typ.types]
        for cls, things in by_class(values):
            family = Boxed(cls, 1) if cls in self.boxed else cls
            if family not in families:
                family = "opaque" if kind_of(cls) is Kind.OPAQUE else "function"
            chosen = np.fromiter(map(is_, map(type, values), repeat(cls)), bool, len(values))
            words[chosen] = self.tagged(typ, families.index(family), things)
        return words

    def tagged(self, typ: Union, tag: int, values: Any) -> Words:
        words = np.zeros((len(values), typ.size), np.int64)
        words[:, 0], words[:, 1 : 1 + typ.types[tag].size] = tag, self.encode(typ.types[tag], values)
        return words

    def owners(self, typ: Any, values: list[Any]) -> Words:
        """0 for a container. For a NumPy array, the complement of its number."""
        return np.full(len(values), 0 if isinstance(typ, Mutable) else ~len(self.arrays))

    def originals(self) -> Iterator[tuple[int, Any]]:
        """Each mutable object, after its address."""
        return chain.from_iterable(zip(laid.addresses.tolist(), b.objects) for b, laid in self.laid.items())

    def snapshots(self) -> list[Snapshot]:
        """Those that hold if Python has changed nothing since the survey, the quickest first."""
        batches = chain(self.laid, self.kept.batches)
        return [self.watch, self.survey.snapshot, self.survey.arrays, *(batch.snapshot for batch in batches)]

    def roots(self) -> list[tuple[int, int]]:
        """The address and the size of each block, for the garbage collector."""
        return [(address, block.nbytes) for address, block in self.blocks.items()]


def may_be_in_cycles(origin: Hashable) -> bool:
    return type(origin) is not Outside or origin.path == BOXED


def has_current_hashes(table: dict[Any, Any]) -> bool:
    """Whether each key still has the hash that it was added with. A look-up may find it by chance if not."""
    if type(table).__iter__ is not dict.__iter__:
        return all(map(dict.__contains__, repeat(table), dict.keys(table)))
    return set(dict.copy(table)) == set(dict.keys(table))  # the first takes the stored hashes


def have_overlap(arrays: list[Any]) -> bool:
    """Whether two arrays may share memory. Of two that do, one is a view."""
    views = [array for array in arrays if array.base is not None]
    return any(view is not other and np.may_share_memory(view, other) for view in views for other in arrays)


class Kept:
    """The large tables of an earlier call that its program never changes, with all that they lead to.

    Later calls use this memory again, for as long as Python does not change the tables either.
    """

    def __init__(self, copy: Copy | None = None, batches: Sequence[Batch] = ()) -> None:
        self.batches, self.addresses, self.objects = batches, dict[int, int](), dict[int, Any]()
        self.blocks = copy.blocks if copy else {}
        for batch in batches:
            assert copy
            addresses = copy.laid[batch].addresses.tolist()
            self.addresses.update(zip(map(id, batch.objects), addresses))
            self.objects.update(zip(addresses, batch.objects))

    def holds(self) -> bool:
        return all(batch.snapshot.holds() for batch in self.batches)

    def after(self, copy: Copy) -> "Kept":
        """What to keep once a call has run on this copy."""
        if not (large := [b.origin for b in copy.laid if len(b.objects) + sum(b.lengths) >= LARGE]):
            return self
        leads = {thing: origins_in(typ) for thing, typ in copy.survey.found.items()}
        origins = set[Hashable]()
        for reached in ([origin] for origin in {*large}):
            for origin in reached:
                reached += leads.get(origin, set()).difference(reached)
            if copy.interface.changing.isdisjoint(reached) and None not in reached:
                origins.update(reached)
        if not origins:
            return self
        return (
            Kept() if self.batches else Kept(copy, [batch for batch in copy.laid if batch.origin in origins])
        )


def origins_in(typ: Type) -> set[Hashable]:
    """The origins that a type from a survey names. None stands for an object that cannot be kept."""
    origins: set[Hashable] = {origin for inner in typ.within for origin in getattr(inner, "origins", ())}
    origins |= {inner for inner in typ.within if isinstance(inner, Boxed)}
    has_finalizer = any(hasattr(inner.cls, "__del__") for inner in typ.within)
    is_foreign = any(isinstance(inner, Opaque) or inner.cls is np.ndarray for inner in typ.within)
    return origins | {None} if has_finalizer or is_foreign else origins
