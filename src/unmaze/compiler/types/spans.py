"""Spans: items side by side in memory, which is how every sequence keeps them."""

import pickle
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..context import Context
from ..ir import Operand, Update, Word
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler
from ..set_loops import UNKNOWN_ORDER
from .base import NOTHING, Consumer, Scalar, Type, Unsupported, Value, load, store
from .unions import convert


class ItemSpan(NamedTuple):
    item: Type
    address: Word
    length: Word

    def at(self, index: Operand) -> Word:
        return self.address + self.address.like(index) * (8 * self.item.size)

    def get(self, code: Context, index: Operand) -> Value:
        return load(code, self.item, self.address, index)

    def set(self, code: Context, index: Operand, value: Value) -> None:
        store(code, convert(code, value, self.item), self.address, index)

    def part(self, start: Operand, length: Word) -> "ItemSpan":
        return ItemSpan(self.item, self.at(start), length)

    @contextmanager
    def loop(self, code: Context) -> Iterator[Word]:
        code.spend_fuel(self.length)
        with code.counting(self.length) as index:
            yield index

    def each(self, code: Context, consume: Consumer) -> None:
        if self.item != NOTHING:
            with self.loop(code) as index:
                consume(self.get(code, index))

    def fill(self, code: Context, source: "ItemSpan") -> None:
        """Copy the source's items to the start of this span. For a few, a loop is quicker than memmove."""
        if source.item != NOTHING:
            with code.counting(source.length) as index:
                self.set(code, index, source.get(code, index))

    def copy(self, code: Context, typ: Type | None = None) -> "ItemSpan":
        copy = allocated(code, typ or self.item, self.length)
        copy.fill(code, self)
        return copy

    def regrown(self, code: Context, capacity: Word) -> "ItemSpan":
        larger = self._replace(address=code.allocate(capacity, self.item.size, is_leaf(self.item)))
        if code.call_registers is not None:
            address = code.variable(larger.address)
            with code.when(self.length > 0):
                size = self.length * (8 * self.item.size)
                address.value = code.call_support("relocate", larger.address, self.address, size)
            return self._replace(address=address.value)
        with code.when(self.length > 0):
            code.move(larger.address, self.address, self.length * (8 * self.item.size))
        return larger

    def dump(self, pickler: Pickler, opcode: bytes) -> None:
        """Pickle the items, and then the opcode that makes a sequence of them."""
        pickler.put(pickle.MARK)
        self.each(pickler.code, pickler.dump)
        pickler.put(opcode)

    def pack(self, packer: Packer, field: int) -> None:
        packer.put(field, self.length)
        if type(self.item).pack is Scalar.pack and self.item.size == 1:
            packer.put_all(field + 1, self.address, self.length)
        else:
            self.each(packer.code, lambda item: packer.pack(item, field + 1))


class GrowingSpan:
    """Items in a block of the arena that doubles as it fills."""

    def __init__(self, code: Context) -> None:
        self.address, self.count, self.capacity = code.variable(), code.variable(), code.variable()

    def items(self, typ: Type) -> ItemSpan:
        return ItemSpan(typ, self.address.value, self.count.value)

    def append(self, code: Context, typ: Type, item: Value) -> None:
        with code.when(self.count.value.equals(self.capacity.value)):
            self.capacity.value = (self.count.value * 2).at_least(16)
            self.address.value = self.items(typ).regrown(code, self.capacity.value).address
        self.items(typ).set(code, self.count.value, item)
        self.count.value += 1


def is_leaf(item: Type) -> bool:
    return not any(inner.has_address for inner in item.within)


def allocated(code: Context, item: Type, length: Operand) -> ItemSpan:
    return ItemSpan(
        item.stored(), code.allocate(length, max(item.size, 1), is_leaf(item.stored())), code.word(length)
    )


def unpacked(unpacker: Unpacker, item: Type, field: int) -> ItemSpan:
    items = allocated(unpacker.code, item, unpacker.get(field))
    with unpacker.code.counting(items.length) as index:
        items.set(unpacker.code, index, unpacker.unpack(item, field + 1))
    return items


def collect(code: Context, produce: Callable[[Consumer], object], tag: Hashable = None) -> ItemSpan:
    items, is_shuffled = collect_in_any_order(code, produce, tag)
    if is_shuffled:
        raise Unsupported(f"this use of a set, {UNKNOWN_ORDER}")
    return items


def collect_in_any_order(
    code: Context, produce: Callable[[Consumer], object], tag: Hashable = None
) -> tuple[ItemSpan, bool]:
    """Gather the items that `produce` gives, and say whether their order may depend on a set's."""
    site, loops, collected = (code.place, "collected", tag), {code.here.unordered}, GrowingSpan(code)

    def add(item: Value) -> None:
        typ = code.inference.widen(site, item.type)
        item = convert(code, item, typ)
        loops.add(code.here.unordered)
        with code.updating(Update("append")):
            collected.append(code, typ, item)

    produce(add)
    return collected.items(code.inference.recall(site) or NOTHING), len(loops) > 1
